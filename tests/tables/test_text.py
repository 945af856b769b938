"""Free text as an input."""

import json
import pickle
import runpy

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import tabtrain as tt
from tabtrain.exports.python import to_python

ALPHABETS = {
    "Latin": ("bdfgklmnprstv", "aeiou", " "),
    "Cyrillic": ("бвгдклмнпрст", "аеиоу", " "),
    "Devanagari": ("कखगचजटडतदनपब", "ािीुे", " "),
    "Thai": ("กขคงจชดตทนบป", "ะาิีุ", ""),
    "Chinese": ("山川日月水火木金土天人心", "大小上下中", ""),
}


def messages(rows, seed, script="Latin", topics=2):
    """Each topic has six words of its own among 80. Also gives the words."""
    consonants, vowels, space = ALPHABETS[script]
    syllables = [a + b for a in consonants for b in vowels]
    words = ["".join(each) for each in np.random.default_rng(0).choice(syllables, (80, 3))]
    random = np.random.default_rng(seed)
    topic = random.integers(0, topics, rows)
    chosen = random.integers(0, 80, (rows, 8))
    chosen[:, :2] = topic[:, None] * 6 + random.integers(0, 6, (rows, 2))
    texts = [space.join(words[at] for at in random.permutation(each)) for each in chosen]
    return pd.DataFrame({"text": texts, "y": [f"topic {each}" for each in topic]}), words


@pytest.fixture(scope="module")
def three_topics():
    table, _ = messages(240, 1, topics=3)
    table["size"] = np.random.default_rng(2).normal(size=240)
    table.loc[::30, "text"] = None
    table.loc[:3, "text"] += " Zebedee Quixote"
    table.loc[4:20, "text"] += " call 07700900123"
    return table, tt.train(table, "y")


@pytest.mark.parametrize("script", ALPHABETS)
def test_words_are_learned_in_any_script(script):
    model = tt.train(messages(200, 1, script)[0], "y", model="linear")
    fresh, _ = messages(200, 2, script)
    assert (model.predict(fresh) == fresh.y).mean() > 0.8


def test_it_does_as_well_as_tf_idf_and_names_the_words_that_matter():
    (table, words), (fresh, _) = messages(300, 1), messages(500, 2)
    model, tf_idf = tt.train(table, "y"), TfidfVectorizer().fit(table.text)
    rival = LogisticRegression().fit(tf_idf.transform(table.text), table.y)
    theirs = log_loss(fresh.y, rival.predict_proba(tf_idf.transform(fresh.text)))
    assert log_loss(fresh.y, model.probabilities(fresh)) < theirs
    leading = model.words["text"]
    assert set(leading["topic 0"][:6]) == set(words[:6])
    assert set(leading["topic 1"][:6]) == set(words[6:12])


def test_pieces_carry_over_to_a_word_never_seen():
    table, words = messages(200, 1)
    model = tt.train(table, "y", model="linear")
    rows = [{"text": f"{words[at]}ish {words[at + 1]}ness"} for at in (0, 6)]
    assert list(model.predict(rows)) == ["topic 0", "topic 1"]


def test_text_that_says_nothing_is_not_believed():
    table, _ = messages(300, 1)
    table["y"] = np.random.default_rng(5).permutation(table.y)
    model = tt.train(table, "y")
    assert model.scores.model.log_loss > 0.66
    assert np.abs(model.probabilities(messages(200, 2)[0]) - 0.5).mean() < 0.1


def test_a_number_is_learned_from_text_and_a_column_together():
    table, _ = messages(300, 1)
    table["size"] = np.random.default_rng(2).normal(size=300)
    table["y"] = 10 * (table.y == "topic 1") + 5 * table["size"]
    model = tt.train(table, "y")
    assert model.scores.model.r2 > 0.75
    assert list(model.words["text"]) == ["lower", "higher"]


def test_the_file_keeps_no_rare_word_and_no_long_number(three_topics):
    written = json.dumps(json.loads(three_topics[1].to_bytes())).lower()
    assert "<call>" in written
    for secret in ("zebedee", "quixote", "<ze", "ixot", "07700900123", "<077"):
        assert secret not in written


def test_every_way_of_predicting_agrees(three_topics, tmp_path):
    table, model = three_topics
    expected = model.probabilities(table[:40])
    assert (model.predict(table) == table.y).mean() > 0.8
    rows = table[:40].to_dict("records")
    assert tt.load(model.to_bytes()).probabilities(rows) == pytest.approx(expected, abs=1e-6)
    assert pickle.loads(pickle.dumps(model)).probabilities(rows) == pytest.approx(expected)
    script = tmp_path / "model.py"
    script.write_text(to_python(model), encoding="utf-8")
    exported = runpy.run_path(str(script))["probabilities"](rows)
    assert [list(each.values()) for each in exported] == pytest.approx(expected, abs=1e-6)


def test_an_empty_or_unknown_text_is_flagged(three_topics):
    found = three_topics[1].predictions([{"text": each, "size": 0} for each in ("", "ωωω")])
    assert found.notes(0) == ["text is empty"]
    assert found.notes(1) == ["text has a value not learned in training"]


def test_a_short_label_is_used_only_if_its_words_add_something():
    table, _ = messages(200, 1)
    table["name"] = [" ".join(each.split()[:5]) for each in table.pop("text")]
    table["size"] = np.arange(200) % 7
    assert list(tt.train(table, "y", model="linear").words) == ["name"]
    for spared in (table.assign(size=table.y), table.assign(y=table.y.to_numpy()[::-1])):
        assert not tt.train(spared, "y", model="linear").words
        assert list(tt.train(spared, "y", model="linear", keep="name").words) == ["name"]
