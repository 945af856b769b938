import datetime
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import xlwt

from tabtrain.files import MODEL_FILE
from tabtrain.tables.writing.sheet import Sheet


def spelled_rows(table):
    """Each data row as the file spelled it."""
    return list(zip(*table.spell(np.arange(table.rows)), strict=True))


def lines(table, size):
    """The blocks in which the table would be written back."""
    return [block for _, block in Sheet(MODEL_FILE, table, {}).blocks(size)]


def save(book):
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def xlsx(sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return save(book)


def xls(sheets):
    book = xlwt.Workbook()
    styles = {datetime.datetime: xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm")}
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                sheet.write(row, column, cell, styles.get(type(cell), xlwt.Style.default_style))
    return save(book)


def ods(sheets):
    with pd.ExcelWriter(stream := io.BytesIO(), engine="odf") as writer:
        for name, rows in sheets.items():
            pd.DataFrame(rows).to_excel(writer, sheet_name=name, header=False, index=False)
    return stream.getvalue()


def edited(data, member, old, new):
    source = zipfile.ZipFile(io.BytesIO(data))
    assert old in source.read(member)
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            content = source.read(name)
            target.writestr(name, content.replace(old, new, 1) if name == member else content)
    return stream.getvalue()
