"""The picture networks, one beside TensorFlow.js, and the pictures page from end to end."""

import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image

from tabtrain.pictures.backbone import load_backbone
from tabtrain.pictures.mobilenet import weighted_layers
from tests.bench.report import print_table
from tests.browser.support import Tab, launch
from tests.pictures.support import KINDS, drawn

_CALLS = 40
_FAKE_CAMERA = ["--use-fake-device-for-media-stream=fps=30", "--use-fake-ui-for-media-stream"]
_TIME_OURS = f"""
import time, numpy as np
from tabtrain.routes.pictures.engine.embedding import fetched
pixels = (np.arange(224 * 224 * 3) % 251).astype(np.uint8).reshape(224, 224, 3)
def once():
    start = time.perf_counter()
    fetched("NAME").embed(pixels).features
    return 1000 * (time.perf_counter() - start)
[once() for _ in range({_CALLS})]"""
_WATCH_LIVE = """async () => {
    let longest = 0;
    new PerformanceObserver((list) => {
        for (const task of list.getEntries()) longest = Math.max(longest, task.duration);
    }).observe({ type: "longtask" });
    const looks = () => Number(document.querySelector(".viewer").dataset.guessed);
    const before = looks();
    await new Promise((done) => setTimeout(done, 4000));
    return [(looks() - before) / 4, longest];
}"""


def _step(layer):
    step = {"kind": type(layer).__name__}
    if hasattr(layer, "layers"):
        return step | {"inner": [_step(each) for each in layer.layers]}
    for name in ("strides", "padding", "scale", "offset"):
        if hasattr(layer, name):
            step[name] = getattr(layer, name)
    if hasattr(layer, "kernel"):
        step["shapes"] = [each.shape for each in layer.variables]
        step["activation"] = "relu" if layer.activation else "linear"
    return step


def _milliseconds(tab, name):
    return median(tab.python(_TIME_OURS.replace("NAME", name)))


def _duel(tab, repeats):
    backbone = load_backbone("mobilenetv4")
    layers = [*weighted_layers(backbone.trunk), backbone.classifier.layers[0]]
    pixels = (np.arange(224 * 224 * 3) % 251).reshape(224, 224, 3)
    arrays = [*(weights for layer in layers for weights in layer.get_weights()), pixels]
    (tab.host.folder / "bench/backbone.bin").write_bytes(
        b"".join(each.astype("<f4").tobytes() for each in arrays)
    )
    rival = tab.page.context.browser.new_page()
    rival.goto(f"{tab.host.url}bench/fit.html")
    rival.add_script_tag(url="backbone.js")
    steps = [_step(each) for each in (*backbone.trunk.layers, layers[-1])]
    ours, theirs = [], []
    for _ in range(repeats):
        found = rival.evaluate(
            "backbone", {"steps": steps, "file": "backbone.bin", "calls": _CALLS}
        )
        theirs.append(median(found["times"]))
        ours.append(_milliseconds(tab, "mobilenetv4"))
    pooled = backbone.pooled(backbone.embed(pixels).outputs)
    np.testing.assert_allclose(found["features"], pooled[2], atol=1e-3)
    rival.close()
    return median(ours), median(theirs)


def write_photos(folder, size):
    grain = Image.effect_noise(size, 40).convert("RGB")  # so that files are as large as photos
    for number in range(200):
        kind = KINDS[number % len(KINDS)]
        Path(folder, kind).mkdir(parents=True, exist_ok=True)
        picture = Image.blend(drawn(kind, number, size), grain, 0.2)
        picture.save(Path(folder, kind, f"{number}.jpg"), quality=88)
    return folder


def _drop_to_model(tab, size):
    with tempfile.TemporaryDirectory() as folder:
        write_photos(folder, size)
        start = time.perf_counter()
        tab.page.get_by_label("Open a folder").set_input_files(folder)
        tab.page.wait_for_selector("[data-part=classes][data-waiting]")
        tab.train()
        return time.perf_counter() - start


def pictures(visit, options):
    tab = visit().open("#/pictures")
    seconds = _drop_to_model(tab, (1280, 960))
    default = _milliseconds(tab, "dinov2")
    ours, theirs = _duel(tab, options.repeats)
    tab.page.context.close()

    browser = launch(options.playwright, "chromium", _FAKE_CAMERA)
    live = Tab(browser.new_context().new_page(), tab.host).open("#/pictures")
    live.train("Show me, with made-up pictures")
    live.press("Camera")
    live.page.wait_for_selector("[data-mode=camera] [data-guessed]")
    frames, longest = live.page.evaluate(_WATCH_LIVE)
    browser.close()
    print_table(
        "Pictures",
        ("what", "result"),
        [
            ("one picture through DINOv2", f"{default:.1f} ms"),
            ("one picture through MobileNetV4", f"{ours:.1f} ms"),
            ("the same in TensorFlow.js wasm, fused", f"{theirs:.1f} ms, {theirs / ours:.2f}x"),
            ("200 photos of 1280 by 960, from a first drop to a model", f"{seconds:.1f} s"),
            ("live view of a 30 fps camera, through DINOv2", f"{frames:.0f} fps"),
            (
                "its longest task over 50 ms on the page's thread",
                f"{longest:.0f} ms" if longest else "none",
            ),
        ],
    )
