import base64
import csv
import io
import re
import shutil
import subprocess
import sys
import threading
import zipfile

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import tabtrain as tt
from tabtrain.builder.build import build_site
from tabtrain.downloads.parts import PARTS
from tabtrain.pictures.decoding import decode
from tabtrain.resources import BACKBONE_PACKS, ROOT
from tabtrain.words import counted
from tests.browser.console_support import log
from tests.browser.support import Host, Tab, launch
from tests.browser.table_support import dialogs, download, drop, saved_by, trouble
from tests.browser.test_console_libraries import has_libraries
from tests.pictures.support import (
    RELEASED_PROJECT,
    as_people_save_it,
    drawn,
    encoded,
    require_backbone,
    unreadable,
    write_folder,
)

FAKE_CAMERA = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
STORED = """async () => ({
    local: localStorage.length + sessionStorage.length,
    cached: (await Promise.all((await caches.keys()).map(async (name) =>
        (await (await caches.open(name)).keys()).map((each) => each.url)))).flat(),
})"""
AS_AN_OLDER_FIREFOX = """
    delete HTMLVideoElement.prototype.requestVideoFrameCallback;
    delete Element.prototype.ariaPressed;
    delete Element.prototype.ariaLabel;
"""
IS_REACHABLE = """(button) => {
    button.scrollIntoView({ block: "end", behavior: "instant" });
    const box = button.getBoundingClientRect();
    return button.contains(document.elementFromPoint(box.x + box.width / 2, box.y + 2));
}"""
SHAPES = {"boxes": 6, "dots": 6, "stripes": 6}
PHONE = {"width": 390, "height": 800}


@pytest.fixture(scope="module", autouse=True)
def _backbone():
    require_backbone()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("shapes"), range(6))


def files(contents):
    return [{"name": name, "mimeType": "", "buffer": data} for name, data in contents.items()]


def give(tab, picker, chosen):
    tab.page.locator("label.file-button", has_text=picker).first.locator("input").set_input_files(
        chosen
    )


def counts(tab):
    tab.settle()
    return tab.page.locator(".class-card").evaluate_all(
        """(cards) => Object.fromEntries(cards.map((card) =>
            [card.ariaLabel, parseInt(card.querySelector(".count").textContent)]))"""
    )


def likeliest(tab):
    tab.page.wait_for_selector("[data-guessed]")
    tab.settle()
    return tab.text(".guesses li span")


def view(tab, name):
    tab.page.get_by_role("tab", name=name).click()


def news(tab):
    return expect(tab.page.locator("[data-part=classes] .news"))


def toast(tab, text):
    return expect(tab.page.locator(f'.toast[data-text*="{text}"]'))


def rename(tab, position, name):
    field = tab.page.get_by_label("Name of the class").nth(position)
    field.fill(name)
    field.press("Enter")


def with_shapes(tab, folder):
    give(tab, "Open a folder", folder)
    news(tab).to_have_text("Added 18 pictures.")
    return tab


def choose(tab, network):
    tab.page.get_by_label("Pretrained network").select_option(network)
    tab.settle()
    return tab


def fresh(tab, network="mobilenetv4"):
    """With the quick network, unless a test is about what the network sees."""
    with dialogs(tab):
        tab.page.goto("about:blank")
    tab.open("#/pictures")
    return choose(tab, network) if network else tab


@pytest.mark.main_job
def test_classes_are_taught_judged_and_used(tab, folder):
    fresh(tab, network=None)
    for card, kind in zip(tab.page.locator(".class-card").all(), ("dots", "stripes"), strict=True):
        card.get_by_label("Name of the class").fill(kind)
        card.get_by_label("Name of the class").dispatch_event("change")
        card.get_by_label("Add files").set_input_files(sorted((folder / kind).iterdir()))
    tab.train()
    assert "On 12 pictures it never saw" in tab.panel("headline")
    assert tab.value("accuracy") > 0.9
    give(tab, "Photo", files({"new.png": encoded(drawn("stripes", 30))}))
    assert likeliest(tab) == "stripes"


def test_a_folder_is_sorted_as_on_a_desktop_and_nothing_is_stored_or_sent(tab, folder, tmp_path):
    fresh(tab, network=None)
    tab.host.requests.clear()
    give(tab, "Open a folder", folder)
    tab.page.wait_for_selector("[data-part=classes][data-waiting]")
    tab.train()
    view(tab, "Keep")
    model = tt.load(download(tab, "Download the model"))
    assert (model.counts, model.backbone_name) == ((6, 6, 6), "dinov2")

    good, bad = as_people_save_it(drawn("dots", 31)), unreadable()
    for name, data in (good | {name: each[0] for name, each in bad.items()}).items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / ".DS_Store").write_bytes(b"x")
    view(tab, "Sort a folder")
    saved = saved_by(tab, lambda: give(tab, "Sort a folder", tmp_path))
    rows, native = (
        list(csv.DictReader(io.StringIO(saved.decode("utf-8-sig")))),
        model.sort(tmp_path),
    )
    assert [row["file"] for row in rows] == native.files == sorted(good)
    assert [float(row["probability_dots"]) for row in rows] == pytest.approx(
        native.probabilities[:, 1], abs=0.03
    )
    assert [each for each in native.skipped if each in trouble(tab, "sort")] == native.skipped
    assert len(native.skipped) == len(bad)

    stored = tab.page.evaluate(STORED)
    assert stored["local"] == 0
    assert tab.page.locator(".kept li").count() == 0
    published = {path.name for path in tab.host.folder.rglob("*")}
    for address in (*tab.host.requests, *stored["cached"]):
        assert address.rpartition("/")[2] in published


def test_examples_are_moved_removed_and_saved_as_a_project(tab, folder, tmp_path):
    with_shapes(fresh(tab), folder).train()
    tab.page.locator(".class-card .thumbnail").first.click()
    tab.page.get_by_label("This example is in").select_option(label="dots")
    assert counts(tab) == {"boxes": 5, "dots": 7, "stripes": 6}
    assert "have changed" in tab.panel("stale")
    tab.press("Remove")
    tab.press("Remove the class")
    assert counts(tab) == {"dots": 6, "stripes": 6}
    tab.press("Undo")
    rename(tab, 0, "../<b>")
    assert counts(tab) == {"../<b>": 5, "dots": 6, "stripes": 6}

    view(tab, "Keep")
    project = download(tab, "Save the pictures")
    folders = {name.partition("/")[0] for name in zipfile.ZipFile(io.BytesIO(project)).namelist()}
    assert folders == {".classes.json", "_.__b_", "dots", "stripes"}
    give(fresh(tab), "Open a zip", files({"pictures.zip": project}))
    news(tab).to_have_text("Added 17 pictures.")
    tab.train()
    (tmp_path / "pictures.zip").write_bytes(project)
    assert tab.panel("headline") == tt.train(tmp_path / "pictures.zip").headline

    tab.page.evaluate("tabtrain.restartEngine()")
    tab.wait(engine="ready")
    tab.settle()
    headline = tab.panel("headline")
    tab.train()
    assert tab.panel("headline") == headline


def test_a_project_keeps_its_classes_and_is_not_doubled_by_its_own_file(tab):
    give(fresh(tab), "Open a zip", RELEASED_PROJECT)
    news(tab).to_have_text("Added 5 pictures.")
    assert counts(tab) == {"Ripe_": 2, "boxes": 3}
    tab.page.locator(".class-card .thumbnail").nth(2).click()
    expect(tab.page.get_by_role("button", name="Remove its recording")).to_be_visible()
    rename(tab, 0, "ripe?")
    tab.press("Add a class")
    rename(tab, 2, "An empty one")
    classes = [("ripe?", 2), ("boxes", 3), ("An empty one", 0)]
    project = files({"pictures.zip": download(tab, "Save the pictures")})
    give(tab, "Open a zip", project)
    news(tab).to_have_text("Added 0 pictures. Left out 5 that their class has already.")
    assert list(counts(tab).items()) == classes

    give(fresh(tab), "Open a zip", project)
    news(tab).to_have_text("Added 5 pictures.")
    assert list(counts(tab).items()) == classes
    dot = files({"dot.png": encoded(drawn("dots", 1))})
    for card in tab.page.locator(".class-card").all()[:2]:  # another class may have the same one
        card.get_by_label("Add files").set_input_files(dot)
    expect(tab.page.locator(".class-card .thumbnail")).to_have_count(7)


def test_saving_while_pictures_arrive_counts_what_is_written(tab, tmp_path):
    view(fresh(tab), "Keep")
    give(tab, "Open a folder", write_folder(tmp_path, range(60)))
    tab.page.wait_for_selector(".class-card .thumbnail")
    with tab.page.expect_download() as saving:
        tab.press("Save the pictures")
    written = len(zipfile.ZipFile(saving.value.path()).namelist()) - 1
    assert 0 < written < 180
    expect(tab.page.locator("[data-part=project] .news")).to_have_text(
        f"Saved {counted(written, 'picture')} in pictures.zip. Later ones are not in it."
    )


def test_the_demonstration_and_every_removal_can_be_undone(tab, folder):
    with_shapes(fresh(tab), folder).press("Add a class")
    tab.press("Remove the class")
    tab.page.get_by_role("button", name="Remove the class").last.click()
    assert counts(tab) == {"dots": 6, "stripes": 6}
    tab.train("Show me, with made-up pictures")
    tab.press("Remove the class")
    tab.press("Remove the class")
    assert counts(tab) == {}
    tab.page.evaluate("tabtrain.restartEngine()")
    tab.wait(engine="ready")
    undo = tab.page.locator(".classes [data-history=undo]")
    while undo.get_attribute("title") != "Undo: Added a class":
        undo.click()
        tab.settle()
    assert list(counts(tab).items()) == [*SHAPES.items(), ("Class 4", 0)]
    tab.press("Redo")
    assert "boxes" not in counts(tab)
    tab.press("Undo")
    tab.train()
    assert "On 18 pictures" in tab.panel("headline")


def test_undo_stops_the_pictures_that_are_arriving(tab, tmp_path):
    give(fresh(tab), "Open a folder", write_folder(tmp_path, range(60)))
    tab.page.wait_for_selector(".class-card .thumbnail")
    tab.press("Undo")
    assert counts(tab) == {"Class 1": 0, "Class 2": 0}
    news(tab).to_contain_text("stopped")
    tab.press("Redo")
    give(tab, "Open a folder", tmp_path)
    news(tab).to_contain_text("Left out")
    assert counts(tab) == dict.fromkeys(SHAPES, 60)


def test_pictures_that_a_restart_cuts_off_are_not_lost_in_silence(tab, tmp_path):
    give(fresh(tab), "Open a folder", write_folder(tmp_path, range(60)))
    tab.page.wait_for_selector(".class-card .thumbnail")
    tab.page.evaluate("tabtrain.restartEngine()")
    tab.wait(engine="ready")
    assert sum(counts(tab).values()) < 180
    assert trouble(tab, "classes").startswith("Python stopped while pictures were being read")
    news(tab).to_be_empty()


def test_a_click_is_not_lost_to_a_notice_that_goes(tab, folder):
    card = with_shapes(fresh(tab), folder).page.locator(".class-card").first
    card.get_by_label("Name of the class").fill("squares")
    with tab.page.expect_file_chooser():
        card.locator(".file-button").click(delay=200)
    assert "squares" in counts(tab)


def test_an_export_and_the_page_shown_for_it_name_the_weights(tab, folder):
    with_shapes(fresh(tab), folder).train()
    credit = PARTS[tab.page.get_by_label("Pretrained network").input_value()].credit
    assert credit.encode() in download(tab, "Export to ONNX")
    shown = " ".join(tab.text(".formats pre").split())
    assert 'create("./boxes_dots_stripes.onnx")' in shown
    assert credit in shown


def test_a_reopened_model_is_out_of_date_once_the_classes_differ(tab, folder):
    with_shapes(fresh(tab), folder).train()
    model = files({"shapes.tabtrain": download(tab, "Download the model")})
    give(with_shapes(fresh(tab), folder), "Open a model file", model)
    expect(tab.page.locator('[data-panel="headline"]')).to_contain_text("On 18 pictures")
    outdated = expect(tab.page.locator("[data-outdated]"))
    outdated.to_have_count(0)
    tab.press("Remove the class")
    outdated.to_have_count(1)
    badge = "(heading) => getComputedStyle(heading, '::after').content"
    for heading, content in (("Save the model", '"out of date"'), ("Save the pictures", "none")):
        assert tab.page.locator("h2", has_text=heading).evaluate(badge) == content
    tab.press("Undo")
    outdated.to_have_count(0)


def test_a_change_of_network_keeps_the_pictures_and_a_failed_one_is_taken_back(new_tab):
    tab = fresh(new_tab())
    give(tab, "Open a zip", RELEASED_PROJECT)
    news(tab).to_have_text("Added 5 pictures.")
    tab.train()
    assert not any("dinov2.bin" in each for each in tab.host.requests)
    tab.host.drops = lambda path: path.endswith("dinov2.bin")
    assert "could not be downloaded" in trouble(choose(tab, "dinov2"), "classes")
    expect(tab.page.get_by_label("Pretrained network")).to_have_value("mobilenetv4")
    tab.errors.clear()  # the browser logs the failed request
    tab.host.drops = lambda path: False
    choose(tab, "dinov2")
    expect(tab.page.locator('[data-panel="stale"]')).to_contain_text("The network has changed")
    tab.train()
    view(tab, "Keep")
    model = tt.load(download(tab, "Download the model"))
    assert (model.backbone_name, sorted(model.counts)) == ("dinov2", [2, 3])


def test_a_site_s_model_opens_with_only_the_means_to_use_it(tab, folder):
    (models := tab.host.folder / "models").mkdir(exist_ok=True)
    (model := tt.train(folder)).save(models / "shapes.tabtrain")
    fresh(tab).open("#/pictures?model=shapes")
    shutil.rmtree(models)
    assert tab.text("h1") == "Sort pictures into boxes, dots, stripes"
    assert tab.text(".shared-score") == model.headline
    controls = tab.page.locator(":is(button, .button, select, nav):visible")
    expect(controls).to_have_text(["Camera", "Photo", "Sort a folder", "Sort files or a zip"])
    give(tab, "Photo", files({"new.png": encoded(drawn("stripes", 30))}))
    assert likeliest(tab) == "stripes"
    assert tab.page.locator(".toast").count() == 0
    content = f"[new Uint8Array({list(RELEASED_PROJECT.read_bytes())})]"
    assert len(saved_by(tab, lambda: drop(tab, "new.zip", content, "h1")).splitlines()) == 6
    tab.open("#/pictures?model=absent")
    assert "no model named “absent”" in trouble(tab, "shared")
    expect(tab.page.get_by_role("button", name="Train")).to_be_visible()
    tab.errors.clear()  # the browser logs the 404


def test_the_bar_moves_while_the_network_downloads_and_a_failure_can_be_retried(new_tab):
    tab, arrived = new_tab().open("#/pictures"), threading.Event()
    pack = tab.page.evaluate(
        "(name) => tabtrain.urls[name]", BACKBONE_PACKS["mobilenetv4"]
    ).rpartition("/")[2]
    photo = files({"new.png": encoded(drawn("stripes", 30))})
    tab.host.drops = lambda path: path.endswith(pack) and arrived.wait(40)
    give(tab, "Photo", photo)
    bar = tab.page.get_by_role("progressbar", name="Download")
    expect(bar).to_be_in_viewport()
    assert bar.evaluate("(bar) => bar.getAnimations().length") == 1
    arrived.set()
    tab.settle()
    assert "could not be downloaded" in trouble(tab, "viewer")
    tab.errors.clear()  # the browser logs the failed request
    tab.host.drops = lambda path: False
    give(tab, "Photo", photo)
    assert likeliest(tab)
    done = tab.page.locator(".fetching[data-backbone=mobilenetv4] progress")
    assert (done.is_visible(), done.evaluate("(bar) => bar.position")) == (False, 1)


def test_a_zip_dropped_on_the_viewer_is_sorted_once_there_is_a_model(tab, folder):
    content = f"[new Uint8Array({list(RELEASED_PROJECT.read_bytes())})]"
    drop(fresh(tab), "new.zip", content, ".viewer .screen")
    news(tab).to_have_text("Added 5 pictures.")
    with_shapes(fresh(tab), folder).train()
    saved = saved_by(tab, lambda: drop(tab, "new.zip", content, ".viewer .screen"))
    assert len(saved.splitlines()) == 6
    assert counts(tab) == SHAPES


def test_messages_reach_a_phone_and_none_is_overwritten_unread(new_tab, folder, tmp_path):
    tab = fresh(new_tab(viewport=PHONE))
    (write_folder(tmp_path, [50], ["dots"]) / "dots" / "bad.jpg").write_bytes(b"x")
    give(tab, "Open a folder", tmp_path)
    with_shapes(tab, folder)
    said = tab.page.locator('.toast[data-text*="bad.jpg"], .classes .trouble:has-text("bad.jpg")')
    expect(said.last).to_be_in_viewport()
    tab.train()
    toast(tab, "pictures it never saw").to_be_in_viewport()


def test_the_made_up_pictures_teach_the_background(tab):
    fresh(tab, network=None).train("Show me, with made-up pictures")
    assert tab.value("accuracy") == 1
    assert likeliest(tab) == "Box"  # it is a ball
    red, _, blue, opacity = tab.page.locator("canvas.photo").evaluate(
        "(canvas) => [...canvas.getContext('2d').getImageData(0, 0, 1, 1).data]"
    )
    assert (blue > red, opacity) == (True, 255)


def test_a_drawing_and_a_pasted_picture_become_examples(tab):
    fresh(tab).press("Draw")
    tab.click_at(0.5, 0.5, ".pad canvas")
    tab.press("Add the drawing")
    tab.page.get_by_label("Name of the class").last.focus()
    tab.page.evaluate(
        """(bytes) => {
            const clipboardData = new DataTransfer();
            clipboardData.items.add(new File([new Uint8Array(bytes)], "image.png"));
            const event = new ClipboardEvent("paste", { bubbles: true, clipboardData });
            document.body.dispatchEvent(event);
        }""",
        list(encoded(drawn("dots", 1, (40, 30)))),
    )
    expect(tab.page.locator(".class-card .thumbnail")).to_have_count(2)
    assert counts(tab) == {"Class 1": 1, "Class 2": 1}
    tab.page.locator(".class-card .thumbnail").first.click()
    likeliest(tab)
    middle = "(canvas) => canvas.getContext('2d').getImageData(112, 112, 1, 1).data[0]"
    assert tab.page.locator("canvas.photo").evaluate(middle) < 50


def test_a_webp_is_turned_as_on_a_desktop(tab):
    picture, exif = drawn("stripes", 3, (90, 60)), Image.Exif()
    picture.paste("black", (0, 0, 30, 20))  # so that no two orientations look alike
    variants = [{"exif": b"II*\0\xff\xff"}, {"xmp": b'<x tiff:Orientation="6"/>'}]
    for orientation in range(1, 10):
        exif[0x010F], exif[0x0112], exif.endian = "A maker", orientation, "<>"[orientation % 2]
        variants.append({"exif": exif.tobytes()})
    fresh(tab)
    for options in variants:
        data = encoded(picture, "WEBP", lossless=True, **options)
        give(tab, "Photo", files({"turned.webp": data}))
        tab.settle()
        likeliest(tab)
        url = tab.page.locator("canvas.photo").evaluate("(canvas) => canvas.toDataURL()")
        shown = decode(base64.b64decode(url.partition(",")[2]), "")
        assert np.abs(shown.astype(int) - decode(data, "")).mean() < 2, options


def test_without_a_camera_there_is_a_sentence(tab):
    fresh(tab).press("Camera")
    expect(tab.page.locator(".viewer .trouble")).to_contain_text("camera")
    assert tab.page.get_attribute("[data-action=camera]", "aria-pressed") == "false"


def test_the_camera_records_and_stops(playwright, site):
    browser, host = launch(playwright, "chromium", FAKE_CAMERA), Host(site)
    tab = Tab(browser.new_context().new_page(), host)
    tab.page.add_init_script(AS_AN_OLDER_FIREFOX)
    tab.open("#/pictures")
    tab.page.set_viewport_size({"width": 844, "height": 390})  # a phone on its side
    tab.page.get_by_role("button", name="Use the camera").first.press("Enter")
    expect(tab.page.locator(".viewer[data-guessed] .guesses li:visible")).to_have_count(5)
    assert tab.page.locator("[data-recording], .thumbnail").count() == 0
    arrived = threading.Event()  # the network that records, so that frames must wait for it
    host.drops = lambda path: (
        BACKBONE_PACKS["dinov2"].partition(".")[0] in path and not arrived.wait(40)
    )
    for card in tab.page.locator(".class-card").all():
        card.get_by_role("button", name="Hold to record").hover()
        tab.page.mouse.down()
        if arrived.is_set():
            card.locator(".thumbnail").nth(2).wait_for()
        else:
            tab.page.wait_for_timeout(2000)
        tab.page.mouse.up()
        arrived.set()
    expect(tab.page.get_by_role("button", name="Camera", pressed=True)).to_be_visible()
    for width, height in ((667, 375), (540, 300), (400, 260), (320, 568)):
        tab.page.set_viewport_size({"width": width, "height": height})
        for button in tab.page.locator(".take, [data-action=train]").all():
            assert button.evaluate(IS_REACHABLE), (width, height)
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= width
    tab.page.set_viewport_size({"width": 844, "height": 390})
    tab.train()
    expect(tab.page.locator('[data-panel="headline"]')).to_contain_text("cannot be judged yet")
    assert 1 <= int(tab.text(".class-card .count").split()[0]) <= 8

    remember = "() => { window.track = document.querySelector('video').srcObject.getTracks()[0] }"
    tab.page.evaluate(remember)
    tab.page.evaluate("track.dispatchEvent(new Event('ended'))")
    assert "The camera stopped" in trouble(tab, "viewer")
    tab.press("Camera")
    tab.page.wait_for_selector("[data-guessed]")
    tab.page.evaluate(remember)
    assert tab.page.evaluate("track.readyState") == "live"
    tab.open("#/")
    assert tab.page.evaluate("track.readyState") == "ended"
    assert (tab.errors, tab.outside_requests) == ([], [])
    browser.close()
    host.stop()


def workflow_warnings(site):
    """What the deployment's own step says of this site."""
    workflow = (ROOT / ".github/workflows/pages.yml").read_text()
    script = re.search(r"(?s)Warn of missing.*?run: \|(.*?)- uses", workflow)[1]
    command = ["bash", "-ec", script.replace("dist/", '"$0"/'), site]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout


def test_a_site_builds_without_the_network_and_says_why(site, tmp_path, monkeypatch, capsys):
    def refuse(name):
        raise tt.TabtrainError(f"Could not download {name}.")

    monkeypatch.setattr("tabtrain.builder.build.backbone_pack", refuse)
    build_site(tmp_path / "dist")
    assert "without the picture network" in capsys.readouterr().err
    assert "built without the picture network" in (tmp_path / "dist/index.html").read_text("utf-8")
    if sys.platform == "linux":  # as the workflow's machine is
        assert workflow_warnings(tmp_path / "dist").startswith("::warning::")
        assert workflow_warnings(site) == ""


def test_the_code_runs_in_the_console_on_the_page_s_pictures(tab, site):
    if not has_libraries(site):
        pytest.skip("Pillow comes with matplotlib, which this site was built without")
    fresh(tab).train("Show me, with made-up pictures")
    view(tab, "Keep")
    tab.press("Open in the console")
    tab.wait(route="console")
    tab.settle()
    tab.train("Run")
    assert "On 24 pictures it never saw" in log(tab).text_content()
