import csv
import io
import json
import shutil
import zipfile
from dataclasses import replace
from random import Random

import numpy as np
import onnxruntime
import pytest
from PIL import Image, ImageDraw, ImageEnhance

import tabtrain as tt
from tabtrain.cli.main import main
from tabtrain.pictures.backbone import BY_SHA256, backbone_pack, load_backbone
from tabtrain.pictures.decoding import decode
from tests.pictures.support import (
    KINDS,
    RELEASED_PROJECT,
    as_people_save_it,
    drawn,
    encoded,
    require_backbone,
    unreadable,
    write_folder,
)

# What timm 1.0.32 on PyTorch 2.13 gives for the pattern below, with the unrounded weights.
STRONGEST = {
    333: 0.572,
    529: 0.462,
    470: 0.291,
    551: 0.275,
    670: 0.249,
    377: 0.23,
    640: 0.218,
    406: 0.18,
}
LIKELIEST = {885: 0.0443, 854: 0.0406, 604: 0.0291}
TOTAL = 6.23
# What transformers 5.27.1 gives, once PyTorch has shrunk it to 154 pixels: by token, then channel.
TOKENS = {
    0: {288: -7.64, 101: 7.15, 155: -6.99},
    1: {323: 14.21, 138: 7.52, 321: 7.02},
    11: {138: 7.86, 90: 6.84, 101: 6.73},
    62: {33: 8.44, 262: 7.69, 155: -7.3},
    121: {23: 7.53, 101: 7.51, 68: 7.2},
}
QUICK = "mobilenetv4"


@pytest.fixture(scope="module", autouse=True)
def _backbone():
    require_backbone()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("pictures"), range(10))


@pytest.fixture(scope="module")
def model(folder):
    return tt.train(folder)


def pattern():
    y, x = np.mgrid[:224, :224]
    disc = (x - 100) ** 2 + (y - 130) ** 2 < 60**2
    return np.stack([(x * 3 + y) % 256, 255 * ((x // 28 + y // 20) % 2), 255 * disc], -1)


def test_mobilenet_gives_what_its_makers_code_gives():
    backbone = load_backbone("mobilenetv4")
    embedding = backbone.embed(pattern())
    features, (chances, _) = backbone.pooled(embedding.outputs)[1], backbone.name_it(embedding)
    assert features[list(STRONGEST)] == pytest.approx(list(STRONGEST.values()), rel=0.03)
    assert features.sum() == pytest.approx(TOTAL, rel=0.01)
    assert chances[list(LIKELIEST)] == pytest.approx(list(LIKELIEST.values()), rel=0.05)
    assert (backbone.names[0], backbone.names[985]) == ("tench", "daisy")
    assert (backbone.names[7], backbone.names[680]) == ("rooster", "baby bottle")
    assert len(backbone_pack("mobilenetv4")) < 8_000_000


def test_dinov2_gives_what_its_makers_code_gives():
    tokens, _ = load_backbone("dinov2").embed(pattern()).outputs
    for token, values in TOKENS.items():
        assert tokens[token, list(values)] == pytest.approx(list(values.values()), rel=0.05)
    assert len(backbone_pack("dinov2")) < 22_500_000


def test_a_model_that_the_last_release_saved_predicts_as_it_did(tmp_path):
    for kind in KINDS:
        drawn(kind, 40).save(tmp_path / f"{kind}.png")
    found = tt.load(RELEASED_PROJECT.with_name("model-0.2.0.tabtrain")).sort(tmp_path)
    assert found.probabilities[:, 0] == pytest.approx([0.91712, 0.06066, 0.49742], abs=1e-4)
    assert found.unfamiliar.tolist() == [False, False, True]


def test_the_backbone_can_be_chosen(model, tmp_path, capfd):
    folder, saved = write_folder(tmp_path / "in", range(2)), str(tmp_path / "m.tabtrain")
    assert main(["train", str(folder), "--backbone", QUICK, "--out", saved, "--json"]) == 0
    assert json.loads(capfd.readouterr().out)["backbone_name"] == QUICK
    assert (tt.load(saved).backbone_name, model.backbone_name) == (QUICK, "dinov2")
    with pytest.raises(tt.TabtrainError, match="must be dinov2 or mobilenetv4, not 'vgg'"):
        tt.train(folder, backbone="vgg")
    assert main(["train", "t.csv", "--target", "y", "--backbone", QUICK, "--out", saved]) != 0
    assert "--backbone is for pictures" in capfd.readouterr().err


def write_arrows(folder, seeds):
    for way, sign in (("left", -1), ("right", 1)):
        (folder / way).mkdir(parents=True)
        for seed in seeds:
            random = Random(f"{way}{seed}")
            ground, ink = (tuple(random.randint(at, at + 100) for _ in "rgb") for at in (155, 0))
            x, y, size = random.randint(90, 134), random.randint(90, 134), random.randint(14, 22)
            half = [(0, 3), (0, 1), (-4, 1)]
            corners = [(3, 0), *half, *((dx, -dy) for dx, dy in half[::-1])]
            picture = Image.new("RGB", (224, 224), ground)
            outline = [(x + sign * size * dx, y + size * dy) for dx, dy in corners]
            ImageDraw.Draw(picture).polygon(outline, ink)
            picture.save(folder / way / f"{seed}.png")
    return folder


@pytest.mark.parametrize("backbone", ["dinov2", QUICK])
def test_the_head_sees_where_things_are_only_if_that_helps(backbone, model, tmp_path):
    arrows = tt.load(tt.train(write_arrows(tmp_path / "a", range(8)), backbone=backbone).to_bytes())
    assert (arrows.head.sees_layout, model.head.sees_layout) == (True, False)
    found = assert_onnx_agrees(arrows, write_arrows(tmp_path / "new", range(20, 23)))
    assert found.predictions == ["left"] * 3 + ["right"] * 3
    network, pixels = load_backbone(backbone), decode((tmp_path / "a/left/0.png").read_bytes(), "")
    heat = network.heatmap(network.embed(pixels), arrows.head.kernel[:, 0])
    assert (heat.min(), heat.max()) == (0, 1)
    if backbone != QUICK:  # whose places each see most of the picture
        assert heat[2:-2].mean() > 2 * heat[[0, -1]].mean()  # no arrow reaches the top or bottom


def test_the_claimed_score_holds_on_new_pictures_through_the_command_line(folder, tmp_path, capfd):
    saved, fresh = str(tmp_path / "m.tabtrain"), write_folder(tmp_path / "new", range(20, 30))
    assert main(["train", str(folder), "--out", saved, "--json"]) == 0
    claimed = json.loads(capfd.readouterr().out)["scores"]
    assert main(["predict", saved, str(fresh)]) == 0
    rows = list(csv.DictReader(io.StringIO(capfd.readouterr().out)))
    assert list(rows[0])[:3] == ["file", "prediction", "probability_boxes"]
    real = np.mean([row["file"].startswith(f"{row['prediction']}/") for row in rows])
    assert 0.7 < claimed["interval"][0] <= real
    assert {row["file"]: row["prediction"] for row in rows} == tt.load(saved).predict(fresh)


def frames(picture, count):
    """As a hand-held camera would take them."""
    for at in range(count):
        shifted = picture.crop((2 * at, at, 300 + 2 * at, 225 + at))
        yield ImageEnhance.Brightness(shifted).enhance(1 - at / 100)


def test_near_copies_with_meaningless_labels_are_not_called_learned(tmp_path):
    for scene in range(16):
        (tmp_path / "ab"[scene % 2]).mkdir(exist_ok=True)
        for at, frame in enumerate(frames(drawn(KINDS[scene % 3], scene), 4)):
            frame.save(tmp_path / "ab"[scene % 2] / f"{at}{scene}.jpg")
    model = tt.train(tmp_path)
    assert 8 <= model.scores.scenes <= 16
    assert model.scores.accuracy < 0.75
    assert "not clearly better than a guess" in model.headline


def test_one_recording_a_class_cannot_be_judged(tmp_path):
    for kind in KINDS:
        write_folder(tmp_path / "loose", range(3), [kind])
        (tmp_path / "set" / kind).mkdir(parents=True)
        (tmp_path / "loose" / kind).rename(tmp_path / "set" / kind / "recording 1")
    drawn("dots", 9).rotate(45).convert("1").save(tmp_path / "set/boxes/recording 1/odd.png")
    model = tt.train(tmp_path / "set")
    assert not model.sort(tmp_path / "set").unfamiliar.any()
    assert model.scores is None
    assert model.headline.startswith("It cannot be judged yet")


def test_merged_folders_are_named_once(tmp_path):
    write_folder(tmp_path / "mon", range(3), ["dots", "stripes"])
    write_folder(tmp_path / "tue", range(3, 6), ["dots", "stripes"])
    assert [note[:32] for note in tt.train(tmp_path, backbone=QUICK).notes] == [
        "The folders mon, tue are merged,"
    ]


def test_a_mislabelled_picture_is_named(folder, tmp_path):
    write_folder(tmp_path, range(10), ["dots", "stripes"])
    drawn("stripes", 99).save(tmp_path / "dots" / "wrong.png")
    model = tt.train(tmp_path)
    assert [note.split(":")[0] for note in model.notes] == ["dots/wrong.png looks mislabelled"]
    assert b"wrong" not in model.to_bytes()


def test_what_is_unlike_every_example_is_flagged_and_the_evidence_lies_on_the_thing(
    model, tmp_path
):
    Image.effect_noise((300, 300), 90).save(tmp_path / "a.png")
    drawn("dots", 50).save(tmp_path / "b.png")
    assert model.sort(tmp_path).unfamiliar.tolist() == [True, False]
    both = drawn("dots", 51)
    both.paste(drawn("stripes", 51).crop((160, 0, 320, 240)), (160, 0))
    backbone = load_backbone(model.backbone_name)
    embedding = backbone.embed(decode(encoded(both), ""))
    dots, stripes = (
        backbone.heatmap(embedding, model.head.kernel[:, model.classes.index(name)])
        for name in ("dots", "stripes")
    )
    half = len(dots) // 2
    assert dots[:, :half].sum() > 2 * dots[:, -half:].sum()
    assert stripes[:, -half:].sum() > 2 * stripes[:, :half].sum()


def test_every_way_to_save_a_picture_gives_its_pixels():
    picture = drawn("dots", 1)
    for name, data in as_people_save_it(picture).items():
        expected = decode(encoded(picture.convert("L") if "grey" in name else picture), "")
        assert np.abs(decode(data, name) - expected.astype(int)).mean() < 3, name
    assert decode(encoded(Image.new("RGBA", (9, 9), (0, 0, 0, 0))), "").min() == 255


def test_bad_files_are_named_and_clutter_is_not(model, tmp_path):
    bad = unreadable() | {"cut.png": (encoded(drawn("dots", 1))[:500], "damaged")}
    for name, (data, _) in bad.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / ".DS_Store").write_bytes(b"x")
    drawn("dots", 70).save(tmp_path / "=good.png")
    found = model.sort(tmp_path)
    assert (found.files, found.predictions) == (["=good.png"], ["dots"])
    for sentence, (name, (_, cause)) in zip(found.skipped, sorted(bad.items()), strict=True):
        assert name in sentence
        assert cause in sentence
    assert model.predict(tmp_path / "=good.png") == "dots"


def test_a_zip_gives_the_same_model_as_its_folder(folder, model, tmp_path):
    with zipfile.ZipFile(tmp_path / "set.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/set/._dots", b"x")
        for path in folder.glob("*/*"):
            archive.write(path, f"set/train/{path.relative_to(folder)}")
    assert tt.train(tmp_path / "set.zip").to_bytes() == model.to_bytes()
    assert [path.name for path in tmp_path.iterdir()] == ["set.zip"]


@pytest.mark.parametrize(
    ("manifest", "classes"),
    [
        ('{"Ripe_": "Ripe?", "none": "Empty"}', ("Ripe?", "boxes")),
        (None, ("Ripe_", "boxes")),
        ('{"Ripe_": 1}', ("Ripe_", "boxes")),
        ("[1]", ("Ripe_", "boxes")),
        ("{", ("Ripe_", "boxes")),
    ],
)
def test_a_saved_project_trains_under_the_names_in_its_manifest(manifest, classes, tmp_path):
    project = shutil.copy(RELEASED_PROJECT, tmp_path)
    if manifest:
        with zipfile.ZipFile(project, "a") as archive:
            archive.writestr(".classes.json", manifest)
    model = tt.train(project, backbone=QUICK)
    assert (model.classes, model.counts, model.notes) == (classes, (2, 3), ())


def test_a_zip_past_the_limits_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("tabtrain.pictures.archive.MOST_UNPACKED", 1000)
    with zipfile.ZipFile(tmp_path / "set.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a/1.bmp", bytes(2000))
    with pytest.raises(tt.TabtrainError, match="would unpack to more than"):
        tt.train(tmp_path / "set.zip")


def test_a_table_without_a_target_is_told_so(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n1,2\n")
    for table in (tmp_path / "t.csv", {"a": [1]}):
        with pytest.raises(tt.TabtrainError, match=r"column to predict \(target="):
            tt.train(table)


def test_a_model_names_its_backbone(model, monkeypatch):
    data = model.to_bytes()
    assert model.backbone.encode() in data
    assert tt.load(data).headline == model.headline
    monkeypatch.delitem(BY_SHA256, model.backbone)
    with pytest.raises(tt.TabtrainError, match="another pretrained network"):
        tt.load(data)


def assert_onnx_agrees(model, folder):
    saved, exported = folder.with_name("m.tabtrain"), folder.with_name("m.onnx")
    model.save(saved)
    assert main(["export", str(saved), "--to", "onnx", "--out", str(exported)]) == 0
    assert exported.stat().st_size < 24_000_000
    found = model.sort(folder)
    pixels = np.array([decode((folder / name).read_bytes(), "") for name in found.files])
    session = onnxruntime.InferenceSession(exported)
    assert "Apache License" in session.get_modelmeta().custom_metadata_map["weights"]
    prediction, probabilities, unfamiliar = session.run(None, {"pictures": pixels})
    assert prediction.tolist() == found.predictions
    assert unfamiliar.tolist() == found.unfamiliar.tolist()
    assert probabilities == pytest.approx(found.probabilities, abs=1e-4)
    return found


def test_the_onnx_export_gives_the_same_answers(model, tmp_path):
    write_folder(tmp_path / "new", [40])
    Image.effect_noise((300, 300), 90).save(tmp_path / "new" / "noise.png")
    assert assert_onnx_agrees(model, tmp_path / "new").unfamiliar.sum() == 1


def test_the_onnx_export_marks_a_low_score_too(model, tmp_path):
    write_folder(tmp_path / "new", [40], ["dots"])
    Image.new("RGB", (300, 300), "grey").save(tmp_path / "new" / "blank.png")
    by_score = replace(model, head=replace(model.head, similarity_threshold=-1.0))
    assert assert_onnx_agrees(by_score, tmp_path / "new").unfamiliar.tolist() == [True, False]
