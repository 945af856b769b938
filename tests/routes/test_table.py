import gc
import html
import random
import re
import weakref
from dataclasses import replace
from datetime import date

import pytest

import tabtrain as tt
from tabtrain.cli.main import main
from tabtrain.errors import Note, Option
from tabtrain.protocol.messages import Ask
from tabtrain.protocol.panels import Bars, Label
from tabtrain.resources import DATA
from tabtrain.routes.table.engine.results import PANELS
from tabtrain.routes.table.messages import (
    Choices,
    EvaluateFile,
    PredictFile,
    SetThreshold,
    TryThreshold,
)
from tabtrain.studio.engine import transfers
from tabtrain.studio.engine.words import for_page
from tabtrain.studio.messages import BeginUpload, FetchPiece, MakeReport, OpenModel
from tabtrain.studio.page.report import report_pieces
from tabtrain.studio.sheet.messages import CloseSheet, MakeScript, Reading
from tests.browser.table_support import shop_csv
from tests.engine.support import printed_by, setup_for
from tests.routes.studio_support import SheetPage

VIEWS = [
    *PANELS,
    "sheet",
    "columns",
    "plan",
    "code",
    "model",
    "stale",
    "form",
    "caution",
    "mistake",
    "chances",
    "pager",
    "curve0",
    "curve1",
    "why",
    "base",
    "runs",
]
SHOP = shop_csv()
QUERY = {"find": "", "show": "", "page": ""}


class Page(SheetPage):
    def __init__(self, data=SHOP, query="model=linear", **reading):
        super().__init__(f"#/table?{query}", VIEWS)
        self.load(data, **reading)

    def choose(self, **choices):
        return self.open(replace(self.setup, choices=Choices(**choices)))


@pytest.mark.parametrize("model", ["auto", "linear", "network"])
def test_the_model_file_is_the_package_s_to_the_byte(model, tmp_path):
    (path := tmp_path / "shop.csv").write_bytes(data := shop_csv(40))
    expected = tt.train(path, "price", model=model, seed=3).to_bytes()
    assert Page(data, f"model={model}&seed=3").train().panels["model"].data == expected


def test_an_exact_fit_is_off_by_zero_everywhere():
    rows = (f"{n / 7!r},{n % 5},{3 * n / 7 + n % 5!r}" for n in range(60))
    page = Page("\n".join(["a,b,price", *rows]).encode()).train()
    assert "off by 0 " in page.panels["headline"].text
    assert page.last.readouts["test-error"] == 0
    assert [float(cell) for cell in page.panels["baselines"].rows[0][1:]] == [0, 0]


def test_the_code_repeats_the_run_and_the_console_s_code_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    target = "pri'ce\\\"); raise SystemExit #"
    data = shop_csv(names=("size", "colour", target))
    page = Page(data, "model=network&layers=4&epochs=3&test=0.3", missing=["teal"])
    page.choose(target=target, drop=["size"]).train()
    (tmp_path / "shop.csv").write_bytes(data)
    (tmp_path / "model").write_bytes(page.panels["model"].data)
    headline = page.panels["headline"].text
    assert printed_by(page.panels["code"].text) == f"{page.panels['model'].summary}\n{headline}\n"
    assert headline in printed_by(page.request(MakeScript("shop.csv", "model")))


@pytest.mark.parametrize(
    ("name", "target"), [("fires", "area"), ("penguins", "species"), ("iris", "species")]
)
def test_a_sample_opens_with_its_usual_target(name, target):
    assert Page((DATA / f"{name}.csv").read_bytes()).panels["columns"].suggested == target


def test_a_result_is_marked_while_it_does_not_match_the_choices():
    page = Page().train()
    assert (page.panels["stale"], "test-error" in page.readouts) == (None, True)
    page.choose(drop=["colour"])
    assert ("Out of date" in page.panels["stale"].text, "test-error" in page.readouts) == (
        True,
        False,
    )
    assert page.choose().panels["stale"] is None


def test_a_model_is_stale_only_while_the_table_as_read_differs():
    page = Page().train()
    for data, reading, is_stale in [
        (SHOP, {}, False),
        (SHOP.replace(b"teal", b"pink"), {}, True),
        (SHOP, {"kinds": {"colour": "text"}}, True),
        (SHOP, {"kinds": {"colour": "category"}}, False),
        (SHOP, {"last_row": 50}, True),
        (SHOP, {"separator": ","}, False),
        (SHOP.replace(b"red,", b"red,1", 1), {"separator": ","}, True),
    ]:
        assert bool(page.load(data, **reading).panels["stale"]) == is_stale, reading


def test_runs_that_differ_are_described_by_how_they_differ():
    page = Page().train()

    def described():
        return [line.description for line in page.panels["runs"].lines]

    page.load(shop_csv(70)).open(page.setup).train()
    assert described() == ["Linear, version 2 of the file", "Linear"]
    page.load(shop_csv(70), kinds={"size": "category"}).open(page.setup).train()
    assert described()[0] == "Linear, size as category"
    page.load(shop_csv(60), "may.csv", header=True).open(page.setup).train()
    assert described()[0].startswith("Linear, on may.csv")
    for query in ("epochs=2", "epochs=3", "epochs=3&activation=tanh"):
        page.open(setup_for(f"#/table?model=network&layers=4&{query}")).train()
    assert described()[0] == "Network 4 at rate 0.003, activation tanh, epochs 3"
    assert len(set(described())) == 7


def test_a_failed_run_keeps_the_earlier_model():
    page = Page().train()
    card = page.panels["model"]
    page.choose(target="colour", task="regression").train()
    assert "Regression needs numbers" in page.last.problems[""]
    assert "--" not in page.last.problems[""]
    assert page.panels["model"] == card


@pytest.mark.parametrize("purpose", ["source", "batch", "model"])
def test_a_size_is_refused_before_any_byte_arrives(purpose):
    (page := Page()).request(BeginUpload(purpose, "a", 2**33))
    assert "limit" in page.last.problems[purpose]


def test_a_wide_table_is_shown_a_page_at_a_time():
    header = ",".join(f"c{n}" for n in range(2000))
    rows = (
        ",".join(str(1 if n == 1500 else (row * n + row) % 11 + row / 4) for n in range(2000))
        for row in range(6)
    )
    page = Page("\n".join([header, *rows]).encode())
    assert (len(page.panels["columns"].cards), page.panels["columns"].pages) == (16, 125)
    assert (
        page.ask("columns", QUERY | {"page": "999"}).panels["columns"].caption
        == "1,985 to 2,000 of 2,000"
    )
    (card,) = page.ask("columns", QUERY | {"show": "out"}).panels["columns"].cards
    assert (card.name, card.reason) == ("c1500", "constant")
    assert len(page.ask("columns", QUERY | {"find": " C199"}).panels["columns"].cards) == 11


def test_the_form_reads_numbers_as_the_file_spelled_them():
    page = Page(SHOP.replace(b",", b";").replace(b".", b",")).train()
    assert "," in page.panels["form"].fields[0].value
    page.ask("predict", {"column:size": "2,5", "column:colour": "red"})
    model = tt.load(page.panels["model"].data)
    assert page.readouts["prediction"] == model.predict({"size": 2.5, "colour": "red"})
    assert "size is empty" in page.ask("predict", {"column:size": ""}).panels["caution"].text
    assert "outside" in page.ask("predict", {"column:size": "1e300"}).panels["caution"].text


def test_predictions_come_in_pieces_that_survive_a_change_of_settings(monkeypatch, tmp_path):
    monkeypatch.setattr(transfers, "PIECE_BYTES", 30_000)
    page, data = Page().train(), shop_csv(18_000)
    page.send_file(data, PredictFile(Reading()))
    pieces = []
    while not pieces or pieces[-1]:
        fetch = FetchPiece("batch", len(pieces))
        page.send(Ask, fetch)
        page.engine.work()
        pieces.append(page.choose().request(fetch))
    model = tt.load(page.panels["model"].data)
    assert len(pieces) > 3
    (tmp_path / "rows.csv").write_bytes(data)
    model.save(tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    assert main(["predict", "model", "rows.csv", "--ranges", "--flags", "--out", "out.csv"]) == 0
    assert b"".join(pieces) == (tmp_path / "out.csv").read_bytes()


def test_many_classes_get_a_row_each_and_a_report():
    data = "x,kind\n" + "".join(f"{n % 20 + n / 1000},<k{n % 20}>\n" for n in range(200))
    page = Page(data.encode()).train()
    assert page.panels["confusion"].columns[2:4] == ["Share right", "Share found"]
    assert (len(page.panels["confusion"].rows), len(page.panels["chances"].rows)) == (20, 12)
    report = "".join(report_pieces(page.request(MakeReport()), ""))
    assert ("&lt;k19&gt;" in report, "<k" in report, report.count('role="img"')) == (True, False, 2)


def test_no_test_rows_still_gives_a_model():
    page = Page(query="model=linear&test=0").train()
    assert (page.last.state, page.panels["scatter"]) == ("done", None)
    assert "on training rows" in page.panels["importance"].x.label


def test_choices_undo_and_follow_the_table():
    assert Choices().using("a", False).using("a", True) == Choices()
    assert Choices().using("id", True) == Choices(keep=("id",))
    gone = Choices("y", "regression", ("a", "b"), (), "t", "time")
    assert gone.within(["a", "b"], "b") == Choices("b", drop=("a", "b"), split_as="time")
    assert Choices("b", drop=("a", "b")).options() == {"target": "b", "drop": ["a"]}


def test_fields_become_reading_options():
    fields = {"sheet": "", "header": "no", "missing": " -200 ;; not known", "separator": " "}
    assert Reading.from_fields(fields).given() == {
        "header": False,
        "missing": ["-200", "not known"],
        "separator": " ",
    }


def test_options_become_controls_but_names_stay():
    note = Note("Put '--keep' back", Option("keep"), ".")
    assert for_page(note) == "Put '--keep' back (tick it under “Train”)."


@pytest.mark.parametrize(
    ("opening", "labels"),
    [
        ("How satisfied were you overall with the ", ["…speed of delivery", "…price"]),
        ("Q{}. How satisfied were you with the ", ["Q0. …speed of delivery", "Q1. …price"]),
        (
            "あなたは今回のご注文について全体としてどの程度満足しましたか",
            ["…speed of delivery", "…price"],
        ),
        ("The ", ["The speed of delivery", "The price"]),
    ],
)
def test_long_names_are_cut_to_what_tells_them_apart(opening, labels):
    names = [opening.format(n) + end for n, end in enumerate(["speed of delivery", "price"])]
    page = Page(shop_csv(names=(*names, "score"))).choose(target="score").train()
    assert sorted(page.panels["importance"].y.names) == sorted(labels)


def test_a_marker_means_one_class_in_every_chart():
    rows = (f"{n % 3 + n / 999},{n // 3 % 2 + n / 777},k{n % 6}\n" for n in range(300))
    page = Page(f"x,z,kind\n{''.join(rows)}".encode()).train()
    keys = [[(m.label, m.colour) for m in page.panels[f"curve{at}"].marks] for at in (0, 1)]
    assert (keys[0], len(keys[0])) == (keys[1], 4)


def test_a_report_says_where_the_model_came_from():
    page = Page(shop_csv(names=("size", "colour", "price"))).choose(drop=["colour"]).train()
    report = "".join(report_pieces(page.request(MakeReport()), ""))
    for words in ("shop.csv (80 rows", f"{date.today():%B %Y}", "colour (your choice)", "Cautions"):
        assert words in report


def test_a_closed_table_is_let_go():
    page = Page().train()
    table = weakref.ref(page.engine._memories["test"]["sheet"].table)
    page.request(CloseSheet())
    gc.collect()
    assert (table(), page.panels["sheet"], "prediction" in page.readouts) == (None, None, True)


def visits_csv():
    """Each patient has a level of their own, which their weight gives away."""
    draw = random.Random(0)
    people = [(f"p{n}", round(draw.uniform(50, 99), 1), draw.gauss(0, 9)) for n in range(40)]
    rows = (
        f"{name},{weight},{draw.random():.3f},{level + draw.gauss(0, 1):.2f}\n"
        for name, weight, level in people * 8
    )
    return f"patient,weight,dose,value\n{''.join(rows)}".encode()


def test_the_split_is_explained_wherever_the_score_is_and_can_be_chosen():
    page = Page(visits_csv()).train()
    said = page.panels["split"].text
    assert "held out together, because" in said
    assert "known groups, it is off by" in said
    assert "these from a new group: it does not" in page.panels["model"].summary
    assert said in html.unescape("".join(report_pieces(page.request(MakeReport()), "")))
    honest = page.readouts["test-error"]
    assert page.choose(split_as="random").train().panels["split"] is None
    assert page.readouts["test-error"] < honest / 3
    assert "column to split by" in page.choose(split_as="time").train().last.problems[""]


def test_an_opened_model_keeps_its_warning_its_intervals_and_its_curves():
    rows = "".join(f"{n % 17},{n * 7 % 23},{n % 17 + n * 7 % 23}\n" for n in range(80))
    trained = Page(f"a,b,value\n{rows}".encode()).train()
    (page := Page()).send_file(trained.panels["model"].data, OpenModel())
    for name in ("leak", "importance", "coefficients", "curve1"):
        assert page.panels[name] == trained.panels[name] is not None
    assert page.panels["coefficients"].columns[-1] == "95% interval"
    assert "leak" in page.panels["caution"].text
    assert 'class="warning"' in "".join(report_pieces(page.request(MakeReport()), ""))


def test_free_text_shows_its_words_and_takes_a_sentence():
    draw, filler = (
        random.Random(0),
        ["we", "you", "it", "the", "today", "now", "soon", "please", "again", "here"],
    )
    rows = (
        f"{' '.join([*draw.sample(filler, 5), word])},{label}\n"
        for word, label in [("prize", "spam"), ("lunch", "ham")] * 100
    )
    page = Page(f"message,label\n{''.join(rows)}".encode()).train()
    assert dict(page.panels["words"].rows)["spam"].startswith("prize")
    assert page.ask("predict", {"column:message": "A PRIZE!"}).readouts["prediction"] == "spam"


def buyers_csv(rows=400, seed=0, older=0):
    draw, lines = random.Random(seed), ["age,noise,buys"]
    for _ in range(rows):
        age = draw.randint(20, 70) + older
        lines.append(
            f"{age},{draw.random():.3f},{'yes' if draw.random() < (age / 90) ** 4 else 'no'}"
        )
    return "\n".join(lines).encode()


def test_a_threshold_is_tried_set_saved_and_kept_for_the_next_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.csv").write_bytes(buyers_csv())
    page = Page(buyers_csv()).choose(target="buys").train().ask("predict", {"column:age": "68"})
    before = page.panels["model"].data
    assert (page.readouts["prediction"], "auc" in page.readouts) == ("no", True)
    page.request(TryThreshold(0.1))
    assert ("of 0.1 up" in page.panels["decision"].text, page.panels["model"].data) == (
        True,
        before,
    )
    page.request(SetThreshold(budget=0.3))
    model = tt.load(page.panels["model"].data)
    assert 100 < model.tradeoff.at(model.threshold)[0] <= 120
    assert (page.readouts["prediction"], page.panels["stale"]) == ("yes", None)
    assert printed_by(page.panels["code"].text) == f"{model.verdict}\n{model.headline}\n"
    with_budget = page.panels["model"].data
    for data, prediction in ((before, "no"), (with_budget, "yes")):  # as Undo and Redo send them
        page.send_file(data, OpenModel())
        assert (page.readouts["prediction"], page.panels["stale"]) == (prediction, None)
    page.choose(target="buys", drop=["noise"]).train()
    assert page.panels["threshold"].value < 0.3


def test_the_report_opens_with_what_to_do_and_folds_the_statistics():
    page = Page(buyers_csv()).choose(target="buys").train()
    assert (page.panels["advice"], page.panels["policies"]) == (None, None)
    page.request(SetThreshold(costs=[1000, 200]))
    model = tt.load(page.panels["model"].data)
    report = html.unescape("".join(report_pieces(page.request(MakeReport()), "")))
    shown, _, folded = report.partition("<details>")
    assert shown.partition("<p ")[2].startswith(f'class="verdict">{model.verdict.opening}</p>')
    for said in (model.verdict.drivers, model.verdict.advice, f"{model.policies.saving:,.0f}"):
        assert said in shown
    assert report.count(model.verdict.method) == 1
    words = re.sub(r"<[^>]*>", " ", shown.partition("<h1")[2])
    for term in ("95% interval", "log loss", "AUC"):
        assert (term in words, term in folded) == (False, True)


def test_the_parts_of_why_add_up_to_the_prediction_also_from_a_file():
    (page := Page()).send_file(Page().train().panels["model"].data, OpenModel())
    page.ask("predict", {"column:size": "9", "column:colour": "red"})
    chart, base = page.panels["why"], float(page.panels["base"].text.split()[4].rstrip("."))
    parts = [mark.x_end[0] for mark in chart.marks if isinstance(mark, Bars)]
    assert chart.y.names == ["colour: red", "size: 9"]
    assert base + sum(parts) == pytest.approx(page.readouts["prediction"], abs=0.01)
    assert page.ask("predict", {"column:size": "much"}).panels["why"] is None


@pytest.mark.parametrize(("size", "align"), [("0", "left"), ("10", "right")])
def test_an_amount_of_why_has_half_the_chart_to_stand_in(size, align):
    chart = Page().train().ask("predict", {"column:size": size}).panels["why"]
    largest = next(mark for mark in chart.marks if isinstance(mark, Label))
    assert (largest.x, largest.align) == (pytest.approx((chart.x.low + chart.x.high) / 2), align)


def test_a_new_file_is_scored_and_its_shift_named():
    page = Page(buyers_csv()).choose(target="buys").train()
    page.send_file(buyers_csv(300, seed=1, older=15), EvaluateFile(Reading()))
    assert "300 rows" in page.panels["evaluation"].text
    assert [row[0] for row in page.panels["shifts"].rows] == ["age"]
    page.send_file(b"age,noise\n1,2\n", EvaluateFile(Reading()))
    assert "give the true values" in page.last.problems["evaluate"]
