import copy

import numpy as np
import pandas as pd
import pytest

import tabtrain as tt

X = tt.Random(0).normal((50, 3))
Y = X @ [1, -2, 3]


def network(optimizer="adam", seed=0):
    model = tt.Sequential([tt.Dense(8, "relu"), tt.Dropout(0.1), tt.Dense(1)], seed=seed)
    model.compile(optimizer, "mse")
    return model


@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "rmsprop", "adam"])
def test_slicing_changes_nothing(optimizer):
    options = {"batch_size": 16, "validation_split": 0.2}
    whole, sliced, by_epoch, other = (network(optimizer, seed) for seed in (0, 0, 0, 1))
    history = whole.fit(X, Y, epochs=30, verbose=False, **options)
    other.fit(X, Y, epochs=30, verbose=False, **options)
    training = tt.Training(sliced, X, Y, epochs=30, **options)
    while not training.done:
        training.advance(7)
        sliced.predict(X)
    for _ in range(30):
        by_epoch.fit(X, Y, verbose=False, **options)
    assert whole.parameters.tolist() == sliced.parameters.tolist() == by_epoch.parameters.tolist()
    assert whole.parameters.tolist() != other.parameters.tolist()
    assert training.history.history == history.history
    assert history["loss"][-1] < history["loss"][0]


def test_iterating_makes_one_update_at_a_time():
    training = tt.Training(network(), X, Y, epochs=2, batch_size=25)
    assert [(each.batches, each.epoch) for each in training] == [(1, 0), (2, 1), (3, 1), (4, 2)]


def test_optimizers_follow_their_published_rules():
    slopes = [3.0, -1.0, 0.5]
    expected = dict.fromkeys(("adam", "rmsprop", "momentum"), 1.0)
    mean = square = recent = velocity = 0.0
    for step, g in enumerate(slopes, 1):
        mean, square = 0.9 * mean + 0.1 * g, 0.999 * square + 0.001 * g * g
        recent, velocity = 0.9 * recent + 0.1 * g * g, 0.9 * velocity + g
        rms = (square / (1 - 0.999**step)) ** 0.5
        expected["adam"] *= 1 - 0.1 * 0.5
        expected["adam"] -= 0.1 * mean / (1 - 0.9**step) / (rms + 1e-7)
        expected["rmsprop"] -= 0.1 * g / (recent + 1e-7) ** 0.5
        expected["momentum"] -= 0.1 * velocity
    optimizers = tt.Adam(0.1, weight_decay=0.5), tt.RMSprop(0.1), tt.SGD(0.1, momentum=0.9)
    for optimizer, value in zip(optimizers, expected.values(), strict=True):
        x = tt.variable(1.0, "float64")
        for g in slopes:
            optimizer.minimize(lambda x=x, g=g: x * g)
        assert float(x) == pytest.approx(value, abs=1e-12)


def test_cosine_decay():
    rate = tt.CosineDecay(1.0, 12, warmup_steps=2)
    assert [rate(step) for step in (0, 1, 2, 7, 12, 99)] == pytest.approx([0.5, 1, 1, 0.5, 0, 0])


def test_divergence_keeps_finite_weights():
    model = network(tt.SGD(50))
    with pytest.raises(tt.DivergedError, match="Lower the learning rate"):
        model.fit(X, Y, epochs=100, verbose=False)
    assert np.isfinite(model.predict(X)).all()


def test_validation_rows_are_drawn_from_sorted_data():
    targets = np.arange(50.0)
    drawn = tt.Training(network(), X, targets, validation_split=0.2).validation[1]
    last = tt.Training(network(), X, targets, validation_split=0.2, shuffle=False).validation[1]
    assert (len(drawn), drawn.min() < 25, last.min()) == (10, True, 40)


def test_early_stopping_restores_the_best_epoch():
    model, stopper = network(tt.Adam(0.05)), tt.EarlyStopping(patience=3)
    history = model.fit(X, Y, epochs=99, validation_data=(X, -Y), callbacks=[stopper])
    assert len(history) == stopper.best_epoch + 4
    assert model.evaluate(X, -Y) == min(history["val_loss"])


def test_callbacks_see_every_batch_and_the_epoch_loss_weighs_them():
    losses = []
    log = tt.LambdaCallback(on_batch_end=lambda batch, logs: losses.append(logs["loss"]))
    history = network().fit(X, Y, callbacks=[log], verbose=False)
    assert history["loss"] == [pytest.approx((32 * losses[0] + 18 * losses[1]) / 50)]


@pytest.mark.parametrize("last", [(3, "softmax"), (2, None), (1, "sigmoid")])
def test_classifiers(last):
    model = tt.Sequential([tt.Dense(*last)], seed=0)
    model.compile(tt.Adam(0.1), "cross_entropy", metrics=["accuracy"])
    history = model.fit(pd.DataFrame(X), pd.Series(Y > 0), epochs=60, verbose=False)
    assert model.evaluate(X, Y > 0)[1] > 0.95
    assert list(history.to_frame()) == ["loss", "accuracy"]
    assert len(history.plot().axes[0].lines[0].get_ydata()) == 60


def test_a_copy_trains_like_its_original():
    model = network()
    model.fit(X, Y, verbose=False)
    twin = copy.deepcopy(model)
    for each in (model, twin):
        each.fit(X, Y, verbose=False)
    assert model.predict(X).tolist() == twin.predict(X).tolist()


def test_columns_and_flat_targets_are_aligned():
    assert float(tt.mse([1, 2, 3], [[1], [2], [3]])) == 0
    assert float(tt.mse([[1], [2], [3]], [1, 2, 3])) == 0


def test_arrays_taken_from_a_variable_keep_their_values():
    x = tt.variable([1.0, 2.0])
    before = np.asarray(x), x[:1], x.reshape(2, 1)
    tt.SGD(0.5).minimize(lambda: x.sum())
    assert [np.ravel(each)[0] for each in (*before, x)] == [1, 1, 1, 0.5]


def test_a_scalar_tensor_converts_like_a_number():
    x = tt.tensor(2.75)
    assert (float(x), int(x), round(x), round(x, 1), f"{x:.0f}", bool(x)) == (
        2.75,
        2,
        3,
        2.8,
        "3",
        True,
    )


def test_summary(capsys):
    model = network()
    model.build(3)
    model.summary()
    assert capsys.readouterr().out.split()[-2:] == ["Total", "41"]


def test_random_streams_are_fixed_for_good():
    assert tt.Random(0).permutation(6).tolist() == [4, 0, 1, 5, 3, 2]
    assert tt.Random(0).normal(100_000).std() == pytest.approx(1, abs=0.01)
    assert np.abs(tt.Random(0).truncated_normal(1000)).max() <= 2


def fitted():
    model = network()
    model.fit(X, Y, verbose=False)
    return model


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: network().fit(X, Y[:9]), r"shape \(50, 1\).*\(9,\)"),
        (lambda: network().fit(X * np.nan, Y), "row 0 holds nan"),
        (lambda: network().fit([["a"]], [1]), "numbers"),
        (lambda: network().fit(X, Y, epochs=1.5), "whole number"),
        (lambda: network().fit(X, Y, callbacks=[tt.EarlyStopping()]), "validation_split"),
        (lambda: fitted().predict(X[:, :2]), r"\(rows, 3\).*\(50, 2\)"),
        (lambda: fitted().set_weights([X]), "order of get_weights"),
        (lambda: tt.Sequential([tt.Dense(1)]).fit(X, Y), "compile"),
        (lambda: tt.Dense(1, "rlu"), "Choose one of: linear, relu"),
        (lambda: tt.cross_entropy([3], [[1, 2, 3]]), "0 to 2, but got 3"),
        (lambda: tt.tensor([[1], [2]]) - tt.tensor([1, 2]), "every row with every other"),
        (lambda: tt.tensor([[1, 2]]) @ tt.tensor([[1, 2]]), r"\(1, 2\) @ \(1, 2\)"),
        (lambda: tt.SGD().minimize(lambda: (x := tt.variable(1)) + np.sin(x)), "no gradient"),
        (lambda: tt.SGD().minimize(lambda: tt.tensor(1) * 2), "inside the function"),
        (lambda: tt.SGD().minimize(lambda: tt.variable([1, 2]) * 2), "one number"),
    ],
)
def test_errors_name_the_cause(mistake, message):
    with pytest.raises(tt.TabtrainError, match=message):
        mistake()
