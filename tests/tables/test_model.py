import numpy as np
import pandas as pd
import pytest

import tabtrain as tt


@pytest.mark.parametrize("kind", ["auto", "linear", "network"])
def test_every_form_of_input_predicts_the_same(kind, trained, shop, tmp_path):
    model, columns = trained(kind), shop(30, seed=1)
    expected = model.predict(columns)
    frame = pd.DataFrame(columns).assign(day=lambda each: pd.to_datetime(each.day))
    frame.iloc[:, ::-1].to_csv(tmp_path / "new.csv", index=False, sep=";", decimal=",")
    alone = [model.predict(row) for row in frame.to_dict("records")]
    for found in (model.predict(frame), model.predict(tmp_path / "new.csv"), alone):
        assert found == pytest.approx(expected, rel=1e-11)
    assert model.predict(frame.to_dict("records")) == pytest.approx(expected, rel=1e-11)
    assert model.predict(frame.iloc[3]) == alone[3]


def test_doubtful_cells_predict_and_are_flagged(trained):
    found = trained("auto").predictions({"size": 99, "Colour": "green", "day": None})
    assert found.low[0] < found.values[0] < found.high[0]
    assert found.notes() == [
        "size is outside the training range",
        "colour has a value not learned in training",
        "day is empty",
    ]


def test_an_unseen_level_is_an_average_one():
    table = {"c": ["red", "blue", "blue", "blue"] * 5, "y": [0.5, 4.5, 4.5, 4.5] * 5}
    model = tt.train(table, "y", model="linear", test_fraction=0)
    assert model.predict({"c": [" RED", "green"]}) == pytest.approx([0.5, 3.5])


def test_a_missing_column_is_named(trained):
    for data in ({"size": 1, "day": ""}, {"size": [1], "day": [""]}):
        with pytest.raises(tt.TabtrainError, match="missing column 'colour'"):
            trained("linear").predict(data)


@pytest.mark.parametrize("labels", [[3, 1, 2], [True, False], ["b", "a", "c"]])
def test_labels_come_back_as_they_went_in(labels):
    table = {"x": np.repeat(np.arange(len(labels)), 10), "y": np.repeat(labels, 10).tolist()}
    model = tt.train(table, "y", model="linear")
    found = model.predict({"x": range(len(labels))}).tolist()
    assert [(type(each), each) for each in found] == [(type(each), each) for each in labels]
    chances = model.probabilities({"x": 0})
    assert max(chances, key=chances.get) == str(labels[0])
    assert sum(chances.values()) == pytest.approx(1)


def test_a_later_ambiguous_row_is_read_as_the_training_file_was(tmp_path):
    rows = "".join(f"{day:02}/04/2020;{day % 5},5;{day + day % 5},5\n" for day in range(1, 29))
    (tmp_path / "old.csv").write_text("when;amount;y\n" + rows)
    (tmp_path / "new.csv").write_text("when;amount\n03/04/2020;1,234\n")
    model = tt.load(tt.train(tmp_path / "old.csv", "y", model="linear").to_bytes())
    assert model.predict(tmp_path / "new.csv") == pytest.approx([4.234])
    assert model.predict({"when": "03/04/2020", "amount": "1,234"}) == pytest.approx(4.234)


def test_the_headline_gives_error_interval_and_baselines():
    model = tt.train(tt.datasets.load("penguins"), "body_mass_g", model="linear")
    scores = model.scores
    assert scores.interval[0] < scores.model.mae < scores.interval[1]
    for figure in (scores.model.mae, *scores.interval, scores.baselines["mean"].mae):
        assert f" {figure:.0f}" in model.headline
    assert "not clearly better" not in model.headline
    assert model.notes == ("Skipped 2 rows with no 'body_mass_g'.",)
    assert (
        "not clearly better" in tt.train(tt.datasets.load("fires"), "area", model="linear").headline
    )
