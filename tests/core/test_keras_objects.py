"""Losses, metrics, optimizers and callbacks mean what they do in Keras."""

import numpy as np
import pytest
from sklearn import metrics as reference
from tabtrain.keras.optimizers import schedules

import tabtrain as tt
from tabtrain.core.configurable import serialize
from tabtrain.core.losses import get as get_loss
from tabtrain.core.metrics import get as get_metric
from tabtrain.keras import callbacks, losses, metrics, ops, optimizers
from tests.core.test_gradients import check

RANDOM = tt.Random(0)
X, LOGITS, WEIGHTS = RANDOM.normal((60, 3)), RANDOM.normal((60, 3)) * 2, RANDOM.uniform(60)
CLASSES, LABELS = X.argmax(axis=1), X > 0
ONE_HOT, ERROR = np.eye(3)[CLASSES], LOGITS - X
SHARES = np.exp(LOGITS) / np.exp(LOGITS).sum(axis=1, keepdims=True)
CHANCES = 1 / (1 + np.exp(-LOGITS))


def binary(targets):
    return -(targets * np.log(CHANCES) + (1 - targets) * np.log(1 - CHANCES)).mean(axis=1)


def categorical(targets):
    return -(targets * np.log(SHARES)).sum(axis=1)


HUBER = np.where(abs(ERROR) < 2, ERROR**2 / 2, 2 * abs(ERROR) - 2).mean(axis=1)
SMOOTH, SMOOTHED = {"from_logits": True, "label_smoothing": 0.3}, ONE_HOT * 0.7 + 0.1
SPARSE = losses.sparse_categorical_crossentropy, losses.SparseCategoricalCrossentropy
DENSE = losses.categorical_crossentropy, losses.CategoricalCrossentropy
BINARY = losses.binary_crossentropy, losses.BinaryCrossentropy


@pytest.mark.parametrize(
    ("function", "kind", "options", "targets", "outputs", "rows"),
    [
        (losses.mse, losses.MeanSquaredError, {}, X, LOGITS, (ERROR**2).mean(axis=1)),
        (losses.mae, losses.MeanAbsoluteError, {}, X, LOGITS, abs(ERROR).mean(axis=1)),
        (losses.huber, losses.Huber, {"delta": 2}, X, LOGITS, HUBER),
        (*BINARY, {}, LABELS, CHANCES, binary(LABELS)),
        (*BINARY, SMOOTH, LABELS, LOGITS, binary(LABELS * 0.7 + 0.15)),
        (*DENSE, {}, ONE_HOT, SHARES, categorical(ONE_HOT)),
        (*DENSE, SMOOTH, ONE_HOT, LOGITS, categorical(SMOOTHED)),
        (*SPARSE, {}, CLASSES, SHARES, categorical(ONE_HOT)),
        (*SPARSE, SMOOTH, CLASSES, LOGITS, categorical(SMOOTHED)),
    ],
)
def test_functions_give_rows_and_classes_reduce(function, kind, options, targets, outputs, rows):
    np.testing.assert_allclose(function(targets, outputs, **options), rows, 1e-3, 1e-5)
    total = rows @ WEIGHTS
    means = {"sum_over_batch_size": total / 60, "mean_with_sample_weight": total / WEIGHTS.sum()}
    steps = [each.reshape(20, 3, *each.shape[1:]) for each in (targets, outputs, WEIGHTS)]
    for reduction, expected in (means | {"sum": total}).items():
        loss = get_loss(serialize(kind(reduction=reduction, **options)))
        assert float(loss(targets, outputs, WEIGHTS)) == pytest.approx(expected, 1e-4)
        assert float(loss(*steps)) == pytest.approx(expected, 1e-4)
    y, near, weights = (each[:2] for each in steps)
    check(lambda x: function(y, near * (1 + x / 99), **options), near.shape, low=-2)
    check(lambda x: kind(**options)(y, near * (1 + x / 99), weights), near.shape)


def test_flat_arrays_are_one_row_and_tabtrains_own_names_give_the_mean():
    assert losses.mse([0, 0], [1, 3]).tolist() == tt.mse([[0], [0]], [[1], [3]]).tolist() == 5
    assert losses.mse([0, 0], [[1], [3]]).tolist() == [1, 9]


def trained(loss="mse", targets=X, last=None, rate=0.1, metrics=(), **options):
    model = tt.Sequential([tt.Dense(3, last)], seed=0)
    model.compile(tt.SGD(rate), loss, metrics=metrics)
    model.fit(X, targets, **{"epochs": 3, "verbose": 0} | options)
    return model


def test_a_weighted_loss_of_your_own_keeps_its_weights():
    def function(y_true, y_pred):
        return losses.binary_crossentropy(y_true, y_pred) * (1 + 4 * y_true[:, 0])

    class Subclass(losses.Loss):
        def call(self, y_true, y_pred):
            return function(y_true, y_pred)

    weights = 1 + 4 * LABELS[:, 0]
    expected = trained(losses.binary_crossentropy, LABELS, "sigmoid", sample_weight=weights)
    for loss in (function, Subclass()):
        found = trained(loss, LABELS, "sigmoid")
        np.testing.assert_allclose(found.predict(X), expected.predict(X), 1e-5)


def test_a_subclass_of_a_stock_loss_or_metric_is_not_passed_by():
    class Loss(losses.SparseCategoricalCrossentropy):
        def call(self, y_true, y_pred):
            return super().call(y_true, y_pred) * (y_true * 0.5)

    class Metric(metrics.MeanAbsoluteError):
        def update_state(self, y_true, y_pred, sample_weight=None):
            super().update_state(y_true * 0.5, 0 * y_true)

    found = trained(Loss(), CLASSES, metrics=[Metric()]).history
    expected = trained(Loss.kind, CLASSES, sample_weight=CLASSES / 2).history
    assert found["loss"] == pytest.approx(expected["loss"], 1e-5)
    assert found["metric"] == pytest.approx([CLASSES.mean() / 2] * 3)


def weighted(score, targets, outputs):
    return score(targets.ravel(), outputs.ravel(), sample_weight=WEIGHTS.repeat(3))


@pytest.mark.parametrize(
    ("wanted", "targets", "outputs", "expected"),
    [
        ("binary_accuracy", ONE_HOT, SHARES, ((SHARES > 0.5) == ONE_HOT).mean(axis=1)),
        (
            metrics.BinaryAccuracy(threshold=0),
            LABELS,
            LOGITS,
            ((LOGITS > 0) == LABELS).mean(axis=1),
        ),
        ("categorical_accuracy", LABELS, CHANCES, LABELS.argmax(1) == LOGITS.argmax(1)),
        (metrics.sparse_categorical_accuracy, CLASSES, SHARES, LOGITS.argmax(1) == CLASSES),
        ("accuracy", CLASSES, SHARES, LOGITS.argmax(1) == CLASSES),
        ("acc", LABELS[:, 0], CHANCES[:, :1], (LOGITS[:, 0] > 0) == LABELS[:, 0]),
        (metrics.Accuracy(), X.round(), LOGITS.round(), (X.round() == LOGITS.round()).mean(axis=1)),
        (metrics.TopKCategoricalAccuracy(2), ONE_HOT, LOGITS, LOGITS.argmin(1) != CLASSES),
        (metrics.SparseTopKCategoricalAccuracy(2), CLASSES, LOGITS, LOGITS.argmin(1) != CLASSES),
        ("mape", X, LOGITS, 100 * abs(ERROR / X).mean(axis=1)),
        ("binary_crossentropy", LABELS, CHANCES, binary(LABELS)),
        ("RootMeanSquaredError", X, LOGITS, weighted(reference.root_mean_squared_error, X, LOGITS)),
        ("precision", LABELS, CHANCES, weighted(reference.precision_score, LABELS, LOGITS > 0)),
        (
            metrics.Recall(0.8),
            LABELS,
            CHANCES,
            weighted(reference.recall_score, LABELS, CHANCES > 0.8),
        ),
        (metrics.TruePositives(), LABELS, CHANCES, WEIGHTS @ (LABELS & (LOGITS > 0)).sum(axis=1)),
        (metrics.AUC(99_999), LABELS, CHANCES, weighted(reference.roc_auc_score, LABELS, LOGITS)),
    ],
)
def test_a_metric_gathers_its_batches(wanted, targets, outputs, expected):
    metric = get_metric(serialize(get_metric(wanted)))
    metric(targets[:5], outputs[5:10])
    metric.reset_state()
    for rows in (slice(7), slice(7, None)):
        metric.update_state(targets[rows], outputs[rows], WEIGHTS[rows])
    mean = np.average(expected, weights=WEIGHTS) if np.ndim(expected) else expected
    assert float(metric.result()) == pytest.approx(mean, 2e-4)


def test_areas_are_those_that_keras_3_16_gives():
    targets, chances = [0, 0, 1, 1, 0, 1, 1, 0], [0.1, 0.4, 0.35, 0.8, 0.7, 0.55, 1, 0]
    assert float(metrics.AUC(curve="PR")(targets, chances)) == pytest.approx(0.836919, 1e-5)
    assert float(metrics.AUC(3)(targets, chances)) == pytest.approx(0.75)
    from_logits = metrics.AUC(from_logits=True)(LABELS, LOGITS)
    assert float(from_logits) == pytest.approx(float(metrics.AUC()(LABELS, CHANCES)))


class Positives(metrics.Metric):
    def __init__(self):
        super().__init__()
        self.count = self.add_variable((), "zeros")

    def update_state(self, y_true, y_pred, sample_weight=None):
        self.count.assign_add(ops.sum(y_true))

    def result(self):
        return self.count


def test_metrics_start_again_in_each_epoch_and_for_validation():
    def largest(y_true, y_pred):
        return ops.max(y_pred, axis=-1)

    wanted = [metrics.AUC(), Positives(), largest]
    held_out = X[:20], LABELS[:20]
    model = trained("binary_crossentropy", LABELS, "sigmoid", 0.1, wanted, validation_data=held_out)
    history, chances = model.history, model.predict(X[:20])
    assert history["positives"] == [LABELS.sum()] * 3
    assert history["val_positives"] == [LABELS[:20].sum()] * 3
    assert history["val_auc"][-1] == pytest.approx(float(metrics.AUC()(LABELS[:20], chances)))
    assert history["val_largest"][-1] == pytest.approx(chances.max(axis=1).mean())


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: optimizers.SGD(0.1, 0.9, True), [-0.1033, 0.20661, 1.10496]),
        (lambda: optimizers.SGD(0.1, clipnorm=1), [0.82254, -1.64509, 2.639]),
        (lambda: optimizers.SGD(0.1, global_clipnorm=1), [0.85283, -1.70566, 2.77266]),
        (lambda: optimizers.SGD(0.1, clipvalue=0.5), [0.8075, -1.8, 2.8]),
        (lambda: optimizers.RMSprop(0.1, 0.8, 0.5, 0.1, True), [0.28949, -1.17246, 2.158]),
        (lambda: optimizers.RMSprop(0.1, epsilon=0.5), [0.6222, -1.48267, 2.50823]),
        (lambda: optimizers.Adam(0.1, 0.9, 0.5, 1e-9, True), [0.67982, -1.67242, 2.66993]),
        (lambda: optimizers.AdamW(0.1, 0.3), [0.55218, -1.43233, 2.31599]),
    ],
)
def test_an_optimizer_steps_as_keras_3_16_does_and_alike_in_fit(make, expected, tmp_path):
    optimizer, a, b = make(), tt.variable([1, -2]), tt.variable([3])
    for step in range(1, 5):
        optimizer.minimize(lambda step=step: ((a * a).sum() + (b * b).sum() / 2) / step)
    np.testing.assert_allclose([*a.tolist(), *b.tolist()], expected, atol=2e-5)

    fitted, by_hand = (tt.Sequential([tt.Input((3,)), tt.Dense(3)], seed=0) for _ in range(2))
    fitted.compile(make(), "mse")
    optimizer = make()
    for _ in range(3):
        fitted.fit(X, X * 5 + 9, batch_size=60, verbose=0)
        fitted.save(tmp_path / "model.tabtrain")
        fitted = tt.load(tmp_path / "model.tabtrain")
        optimizer.minimize(lambda: tt.mse(X * 5 + 9, by_hand(X)))
    np.testing.assert_allclose(fitted.predict(X), by_hand.predict(X), atol=1e-5)


@pytest.mark.parametrize(
    ("schedule", "rates"),
    [
        (schedules.CosineDecay(1, 4, 0.2), {0: 1, 2: 0.6, 4: 0.2, 9: 0.2}),
        (schedules.CosineDecay(1, 4, warmup_target=3, warmup_steps=2), {0: 1, 1: 2, 4: 1.5, 6: 0}),
        (schedules.CosineDecay(1, decay_steps=6, warmup_steps=2), {0: 0.5, 1: 1, 4: 0.5, 6: 0}),
        (schedules.ExponentialDecay(1, 2, 0.25), {0: 1, 1: 0.5, 4: 1 / 16}),
        (schedules.ExponentialDecay(1, 2, 0.25, True), {1: 1, 2: 0.25, 3: 0.25}),
    ],
)
def test_schedules(schedule, rates):
    again = tt.SGD(serialize(schedule)).learning_rate
    assert {step: again(step) for step in rates} == pytest.approx(rates)


def watch(callback, scores, name="score", **options):
    """The history of a run in which the logged score takes these values."""
    log = callbacks.LambdaCallback(None, lambda epoch, logs: logs.update({name: scores[epoch]}))
    return trained(epochs=len(scores), callbacks=[log, callback], **options).history


@pytest.mark.parametrize(
    ("options", "epochs"),
    [
        ({"mode": "min"}, 3),
        ({"mode": "max"}, 7),
        ({"mode": "max", "min_delta": 2.5}, 3),
        ({"mode": "max", "baseline": 9}, 6),
        ({"mode": "min", "start_from_epoch": 2}, 5),
    ],
)
def test_early_stopping(options, epochs):
    stopper = callbacks.EarlyStopping("score", patience=2, **options)
    scores = [1, 2, 3, 4, 5, 0, 0, 0, 0]
    assert watch(stopper, scores)["score"] == scores[:epochs]


def test_the_direction_comes_from_the_compiled_metric_and_is_never_guessed():
    for metric, epochs in (
        (metrics.Recall(name="score"), 4),
        (metrics.FalsePositives(name="score"), 2),
    ):
        assert (
            len(watch(callbacks.EarlyStopping("score", 0, 1), [1, 2, 3, 4], metrics=[metric]))
            == epochs
        )
    with pytest.raises(tt.TabtrainError, match=r"'val_auc' should rise or fall"):
        watch(callbacks.EarlyStopping("val_auc"), [1, 2], "val_auc")


def test_callbacks_change_the_learning_rate():
    plateau = callbacks.ReduceLROnPlateau("score", 0.5, 1, mode="min", cooldown=2, min_lr=0.03)
    rates = watch(plateau, [3, 2, 2, 2, 2, 2, 2, 2])["learning_rate"]
    assert rates == [0.1, 0.1, 0.1, 0.05, 0.05, 0.03, 0.03, 0.03]
    for schedule in (lambda epoch, rate: rate / 2, lambda epoch: 0.05 / 2**epoch):
        history = watch(callbacks.LearningRateScheduler(schedule), [0, 0])
        assert history["learning_rate"] == [0.05, 0.025]


@pytest.mark.parametrize(("nesterov", "moved"), [(False, 1 + 0.6), (True, 1.5 + 0.1 + 0.3)])
def test_a_new_rate_leaves_the_velocity_of_earlier_gradients_alone(nesterov, moved):
    def kernel(rates):
        scheduler = callbacks.LearningRateScheduler(lambda epoch: rates[epoch])
        model = tt.Sequential([tt.Dense(1, kernel_initializer="zeros", use_bias=False)])
        model.compile(tt.SGD(1, 0.5, nesterov), lambda targets, outputs: -outputs)
        model.fit([1], [0], epochs=len(rates), callbacks=[scheduler], verbose=0)
        return model.get_weights()[0].item()

    assert kernel([1, 0.1]) == pytest.approx(moved)


def test_epsilon_counts_for_more_before_the_bias_correction():
    hats = tt.Adam(1, epsilon=1, epsilon_hat=True), tt.AdamW(1, 0, epsilon=1)
    for optimizer, epsilon in ((tt.Adam(1, epsilon=1), 1), *((each, 1000**0.5) for each in hats)):
        x = tt.variable(0)
        optimizer.minimize(lambda x=x: -x)
        assert float(x) == pytest.approx(1 / (1 + epsilon))


def test_hooks_get_logs_or_may_do_without():
    seen = []

    class Watch(callbacks.Callback):
        def on_train_begin(self):
            seen.append("begin")

        def on_batch_end(self, batch, logs):
            seen.append(batch)

        def on_train_end(self, logs):
            seen.append(list(logs))

    trained(epochs=1, callbacks=[Watch()])
    assert seen == ["begin", 0, 1, ["loss"]]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: tt.CosineDecay(0.01, 480, 20), "write warmup_steps=20"),
        (lambda: tt.Adam(clipnorm=1, clipvalue=1), "at most one"),
        (lambda: tt.SGD("0.1"), "learning_rate to be a number"),
        (lambda: metrics.AUC(name=5), "name to be text"),
        (lambda: type("Own", (losses.Loss,), {"__call__": print}), "Name it call"),
        (lambda: tt.SGD(lr=1), "Write learning_rate="),
        (lambda: losses.binary_crossentropy(LABELS, LOGITS), "pass from_logits=True"),
        (lambda: losses.SparseCategoricalCrossentropy(True, 0), "no option ignore_class="),
        (lambda: losses.CategoricalCrossentropy(axis=1), "no option axis="),
        (lambda: losses.BinaryCrossentropy(label_smoothing=2), "from 0 to 1, but got 2"),
        (lambda: losses.Huber()(X, X, [1, 2]), "sample_weight for each row"),
        (lambda: trained(losses.Huber(reduction=None)), "has no reduction"),
        (lambda: trained(lambda y, p: tt.mse(y, p), sample_weight=WEIGHTS), "tabtrain.losses"),
        (lambda: trained("hubber"), "nearest is 'huber'"),
        (lambda: trained("cross_entropy", CLASSES, metrics=["categorical_accuracy"]), "sparse_"),
        (lambda: metrics.SparseCategoricalAccuracy()(ONE_HOT, SHARES), "without sparse"),
        (lambda: metrics.AUC()(LABELS, LOGITS), "pass from_logits=True"),
        (lambda: metrics.AUC(10**9), "from 0 to 100000"),
        (lambda: metrics.AUC(multi_label=True), "no option multi_label="),
        (lambda: metrics.Recall(class_id=3)(LABELS, CHANCES), "no class_id 3"),
        (lambda: watch(callbacks.ReduceLROnPlateau("loss"), [1], rate=lambda _: 0.1), "schedule"),
        (lambda: callbacks.LambdaCallback(on_epoch_finish=print), "never run"),
    ],
)
def test_what_cannot_work_says_why(mistake, message):
    with pytest.raises(tt.TabtrainError, match=message):
        mistake()
