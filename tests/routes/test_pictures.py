import csv
import io
from dataclasses import replace

import pytest

import tabtrain as tt
from tabtrain.pictures.decoding import decode
from tabtrain.routes.pictures import messages as asked
from tabtrain.routes.pictures.messages import Labelling, PicturesSetup
from tabtrain.studio.messages import (
    BeginUpload,
    FetchPiece,
    MakeReport,
    OpenModel,
    UploadPiece,
)
from tests.engine.support import Driver
from tests.pictures.support import RELEASED_PROJECT, drawn, require_backbone

VIEWS = ["model", "headline", "confusion", "review", "stale", "code"]
KINDS, EACH = ("dots", "stripes"), 6
NUMBERS = list(range(2 * EACH))
LABELLING = Labelling([*KINDS], NUMBERS, [n // EACH for n in NUMBERS], [-1] * len(NUMBERS))


@pytest.fixture(autouse=True)
def _backbone(monkeypatch):
    require_backbone()
    monkeypatch.setattr("tabtrain.engine.assets.load_now", lambda name: None)


def picture(number):
    return drawn(KINDS[number // EACH], number, (224, 224))


def rgba(image):
    return image.convert("RGBA").tobytes()


class Page(Driver):
    def __init__(self, labelling=LABELLING, backbone="mobilenetv4"):
        super().__init__("#/pictures", VIEWS)
        self.backbone = backbone
        self.request(asked.Embed("classes", [(n, rgba(picture(n))) for n in NUMBERS], backbone))
        self.label(labelling)

    def label(self, labelling=LABELLING, **changes):
        return self.open(PicturesSetup(replace(labelling, **changes), self.backbone))

    def send_file(self, data, request):
        self.request(BeginUpload(request.topic, "file", len(data)))
        self.request(UploadPiece(request.topic, 0, data))
        return self.request(request)

    @property
    def is_stale(self):
        warnings = self.request(MakeReport()).chapters[0].paragraphs[2:]
        assert bool(warnings) == bool(self.panels.get("stale"))
        return bool(warnings)


@pytest.mark.parametrize("backbone", ["dinov2", "mobilenetv4"])
def test_the_model_file_is_the_package_s_to_the_byte(tmp_path, backbone):
    for number in NUMBERS:
        (folder := tmp_path / KINDS[number // EACH]).mkdir(exist_ok=True)
        picture(number).save(folder / f"{number:02}.png")
    page = Page(backbone=backbone).train()
    assert page.panels["model"].data == tt.train(tmp_path, backbone=backbone).to_bytes()
    assert ("mobilenetv4" in repr(page.panels["code"])) == (backbone == "mobilenetv4")


def test_a_model_keeps_its_own_network_when_another_is_chosen():
    page = Page().train()
    page.backbone = "dinov2"
    assert "The network has changed" in repr(page.label().panels["stale"])
    assert page.request(asked.Classify(rgba(picture(0)))).names[0] == "dots"
    assert "network changed" in page.train().last.problems[""]  # it has not seen the pictures
    page.backbone = "mobilenetv4"
    assert not page.label().is_stale


def test_one_class_is_not_enough():
    page = Page(Labelling(["dots"], [0], [0], [-1])).train()
    assert "at least two classes" in page.last.problems[""]


def test_a_trained_model_is_stale_only_while_the_classes_differ():
    page = Page().train()
    assert not page.is_stale
    assert page.label(pictures=NUMBERS[::-1]).is_stale  # with the same names and counts
    assert page.label(Labelling()).is_stale
    assert not page.label().is_stale


def test_an_opened_model_is_stale_if_its_classes_or_their_counts_differ():
    data, page = Page().train().panels["model"].data, Page(Labelling())
    page.send_file(data, OpenModel())
    assert not page.is_stale
    assert page.label(classes=["dots", "lines"]).is_stale
    assert page.label(labels=[1, *LABELLING.labels[1:]]).is_stale
    assert not page.label().is_stale


def test_a_model_that_the_page_restores_still_knows_its_very_pictures():
    card, page = Page().train().panels["model"], Page()
    page.send_file(card.data, OpenModel(card.dependencies))
    assert not page.is_stale
    assert page.label(pictures=NUMBERS[::-1]).is_stale


def test_it_names_imagenet_s_classes_and_then_the_user_s():
    page, request = Page(), asked.Classify(rgba(drawn("stripes", 40, (224, 224))))
    assert len(page.request(request).names) == 5
    assert list(page.train().request(request).names) == ["stripes", "dots"]


@pytest.mark.parametrize(
    ("names", "shown"),
    [
        (["Housing, revision B, cracked", "Housing, revision B, whole"], "'…cracked'"),
        (["Ripe bananas yellowish", "Ripe bananas yellowing"], "'…yellowish'"),
        (["A cracked housing of revision B", "Whole"], "A cracked housi…"),
    ],
)
def test_long_names_that_start_alike_are_told_apart(names, shown):
    assert shown in repr(Page().label(classes=names).train().panels["confusion"])


def test_a_project_that_the_last_release_saved_is_listed_and_unzipped():
    page = Page()
    files, classes = page.send_file(RELEASED_PROJECT.read_bytes(), asked.ListFiles("classes", None))
    assert [(each.label, bool(each.recording)) for each in files] == [
        *[("Ripe_", False)] * 2,
        ("boxes", False),
        *[("boxes", True)] * 2,
    ]
    assert not classes
    contents = page.request(asked.Unzip("classes", [each.path for each in files]))
    assert [decode(data, "").shape for data in contents.values()] == [(224, 224, 3)] * 5


def test_sorted_pictures_come_back_as_a_file():
    page = Page().train()
    summary = page.request(asked.OfferSorting([(7, "=b.png"), (0, "a.png"), (8, "c.png")]))
    assert summary == "Sorted 3 pictures: 2 stripes, 1 dots."
    text = page.request(FetchPiece("sort", 0)).decode("utf-8-sig")
    rows = csv.DictReader(io.StringIO(text))
    assert [row["prediction"] for row in rows] == ["stripes", "dots", "stripes"]
