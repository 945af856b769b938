"""The expected vocabularies and numbers are those that Keras 3.16 gives."""

import numpy as np
import pandas as pd
import pytest

import tabtrain as tt
from tabtrain.core import layers
from tabtrain.core.layers.text import TextVectorization

TEXTS = ["The cat sat, the DOG didn't.", "École  été\tthe\u00a0end", "cat", "", "a [UNK] cat"]
LATER = ["the cat the bird", "École été", ""]


def adapted(**options):
    layer = TextVectorization(**options)
    layer.adapt(TEXTS)
    return layer


@pytest.mark.parametrize(
    ("options", "tokens", "expected"),
    [
        (
            {},
            ["cat", "the", "été", "École", "unk", "the\u00a0end", "sat", "dog", "didnt", "a"],
            [[3, 2, 3, 1], [5, 4, 0, 0], [0, 0, 0, 0]],
        ),
        (
            {"max_tokens": 5, "output_sequence_length": 3},
            ["cat", "the", "été"],
            [[3, 2, 3], [1, 4, 0], [0, 0, 0]],
        ),
        (
            {"max_tokens": 6, "standardize": "lower", "split": "character"},
            ["t", " ", "e", "a"],
            [[2, 1, 4, 3, 1], [1, 1, 1, 1, 4], [0, 0, 0, 0, 0]],
        ),
        (
            {"max_tokens": 4, "output_mode": "multi_hot"},
            ["cat", "the", "été"],
            [[1, 1, 1, 0], [1, 0, 0, 1], [0, 0, 0, 0]],
        ),
        (
            {"max_tokens": 6, "output_mode": "count", "ngrams": 2},
            ["cat", "the", "été the\u00a0end", "été", "École été"],
            [[4, 1, 2, 0, 0], [1, 0, 0, 0, 1], [0, 0, 0, 0, 0]],
        ),
        (
            {"max_tokens": 4, "output_mode": "tf_idf"},
            ["cat", "the", "été"],
            [[1.1055, 0.8109, 2.5055, 0], [1.1055, 0, 0, 1.2528], [0, 0, 0, 0]],
        ),
    ],
)
def test_each_mode_matches_keras_and_is_saved(options, tokens, expected):
    model = tt.Sequential([tt.Input((1,), dtype="string"), adapted(**options)])
    again = tt.load(model.to_bytes())
    assert again.layers[0].get_vocabulary(include_special_tokens=False) == tokens
    np.testing.assert_allclose(again.predict(LATER)[:, :5], expected, atol=1e-4)


def test_texts_come_as_a_list_an_array_a_column_or_alone():
    layer = adapted(output_mode="count", max_tokens=20, pad_to_max_tokens=True)
    expected = layer(LATER).tolist()
    assert np.shape(expected) == (3, 20)
    for given in (np.array(LATER), pd.Series(LATER), [[each] for each in LATER]):
        assert layer(given).tolist() == expected
    assert layer(LATER[0]).tolist() == expected[0]


@pytest.mark.parametrize("length", [None, 6])
def test_a_network_learns_from_texts(length, tmp_path):
    texts = ["good film", "a bad film", "so very good", "bad"] * 4
    vectorizer = TextVectorization(output_sequence_length=length)
    vectorizer.adapt(texts)
    rest = [layers.Embedding(9, 4, mask_zero=True), layers.GRU(4), layers.Dense(1, "sigmoid")]
    model = tt.Sequential([vectorizer, *rest], seed=0)
    model.compile(tt.Adam(0.1), "binary_crossentropy")
    model.fit(texts, [1, 0] * 8, epochs=8, batch_size=3, verbose=0)
    assert model.predict(["Good!", "bad, bad film"]).round().tolist() == [[1], [0]]
    with pytest.raises(tt.TabtrainError, match='TextVectorization "text_vectorization"'):
        model.export("onnx", tmp_path / "net.onnx")
    tt.Sequential([tt.Input((None,)), *rest]).export("onnx", tmp_path / "net.onnx")


def adapt_again():
    layer = adapted(output_mode="count")
    tt.Sequential([tt.Input((), dtype="string"), layer])
    layer.adapt(["one"])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: TextVectorization()(["a"]), r"adapt\(texts\) first"),
        (lambda: TextVectorization().adapt(["a", None]), "row 1 holds None"),
        (lambda: TextVectorization().adapt(["!"]), "no token"),
        (lambda: adapted()([["a", "b"]]), "one text a row"),
        (lambda: TextVectorization(standardize=str.lower), "no function as standardize="),
        (lambda: TextVectorization(split=None), "whitespace, character"),
        (lambda: TextVectorization(output_mode="count", output_sequence_length=3), "only with"),
        (lambda: TextVectorization(pad_to_max_tokens=True), "needs max_tokens"),
        (lambda: TextVectorization(ngrams=10**9), "at most 32"),
        (lambda: TextVectorization(vocabulary="words.txt"), "not a path"),
        (lambda: TextVectorization(vocabulary=["a", "b", "a"]), "'a' repeats"),
        (lambda: TextVectorization(3, vocabulary=["a", "b"]), "max_tokens=3, but got 4"),
        (lambda: TextVectorization(vocabulary=["a"], output_mode="tf_idf"), "idf_weights"),
        (lambda: TextVectorization(vocabulary=["a"], idf_weights=[1]), "idf_weights"),
        (lambda: adapted(output_sequence_length=10**13)(["a"]), "would need"),
        (adapt_again, "expects 11 tokens, but got 2"),
    ],
)
def test_errors_name_the_cause(mistake, message):
    with pytest.raises(tt.TabtrainError, match=message):
        mistake()
