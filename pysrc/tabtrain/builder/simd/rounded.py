"""The kernels of core/rounded.py: a matrix product in 16-bit integers.

One instruction multiplies eight pairs of those, where it takes four of floats.
"""

from tabtrain.builder.simd.extension import method, size_of
from tabtrain.builder.simd.loops import constant
from tabtrain.builder.simd.wat import add, at, for_range, function, let, let_vectors
from tabtrain.core.rounded import TILE_COLUMNS, TILE_ROWS

METHODS = ["round_rows", "multiply_rounded"]
_ROUNDER = 1.5 * 2**23  # adding it to a float leaves the nearest integer in the low bits
_LEAST_PEAK = 1e-30  # keeps a row of zeros finite
_PAIRS = 2  # of a row's values, in each round of the inner loop
_SUMS = [(row, half) for row in range(TILE_ROWS) for half in range(2)]


def _round_rows() -> str:
    """Scales each row of x so that its peak is most[0], into `levels`, and notes its step."""

    def load(offset: int) -> str:
        return f"(v128.load offset={offset} {add('%x', '%i')})"

    def nearest(offset: int) -> str:
        return f"(i32x4.sub (f32x4.add (f32x4.mul {load(offset)} %factor) %rounder) %rounder)"

    peak = "(f32x4.extract_lane 0 %peak)"
    for lane in (1, 2, 3):
        peak = f"(f32.max {peak} (f32x4.extract_lane {lane} %peak))"
    both = f"(f32x4.pmax (f32x4.abs {load(0)}) (f32x4.abs {load(16)}))"
    store = f"(v128.store %levels (i16x8.narrow_i32x4_s {nearest(0)} {nearest(16)}))"
    one_row = (
        let_vectors(peak=constant(_LEAST_PEAK)),
        for_range("i", "%line", 32, let_vectors(peak=f"(f32x4.pmax %peak {both})")),
        let_vectors(step=f"(f32x4.div (f32x4.splat {peak}) (v128.load32_splat %most))"),
        f"(v128.store32_lane 0 {at('%steps', '%row', '#4')} %step)",
        let_vectors(factor=f"(f32x4.div {constant(1.0)} %step)"),
        for_range("i", "%line", 32, store, let(levels=add("%levels", "#16"))),
        let(x=add("%x", "%line")),
    )
    return method(
        "round_rows",
        "x most levels steps",
        let(rows=size_of(0), line=f"(i32.mul {size_of(0, 1)} #4)"),
        let_vectors(rounder=constant(_ROUNDER)),
        for_range("row", "%rows", 1, *one_row),
    )


def _tile() -> str:
    """A tile's sums stay in registers. A panel has a pair of rows side by side in each lane."""
    updates = ""
    for pair in range(_PAIRS):
        rights = {f"right{h}": f"(v128.load offset={32 * pair + 16 * h} %panel)" for h in (0, 1)}
        updates += let_vectors(**rights)
        for row in range(TILE_ROWS):
            updates += let_vectors(left=f"(v128.load32_splat offset={4 * pair} %a{row})")
            for h in (0, 1):
                total = f"(i32x4.add %sum{row}{h} (i32x4.dot_i16x8_s %left %right{h}))"
                updates += let_vectors(**{f"sum{row}{h}": total})
    updates += let(
        panel=add("%panel", f"#{32 * _PAIRS}"),
        **{f"a{row}": add(f"%a{row}", f"#{4 * _PAIRS}") for row in range(TILE_ROWS)},
    )
    stores = ""
    for row, h in _SUMS:
        step = f"(v128.load32_splat offset={4 * row} %steps)"
        scale, bias = (f"(v128.load offset={16 * h} %{each})" for each in ("scales", "bias"))
        value = f"(f32x4.mul (f32x4.mul (f32x4.convert_i32x4_s %sum{row}{h}) {step}) {scale})"
        place = at("%out", f"#{row}", "%out_line")
        stores += f"(v128.store offset={16 * h} {place} (f32x4.add {value} {bias}))"
    return function(
        "rounded_tile",
        "a line panel steps scales bias out out_line",
        let(**{f"a{row}": at("%a", f"#{row}", "%line") for row in range(TILE_ROWS)}),
        let_vectors(**{f"sum{row}{h}": "(v128.const i64x2 0 0)" for row, h in _SUMS}),
        for_range("k", "%line", 4 * _PAIRS, updates),
        stores,
    )


def _multiply_rounded() -> str:
    """A panel stays in the cache while every row passes it."""
    arguments = (
        *(at("%levels", "%row", "%line"), "%line", at("%panels", "%column", "%line")),
        *(at("%steps", "%row", "#4"), at("%scales", "%column", "#4"), at("%bias", "%column", "#4")),
        *(at(at("%out", "%row", "%out_line"), "%column", "#4"), "%out_line"),
    )
    down = for_range("row", "%rows", TILE_ROWS, f"(call $rounded_tile {' '.join(arguments)})")
    return method(
        "multiply_rounded",
        "levels steps panels scales bias out",
        let(rows=size_of(0), line=f"(i32.mul {size_of(0, 1)} #2)", columns=size_of(5, 1)),
        let(out_line="(i32.mul %columns #4)"),
        for_range("column", "%columns", TILE_COLUMNS, down),
    )


def functions() -> list[str]:
    return [_round_rows(), _tile(), _multiply_rounded()]
