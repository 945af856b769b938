"""One invented table of orders: as a workbook, and as Excel saves it in three countries."""

import csv
import datetime
import io
import random
from pathlib import Path

import openpyxl

TARGET = "Revenue"
_HEADER = ["Order date", "Region", "Units", "Unit price", "Discount", "Weight"]
_SWAPPED = str.maketrans(",.", ".,")


def orders(count, seed):
    """Rows in the order of the header. The revenue depends on every column."""
    draw, rows = random.Random(seed), []
    for _ in range(count):
        day = datetime.datetime(2024, draw.randint(1, 12), draw.randint(1, 28))
        region, units = draw.choice(["North", "Süd", "West"]), draw.randint(1, 60)
        price, discount = draw.randint(200, 2400), draw.choice([0, 0.05, 0.15])
        weight = round(draw.uniform(0.5, 9), 2)
        revenue = 9 * day.timetuple().tm_yday + 900 * (region == "Süd") + 40 * units + 3 * price
        revenue += 200 * weight - 8000 * discount + draw.gauss(0, 30)
        rows.append([day, region, units, price, discount, weight, round(revenue, 2)])
    return rows


def _spelled(row, country):
    day, region, units, price, discount, weight, _ = row
    date = {"us": f"{day.month}/{day.day}/{day.year}", "uk": f"{day:%d/%m/%Y}"}.get(country)
    numbers = [f"{units}", f"{price:,}", f"{discount:.0%}", f"{weight:g}"]
    if country == "de":
        numbers = [each.translate(_SWAPPED) for each in numbers]
    return [date or f"{day:%d.%m.%Y}", region, *numbers]


def write_excel_files(folder, new_rows=40):
    """Gives the workbook to train on, the CSV files by country, and their rows' true values.

    Alone, many of their cells could be read in two ways: 3/4/2024, 1,550 and 1.550.
    """
    book, rows = openpyxl.Workbook(), orders(new_rows, seed=1)
    for row in [[*_HEADER, TARGET], *orders(200, seed=0)]:
        book.active.append(row)
    book.save(workbook := Path(folder, "orders.xlsx"))
    files = {}
    for country, separator in (("us", ","), ("uk", ","), ("de", ";")):
        text = io.StringIO()
        lines = [_HEADER, *(_spelled(row, country) for row in rows)]
        csv.writer(text, delimiter=separator).writerows(lines)
        files[country] = Path(folder, f"orders_{country}.csv")
        files[country].write_bytes(text.getvalue().encode("utf-8-sig"))
    return workbook, files, [dict(zip(_HEADER, row, strict=False)) for row in rows]
