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
    assert header == ["shop", "month", "prediction", "prediction_low", "prediction_high"]
    assert [row[:2] for row in rows] == [
        [shop, month] for shop in ("'=Nord", "Süd") for month in ("2023-01-01", "2023-02-01")
    ]
    expected = tt.forecast(shops, "sales", horizon=2)
    assert [float(row[2]) for row in rows] == expected.columns()["prediction"]
    assert expected.headline in said
    assert "No forecast for 'Neu'" in said


def test_files_open_in_the_same_spreadsheet_and_replace_only_a_forecast(shops, tmp_path):
    for name in ("next.csv", "next.csv", "next.xlsx", "next.xlsx"):
        assert main(["forecast", str(shops), "--out", str(tmp_path / name)]) == 0
    second_line = (tmp_path / "next.csv").read_text("utf-8-sig").splitlines()[1]
    assert (second_line.count(";"), second_line.count(",")) == (4, 3)
    name, month, *_ = openpyxl.load_workbook(tmp_path / "next.xlsx").active[2]
    assert (name.value, name.data_type, month.value) == ("=Nord", "s", datetime(2023, 1, 1))
    before = shops.read_bytes()
    with pytest.raises(tt.TabtrainError, match="force"):
        tt.forecast(shops).save(shops)
    assert shops.read_bytes() == before
