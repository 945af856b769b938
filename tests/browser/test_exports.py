"""What leaves the page needs libraries that the browser fetches only then."""

import io
import runpy
import shutil
import threading

import numpy as np
import onnxruntime
import openpyxl
import pytest
from playwright.sync_api import expect

import tabtrain as tt
from tests.browser.javascript_support import PREDICT_EACH, in_chromium
from tests.browser.support import Host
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


def test_a_module_and_a_titled_web_page_leave_with_the_lines_that_use_them(tab, browser, tmp_path):
    tab.open("#/table")
    pick(tab, "shop.csv", shop_csv())
    train(tab)
    model, row = tt.load(download(tab, "Download the model")), {"size": 4, "colour": "teal"}
    expected, lines = pytest.approx(model.predict(row)), tab.page.locator(".formats pre:visible")
    tab.page.get_by_label("Title of the page").fill("Prices <for> 2027")
    (tmp_path / "page.html").write_bytes(download(tab, "Download as a web page"))
    expect(lines).to_contain_text("<iframe")
    module = download(tab, "Export to JavaScript").decode()
    expect(lines).to_contain_text("import { predict }")

    with browser.new_context(offline=True) as context:
        page = context.new_page()
        assert in_chromium(page, module, PREDICT_EACH, [row])[0]["prediction"] == expected
        page.goto((tmp_path / "page.html").as_uri())
        assert page.title() == "Prices <for> 2027"
        page.get_by_label("size", exact=True).fill("4")
        page.get_by_label("colour", exact=True).select_option("teal")
        assert float(page.locator("output").get_attribute("data-value")) == expected


def test_a_model_that_is_published_as_keep_says_is_a_bare_form_in_a_frame(tab, browser, tmp_path):
    tab.open("#/table")
    pick(tab, "shop.csv", shop_csv())
    train(tab)
    data = download(tab, "Download the model")
    tab.unfold("Publish it")
    name, folder, _, address, _ = tab.page.locator(".publishing code").all_inner_texts()
    shutil.copytree(tab.host.folder, tmp_path / "site")
    (tmp_path / "site" / folder).mkdir(exist_ok=True)
    (tmp_path / "site" / folder / name).write_bytes(data)
    site, other, released = Host(tmp_path / "site"), Host(tmp_path), threading.Event()
    site.drops = lambda path: ".wasm" in path and not released.wait()
    frame = f'<iframe src="{site.url}{address}" width="900" height="700"></iframe>'
    (tmp_path / "index.html").write_text(frame)
    with browser.new_context() as context:
        (page := context.new_page()).goto(other.url, wait_until="commit")
        form = page.frame_locator("iframe")
        extras = form.locator("nav, footer, .brand, .bar, .steps, [data-tab=check]")
        expect(form.locator("[data-shared]")).to_be_attached()
        expect(form.get_by_text("Loading Python")).to_be_visible()
        assert extras.filter(visible=True).count() == 0
        released.set()
        form.get_by_label("size", exact=True).fill("4")
        form.get_by_role("combobox", name="colour").select_option("teal")
        start = f"{tt.load(data).predict({'size': 4, 'colour': 'teal'}):.6f}"[:-3]
        expect(form.locator(f"output[name=prediction][data-value^='{start}']")).to_be_visible()
        assert extras.filter(visible=True).count() == 0
        form.get_by_role("link", name="on the full page").click()
        for shown in ("nav", "footer", ".steps"):
            expect(form.locator(shown)).to_be_visible()
    site.stop()
    other.stop()
