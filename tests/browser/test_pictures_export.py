"""The page that comes with a picture model's export runs as it stands, resizing included."""

import pytest
from PIL import Image
from playwright.sync_api import expect

import tabtrain as tt
from tabtrain.downloads.parts import PARTS
from tabtrain.resources import BACKBONE_PACKS
from tests.pictures.support import (
    as_people_save_it,
    drawn,
    encoded,
    require_backbone,
    unreadable,
    write_folder,
)
from tests.tables.test_export_usage import printed_lines

RUNTIME = r"dist/ort(\.wasm\.bundle\.min\.mjs|-wasm-simd-threaded\.wasm)"


@pytest.mark.parametrize("network", BACKBONE_PACKS)
def test_the_printed_page_predicts_as_the_desktop_does(network, capsys, tmp_path, new_tab):
    require_backbone()
    photos = write_folder(tmp_path / "photos", range(5))
    (photos / "dots").rename(photos / "größe")
    model = tt.train(photos, backbone=network, workers=1)
    lines = printed_lines(capsys, model, "onnx", tmp_path / "my #1 $&.onnx")
    assert PARTS[network].credit in " ".join(lines.split())
    for path, content in PARTS["onnxruntime-web"].files(RUNTIME).items():
        assert path in lines
        (tmp_path / path.removeprefix("dist/")).write_bytes(content)
    (tmp_path / "index.html").write_text(f'<link rel="icon" href="data:,">{lines}', "utf-8")

    # A blend is a close call, so its probability shows any difference in the pixels.
    blend = Image.blend(drawn("dots", 31), drawn("boxes", 31), 0.5)
    saved, clear = as_people_save_it(blend), blend.convert("RGBA")
    clear.paste((0, 0, 0, 0), (0, 0, 200, 120))
    (new := tmp_path / "new").mkdir()
    for name in ("turned.JPG", "large.jpg"):
        (new / name).write_bytes(saved[name])
    (new / "clear.png").write_bytes(encoded(clear))
    (new / "dots.png").write_bytes(encoded(drawn("dots", 1)))
    native, tab = model.sort(new), new_tab(tmp_path)
    tab.page.goto(tab.host.url)
    output = tab.page.locator("output")
    for at, name in enumerate(native.files):
        output.evaluate("(output) => (output.value = '')")
        tab.page.get_by_label("Photo").set_input_files(new / name)
        expect(output).to_contain_text("%")
        label, percent, *_ = output.text_content().split(", ")
        expected = native.probabilities[at, model.classes.index(label)]
        assert float(percent[:-1]) / 100 == pytest.approx(expected, abs=0.03), name
        assert expected > native.probabilities[at].max() - 0.06, name

    (new / "phone.heic").write_bytes(unreadable()["phone.heic"][0])
    tab.page.get_by_label("Photo").set_input_files(new / "phone.heic")
    expect(output).to_contain_text("No answer")  # and not the last photo's
