"""The functional API, subclasses of Model, and several inputs and outputs."""

import numpy as np
import pytest

import tabtrain as tt
from tabtrain import keras
from tabtrain.keras import layers, ops

LEFT, RIGHT = tt.Random(0).normal((24, 3)), tt.Random(1).normal((24, 2))
AMOUNTS, KINDS = LEFT[:, 0] - RIGHT[:, 1], np.arange(24) % 3
WORDS = np.array([[1, 2, 3, 0], [2, 0, 0, 0], [3, 3, 1, 2], [1, 1, 0, 0]])


@pytest.fixture(autouse=True)
def seeded():
    keras.utils.set_random_seed(0)


def two_by_two(as_dicts=False):
    left, right = keras.Input((3,), name="left"), keras.Input((2,), name="right")
    hidden = layers.Dense(4, "tanh", name="hidden")(layers.concatenate([left, right]))
    hidden = layers.Dropout(0.2)(hidden)
    kind, amount = layers.Dense(3, "softmax", name="kind")(hidden), layers.Dense(1, name="amount")
    if as_dicts:
        return keras.Model({"right": right, "left": left}, {"kind": kind, "amount": amount(hidden)})
    return keras.Model([left, right], [kind, amount(hidden)])


def compiled(model):
    model.compile(
        "adam",
        {"amount": "mse", "kind": keras.losses.SparseCategoricalCrossentropy()},
        {"amount": 0.25},
        {"kind": ["accuracy"], "amount": [keras.metrics.RootMeanSquaredError(name="rmse")]},
    )
    return model


@pytest.mark.parametrize("as_dicts", [False, True])
def test_each_output_has_its_loss_and_metrics_under_keras_names(as_dicts):
    model, inputs = compiled(two_by_two(as_dicts)), {"right": RIGHT, "left": LEFT}
    scores = model.evaluate(inputs, {"kind": KINDS, "amount": AMOUNTS}, return_dict=True)
    outputs = model.predict([LEFT, RIGHT])
    kind, amount = (outputs["kind"], outputs["amount"]) if as_dicts else outputs
    entropy = -np.log(kind[np.arange(24), KINDS]).mean()
    error = ((amount.ravel() - AMOUNTS) ** 2).mean()
    assert scores == pytest.approx(
        {
            "loss": entropy + error / 4,
            "kind_loss": entropy,
            "amount_loss": error,
            "amount_rmse": error**0.5,
            "kind_accuracy": (kind.argmax(1) == KINDS).mean(),
        },
        rel=1e-5,
    )
    assert list(scores) == model.metrics_names
    targets = {"kind": KINDS, "amount": AMOUNTS}
    history = model.fit(inputs, targets, 8, 20, 0, validation_split=0.25).history
    assert set(history) == {*scores, *(f"val_{name}" for name in scores)}
    assert history["loss"][-1] < history["loss"][0]


@pytest.mark.parametrize(("as_dicts", "first"), [(True, "amount"), (True, "kind"), (False, "kind")])
def test_losses_are_listed_as_the_outputs_are_or_for_a_dict_as_they_were_given(as_dicts, first):
    model = two_by_two(as_dicts)
    model.compile(loss=dict.fromkeys([first if as_dicts else "amount", "kind", "amount"], "mse"))
    assert model.metrics_names[:2] == ["loss", f"{first}_loss"]


def test_an_output_may_go_unscored_or_have_weights_of_its_own():
    model, first = two_by_two(), np.eye(24)[0] * 24
    model.compile("adam", [None, "mae"])
    error = np.abs(model.predict([LEFT, RIGHT])[1].ravel() - AMOUNTS)
    assert model.evaluate([LEFT, RIGHT], AMOUNTS) == pytest.approx(error.mean(), rel=1e-5)
    model.compile("adam", ["cross_entropy", "mae"], weighted_metrics=[[], ["mae"]])
    plain, weighted = (
        model.evaluate([LEFT, RIGHT], [KINDS, AMOUNTS], sample_weight=each, return_dict=True)
        for each in (None, {"amount": first})
    )
    assert weighted["kind_loss"] == plain["kind_loss"]
    assert [weighted["amount_loss"], weighted["amount_mae"]] == pytest.approx([error[0]] * 2, 1e-5)


def test_a_part_of_a_model_gives_its_features_and_shares_its_weights():
    model = tt.Sequential([tt.Input((3,)), tt.Dense(4, "relu", name="features"), tt.Dense(1)])
    features = model.get_layer("features")
    front, back = (
        keras.Model(model.inputs, features.output),
        keras.Model(features.output, model.output),
    )
    model.compile()
    model.fit(LEFT, AMOUNTS, verbose=0)
    assert tt.Sequential([features])(model.inputs).shape == (None, 4)
    assert (front.input_shape, front.output_shape) == ((None, 3), (None, 4))
    np.testing.assert_allclose(back.predict(front.predict(LEFT)), model.predict(LEFT), atol=1e-6)
    np.testing.assert_array_equal(tt.load(back.to_bytes()).get_weights()[0], model.get_weights()[2])


def test_layers_and_weights_come_in_the_order_of_keras():
    a, b = keras.Input((3,), name="a"), keras.Input((3,), name="b")
    near = layers.Dense(5, name="near")(a)
    far = layers.Dense(5, name="second")(layers.Dense(4, name="first")(b))
    model = keras.Model([a, b], layers.Add(name="sum")([near, far]))
    assert [each.name for each in model.layers] == ["b", "a", "first", "near", "second", "sum"]
    assert [each.shape for each in model.get_weights()[::2]] == [(3, 4), (3, 5), (4, 5)]

    class Listed(tt.Layer):
        def build(self, input_shape):
            self.state = self.add_weight((1,), "zeros", None, False)
            self.scale = self.add_weight((3,), "ones")
            self.inner, self.last = [tt.Dense(4, use_bias=False)], tt.Dense(5, use_bias=False)

        def call(self, inputs):
            return self.last(self.inner[0](inputs * self.scale))

    (listed := Listed())(LEFT)
    assert [each.shape for each in listed.get_weights()] == [(3,), (1,), (3, 4), (4, 5)]


def test_open_sizes_stay_open_and_are_checked_on_data():
    pictures = keras.Input((None, None, 1))
    maps = layers.MaxPooling2D()(layers.Conv2D(2, 3)(pictures))
    model = keras.Model(pictures, [maps, layers.GlobalAveragePooling2D()(maps)])
    assert model.output_shape == [(None, None, None, 2), (None, 2)]
    assert [each.shape for each in model.predict(np.ones((3, 6, 8)))] == [(3, 2, 3, 2), (3, 2)]
    with pytest.raises(tt.TabtrainError, match="window of 3 by 3"):
        model.predict(np.ones((3, 2, 8, 1)))
    with pytest.raises(tt.TabtrainError, match="leave open"):
        layers.Dense(1)(layers.Flatten()(maps))


def test_a_sequential_with_an_open_size_is_built_as_soon_as_it_can_be():
    model = tt.Sequential([tt.Input((None, 3)), tt.Dense(2)])
    assert (model.count_params(), model.output_shape) == (8, (None, None, 2))
    model.add(tt.Flatten())
    model.add(tt.Dense(1))
    assert not model.built
    assert model.predict(np.ones((2, 5, 3))).shape == (2, 1)
    assert model.pop().count_params() == 11
    assert model.predict(np.ones((2, 4, 3))).shape == (2, 8)


def test_training_given_to_a_node_holds_whatever_the_model_does():
    x = keras.Input((50,))
    model = keras.Model(x, [layers.Dropout(0.5)(x, training=each) for each in (True, False, None)])
    for training in (False, True):
        dropped = [(each.numpy() == 0).any() for each in model(np.ones((2, 50)), training)]
        assert dropped == [True, False, training]


def tagger(mask_zero):
    embedding = layers.Embedding(4, 3, mask_zero=mask_zero)
    model = tt.Sequential([tt.Input((None,)), embedding, tt.Dense(4, "softmax")], seed=0)
    model.compile(tt.SGD(1.0), "sparse_categorical_crossentropy", metrics=["accuracy"])
    return model


@pytest.mark.parametrize("mask_zero", [False, True])
def test_masked_steps_count_in_neither_loss_nor_metrics(mask_zero):
    model, tags = tagger(mask_zero), (WORDS + 1) % 4
    chances, before = model.predict(WORDS), model.get_weights()[0]
    counted = mask_zero <= WORDS
    losses = -np.log(np.take_along_axis(chances, tags[..., None], -1)[..., 0])
    expected = [losses[counted].mean(), (chances.argmax(-1) == tags)[counted].mean()]
    assert model.evaluate(WORDS, tags) == pytest.approx(expected, rel=1e-5)
    history = model.fit(WORDS, tags, verbose=0)
    assert [history["loss"][0], history["accuracy"][0]] == pytest.approx(expected, rel=1e-5)
    assert np.array_equal(model.get_weights()[0][0], before[0]) == mask_zero


class Seeing(tt.Layer):
    def call(self, inputs, mask=None):
        self.seen = mask
        return inputs * 1


def test_a_mask_reaches_layers_that_name_it_through_those_that_support_it():
    words = keras.Input((4,))
    embedded = layers.Embedding(4, 2, mask_zero=True)(words)
    passed, dropped, stated = Seeing(), Seeing(), Seeing()
    inner = tt.Sequential([tt.Dense(2), tt.Residual([tt.Dropout(0.1)])])
    outputs = dropped(passed(inner(embedded))), stated(embedded, mask=ops.equal(words, 2))
    keras.Model(words, outputs).predict(WORDS)
    assert (passed.seen.tolist(), dropped.seen) == ((WORDS > 0).tolist(), None)
    assert stated.seen.tolist() == (WORDS == 2).tolist()


def test_merges_leave_out_masked_inputs_as_keras_does():
    a, b = (
        layers.Masking()(np.reshape(each, (1, 4, 1))) for each in ([-2, -3, 0, 0], [5, 0, 7, 0])
    )
    merged = [each([a, b]) for each in (layers.multiply, layers.maximum, layers.average)]
    assert [each.numpy().ravel().tolist() for each in merged] == [
        [-10, -3, 7, 0],
        [5, -3, 7, 0],
        [1.5, -1.5, 3.5, 0],
    ]
    assert merged[0].mask.tolist() == [[True, True, True, False]]


class Penalized(tt.Layer):
    def call(self, inputs):
        self.add_loss(ops.mean(ops.square(inputs)))
        return inputs


def test_penalties_and_added_losses_count_in_the_loss():
    dense = tt.Dense(1, kernel_regularizer=keras.regularizers.L2(0.5), activity_regularizer="l1")
    model = tt.Sequential([dense, Penalized()])
    model.compile(tt.SGD(0.1), loss=None)
    outputs, kernel = model(LEFT).numpy(), model.get_weights()[0]
    parts = [np.abs(outputs).mean() / 100, (outputs**2).mean(), (kernel**2).sum() / 2]
    assert [float(each) for each in model.losses] == pytest.approx(parts, rel=1e-5)
    assert model.evaluate(LEFT) == pytest.approx(sum(parts), rel=1e-5)
    history = model.fit(LEFT, epochs=30, verbose=0)
    assert history["loss"][0] == pytest.approx(sum(parts), rel=1e-5)
    assert history["loss"][-1] < sum(parts) / 100


class Towers(keras.Model):
    def __init__(self, units, **options):
        super().__init__(**options)
        self.towers = [tt.Sequential([tt.Dense(units, "tanh"), tt.Dropout(0.2)]) for _ in "ab"]
        self.output = tt.Dense(1)

    def call(self, inputs, training=False):
        left, right = inputs
        return self.output(self.towers[0](left) * self.towers[1](right, training=training) + 1)


def test_a_subclass_learns_and_follows_its_seed(capsys):
    model, twin = Towers(4, seed=1), Towers(4, seed=1)
    twin.build([(None, 3), (None, 2)])
    for each in (model, twin):
        each.compile(tt.Adam(0.05), "mse", metrics=["mae"])
        each.fit([LEFT, RIGHT], AMOUNTS, epochs=20, verbose=0)
    assert model.history.history == twin.history.history
    assert model.history["mae"][-1] < model.history["mae"][0]
    model.summary()
    assert capsys.readouterr().out.split()[-2:] == ["Total", "33"]


def test_summary_shows_what_feeds_each_layer():
    lines = []
    two_by_two().summary(print_fn=lines.append)
    rows = [" ".join(each.split()) for each in lines[0].splitlines()]
    assert rows[3:5] == [
        "concatenate: Concatenate() 5 0 left, right",
        'hidden: Dense(4, activation="tanh") 4 24 concatenate',
    ]


def test_text_goes_in_beside_numbers():
    texts = ["good film", "bad film", "good good", "bad"]
    vectorizer = layers.TextVectorization(output_mode="count")
    vectorizer.adapt(texts)
    text, number = keras.Input((1,), dtype="string"), keras.Input(())
    joined = layers.concatenate([vectorizer(text), number[:, None]])
    model = keras.Model([text, number], layers.Dense(1, "sigmoid")(joined))
    model.compile(tt.Adam(0.2), "binary_crossentropy")
    model.fit([texts, np.ones(4)], [1, 0, 1, 0], batch_size=2, epochs=20, verbose=0)
    again = tt.load(model.to_bytes())
    assert again.predict([["bad one", "good one"], [1, 1]]).round().ravel().tolist() == [0, 1]
    with pytest.raises(tt.TabtrainError, match="expects numbers, but got text"):
        layers.Dense(1)(text)


def test_callbacks_share_logs_and_stop_after_the_batch():
    class Stopper(tt.Callback):
        def on_train_batch_end(self, batch, logs):
            self.model.stop_training = self.training.epoch == 4 and batch == 1

        def on_epoch_end(self, epoch, logs):
            logs["twice"] = 2 * logs["loss"]

    model, seen = tt.Sequential([tt.Dense(1)]), []
    model.compile()
    watcher = tt.LambdaCallback(on_epoch_end=lambda epoch, logs: seen.append(logs["twice"]))
    history = model.fit(LEFT, AMOUNTS, 4, 9, 0, [Stopper(), watcher], initial_epoch=3)
    assert history.epoch == [3, 4]
    assert history["twice"] == seen == [2 * each for each in history["loss"]]
    assert model.optimizer.state[model.parameters].steps == 6 + 2


def ensemble():
    x = keras.Input((3,))
    model = keras.Model(x, layers.average([tt.Dense(1, "sigmoid")(x) for _ in range(2)]))
    model.compile(loss="cross_entropy")
    return model


X, OTHER = keras.Input((3,), name="x"), keras.Input((2,), name="other")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: keras.Model(X, layers.concatenate([X, OTHER])), '"other", which is not among'),
        (lambda: keras.Model(X, tt.Dense(1)), "outputs to be symbolic"),
        (lambda: keras.Model([X, X], X), "only once"),
        (lambda: keras.Model().predict(LEFT), "needs a method call"),
        (lambda: layers.add([X, OTHER]), r"Add .*\(rows, 3\), \(rows, 2\)"),
        (lambda: layers.Add()(X), "a list of several"),
        (lambda: layers.Multiply()([X, 2.0]), "a lone number"),
        (lambda: layers.Concatenate()([X, 1]), "a lone number"),
        (lambda: layers.Dense(1)(X, X), "several inputs as a list"),
        (lambda: layers.subtract([X, X, X]), "list of 2 .* got 3"),
        (lambda: layers.concatenate([X, X], axis=0), "not the rows"),
        (lambda: layers.dot([X, OTHER]), "equal sizes"),
        (lambda: tt.Dense(1)([X, X]), "one tensor"),
        (lambda: tt.Dense(1).output, "in no graph"),
        (lambda: np.tanh(np.asarray(X)), "has no values"),
        (lambda: ops.mean(X), "a row for each row"),
        (lambda: two_by_two()([X, X]), r"\(rows, 2\), but got \(rows, 3\)"),
        (lambda: two_by_two().predict(LEFT), r"\['left', 'right'\].* one ndarray"),
        (lambda: two_by_two().predict({"left": LEFT, "wrong": RIGHT}), "'wrong'"),
        (lambda: two_by_two().predict([LEFT, RIGHT[:5]]), "as many rows"),
        (lambda: two_by_two().compile(loss={"knid": "mse"}), "'knid'"),
        (lambda: two_by_two().compile(metrics=["mae"]), "a list of 1"),
        (lambda: compiled(two_by_two()).fit([LEFT, RIGHT], {"kind": KINDS}), "'amount'"),
        (
            lambda: compiled(two_by_two()).fit(
                [LEFT, RIGHT], [KINDS, AMOUNTS], class_weight={0: 2}
            ),
            "one output",
        ),
        (lambda: ensemble().fit(LEFT, KINDS % 2), "probabilities for logits"),
        (lambda: type("Own", (keras.Model,), {"train_step": print}), "never run"),
        (lambda: keras.Model.from_config(two_by_two().get_config()), "not hold its layers"),
        (lambda: tt.Sequential([], 0), "seed= and dtype= by keyword"),
        (lambda: two_by_two().compile("adam", "mse", ["mae"]), "metrics by keyword"),
        (lambda: tagger(True).evaluate(WORDS, WORDS, None, 0, None, True), "return_dict= by"),
        (lambda: tt.Layer().add_weight((1,), "ones", False), "trainable= and name= by keyword"),
    ],
)
def test_what_cannot_work_says_why(mistake, message):
    with pytest.raises(tt.TabtrainError, match=message):
        mistake()
