import io
import shutil
import subprocess
import sys
import threading
import zipfile
from datetime import date
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect

import tabtrain as tt
from tabtrain.builder import build
from tabtrain.downloads.parts import PARTS
from tabtrain.resources import DATA
from tests.browser.table_support import (
    cards,
    choose,
    dialogs,
    download,
    drop,
    go,
    paste,
    pick,
    predict_file,
    rows_of,
    saved_by,
    shop_csv,
    train,
    trouble,
)
from tests.browser.test_every_route import SMALL_TARGETS, violations

PENGUINS = DATA / "penguins.csv"
HOSTILE = "<img src=x onerror=alert(1)></text></svg><script>alert(2)</script>\"'&amp;"
PICKERS = {"Choose a file": "source", "Predict a file": "batch", "Open a model file": "model"}
IS_LEAVING_QUESTIONED = "() => !dispatchEvent(new Event('beforeunload', { cancelable: true }))"


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True).stdout


def begin(tab, model="linear"):
    """With no table, since a new version of one would keep an earlier test's choices."""
    tab.open(f"#/table?model={model}")
    go(tab, "data")
    if tab.text(".file-name"):
        tab.press("Close")
        tab.settle()
        tab.wait(engine="ready")
        tab.settle()


def shop(tab, model="linear"):
    begin(tab, model)
    pick(tab, "shop.csv", shop_csv())
    return train(tab)


@pytest.mark.main_job
def test_penguins_from_the_first_screen_to_the_command_line_and_back(tab, tmp_path):
    tab.open("#/table")
    tab.press("Train")
    expect(tab.page.locator("[data-problem='']")).to_contain_text("There is no table yet")
    tab.page.get_by_role("link", name="penguins").click()
    tab.press("Train")  # while the sample is still on its way
    tab.wait(run="done")
    tab.settle()
    expect(tab.page.get_by_label("Target", exact=True)).to_have_value("species")
    assert cards(tab)["sex"] == ["category", True, "2 values: female, male 11 missing"]
    assert tab.value("accuracy") > 0.95
    assert [row[0] for row in tab.rows("confusion")] == [
        "Adelie",
        "Chinstrap",
        "Gentoo",
        "Share right",
    ]
    expect(tab.page.locator("[data-panel=confusion]")).to_be_visible()
    go(tab, "matters")
    expect(tab.page.locator("[data-panel=curve3] canvas")).to_be_visible()

    go(tab, "predict", "row")
    for label, text in {
        "bill_length_mm": "50",
        "bill_depth_mm": "15",
        "flipper_length_mm": "225",
    }.items():
        tab.type(label, text)
    assert tab.text("output[name=prediction]") == "Gentoo"
    choose(tab, "island", "(something else)")
    assert "island has a value not learned in training" in tab.panel("caution")
    tab.type("body_mass_g", "heavy")
    assert "body_mass_g must be a number" in tab.panel("mistake")
    assert tab.text("output[name=prediction]") == "–"

    ours, theirs = tmp_path / "page.tabtrain", tmp_path / "command.tabtrain"
    assert tab.page.evaluate(IS_LEAVING_QUESTIONED)
    ours.write_bytes(download(tab, "Download the model"))
    assert not tab.page.evaluate(IS_LEAVING_QUESTIONED)
    assert tt.load(ours).headline == tab.panel("headline")
    (script := tmp_path / "predictor.py").write_bytes(download(tab, "Export to Python"))

    def chances(data):
        return [float(row["probability_Adelie"]) for row in rows_of(data)]

    predicted = predict_file(tab, PENGUINS.read_bytes())
    on_page = chances(predicted)
    assert len(on_page) == 344
    same = pytest.approx(on_page, abs=1e-5)
    assert chances(python("-m", "tabtrain", "predict", ours, PENGUINS)) == same
    answers = [
        [row["prediction"] for row in rows_of(each)]
        for each in (python(script, PENGUINS), predicted)
    ]
    assert answers[0] == answers[1]

    python(
        "-m",
        "tabtrain",
        "train",
        PENGUINS,
        "--target=body_mass_g",
        "--model=network",
        "--out",
        theirs,
    )
    pick(tab, "theirs.tabtrain", theirs.read_bytes(), "Open a model file")
    assert tab.panel("headline") == tt.load(theirs).headline
    on_page = [
        float(row["prediction"]) for row in rows_of(predict_file(tab, PENGUINS.read_bytes()))
    ]
    assert on_page == pytest.approx(tt.load(theirs).predict(PENGUINS), rel=1e-5)


def test_a_messy_file_is_asked_about_and_corrected(tab):
    lines = [
        f"{day:02}/03/2020;{day + 1000};Café "
        f"{day % 2};{ {3: '-200', 5: 'broken'}.get(day, f'{day * 7 % 10},5') };{day * day}"
        for day in (*range(1, 13), *range(1, 3), *range(6, 13))
    ]
    text = "Monthly report\n\nday;batch;shop;level;sales\n" + "\n".join(lines)
    begin(tab)
    pick(tab, "messy.csv", text.encode("windows-1252"))
    assert tab.text(".file-shape") == "21 rows, 5 columns"
    assert "Monthly report" in tab.text("[data-part=source]")
    assert "--" not in tab.text(".notes") + tab.text(".assumed")
    assert tab.text("[name=separator] option") == "Automatic (semicolons)"
    assert cards(tab)["shop"][2] == "2 values: Café 0, Café 1"
    assert cards(tab)["level"][2] == "−200 to 9.5 1 missing, with 1 stray such as “broken”"

    tab.press("Train")
    expect(tab.page.locator("[data-problem='']")).to_contain_text("Answer the question")
    tab.page.locator(".questions button[value=dmy]").click()
    tab.settle()
    assert cards(tab)["day"] == ["date", True, "2020-03-01 to 2020-03-12"]
    tab.unfold("Change how it is read")
    field = tab.page.locator("[data-part=source] [name=missing]")
    field.fill("-200")
    field.press("Enter")
    go(tab, "train")
    choose(tab, "Kind of batch", "category")
    assert cards(tab)["level"][2].startswith("0.5 to 9.5 2 missing")
    assert cards(tab)["batch"][0] == "category"

    go(tab, "data")
    choose(tab, "Encoding", "utf-8")
    assert "cannot be read as 'utf-8'" in trouble(tab, "source")
    expect(tab.page.locator("[data-part=source] [name=encoding]")).to_have_value("")
    go(tab, "train")
    tab.page.get_by_role("checkbox", name="batch").uncheck()
    choose(tab, "Split by", "day")
    train(tab)
    assert "Left out: batch (your choice)" in tab.panel("plan")
    assert "holds out the latest rows" in tab.panel("about")
    assert "date_order='dmy'" in tab.panel("code")


def test_a_workbook_with_a_leak(tab):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    for title, rows in (("Rides", 60), ("Spare", 5)):
        sheet = book.create_sheet(title)
        sheet.append(["day", "warmth", "casual", "members", "total"])
        for n in range(rows):
            casual, members = n * 37 % 50, n * 53 % 90
            sheet.append(
                [
                    date(2021, 1 + n % 12, 1 + n % 28),
                    1.125 + n % 7,
                    casual,
                    members,
                    casual + members,
                ]
            )
    book.save(data)
    begin(tab)
    pick(tab, "rides.xlsx", data.getvalue())
    tab.page.locator(".questions button[value=Rides]").click()
    tab.settle()
    assert (tab.text(".file-shape"), cards(tab)["day"][0]) == ("60 rows, 5 columns", "date")
    train(tab)
    assert {row[0]: float(row[1].replace("−", "-")) for row in tab.rows("coefficients")}[
        "casual"
    ] == pytest.approx(1)
    assert ("casual and members" in tab.panel("leak"), tab.value("test-error")) == (True, 0)
    go(tab, "predict", "row")
    tab.type("warmth", "2.125")
    assert tab.value("prediction") is not None
    go(tab, "understand")
    tab.press("Leave out")
    tab.settle()
    assert [name for name, card in cards(tab).items() if not card[1]] == ["casual", "members"]
    assert "Out of date" in tab.panel("stale")
    assert tab.value("test-error") is None
    train(tab)
    assert (tab.panel("stale"), tab.panel("leak")) == ("", "")
    go(tab, "data")
    tab.unfold("Change how it is read")
    choose(tab, "Sheet", "Spare")
    assert tab.text(".file-shape") == "5 rows, 5 columns"


def test_bad_input_and_slips_lose_nothing(tab):
    headline = shop(tab)
    go(tab, "data")
    pick(tab, "photo.csv", b"\x89PNG\r\n")
    assert "is a picture" in trouble(tab, "source")
    drop(tab, "huge.csv", "Array(201).fill(new Blob([new Uint8Array(2 ** 20)]))")
    tab.settle()
    assert "201 MB, and the limit is 200 MB" in trouble(tab, "source")
    paste(tab, "one word")
    assert "not a table" in trouble(tab, "source")
    paste(tab, "Dear Sam\nThank you for the figures\nYours\nKim")
    assert "shop.csv is still loaded" in trouble(tab, "source")
    for picker, part in PICKERS.items():
        pick(tab, "nothing.csv", b"", picker)
        assert "nothing.csv is empty" in trouble(tab, part)
    drop(tab, "dropped.csv", "[]")
    assert "dropped.csv is empty" in trouble(tab, "source")
    pick(tab, "short.csv", b"size\n1\n", "Predict a file")
    assert "missing column 'colour'" in trouble(tab, "batch")
    with dialogs(tab):
        pick(tab, "cut.tabtrain", b'{"format":"tabtrain-model"', "Open a model file")
    assert "damaged" in trouble(tab, "model")
    with dialogs(tab, accept=False) as seen:
        pick(
            tab,
            "other.tabtrain",
            tt.train(PENGUINS, "sex", model="linear").to_bytes(),
            "Open a model file",
        )
    assert seen == ["confirm"]
    assert (tab.text(".file-name"), tab.panel("headline"), tab.panel("stale")) == (
        "shop.csv",
        headline,
        "",
    )

    tab.press("Reset")
    expect(tab.page.locator("[data-panel=model]")).not_to_have_attribute("data-filled", "")
    go(tab, "keep")
    tab.press("Bring back the previous model")
    tab.settle()
    assert tab.panel("headline") == headline
    assert tab.page.evaluate(IS_LEAVING_QUESTIONED)


def test_rows_are_shown_as_read_and_a_click_corrects_them(tab):
    rows = "".join(f"{n},{'oops' if n == 2 else 2 * n + 0.5}\n" for n in range(1, 41))
    begin(tab)
    pick(tab, "log.csv", f"Week 12\nx,y\n{rows}".encode())
    marks = tab.page.locator(".sheet-rows .mark").all_text_contents()
    assert (marks[0].partition(":")[0], marks[1], marks[2]) == ("Skipped", "Header", "")
    assert tab.text(".sheet-rows .unreadable") == "oops"
    for row, button, shape in ((41, "last row", "39 rows"), (3, "header", "38 rows")):
        tab.press(f"Row {row}")
        tab.press(f"Make it the {button}")
        tab.settle()
        assert tab.text(".file-shape") == f"{shape}, 2 columns"
    assert list(cards(tab)) == ["1", "2.5"]

    tab.unfold("Paste or type")
    tab.page.locator("textarea").fill("a\tb\n1\t2\n3\t5")
    tab.press("Use these cells")
    tab.settle()
    assert (tab.text(".file-shape"), trouble(tab, "source")) == ("2 rows, 2 columns", "")
    tab.press("Back to log.csv")
    tab.settle()
    assert tab.text(".file-shape") == "38 rows, 2 columns"


def test_choices_outlast_a_passing_target_and_a_new_version_of_the_file(tab):
    shop(tab)
    go(tab, "train")
    choose(tab, "Kind of colour", "text")
    tab.page.get_by_role("checkbox", name="colour").uncheck()
    for target in ("colour", "size"):
        choose(tab, "Target", target)
    pick(tab, "shop (1).csv", shop_csv(90))
    expect(tab.page.get_by_label("Target", exact=True)).to_have_value("size")
    assert cards(tab)["colour"][:2] == ["text", False]

    assert tab.text("[data-tab=keep] small") == "Out of date"
    go(tab, "predict", "row")
    expect(tab.page.locator(".stale")).to_be_in_viewport()
    assert b"This model is out of date" in download(tab, "Download a report")


def test_a_site_s_model_opens_as_a_plain_form(tab):
    model = tt.train(PENGUINS, "species", model="linear")
    (folder := tab.host.folder / "models").mkdir(exist_ok=True)
    model.save(folder / "birds 2.tabtrain")
    tab.open("#/table?model=birds%202")
    shutil.rmtree(folder)
    assert (tab.text("h1"), tab.text(".shared-score")) == ("Predict species", str(model.verdict))
    expect(tab.page.get_by_role("button", name="Train")).to_be_hidden()
    tab.type("bill_length_mm", "35")
    assert tab.text("output[name=prediction]") == "Adelie"
    tab.open("#/table?model=absent")
    assert "no model named “absent”" in trouble(tab, "shared")
    expect(tab.page.get_by_role("button", name="Train")).to_be_visible()
    tab.errors.clear()  # the browser logs the 404


def test_blanks_odd_rows_and_runs(tab):
    begin(tab)
    pick(tab, "stock.csv", shop_csv() + b"5,red,\r\n1,red,950\r\n")
    train(tab)
    go(tab, "understand", "odd")
    assert tab.rows("surprises")[0][:2] == ["83", "950"]
    go(tab, "predict", "blanks")
    filled = rows_of(saved_by(tab, lambda: tab.press("Download it filled")))
    assert [row["size"] for row in filled if row["filled"] and row["price"]] == ["5"]

    headline = tab.panel("headline")
    go(tab, "train")
    tab.page.get_by_role("checkbox", name="colour").uncheck()
    choose(tab, "Model", "trees")
    train(tab)
    go(tab, "runs")
    latest, earlier = (row[1] for row in tab.rows("runs")[:2])
    assert (latest, earlier.partition(", on ")[0]) == ("Trees, without colour", "Linear")
    tab.press("Bring back")
    tab.settle()
    assert (tab.panel("headline"), tab.panel("stale"), cards(tab)["colour"][1]) == (
        headline,
        "",
        True,
    )
    expect(tab.page.get_by_label("Model", exact=True)).to_have_value("linear")


def test_the_verdict_leads_and_the_rest_is_folded_away(new_tab):
    tab = new_tab().open("#/table?model=linear")
    page = tab.page
    pick(tab, "churn.csv", (DATA / "churn.csv").read_bytes())
    go(tab, "train")
    expect(page.get_by_label("Seed", exact=True)).to_be_hidden()
    tab.unfold("Advanced")
    expect(page.get_by_label("Seed", exact=True)).to_be_visible()
    train(tab)
    expect(page.locator("[data-panel=verdict]")).to_be_in_viewport()
    expect(page.locator("[data-panel=headline]")).to_be_hidden()
    tab.unfold("The statistics")
    expect(page.locator("[data-panel=headline]")).to_be_visible()

    tab.press("give your costs or budget")
    tab.type("Or this many rows", "50")
    tab.press("Set by the count")
    tab.settle()
    assert "its top 50 hold" in tab.panel("decided")
    page.set_viewport_size({"width": 390, "height": 800})
    tab.type("Or a miss costs", "1,000")
    tab.press("Set by the costs")
    tab.settle()
    expect(page.get_by_label("Or a miss costs")).to_have_value("1000")
    assert "its mistakes cost" in tab.panel("verdict")
    cost = page.locator("[data-panel=policies] th", has_text="Cost").bounding_box()
    assert cost["x"] + cost["width"] < 390

    expect(page.locator("#table-essay")).to_be_hidden()
    tab.press("What happens to your table")
    expect(page.locator("#table-essay")).to_be_in_viewport()


def test_two_classes_lead_to_a_threshold_that_the_file_keeps(tab):
    begin(tab)
    pick(tab, "two.csv", shop_csv(colours=("no", "no", "yes")))
    choose(tab, "Target", "colour")
    train(tab)
    go(tab, "understand", "decide")
    tab.page.get_by_role("slider").press("ArrowLeft")
    tab.settle()
    assert "0.495 up" in tab.panel("decision")
    tab.type("Or a miss costs", "dear")
    tab.press("Set by the costs")
    tab.settle()
    assert "must be a number" in trouble(tab, "decide")
    tab.type("Or flag at most, % of rows", "10")
    tab.press("Set by the budget")
    tab.settle()
    assert "flags 8 of the 80" in tab.panel("decision")
    assert (
        tab.text(".deciding .value")
        == f"{tt.load(download(tab, 'Download the model')).threshold:.1%}"
    )
    go(tab, "predict", "row")
    expect(tab.page.locator("[data-panel=why] canvas")).to_be_visible()
    go(tab, "check")
    drop(tab, "new.csv", '["size,colour,price\\n1,no,2\\n1,yes,9"]', "[data-part=evaluate] .zone")
    tab.settle()
    assert tab.panel("evaluation").startswith("new.csv: Too few rows were tested")
    assert tab.panel("new_scores").startswith("On this table's 2 rows")

    # Every step and view at once, with an outdated model's marks.
    choose(tab, "Model", "network")
    panels = tab.page.locator("[role=tabpanel][hidden]").element_handles()
    tab.page.evaluate("(panels) => panels.forEach((each) => (each.hidden = false))", panels)
    assert violations(tab) == []
    tab.page.set_viewport_size({"width": 360, "height": 740})
    assert tab.page.evaluate("document.documentElement.scrollWidth") <= 360
    assert tab.page.evaluate(SMALL_TARGETS) == []
    tab.page.set_viewport_size({"width": 1280, "height": 800})
    tab.page.emulate_media(color_scheme="light")
    tab.page.evaluate("(panels) => panels.forEach((each) => (each.hidden = true))", panels)


def test_a_series_is_forecast_in_one_click(tab):
    months = (f"{2019 + n // 12}-{n % 12 + 1:02}-01,{100 + n + 9 * (n % 12)}\n" for n in range(48))
    shop(tab)
    offer = tab.page.get_by_role("button", name="Forecast it")
    expect(offer).to_be_hidden()
    pick(tab, "sales.csv", f"month,sales\n{''.join(months)}".encode())
    offer.click()
    tab.wait(route="forecast")
    expect(tab.page.locator(".file-name")).to_have_text("sales.csv")
    tab.settle()


def test_the_second_file_wins_and_a_run_pauses(tab):
    tab.open("#/table?model=network&epochs=20000")
    go(tab, "data")
    drop(tab, "long.csv", "['a,b\\n', '1.5,2\\n3,4.5\\n'.repeat(1e6)]")
    expect(tab.page.locator("[data-part=source] .news")).to_have_text("Reading long.csv…")
    paste(tab, "x\ty\n" + "".join(f"{x}\t{x + 2}\n" for x in range(1, 25)))
    assert (tab.text(".file-name"), tab.text(".file-shape")) == ("pasted.tsv", "24 rows, 2 columns")
    tab.press("Train")
    tab.page.wait_for_function("() => document.querySelector('[name=epoch]').dataset.value > 0")
    tab.train("Pause", until="paused")
    tab.settle()
    epoch = tab.value("epoch")
    tab.train("Resume", until="running")
    tab.page.wait_for_function(
        f"() => document.querySelector('[name=epoch]').dataset.value > {epoch}"
    )
    choose(tab, "Target", "x")
    tab.wait(run="idle")
    assert tab.value("epoch") == 0


def test_the_export_predicts_the_same_in_tensorflow_js(tab, browser):
    shop(tab, "network&epochs=20")
    go(tab, "predict", "row")
    tab.type("size", "4")
    choose(tab, "colour", "teal")
    archive = zipfile.ZipFile(io.BytesIO(download(tab, "Export to TensorFlow.js")))
    blank = browser.new_page()
    (library,) = PARTS["tfjs"].files("dist/tf.min.js").values()
    blank.add_script_tag(content=library.decode())
    predicted = blank.evaluate(
        """async ([topology, weights, row]) => {
            await tf.setBackend("cpu");
            const files = [new File([topology], "model.json"),
                new File([new Uint8Array(weights)], "weights.bin")];
            const model = await tf.loadLayersModel(tf.io.browserFiles(files));
            const { features, target } = model.getUserDefinedMetadata().tabtrain;
            const inputs = features.map((each) => "level" in each
                ? Number(row[each.column] === each.level)
                : Math.min(each.high,
                    Math.max(each.low, (row[each.column] - each.center) / each.scale)));
            return model.predict(tf.tensor([inputs])).dataSync()[0] * target.scale + target.center;
        }""",
        [
            archive.read("model.json").decode(),
            list(archive.read("weights.bin")),
            {"size": 4, "colour": "teal"},
        ],
    )
    blank.close()
    assert predicted == pytest.approx(tab.value("prediction"), rel=1e-5)


def test_hostile_names_stay_text(tab, browser):
    begin(tab)
    data = shop_csv(
        names=("dataset", HOSTILE, "querySelectorAll"), colours=("<b>bold", "=cmd()", "</td>")
    )
    pick(tab, "<img src=x>.csv", data)
    choose(tab, "Target", HOSTILE)
    assert HOSTILE in train(tab)
    assert list(cards(tab)) == ["dataset", HOSTILE, "querySelectorAll"]
    assert tab.page.locator(".bench :is(img, script, b)").count() == 0
    assert {row["prediction"] for row in rows_of(predict_file(tab, data))} == {
        "<b>bold",
        "'=cmd()",
        "</td>",
    }

    report = browser.new_page()
    report.set_content(download(tab, "Download a report").decode())
    assert report.locator("h1").text_content() == f"A model of {HOSTILE}"
    assert report.locator("img, script, b, [onerror]").count() == 0
    assert report.locator("svg[role=img]").count() == 3
    assert "<b>bold" in report.locator("svg text").all_text_contents()
    assert (
        report.locator("svg text").first.evaluate("(text) => getComputedStyle(text).fill")
        == "rgb(95, 98, 108)"
    )
    report.close()


def test_models_are_kept_in_the_browser_unless_storage_refuses(tab):
    headline = shop(tab, "linear&seed=5")
    go(tab, "keep")
    for target, method, error, words in (
        ("IDBFactory", "open", "SecurityError", "does not let this site keep models"),
        ("IDBObjectStore", "add", "QuotaExceededError", "storage is full"),
    ):
        # Only the file is refused, after its label has been taken.
        tab.page.evaluate(
            f"""() => {{
                const real = {target}.prototype.{method};
                window.mend = () => ({target}.prototype.{method} = real);
                {target}.prototype.{method} = function (...given) {{
                    if (this.name === "labels") return real.apply(this, given);
                    throw new DOMException("No", "{error}");
                }};
            }}"""
        )
        tab.press("Keep in this browser")
        tab.settle()
        tab.page.evaluate("() => void mend()")
        assert words in trouble(tab, "kept")
        assert tab.page.evaluate(IS_LEAVING_QUESTIONED)
    tab.page.get_by_role("button", name="Keep in this browser").dblclick()
    tab.settle()
    assert tab.page.locator(".kept li").count() == 1
    names = tab.page.evaluate("async () => (await indexedDB.databases()).map((each) => each.name)")
    assert names == ["tabtrain:/school/tabtrain/:models"]

    tab.page.reload()
    tab.open("#/table")
    go(tab, "keep")
    tab.press("Open")
    tab.settle()
    assert tab.panel("headline") == headline
    assert not tab.page.evaluate(IS_LEAVING_QUESTIONED)
    go(tab, "keep")
    with dialogs(tab):
        tab.press("Delete")
        tab.settle()
    assert tab.page.locator(".kept li").count() == 0
    assert tab.page.evaluate(IS_LEAVING_QUESTIONED)


KEEP_AS_THE_FIRST_RELEASE_DID = """(text) => new Promise((done) => {
    const opening = indexedDB.open("tabtrain:/school/tabtrain/:models", 1);
    opening.onupgradeneeded = () => ["labels", "files"].forEach(
        (name) => opening.result.createObjectStore(name, { autoIncrement: true }));
    opening.onsuccess = () => {
        const work = opening.result.transaction(["labels", "files"], "readwrite");
        work.objectStore("labels").add({ target: "old", kind: "blend", headline: "Ok.", time: 1 });
        work.objectStore("files").add(new TextEncoder().encode(text));
        work.oncomplete = () => done(opening.result.close());
    };
})"""


def test_a_model_kept_by_the_first_release_opens_and_outlives_a_closed_table(new_tab):
    file = Path(__file__).parents[1] / "modelfile/fixtures/version-1-blend.tabtrain"
    tab = new_tab().open()
    tab.page.evaluate(KEEP_AS_THE_FIRST_RELEASE_DID, file.read_text(encoding="utf-8"))
    tab.open("#/table")
    go(tab, "keep")
    tab.press("Open")
    tab.settle()
    assert tab.panel("headline") == tt.load(file).sentences.score
    prediction = tab.value("prediction")
    assert prediction is not None

    if tab.page.context.browser.browser_type.name == "firefox":
        pytest.skip("Playwright cannot reach into a stock Firefox's worker")
    drop(tab, "long.csv", "['a,b\\n', '1.5,2\\n3,4.5\\n'.repeat(5e5)]")
    tab.settle()
    memory = "pyodide._module.HEAPU8.length"
    before = tab.page.workers[0].evaluate(memory)
    with tab.page.expect_worker() as fresh:
        tab.press("Close")
    tab.wait(engine="ready")
    tab.settle()
    assert fresh.value.evaluate(memory) < 0.7 * before
    assert tab.value("prediction") == prediction


def test_a_teacher_s_sample_and_its_model_outlive_the_engine(new_tab, tmp_path, monkeypatch):
    shutil.copytree(DATA, data := tmp_path / "data")
    (data / "Year 9 + 10 & café #1?.CSV").write_bytes(shop_csv())
    monkeypatch.setattr("tabtrain.resources.DATA", data)
    build.build_site(tmp_path / "dist")
    tab = new_tab(tmp_path / "dist").open("#/table?sample=absent")
    assert "no sample named “absent”" in trouble(tab, "source")
    tab.page.get_by_role("link", name="Year 9 + 10 & café #1?").click()
    choose(tab, "Target", "size")
    choose(tab, "Model", "linear")
    assert "sample=Year%209%20%2B%2010%20%26%20caf%C3%A9%20%231%3F" in tab.page.url
    headline = train(tab)

    if tab.page.context.browser.browser_type.name == "firefox":
        pytest.skip("Playwright cannot reach into a stock Firefox's worker")
    tab.page.workers[0].evaluate("setTimeout(() => close())")
    tab.wait(engine="failed")
    tab.press("Restart")
    tab.wait(engine="ready")
    tab.settle()
    assert tab.panel("headline") == headline
    assert "restored" in tab.panel("stale")
    assert (train(tab), tab.panel("stale")) == (headline, "")


def test_a_file_dropped_before_python_has_loaded_is_read(new_tab):
    tab, released = new_tab(), threading.Event()
    tab.host.drops = lambda path: path.endswith(".wasm") and not released.wait(60)
    tab.page.goto(f"{tab.host.url}#/table")
    drop(tab, "early.csv", r'["x,y\n1,2\n3,4\n"]')
    assert tab.page.locator("html").get_attribute("data-page") is None
    released.set()
    expect(tab.page.locator(".file-shape")).to_have_text("2 rows, 2 columns", timeout=60_000)
