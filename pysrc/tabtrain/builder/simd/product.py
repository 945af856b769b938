"""The SIMD matrix product behind tabtrain.core.matmul, generated as WebAssembly text.

product(a, b, bias) reads numpy's memory in place, through any strides. The result is computed in
tiles of 4 rows by 8 columns that stay in registers. b is first copied into panels of 8 columns,
a block at a time, so that the inner loop reads it in order and from the cache.
"""

from collections.abc import Callable

from tabtrain.builder.simd.extension import DATA, SCRATCH, SHAPE, STRIDES, field, new_array, static
from tabtrain.builder.simd.wat import add, at, each, function, least, let

ROWS, DEPTH, WIDTH = 4, 256, 256  # of a tile, and of a block of b
PANEL_BYTES = 32 * (DEPTH + 1)  # 8 starting values, then 8 columns
SIZES = SCRATCH
EDGE = SIZES + 16  # a tile that does not fit inside the result
STRIP = EDGE + 32 * ROWS  # a copy of 4 rows of a
PANELS = STRIP + 16 * DEPTH
END = PANELS + PANEL_BYTES * WIDTH // 8

_CELLS = [(row, half) for row in range(ROWS) for half in range(2)]


def _clamped(name: str, base: str, stride: str, count: str) -> str:
    """Pointers to four lines. Past the last one it repeats, and those results are never stored."""
    last = f"(i32.sub {count} #1)"
    return let(**{f"{name}{i}": at(base, least(f"#{i}", last), stride) for i in range(4)})


def _pack() -> str:
    """Copy `count` groups of 4 floats, `across` bytes apart, into vectors."""
    gathered = "(v128.load32_splat (i32.add %line0 %moved))"
    for lane in (1, 2, 3):
        gathered = f"(v128.load32_lane {lane} (i32.add %line{lane} %moved) {gathered})"

    def copy(vector: str) -> str:
        advance = let(moved=add("%moved", "%along"), to=add("%to", "%to_step"))
        return each("k", "%count", 1, f"(v128.store %to {vector})", advance)

    return function(
        "pack",
        "from across lanes along count to to_step",
        f"""(if (i32.and (i32.eq %across #4) (i32.ge_s %lanes #4))
            (then {copy("(v128.load (i32.add %from %moved))")})
            (else {_clamped("line", "%from", "%across", "%lanes")} {copy(gathered)}))""",
    )


def _multiply(count: int, a_step: int = 0) -> str:
    """Add `count` outer products to the tile. Past one, the steps must be known constants."""
    text = ""
    for k in range(count):
        text += let(**{f"vb{h}": f"(v128.load offset={32 * k + 16 * h} %b)" for h in range(2)})
        for row in range(ROWS):
            text += let(va=f"(v128.load32_splat offset={a_step * k} %a{row})")
            text += let(
                **{f"v{row}{h}": f"(f32x4.add %v{row}{h} (f32x4.mul %va %vb{h}))" for h in range(2)}
            )
    a_moves, b_moves = (
        (f"#{a_step * count}", f"#{32 * count}") if a_step else ("%a_step", "%b_step")
    )
    return text + let(
        b=add("%b", b_moves), **{f"a{row}": add(f"%a{row}", a_moves) for row in range(ROWS)}
    )


def _unrolled(a_step: int) -> str:
    """The usual layouts get constant offsets, which spare the processor most address sums."""
    return f"""(if (i32.and (i32.eq %a_step #{a_step}) (i32.eq %b_step #32)) (then
        {each("k", "(i32.and %depth #-4)", 4, _multiply(4, a_step))}
        {let(depth="(i32.and %depth #3)")}))"""


def _tile() -> str:
    """c = start + a @ b for 4 rows and 8 columns, or c += that if `resume`."""
    cell = {(r, h): f"offset={16 * h} {at('%c', f'#{r}', '%c_row')}" for r, h in _CELLS}
    resumed = let(
        **{f"v{r}{h}": f"(f32x4.add %v{r}{h} (v128.load {cell[r, h]}))" for r, h in _CELLS}
    )
    copy_edge = (
        let(to=at(at("%c", "%i", "%c_row"), "%j", "#4"))
        + f"""(f32.store %to (f32.add
        (f32.load {at(at(static(EDGE), "%i", "#32"), "%j", "#4")})
        (select (f32.load %to) (f32.const 0) %resume)))"""
    )
    return function(
        "tile",
        "a a_row a_step start b b_step depth c c_row rows columns resume",
        _clamped("a", "%a", "%a_row", "%rows"),
        let(**{f"v{r}{h}": f"(v128.load offset={16 * h} %start)" for r, h in _CELLS}),
        _unrolled(4),
        _unrolled(16),
        each("k", "%depth", 1, _multiply(1)),
        f"""(if (i32.and (i32.eq %rows #{ROWS}) (i32.eq %columns #8)) (then
            (if %resume (then {resumed}))
            {"".join(f"(v128.store {cell[r, h]} %v{r}{h})" for r, h in _CELLS)} (return)))""",
        *(f"(v128.store {static(EDGE + 32 * r + 16 * h)} %v{r}{h})" for r, h in _CELLS),
        each("i", "%rows", 1, each("j", "%columns", 1, copy_edge)),
    )


def _single_row() -> str:
    """The first multiple of 32 columns of a one-row product, where a tile would waste 3 of 4."""
    parts = range(8)

    def load(base: str, part: int) -> str:
        return f"(v128.load offset={16 * part} {base})"

    def accumulate(term: Callable[[int], str]) -> str:
        return let(**{f"v{part}": f"(f32x4.add %v{part} {term(part)})" for part in parts})

    step = let(va="(v128.load32_splat %x)") + accumulate(
        lambda part: f"(f32x4.mul %va {load('%y', part)})"
    )
    step += let(x=add("%x", "%a_column"), y=add("%y", "%b_row"))
    strip = let(x="%a", y=at("%b", "%j", "#4"), to=at("%c", "%j", "#4"))
    strip += let(**{f"v{part}": "(v128.const i64x2 0 0)" for part in parts})
    strip += f"""(if %bias (then {accumulate(lambda part: load(at("%bias", "%j", "#4"), part))}))
        {each("k", "%depth", 1, step)}
        (if %resume (then {accumulate(lambda part: load("%to", part))}))"""
    strip += "".join(f"(v128.store offset={16 * part} %to %v{part})" for part in parts)
    return f"""(if (i32.and (i32.and (i32.eq %m #1) (i32.eq %b_column #4))
            (i32.or (i32.eqz %bias) (i32.eq %bias_step #4))) (then
        {let(done="(i32.and %width #-32)")} {each("j", "%done", 32, strip)}
        {let(b=at("%b", "%done", "#4"), c=at("%c", "%done", "#4"), width="(i32.sub %width %done)")}
        {let(bias=f"(select {at('%bias', '%done', '#4')} #0 %bias)")}))"""


def _block() -> str:
    """Multiply all rows of a by one block of b."""
    locate_panel = let(
        panel=at(static(PANELS), "%j", f"#{PANEL_BYTES // 8}"),
        columns=least("#8", "(i32.sub %width %j)"),
        # With a single tile of rows, copying b costs more than it saves.
        in_place=f"""(i32.and (i32.le_s %m #{ROWS})
            (i32.and (i32.eq %b_column #4) (i32.eq %columns #8)))""",
    )
    pack_half = let(
        lanes="(i32.sub %columns %half)", to=at("%panel", "%half", "#4"), column=add("%j", "%half")
    )
    pack_half += f"""(v128.store %to (v128.const i64x2 0 0))
        (if %bias (then
            (call $pack {at("%bias", "%column", "%bias_step")} %bias_step %lanes #0 #1 %to #0)))
        (if (i32.eqz %in_place) (then (call $pack {at("%b", "%column", "%b_column")}
            %b_column %lanes %b_row %depth (i32.add %to #32) #32)))"""
    locate_strip = let(
        rows=least(f"#{ROWS}", "(i32.sub %m %i)"),
        strip=at("%a", "%i", "%a_row"),
        strip_row="%a_row",
        strip_step="%a_column",
    )
    # A transposed a touches a new cache line at every step, so a strip used often is copied.
    locate_strip += f"""(if (i32.and (i32.ne %a_column #4) (i32.gt_s %width #16)) (then
        (call $pack %strip %a_row %rows %a_column %depth {static(STRIP)} #16)
        {let(strip=static(STRIP), strip_row="#4", strip_step="#16")}))"""
    tile = f"""(call $tile %strip %strip_row %strip_step %panel
        (select {at("%b", "%j", "#4")} (i32.add %panel #32) %in_place)
        (select %b_row #32 %in_place) %depth
        {at(at("%c", "%i", "%c_row"), "%j", "#4")} %c_row %rows %columns %resume)"""
    return function(
        "block",
        "a a_row a_column b b_row b_column bias bias_step c c_row m depth width resume",
        _single_row(),
        each("j", "%width", 8, locate_panel, each("half", "%columns", 4, pack_half)),
        each("i", "%m", ROWS, locate_strip, each("j", "%width", 8, locate_panel, tile)),
    )


def _product() -> str:
    """The Python function: checks its arguments, makes the result, and works through the blocks."""
    none = "(call $Py_GetConstant #0)"

    def decline_unless(a: str, b: str) -> str:
        return f"(if (i32.ne {a} {b}) (then (return {none})))"

    def line(array: str, row: str, column: str) -> str:
        row_step, column_step = field(array, STRIDES, 0), field(array, STRIDES, 1)
        first = at(at(field(array, DATA), row, row_step), column, column_step)
        return f"{first} {row_step} {column_step}"

    block = f"""(call $block {line("%a", "#0", "%k0")} {line("%b", "%k0", "%n0")}
        (select #0 {at("%bias_data", "%n0", "%bias_step")} %k0) %bias_step
        {at(field("%c", DATA), "%n0", "#4")} (i32.mul %n #4) %m
        {least(f"#{DEPTH}", "(i32.sub %k %k0)")} {least(f"#{WIDTH}", "(i32.sub %n %n0)")} %k0)"""
    return function(
        "product",
        "self arguments count",
        decline_unless("%count", "#3"),
        let(a=field("%arguments", 0), b=field("%arguments", 4), bias=field("%arguments", 8)),
        decline_unless("(call $float_rank %a)", "#2"),
        decline_unless("(call $float_rank %b)", "#2"),
        let(m=field("%a", SHAPE, 0), k=field("%a", SHAPE, 1), n=field("%b", SHAPE, 1)),
        decline_unless("%k", field("%b", SHAPE, 0)),
        decline_unless("(i32.eqz %k)", "#0"),
        f"""(if (i32.ne %bias {none}) (then
            {decline_unless("(call $float_rank %bias)", "#1")}
            {decline_unless("%n", field("%bias", SHAPE, 0))}
            {let(bias_data=field("%bias", DATA), bias_step=field("%bias", STRIDES, 0))}))""",
        f"(i32.store {static(SIZES)} %m) (i32.store {static(SIZES + 4)} %n)",
        let(c=new_array("#2", static(SIZES))),
        f"(if %c (then {each('k0', '%k', DEPTH, each('n0', '%n', WIDTH, block))})) %c",
        result=True,
    )


def functions() -> list[str]:
    return [_pack(), _tile(), _block(), _product()]
