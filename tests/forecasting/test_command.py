import csv
import io
from datetime import datetime

import openpyxl
import pytest

import tabtrain as tt
from tabtrain.cli.main import main


@pytest.fixture
def shops(tmp_path):
    rows = [
        f"{shop};01.{month:02}.{year};{size * (year - 2019) + month},5"
        for shop, size in (("=Nord", 100), ("Süd", 50))
        for year in (2020, 2021, 2022)
        for month in range(1, 13)
    ]
    path = tmp_path / "shops.csv"
    path.write_text("\n".join(["shop;month;sales", *rows, "Neu;31.12.2022;1"]), encoding="utf-8")
    return path


def test_the_command_prints_what_python_gives(shops, capfd):
    assert (
        main(["forecast", str(shops), "--target", "sales", "--by", "shop", "--horizon", "2"]) == 0
    )
    printed, said = capfd.readouterr()
    header, *rows = csv.reader(io.StringIO(printed))
    assert header[:5] == ["shop", "month", "prediction", "prediction_low", "prediction_high"]
    assert [row[:2] for row in rows] == [
        [shop, month] for shop in ("'=Nord", "Süd") for month in ("2023-01-01", "2023-02-01")
    ]
    expected = tt.forecast(shops, "sales", horizon=2)
    assert [float(row[2]) for row in rows] == expected.columns()["prediction"]
    assert expected.headline in said
    assert "No forecast for 'Neu'" in said
    assert "give --total" in said
    assert main(["forecast", str(shops), "--horizon", "2", "--total"]) == 0
    *parts, _, total = csv.DictReader(io.StringIO(capfd.readouterr().out))
    assert (total["shop"], total["month"]) == ("Total", "2023-02-01")
    assert float(total["prediction"]) == pytest.approx(
        sum(float(row["prediction"]) for row in parts[1::2])
    )
    assert "Leaves out 1 series" in total["caution"]


def test_a_question_names_its_flags_and_an_assumption_is_printed_once(tmp_path, capfd):
    days = [f"2024-{month:02}-{day:02},5" for month in range(1, 7) for day in range(1, 29)]
    path = tmp_path / "days.csv"
    path.write_text("\n".join(["day,sales", *days, "2025-03-01,5", "2024-01-01,oops"]))
    command = ["forecast", str(path), "--every", "month", "--skip-rows", "171"]
    assert main(command) == 1
    assert "their sum: 140 (2024-06-01) (--combine sum)" in capfd.readouterr().err
    assert main([*command, "--combine", "sum"]) == 0
    printed, said = capfd.readouterr()
    assert printed.splitlines()[1].startswith("2024-07-01,140")
    assert said.count("row 170, because") == said.count("--keep strays") == 1
    assert main([*command, "--combine", "sum", "--keep", "strays", "--keep-last"]) == 0
    assert capfd.readouterr().out.splitlines()[1].startswith("2025-04-01,")


@pytest.mark.parametrize("closed", [1, 5])
def test_each_series_without_a_forecast_is_named_once(closed, tmp_path, capfd):
    months = [f"{year}-{month:02}-01" for year in (2021, 2022, 2023) for month in range(1, 13)]
    shops = {"open": months, "new": months[-1:]} | {f"gone{n}": months[:24] for n in range(closed)}
    rows = [f"{shop},{day},{at % 7}" for shop in shops for at, day in enumerate(shops[shop])]
    path = tmp_path / "shops.csv"
    path.write_text("\n".join(["shop,month,sales", *rows]))
    assert main(["forecast", str(path), "--by", "shop"]) == 0
    said, printed = capfd.readouterr().err, repr(tt.forecast(path, by="shop"))
    assert said.count("--keep closed") == 1
    assert said.count("2022-12-01") == printed.count("2022-12-01") == closed  # where the rows stop
    for shop in shops.keys() - {"open"}:
        assert said.count(repr(shop)) == printed.count(repr(shop)) == 1


def test_fiscal_years_are_saved_as_they_were_typed(tmp_path):
    years = [f"{year}/{year % 100 + 1:02}" for year in range(2010, 2020)]
    forecast = tt.forecast({"year": years, "y": range(10, 110, 10)})
    forecast.save(tmp_path / "next.xlsx")
    assert openpyxl.load_workbook(tmp_path / "next.xlsx").active["A2"].value == "2020/21"
    assert forecast.to_frame()["year"][0] == "2020/21"


def test_files_open_in_the_same_spreadsheet_and_replace_only_a_forecast(shops, tmp_path):
    for name in ("next.csv", "next.csv", "next.xlsx", "next.xlsx"):
        assert main(["forecast", str(shops), "--out", str(tmp_path / name)]) == 0
    second_line = (tmp_path / "next.csv").read_text("utf-8-sig").splitlines()[1]
    assert (second_line.count(";"), second_line.count(",")) == (7, 4)
    name, month, *_ = openpyxl.load_workbook(tmp_path / "next.xlsx").active[2]
    assert (name.value, name.data_type, month.value) == ("=Nord", "s", datetime(2023, 1, 1))
    before = shops.read_bytes()
    with pytest.raises(tt.TabtrainError, match="force"):
        tt.forecast(shops).save(shops)
    assert shops.read_bytes() == before
