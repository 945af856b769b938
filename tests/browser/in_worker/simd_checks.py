"""Runs inside the engine's worker, where the SIMD module is."""

from contextlib import contextmanager

import numpy as np
from tabtrain_simd import product

from tabtrain.core.matmul import matmul
from tabtrain.core.randomness import Random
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


def check_refusals():
    a = np.ones((2, 2), np.float32)
    others = [a.astype(np.float64), a.astype(">f4"), a[0], a[:1], [[1, 2]], "text", None]
    assert [product(a, other, None) for other in others] == [None] * 7
    assert [product(a, a, bias) for bias in (a, a[0, :1], 1.0)] == [None] * 3
    assert product(a, a) is None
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
