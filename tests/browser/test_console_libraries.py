"""pandas and matplotlib in the console, and what it loads on demand with the server gone."""

import os

import pytest
from playwright.sync_api import expect

from tabtrain.builder.build import build_site
from tests.browser.console_support import download, log, reload, run

PROGRAM = """import tabtrain as tt
model = tt.Sequential([tt.Dense(1)], seed=0)
model.compile("sgd", "mse")
history = model.fit([1, 2, 3], [5, 7, 9], epochs=30, verbose=False)
display(history.to_frame())
history.plot()
import matplotlib.pyplot as plt, numpy as np, pandas as pd
plt.show()
frame = pd.DataFrame({"kind": ["a", "<b>", "a"], "size": [1.5, 2, 3]})
frame.plot()
frame.groupby("kind").sum()
"""


def has_libraries(site):
    return any(site.glob("assets/*/packages/*/pandas.zip"))


def check_program(tab):
    assert "Error" not in run(tab, PROGRAM)
    first, last = log(tab).get_by_role("table").all()
    assert "30 rows × 1 column" in log(tab).text_content()
    assert first.get_by_role("columnheader").all_text_contents() == ["epoch", "loss"]
    assert last.locator("tbody tr > *").all_text_contents() == ["<b>", "2.0", "a", "4.5"]
    pictures = log(tab).get_by_role("img")
    expect(pictures).to_have_count(2)
    expect(pictures.first).to_have_attribute("alt", "A figure. loss against epoch")
    assert pictures.first.evaluate("(image) => image.decode().then(() => image.naturalWidth)") > 900


def go_offline(tab):
    tab.wait(offline="ready")
    if os.environ.get("TABTRAIN_BROWSER", "chromium") == "chromium":
        tab.page.context.new_cdp_session(tab.page).send("Network.clearBrowserCache")
    tab.host.stop()
    reload(tab)


def test_pandas_and_matplotlib_work_online_and_then_offline(new_tab, site):
    if not has_libraries(site):
        pytest.skip("the site has no pandas: set TABTRAIN_PACKAGES_FROM, or TABTRAIN_SITE")
    tab = new_tab().open("#/console")
    assert not [path for path in tab.host.requests if "/packages/" in path]
    check_program(tab)
    name, picture = download(tab, log(tab).get_by_role("link", name="Save the picture").first)
    assert (name, picture[:4]) == ("figure.png", b"\x89PNG")

    go_offline(tab)
    check_program(tab)
    zoned = "print(pd.Timestamp('2024-07-01 12:00', tz='UTC').tz_convert('Europe/Lisbon').hour)"
    assert run(tab, zoned) == "13\n"
    unused_so_far = "plt.plot([1, 2]); plt.savefig('a.pdf'); print(open('a.pdf', 'rb').read(4))"
    assert run(tab, unused_so_far).startswith("b'%PDF'")
    tab.errors.clear()  # the browser's check for a new service worker fails


def test_read_excel_fetches_its_reader_on_first_use(new_tab, site):
    if not has_libraries(site):
        pytest.skip("the site has no pandas: set TABTRAIN_PACKAGES_FROM, or TABTRAIN_SITE")
    tab = new_tab().open("#/console")
    tab.wait(offline="ready")
    writing = "import pandas as pd\npd.DataFrame({'a': [1, 2]}).to_excel('a.xlsx')"
    assert run(tab, writing) == ""
    assert not [path for path in tab.host.requests if "openpyxl" in path]
    for engine in (None, "calamine"):
        assert run(tab, f"pd.read_excel('a.xlsx', engine={engine!r}).a.tolist()") == "[1, 2]\n"


def test_the_console_works_offline_without_having_been_opened(new_tab, site):
    tab = new_tab().open("#/")
    go_offline(tab)
    tab.open("#/console")
    code = """import numpy as np, bs4, tabtrain as tt
np.random.seed(1)
len(tt.datasets.load("iris")["species"].values)"""
    assert "150" in run(tab, code)
    remedy = "Reconnect and run" if has_libraries(site) else "build.py --full"
    assert remedy in run(tab, "import pandas")
    tab.open("#/console?notebook=one-neuron").train("Run all")
    assert "3 checks have not passed yet" in tab.text(".console .status")
    tab.errors.clear()  # the failed download


def test_a_lean_site_says_so_before_the_example_is_run(new_tab, tmp_path):
    build_site(tmp_path / "dist")
    tab = new_tab(tmp_path / "dist").open("#/console")
    notice = tab.page.get_by_text("this code cannot run here")
    expect(notice).to_be_hidden()
    tab.page.get_by_label("Examples and drafts").select_option(label="pandas and matplotlib")
    expect(notice).to_be_in_viewport()
