"""A user's own xlsx workbook, with cells filled and columns added.

Libraries that load a workbook and save it drop what they do not model, such as charts and the
stored results of formulas. So the table's sheet is edited as text, and the rest is copied.
"""
