"""From one cell's text to its value, under a format. Reading and predicting share it.

The JavaScript export takes its patterns and words from here, and has the logic round them in
exports/javascript/values.js.
"""
