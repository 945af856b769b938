"""Everyday lines of Keras work, or say why they cannot."""

import numpy as np
import pandas as pd
import pytest

import tabtrain as tt

X = tt.Random(0).normal((60, 3))
CLASSES = X.argmax(axis=1)
ONE_HOT, LABELS = np.eye(3)[CLASSES], X > 0


def classifier(loss, *ending):
    model = tt.Sequential([tt.Dense(8, "tanh", input_shape=(3,)), *ending], seed=0)
    model.compile(optimizer=tt.optimizers.SGD(0.3), loss=loss, metrics=["accuracy"])
    return model


def weights_after(model, targets, inputs=X, **options):
    model.fit(x=inputs, y=targets, **{"epochs": 5, "verbose": 0} | options)
    return model.parameters.numpy()


def test_a_first_example_in_the_style_of_keras(capsys):
    pictures = tt.Random(0).uniform((64, 8, 8), 0, 50)
    classes = np.arange(64) % 2
    pictures[classes == 1, 3, :] = pictures[classes == 0, :, 3] = 255
    model = tt.Sequential(name="lines", seed=0)
    model.add(tt.layers.Rescaling(1 / 255, input_shape=(8, 8, 1)))
    model.add(tt.layers.Conv2D(4, kernel_size=(3, 3), activation="relu", use_bias=False))
    model.add(tt.layers.MaxPooling2D(pool_size=(2, 2)))
    model.add(tt.layers.Flatten())
    model.add(tt.layers.Dense(2))
    assert model.count_params() == 36 + 74
    loss = tt.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(tt.optimizers.Adam(learning_rate=0.03), loss, metrics=["accuracy"])

    class Enough(tt.callbacks.Callback):
        def on_epoch_end(self, epoch, logs=None):
            self.model.stop_training = logs["accuracy"] == 1

    history = model.fit(x=pictures, y=classes, epochs=50, callbacks=[Enough()], verbose=0)
    assert len(history.history["loss"]) < 50
    assert model.evaluate(pictures, classes, verbose=0, return_dict=True)["accuracy"] == 1
    assert model.predict(pictures, batch_size=8, verbose=0).shape == (64, 2)
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("loss", "ending", "targets"),
    [
        ("sparse_categorical_crossentropy", lambda: [tt.Dense(3, "softmax")], CLASSES),
        ("categorical_crossentropy", lambda: [tt.Dense(3, "softmax")], ONE_HOT),
        ("cross_entropy", lambda: [tt.Dense(3), tt.Activation("softmax")], ONE_HOT),
        ("cross_entropy", lambda: [tt.Sequential([tt.Dense(3, tt.softmax)], seed=0)], CLASSES),
    ],
)
def test_every_spelling_of_one_class_a_row_trains_alike(loss, ending, targets):
    model, plain = classifier(loss, *ending()), classifier("cross_entropy", tt.Dense(3))
    model.set_weights(plain.get_weights())
    np.testing.assert_allclose(
        weights_after(model, targets), weights_after(plain, CLASSES), 0, 1e-5
    )
    assert model.evaluate(X, targets) == pytest.approx(plain.evaluate(X, CLASSES), abs=1e-5)


def test_several_labels_a_row():
    model = classifier("binary_crossentropy", tt.Dense(3, "sigmoid"), tt.Reshape((1, 3)))
    weights_after(model, LABELS[:, None], epochs=100)
    chances = model.predict(X)[:, 0]
    expected = -np.log(np.where(LABELS, chances, 1 - chances)).mean()
    accuracy = ((chances > 0.5) == LABELS).mean()
    assert model.evaluate(X, LABELS[:, None]) == pytest.approx([expected, accuracy], rel=1e-4)
    assert accuracy > 0.95


@pytest.mark.parametrize(("units", "last"), [(3, "softmax"), (1, "sigmoid")])
def test_an_own_loop_applies_the_last_activation_once(units, last):
    classes = CLASSES if units > 1 else LABELS[:, 0]
    models = [classifier("cross_entropy", tt.Dense(units, each)) for each in (last, None)]
    for model in models:
        for _ in range(5):
            model.optimizer.minimize(lambda m=model: tt.cross_entropy(classes, m(X)[:60]))
    assert models[0].parameters.tolist() == models[1].parameters.tolist()
    loss, chances = models[0].evaluate(X, classes)[0], models[0].predict(X)
    assert float(tt.cross_entropy(classes, models[0](X))) == loss
    assert float(tt.cross_entropy(classes, chances, from_logits=False)) == pytest.approx(loss, 1e-4)
    if units > 1:
        assert float(tt.cross_entropy(classes, chances)) == pytest.approx(loss, 1e-4)
    else:
        with pytest.raises(tt.TabtrainError, match="probabilities or logits"):
            tt.cross_entropy(classes, chances)


@pytest.mark.parametrize("targets", [CLASSES, ONE_HOT])
def test_a_weight_of_two_counts_a_row_twice(targets):
    def run(*data, **options):
        model = classifier("cross_entropy", tt.Dense(3))
        return weights_after(model, *data, batch_size=999, **options)

    doubled = np.r_[0:60, np.flatnonzero(CLASSES == 1)]
    share = 60 / len(doubled)  # the loss is divided by the count of rows
    expected = run(targets[doubled], X[doubled])
    by_row = run(targets, sample_weight=np.where(CLASSES == 1, 2, 1) * share)
    by_class = run(targets, class_weight={1: 2}, sample_weight=np.full(60, share))
    np.testing.assert_allclose([by_row, by_class], [expected] * 2, atol=1e-5)


@pytest.mark.parametrize("loss", ["mse", lambda y, out: (y - out) ** 2])
def test_weights_follow_their_rows_through_shuffling_and_validation(loss):
    model, is_spoiled = tt.Sequential([tt.Dense(1)], seed=0), X[:, 1] > 0
    model.compile(tt.SGD(0.2), loss)
    targets = np.where(is_spoiled, 99, X[:, 0])
    weights_after(model, targets, sample_weight=~is_spoiled, validation_split=0.3, epochs=200)
    assert model.history["val_loss"][-1] < 1e-4


def test_columns_go_by_name():
    frame = pd.DataFrame(X, columns=list("abc"))
    encoder = tt.Sequential([tt.Dense(2)])
    model = tt.Sequential([encoder], seed=0)
    model.compile("sgd", "mse")
    model.fit(frame, frame[["a", "b"]], verbose=0)
    expected, turned = model.predict(X).tolist(), frame[["c", "a", "b"]]
    for found in (model.predict(turned), model(turned), encoder.predict(turned)):
        assert found.tolist() == expected
    assert model.predict(turned.iloc[0]).tolist() == model.predict(X[0]).tolist()
    assert model.evaluate(turned, frame[["b", "a"]]) == model.evaluate(X, X[:, :2])
    with pytest.raises(tt.TabtrainError, match=r"\['a', 'b', 'c'\].*\['a', 'b', 'z'\]"):
        model.predict(frame.rename(columns={"c": "z"}))


class OwnSoftmax(tt.Layer):
    def call(self, inputs):
        return inputs.exp() / inputs.exp().sum(axis=1, keepdims=True)


def fit(loss, targets, *ending, **options):
    weights_after(classifier(loss, *ending), targets, **options)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: fit("cross_entropy", CLASSES, steps_per_epoch=3), "no option steps_per_epoch="),
        (lambda: tt.Adam(use_ema=True), "Adam has no option use_ema="),
        (lambda: type("Log", (tt.Callback,), {"on_predict_end": print}), "never run"),
        (lambda: fit("cross_entropy", LABELS, tt.Dense(3)), "add up to 1"),
        (lambda: fit("cross_entropy", CLASSES, tt.Dense(3, "sigmoid")), "each a yes or no"),
        (lambda: fit("categorical_crossentropy", ONE_HOT, tt.Dense(3, "sigmoid")), "softmax"),
        (lambda: fit("binary_crossentropy", LABELS, tt.Dense(3, "softmax")), "Use sigmoid"),
        (lambda: fit("binary_crossentropy", CLASSES, tt.Dense(1, "sigmoid")), "but got 2"),
        (lambda: fit("cross_entropy", CLASSES, tt.Dense(3, "relu")), "it is 'relu'"),
        (lambda: fit("cross_entropy", CLASSES, tt.Dense(3), OwnSoftmax()), "for logits"),
        (
            lambda: fit("cross_entropy", CLASSES, tt.Dense(3, "softmax"), tt.Dropout(0.1)),
            "for logits",
        ),
        (lambda: fit("cross_entropy", CLASSES, tt.Dense(3), class_weight={3: 2}), "0 to 2"),
        (lambda: fit("cross_entropy", CLASSES, tt.Dense(3), sample_weight=[1]), "60 rows"),
    ],
)
def test_what_cannot_work_says_why(mistake, message):
    with pytest.raises(tt.TabtrainError, match=message):
        mistake()


@pytest.mark.parametrize("module", [tt, tt.layers])
def test_a_missing_layer_is_named(module):
    with pytest.raises(AttributeError, match=r"lacks Keras's LSTMCell. Use SimpleRNN"):
        module.LSTMCell(8)
    with pytest.raises(AttributeError, match="lacks Keras's ModelCheckpoint"):
        tt.callbacks.ModelCheckpoint("best")
