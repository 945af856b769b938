"""Runs inside the engine's worker, where the SIMD module is."""

from contextlib import contextmanager

import numpy as np
import tabtrain_simd
from tabtrain_simd import matmul as product

import tabtrain as tt
from tabtrain.core import activations, examples, logits, losses, network_activations, optimizers
from tabtrain.core.layers import windows
from tabtrain.core.matmul import column_sums, matmul
from tabtrain.core.randomness import Random
from tabtrain.core.rounded import RoundedProduct
from tabtrain.tables.predicting import features
from tabtrain.tables.predicting.learners import ObliviousTrees
from tabtrain.tables.writing import spans

random = Random(0)


def pick(options):
    return options[random.integers(1, len(options))[0]]


def matrix(rows, columns):
    whole = random.uniform((2 * rows + 1, 2 * columns + 1), -1, 1).astype(np.float32)
    corner = whole[:rows, :columns]
    repeated = np.broadcast_to(whole[:1, :columns], corner.shape)
    return pick(
        [corner.copy(), corner.T.copy().T, corner, whole[1::2, 1::2], corner[::-1, ::-1], repeated]
    )


def check_products(count):
    for _ in range(count):
        m, k, n = (pick([*range(14), 16, 17, 18, 19, 31, 33, 255, 256, 257, 300]) for _ in "mkn")
        a, b, bias = matrix(m, k), matrix(k, n), pick([None, matrix(1, n)[0]])
        expected = a.astype(np.float64) @ b + (0 if bias is None else bias)
        found = matmul(a, b, bias)
        assert (found.shape, found.dtype) == ((m, n), np.float32)
        assert np.allclose(found, expected, atol=1e-4), (m, k, n, a.strides, b.strides)
        assert (product(a, b, bias) is None) == (k == 0)
        if m:
            assert np.array_equal(column_sums(a), matmul(np.ones((1, m), np.float32), a)[0])
    return count


def check_stacks(count):
    def stack(sizes, rows, columns):
        shape = *(pick([size, size, 1]) for size in sizes[pick([0, 0, 1, 3]) :]), rows, columns
        order = random.permutation(len(shape))
        values = random.uniform(tuple(shape[axis] for axis in order), -1, 1).astype(np.float32)
        return pick([np.ascontiguousarray, np.asarray, np.flip])(values.transpose(order.argsort()))

    for _ in range(count):
        m, k, n = (pick([1, 2, 5, 8, 17, 33, 260]) for _ in "mkn")
        sizes = [pick([0, 1, 2, 2, 3, 3]) for _ in range(pick([1, 2, 3]))]
        a, b = stack(sizes, m, k), stack(sizes, k, n)
        found, expected = product(a, b, None), a.astype(np.float64) @ b
        assert found.shape == expected.shape
        assert np.allclose(found, expected, atol=1e-4), (a.shape, b.shape, a.strides, b.strides)
    assert product(np.ones((2, 1, 1), np.float32), np.ones((3, 1, 1), np.float32), None) is None
    return count


def check_trees(count):
    for _ in range(count):
        depth, trees, width = pick([1, 2, 6, 8]), pick([1, 3, 40]), pick([1, 2, 7])
        features = np.round(matrix(5, pick([1, 15, 16, 17, 100])), 1)  # so that some tie
        features[0, 0] = np.nan
        forest = ObliviousTrees(
            random.integers(depth * trees, 5).reshape(depth, trees).astype(np.uint16),
            np.round(matrix(depth, trees), 1),
            matrix(trees, 2**depth * width).reshape(trees, -1, width),
        )
        found, expected = forest._outputs_by_kernel(features), forest._outputs_by_numpy(features)
        assert found.shape == expected.shape
        assert np.allclose(found, expected, rtol=0, atol=1e-12), (depth, trees, width)
    return count


@contextmanager
def by_numpy(module, *kernels):
    kept = {name: getattr(module, name) for name in kernels}
    assert all(kept.values())
    vars(module).update(dict.fromkeys(kernels))
    yield
    vars(module).update(kept)


def check_features(count):
    special = np.array([np.nan, np.inf, -np.inf, 1e308, 0, 1, 2, 2, 0.5, -3.25, 7])
    for _ in range(count):
        rows, ramps, levels = pick([0, 1, 2, 3, 64, 101]), pick([0, 1, 9]), pick([1, 4])
        cells = special[random.integers(3 * rows, len(special))].reshape(3, rows)
        center, scale, fill = random.uniform((3, ramps), 0.01, 2).astype(float)
        low, high = np.full(ramps, pick([-np.inf, -1])), np.full(ramps, pick([np.inf, 0.5]))
        encoding = features.Features(
            (),
            features.Ramps(random.integers(ramps, 3), center, scale, low, high, fill),
            features.OneHot(random.integers(levels, 3), np.arange(levels), np.ones(levels) / 4),
        )
        with by_numpy(features, "_apply_ramps", "_apply_indicators"):
            expected = encoding.apply(cells)
        assert np.array_equal(encoding.apply(cells), expected), (rows, ramps, levels)
    return count


def check_spans(count):
    for _ in range(count):
        size, cells = pick([1, 15, 16, 17, 300]), pick([0, 1, 2, 50])
        data = random.integers(size, 256).astype(np.uint8)
        starts = random.integers(cells, size + 10) - 5  # some reach beyond each end
        some = spans.Spans(data, starts, random.integers(cells, pick([1, 2, 18, 70])))
        with by_numpy(spans, "_pack_spans"):
            expected = some.packed()
        assert all(map(np.array_equal, some.packed(), expected)), (size, cells)
        places = random.integers(cells, size)
        for table in (data, data.astype(np.int32) * -70_001, data / 2):
            assert np.array_equal(spans.look_up(table, places), table[places])
    return count


def check_rounded_products(count):
    """Rows of very different sizes, and now and then the largest sums that there can be."""
    for _ in range(count):
        m, k, n = pick([1, 2, 4, 7, 13]), pick([8, 24, 384, 512, 1536, 2048]), pick([8, 16, 40])
        a, levels = matrix(m, k), np.rint(127 * matrix(k, n)).astype(np.int8)
        if pick([True, False, False]):
            a, levels = np.ones_like(a), np.full_like(levels, pick([127, -128]))
        a = a * np.array([[pick([0, 1e-6, 1, -1e4])] for _ in range(m)], np.float32)
        scales, bias = matrix(1, n)[0], matrix(1, n)[0]
        weights = levels * scales.astype(np.float64)
        found = RoundedProduct(levels, scales)(a, weights, bias)
        assert (found.shape, found.dtype) == ((m, n), np.float32)
        allowed = abs(a).max(axis=1, keepdims=True) * abs(weights).sum(axis=0) * 2**-13 + 1e-6
        assert (abs(found - (a @ weights + bias)) <= allowed).all(), (m, k, n)
    return count


def floats(*shape):
    values = (random.normal(shape) * pick([1, 1, 60])).astype(np.float32)
    values.flat[:: pick([5, 1000])] = pick([0, 0, 0, np.inf, -np.inf, np.nan])
    return values


def calls_of_rules():
    """Each rule that has a kernel, with arguments that the kernel takes."""
    rows, classes, order = pick([1, 2, 3, 4, 7, 16, 37]), pick([1, 2, 5, 11]), pick("CF")
    a, b, c, d = (np.asarray(floats(rows, classes), order=order) for _ in "abcd")
    by_class, targets = floats(classes, rows), random.integers(rows, classes)
    totals = abs(floats(rows))
    return [
        (activations._sigmoid, a),
        (network_activations._gelu, a),
        (activations._sigmoid_backward, a, None, c),
        (activations._tanh_backward, a, None, c),
        (activations._relu_backward, a, None, c),
        (optimizers._descend, a, b, 0.1, None),
        (optimizers._accumulate_moments, a, b, c, 0.9, 0.999, None),
        (optimizers._descend_by_moments, a, b, abs(c), 1e-7, 0.01, None),
        (losses._scaled, a, 1 / 3),
        (logits._totals, floats(classes, rows + 1)),
        (examples.take_rows, np.arange(classes) * 70_001, targets),
        (logits._shifted, a.copy()),
        (logits._class_losses, by_class, totals, targets),
        (logits._class_gradient, by_class, totals, targets, 1 / 3),
        (examples.take_rows, floats(classes, *[3, 2][: pick([0, 1, 2])]), targets),
        (column_sums, np.round(d[:, ::-1] / 60)),
    ]


def check_rules(count):
    """A kernel gives the same bits as its rule, and changes its arguments in the same way."""
    for _ in range(count):
        for function, *arguments in calls_of_rules():
            outcomes = []
            for way in function.__self__:
                own = [each.copy("K") if hasattr(each, "shape") else each for each in arguments]
                outcomes.append([way(*own), *own])
            for found, expected in zip(*outcomes, strict=True):
                np.testing.assert_array_equal(found, expected, way.__name__, strict=True)
    return count


class Subclass(np.ndarray):
    pass


class StandIn:
    """As an array that is being traced, it is no ndarray at all."""

    def __init__(self, array):
        self.shape, self.dtype = array.shape, array.dtype

    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        return ufunc.__name__


def check_declining():
    a = np.ones((3, 3), np.float32)
    for function, *arguments in [*calls_of_rules(), (matmul, a, a, a[0])]:
        kernel, _ = function.__self__
        assert kernel(*arguments) is not None
        assert kernel(*arguments[:-2]) is kernel(*arguments, None) is None
        for place, given in enumerate(arguments):
            if isinstance(given, np.ndarray):
                others = [given.view(Subclass), StandIn(given), given.astype(float), given.tolist()]
            else:
                others = [] if given is None else [np.float64(given), StandIn(a), "0.1"]
            for other in others:
                changed = *arguments[:place], other, *arguments[place + 1 :]
                assert kernel(*changed) is None, (kernel, place, type(other))
    assert matmul(StandIn(a), a) == matmul(a, StandIn(a)) == "matmul"

    descend, locked = tabtrain_simd._descend, np.broadcast_to(a, a.shape)
    for pair in [(locked, a), (a, a.T), (a, a[0]), (a, a[:2]), (a[:, ::2], a[:, ::2])]:
        assert descend(*pair, 0.1, None) is None
    for targets in map(np.array, ([0, 1, 3], [0, -1, 2])):
        assert tabtrain_simd.take_rows(a, targets) is None
        assert tabtrain_simd._class_losses(a, a[0], targets) is None
        assert tabtrain_simd._class_gradient(a, a[0], targets, 1.0) is None
    plan = np.array([0, 36, *[1, 0, 0] * 6])
    assert tabtrain_simd.im2col(plan, a, a) is plan
    assert [tabtrain_simd.im2col(plan, each, a) for each in (a.T, StandIn(a))] == [None, None]
    return True


def sliding_layer():
    axes, padding = pick([1, 2]), pick(["valid", "same"])
    size, steps = ([pick([1, 2, 2, 3]) for _ in range(axes)] for _ in "ab")
    moves = {pick(["strides", "dilation_rate"]): steps, "padding": padding}
    return axes, pick(
        [
            getattr(tt.layers, f"Conv{axes}D")(pick([1, 6]), size, **moves),
            getattr(tt.layers, f"MaxPooling{axes}D")(size, steps, padding),
            getattr(tt.layers, f"Conv{axes}DTranspose")(pick([1, 6]), size, steps, padding),
        ]
    )


def check_windows(count):
    def outcome(layer, x):
        windows._kept_windows.cache_clear()
        y = layer(x)
        factors = np.round(Random(0).normal(y.shape) * 9).astype(np.float32)
        return y.data, *tt.gradients(lambda: (layer(x) * factors).sum(), [x, *layer.variables])

    for _ in range(count):
        axes, layer = sliding_layer()
        shape = pick([1, 3, 8, 13]), *(pick([7, 8, 10]) for _ in range(axes)), pick([1, 3, 4, 9])
        x = tt.variable(np.round(random.normal(shape), 1))  # so that some tie
        found = outcome(layer, x)
        with by_numpy(windows, "simd"):
            expected = outcome(layer, x)
        windows._kept_windows.cache_clear()
        assert all(map(np.array_equal, found, expected)), (layer.get_config(), shape)
    return count


def check_refusals():
    a = np.ones((2, 2), np.float32)
    others = [a.astype(np.float64), a.astype(">f4"), a[0], a[:1], [[1, 2]], "text", None]
    assert [product(a, other, None) for other in others] == [None] * 7
    assert [product(a, a, bias) for bias in (a, a[0, :1], 1.0)] == [None] * 3
    assert product(a) is product(a, a, None, None) is None
    spoiled = np.ones((5, 9), np.float32)
    spoiled[4, 8] = np.nan
    assert np.isnan(matmul(spoiled, spoiled.T)).sum() == 9
    long = np.ones((5, 19), np.float32)
    long[4, 15] = np.inf  # in the part of a dot product that its last vector reaches back over
    assert np.isposinf(matmul(long, long.T)).sum() == 9
    return True


def check_loops():
    special = [0, -0.0, np.inf, -np.inf, np.nan, 1e-40, -1e-30, 88.7, 88.8, -87, -100, -104, 3e38]
    values = np.concatenate([special, random.normal(2000) * 10 ** random.uniform(2000, -4, 2)])
    a, b = values.astype(np.float32), values[::-1].astype(np.float32)
    layouts = [
        (a, b),
        (b, a),
        (a[:7], b[:7]),
        (a[::3], b[::3]),
        (a, b[0]),
        (a[4], b),
        (a[:0], b[:0]),
    ]
    names = "add subtract multiply divide maximum minimum negative absolute sqrt sign exp tanh"
    for name in names.split():
        ufunc = getattr(np, name)
        for layout in layouts:
            operands = layout[: ufunc.nin]
            exact = ufunc(*(each.astype(np.float64) for each in operands)).astype(np.float32)
            slack = (
                {"rtol": 4e-7, "atol": 3e-45} if name in ("exp", "tanh") else {"rtol": 0, "atol": 0}
            )
            assert np.allclose(ufunc(*operands), exact, equal_nan=True, **slack), name
    # The SIMD loops are in use: their NaN has every bit set.
    assert np.sign(a[4:5]).view(np.int32)[0] == -1

    counting = np.arange(100, dtype=np.float32)
    assert np.add.accumulate(counting).tolist() == np.arange(100).cumsum().tolist()
    assert abs(np.full(10**6, 0.1, np.float32).sum() - 1e5) < 0.1
    for shift in (1, 3, 4, 5):
        forwards, backwards = counting.copy(), counting.copy()
        forwards[shift:] += forwards[:-shift]
        backwards[:-shift] += backwards[shift:]
        expected = (np.arange(shift, 100) * 2 - shift).tolist()
        assert forwards[shift:].tolist() == backwards[:-shift].tolist() == expected
    return True
