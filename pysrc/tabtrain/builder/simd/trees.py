"""Predicts with a sum of oblivious (symmetric) decision trees, sixteen rows at a time.

Such a tree has one split for each level, so a leaf's index is the bits of the comparisons and there
are no branches. See Prokhorenkova et al. (2018), "CatBoost: unbiased boosting with categorical
features".
"""

from tabtrain.builder.simd.extension import method, size_of
from tabtrain.builder.simd.wat import add, at, for_range, let, let_vectors

_VECTORS, _LANES = range(4), range(4)


def _find_leaves() -> str:
    """A comparison that holds gives -1, so each level doubles the leaf and subtracts it."""
    split = f"(i32.mul {at('%tree', '%level', '%trees')} #4)"
    descended = {
        f"leaf{n}": f"""(i32x4.sub (i32x4.add %leaf{n} %leaf{n})
            (f32x4.gt (v128.load offset={16 * n} %column) %split_value))"""
        for n in _VECTORS
    }
    return let_vectors(**dict.fromkeys(descended, "(v128.const i32x4 0 0 0 0)")) + for_range(
        "level",
        "%depth",
        1,
        let(
            split=split,
            column=at("%first", f"(i32.load {add('%feature', '%split')})", "%feature_step"),
        ),
        let_vectors(split_value=f"(v128.load32_splat {add('%threshold', '%split')})"),
        let_vectors(**descended),
    )


def _add_leaves() -> str:
    """One output of each row's leaf, to sums that lie side by side in float64."""

    def leaf(vector: int, lane: int) -> str:
        return add("%outputs", f"(i32x4.extract_lane {lane} %leaf{vector})")

    def add_pair(vector: int, lane: int) -> str:
        first = f"(v128.load32_zero {leaf(vector, lane)})"
        pair = f"(v128.load32_lane 1 {leaf(vector, lane + 1)} {first})"
        place = f"offset={32 * vector + 8 * lane} %sums"
        return f"""(v128.store {place}
            (f64x2.add (v128.load {place}) (f64x2.promote_low_f32x4 {pair})))"""

    return "".join(add_pair(vector, lane) for vector in _VECTORS for lane in _LANES[::2])


def functions() -> list[str]:
    """add_trees(features, feature, threshold, leaves, total), as `Trees` names them.

    It checks nothing. All are contiguous, `feature` is int32, `total` is float64 of shape
    (outputs, rows), the rest are float32, and the rows are a multiple of sixteen.
    """
    in_bytes = {f"leaf{n}": f"(i32x4.mul %leaf{n} (i32x4.splat %leaf_step))" for n in _VECTORS}
    locate_output = let(
        outputs=at(at("%leaves", "%tree", "%tree_step"), "%output", "#4"),
        sums=at("%total", at("%row", "%output", "%rows"), "#8"),
    )
    all_outputs = for_range("output", "%width", 1, locate_output, _add_leaves())
    all_trees = for_range("tree", "%trees", 1, _find_leaves(), let_vectors(**in_bytes), all_outputs)
    body = (
        let(rows=size_of(0, 1), depth=size_of(1), trees=size_of(1, 1), width=size_of(3, 2)),
        let(feature_step="(i32.mul %rows #4)", leaf_step="(i32.mul %width #4)"),
        let(tree_step="(i32.shl %leaf_step %depth)"),
        for_range("row", "%rows", 16, let(first=at("%features", "%row", "#4")), all_trees),
    )
    return [method("add_trees", "features feature threshold leaves total", *body)]
