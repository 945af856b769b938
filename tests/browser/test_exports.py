"""What leaves the page needs libraries that the browser fetches only then."""

import io
import runpy

import numpy as np
import onnxruntime
import openpyxl
import pytest

import tabtrain as tt
from tests.browser.table_support import download, pick, predict_file, shop_csv, train


def test_onnx_a_script_and_a_workbook_leave_the_page(tab, tmp_path):
    tab.open("#/table")
    pick(tab, "shop.csv", shop_csv())
    train(tab)
    row = {"size": 4.0, "colour": "teal"}
    expected = pytest.approx(tt.load(download(tab, "Download the model")).predict(row), rel=1e-5)

    session = onnxruntime.InferenceSession(download(tab, "Export to ONNX"))
    feed = {"size": np.array([4.0]), "colour": np.array(["teal"], object)}
    assert session.run(None, feed)[0][0] == expected

    (tmp_path / "script.py").write_bytes(download(tab, "Export to Python"))
    assert runpy.run_path(str(tmp_path / "script.py"))["predict"](row) == expected

    book, data = openpyxl.Workbook(), io.BytesIO()
    for cells in (["size", "colour", "code"], [4.0, "teal", "007"], [2.0, "red", "012"]):
        book.active.append(cells)
    book.save(data)
    returned = openpyxl.load_workbook(io.BytesIO(predict_file(tab, data.getvalue(), "rows.xlsx")))
    assert list(returned.active.values)[1][:4] == (4, "teal", "007", expected)
    assert "rows_predictions.xlsx" in tab.text("[data-part=batch]")
