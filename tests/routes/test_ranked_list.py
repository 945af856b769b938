"""The table page's ranked list, and its choice of the positive class."""

import random

import pytest

import tabtrain as tt
from tabtrain.cli.main import main
from tabtrain.routes.table.messages import PredictFile, SaveRanked, SetThreshold, ShowRanked
from tabtrain.studio.messages import FetchPiece
from tabtrain.studio.sheet.messages import Reading
from tests.routes import test_table

_WIDTH = 40  # more than the form has fields for


def customers(rows, seed):
    draw, lines = random.Random(seed), [["name", *(f"x{at}" for at in range(_WIDTH)), "left"]]
    for row in range(rows):
        inputs = [round(draw.gauss(0, 1), 2) for _ in range(_WIDTH)]
        lines.append([f"C{seed}-{row}", *inputs, "yes" if sum(inputs) > 4 else "no"])
    return "".join(",".join(map(str, line)) + "\n" for line in lines).encode()


class Page(test_table.Page):
    def __init__(self, **choices):
        views = [*test_table.VIEWS, "classes", "ranked", "ranked_row", "ranked_why", "ranked_base"]
        test_table.SheetPage.__init__(self, "#/table?model=linear", views)
        self.load(customers(200, 0)).choose(target="left", **choices)

    def rank(self):
        self.send_file(customers(25, 1), PredictFile(Reading()), "new.csv")
        return self

    def show(self, **query):
        self.request(ShowRanked(**query))
        return self.panels["ranked"]


def test_a_row_is_explained_from_all_of_its_inputs_and_the_list_is_the_commands(tmp_path):
    page = Page().train().rank()
    (new := tmp_path / "new.csv").write_bytes(customers(25, 1))
    (path := tmp_path / "model").write_bytes(page.panels["model"].data)
    chances = tt.load(path).probabilities(new)[:, 1]
    row = int((-chances).argsort()[22])
    listed = page.show(page=2, rank=23)
    assert (listed.caption, listed.headings[:3]) == (
        "21 to 25 of 25",
        ["Chance of yes", "Row", "name"],
    )
    assert listed.lines[2].cells[:3] == [f"{chances[row]:.1%}", str(row + 2), f"C1-{row}"]
    assert page.panels["ranked_row"].text.startswith(f"Rank 23 is row {row + 2} ")
    assert "left is yes" in page.panels["ranked_base"].text
    assert page.panels["ranked_base"].text.endswith(f" {chances[row]:.1%}.")
    assert [each.rank for each in page.show(find=f"c1-{row}").lines][-1:] == [23]
    assert not page.show(find="nobody").lines
    assert not page.panels["ranked_why"]

    assert page.show(by="no").headings[0] == "Chance of no"
    page.request(SaveRanked(7))
    flags = ["--top", "7", "--rank-by", "no", "--why", "--flags", "--out", str(tmp_path / "top")]
    assert main(["predict", str(path), str(new), *flags]) == 0
    assert page.request(FetchPiece("ranked", 0)) == (tmp_path / "top").read_bytes()


def test_the_list_goes_with_its_model_and_a_count_sets_its_length():
    page = Page().train().rank()
    assert page.panels["ranked"].length == 25
    page.request(SetThreshold(budget=12))
    assert not page.panels["ranked"]
    assert page.rank().panels["ranked"].length == 12


@pytest.mark.parametrize(("chosen", "positive"), [("", "yes"), ("no", "no"), ("gone", "yes")])
def test_the_positive_class_can_be_chosen(chosen, positive):
    page = Page(positive=chosen).train()
    assert [*page.panels["classes"].labels] == ["no", "yes"]
    assert page.rank().panels["ranked"].by == positive
    assert ("positive='no'" in page.panels["code"].text) == (chosen == "no")
    assert not page.choose(target="x0", positive=chosen).panels["classes"]
