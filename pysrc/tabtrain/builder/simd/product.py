"""The float32 matrix product (SGEMM) behind tabtrain.core.matmul, generated as WebAssembly text.

product(a, b, bias) reads numpy's memory in place, through any strides. Stacks of matrices broadcast
as in numpy. It follows Goto and van de Geijn (2008), "Anatomy of High-Performance Matrix
Multiplication":

- Cache blocking: b is taken a block of KC rows by NC columns at a time.
- Packing: a block is copied into panels of 8 columns, so that it is read in order from the cache.
- The micro-kernel: a tile of MR rows by 8 columns stays in registers, and gets rank-1 updates.

Where b is transposed and used too little to pay for packing, dot products take over. A single row
has a vector-matrix (GEMV) kernel. `accumulate` is set for every block of rows but the first.
"""

from collections.abc import Callable

from tabtrain.builder.simd.extension import (
    DATA,
    NONE,
    SCRATCH,
    SHAPE,
    STRIDES,
    argument,
    decline_if,
    field,
    kernel,
    new_array,
    require,
    static,
)
from tabtrain.builder.simd.wat import (
    add,
    all_of,
    at,
    for_range,
    function,
    let,
    let_vectors,
    minimum,
    when,
)

MR, KC, NC = 4, 256, 256  # a tile's rows; a block's rows and columns, to fit the cache
PANEL_BYTES = 32 * (KC + 1)  # 8 starting values, then 8 columns
# Offsets in the module's static memory.
SIZES = SCRATCH  # the result's shape, of at most 64 axes
STRIP = SIZES + 4 * 64  # a copy of 4 rows of a
PANELS = STRIP + 16 * KC
ONES = PANELS + PANEL_BYTES * NC // 8  # a block's row of them
END = ONES + 4 * KC

_MAX_UNPACKED_WORK = 96  # rows times depth, up to which packing b costs more than it saves
# Dot products win for few rows or few columns, if they are long enough. These sizes were measured.
_MAX_DOT_ROWS, _MAX_DOT_COLUMNS, _MIN_DOT_DEPTH = 32, 8, 16
_MAX_SHALLOW_DEPTH, _MIN_SHALLOW_WIDTH = 16, 32  # within which a copy of the strip pays
_BLOCK_PARAMETERS = (
    "a a_row a_column b b_row b_column bias bias_step c c_row m depth width accumulate"
)
_BLOCK_SIZES = minimum(f"#{KC}", "(i32.sub %k %k0)") + minimum(f"#{NC}", "(i32.sub %n %n0)")
_ZEROS = "(v128.const i64x2 0 0)"
_ACCUMULATORS = [(row, half) for row in range(MR) for half in range(2)]


def _line_pointers(name: str, base: str, stride: str, count: str, lines: int = 4) -> str:
    """Pointers to some lines. Past the last one it repeats, and so do the results."""
    last = f"(i32.sub {count} #1)"
    return let(**{f"{name}{i}": at(base, minimum(f"#{i}", last), stride) for i in range(lines)})


def _multiply_add(total: str, a: str, b: str) -> str:
    return let_vectors(**{total: f"(f32x4.add %{total} (f32x4.mul {a} {b}))"})


def _store_columns(rows: list[list[str]]) -> str:
    """Each row's vectors go to %c0, %c1 and so on, or are added on if `accumulate`.

    Of fewer `columns` than the vectors hold, only those are touched.
    """
    places = [
        (name, 16 * part, f"%c{row}")
        for row, names in enumerate(rows)
        for part, name in enumerate(names)
    ]
    width = 4 * len(rows[0])
    # Repeated rows share a place, so all are read before any is written.
    added = {name: f"(f32x4.add %{name} (v128.load offset={at} {c}))" for name, at, c in places}
    whole = when("%accumulate", let_vectors(**added))
    whole += "".join(f"(v128.store offset={at} {c} %{name})" for name, at, c in places)
    some = ""
    for column in range(width - 1):
        part, lane = divmod(column, 4)
        cells = [(names[part], f"offset={4 * column}", f"%c{r}") for r, names in enumerate(rows)]
        added = {
            name: f"(f32x4.add %{name} (v128.load32_lane {offset} {lane} {c} {_ZEROS}))"
            for name, offset, c in cells
        }
        stores = (f"(v128.store32_lane {offset} {lane} {c} %{name})" for name, offset, c in cells)
        is_wanted = f"(i32.gt_s %columns #{column})"
        some += when(is_wanted, when("%accumulate", let_vectors(**added)), *stores)
    return f"(if (i32.ge_s %columns #{width}) (then {whole}) (else {some}))"


def _pack() -> str:
    """Copy `count` groups of 4 floats, `across` bytes apart, into vectors."""
    gathered = "(v128.load32_splat (i32.add %line0 %moved))"
    for lane in (1, 2, 3):
        gathered = f"(v128.load32_lane {lane} (i32.add %line{lane} %moved) {gathered})"

    def copy(vector: str) -> str:
        advance = let(moved=add("%moved", "%along"), to=add("%to", "%to_step"))
        return for_range("k", "%count", 1, f"(v128.store %to {vector})", advance)

    return function(
        "pack",
        "from across lanes along count to to_step",
        f"""(if (i32.and (i32.eq %across #4) (i32.ge_s %lanes #4))
            (then {copy("(v128.load (i32.add %from %moved))")})
            (else {_line_pointers("line", "%from", "%across", "%lanes")} {copy(gathered)}))""",
    )


def _pack_rows() -> str:
    """Copy the whole panels of a b whose rows are contiguous, reading it in the order of memory.

    Going down each panel instead would meet the same few sets of the cache again and again.
    """
    halves = (
        f"(v128.store offset={32 + 16 * h} %to (v128.load offset={16 * h} %source))" for h in (0, 1)
    )
    advance = let(to=add("%to", f"#{PANEL_BYTES}"), source=add("%source", "#32"))
    start = let(to=at(static(PANELS), "%k", "#32"), source=at("%b", "%k", "%b_row"))
    copy = for_range("k", "%depth", 1, start, for_range("j", "%width", 8, *halves, advance))
    return function("pack_rows", "b b_row depth width", copy)


def _rank_1_updates(count: int, a_step: int = 0, in_strip: bool = False) -> str:
    """Add `count` outer products to the tile. Past one, the steps must be known constants."""
    places = [(0, 4 * row) if in_strip else (row, 0) for row in range(MR)]
    text = ""
    for k in range(count):
        text += let_vectors(
            **{f"right{h}": f"(v128.load offset={32 * k + 16 * h} %b)" for h in range(2)}
        )
        for row, (line, offset) in enumerate(places):
            text += let_vectors(left=f"(v128.load32_splat offset={a_step * k + offset} %a{line})")
            text += "".join(_multiply_add(f"sum{row}{h}", "%left", f"%right{h}") for h in range(2))
    a_moves, b_moves = (
        (f"#{a_step * count}", f"#{32 * count}") if a_step else ("%a_step", "%b_step")
    )
    return text + let(
        b=add("%b", b_moves), **{f"a{line}": add(f"%a{line}", a_moves) for line, _ in places}
    )


def _unrolled(a_step: int) -> str:
    """The usual layouts get constant offsets, which spare the processor most address sums."""
    return f"""(if (i32.and (i32.eq %a_step #{a_step}) (i32.eq %b_step #32)) (then
        {for_range("k", "(i32.and %depth #-4)", 4, _rank_1_updates(4, a_step))}
        {let(rest="(i32.and %depth #3)")}))"""


def _locate_panel() -> str:
    return let(
        panel=at(static(PANELS), "%j", f"#{PANEL_BYTES // 8}"),
        columns="(i32.sub %width %j)",
    )


def _micro_kernel() -> str:
    """c = start + a @ b for 4 rows, a tile at a time, or c += that if `accumulate`."""
    tile = (
        _locate_panel(),
        let(
            in_place="(i32.lt_s %j %unpacked)",
            b=f"(select {at('%b_first', '%j', '#4')} (i32.add %panel #32) %in_place)",
            b_step="(select %b_row #32 %in_place)",
            rest="%depth",
            **{f"a{row}": f"%a_first{row}" for row in range(MR)},
        ),
        let_vectors(
            **{f"sum{r}{h}": f"(v128.load offset={16 * h} %panel)" for r, h in _ACCUMULATORS}
        ),
        _unrolled(4),
        _unrolled(16),
        for_range("k", "%rest", 1, _rank_1_updates(1)),
        let(**{f"c{row}": at(f"%c_first{row}", "%j", "#4") for row in range(MR)}),
        _store_columns([[f"sum{row}0", f"sum{row}1"] for row in range(MR)]),
    )
    return function(
        "micro_kernel",
        "a a_row a_step b_first b_row unpacked depth c c_row rows done width accumulate",
        _line_pointers("a_first", "%a", "%a_row", "%rows"),
        _line_pointers("c_first", "%c", "%c_row", "%rows"),
        for_range("j", "%width", 8, *tile, start="%done"),
    )


def _shallow_kernel() -> str:
    """The micro-kernel's job for whole tiles, with a in the strip and nothing to accumulate.

    It has so few addresses that all stay in registers, which counts when a tile is soon done.
    """
    stores = (
        f"(v128.store offset={16 * h} {at('%c', f'#{r}', '%c_row')} %sum{r}{h})"
        for r, h in _ACCUMULATORS
    )
    tile = (
        let(a0="%strip", b=add("%panel", "#32")),
        let_vectors(
            **{f"sum{r}{h}": f"(v128.load offset={16 * h} %panel)" for r, h in _ACCUMULATORS}
        ),
        when("(i32.and %depth #1)", _rank_1_updates(1, 16, in_strip=True)),
        for_range("k", "(i32.and %depth #-2)", 2, _rank_1_updates(2, 16, in_strip=True)),
        *stores,
        let(panel=add("%panel", f"#{PANEL_BYTES}"), c=add("%c", "#32")),
    )
    return function(
        "shallow_kernel",
        "depth c c_row width",
        let(strip=static(STRIP), panel=static(PANELS)),
        for_range("j", "%width", 8, *tile),
    )


def _horizontal_sums(a: str, b: str, c: str, d: str) -> str:
    """One vector of the sums of four."""

    def pairs(left: str, right: str) -> str:
        even, odd = (
            " ".join(str(4 * lane + byte) for lane in range(first, 8, 2) for byte in range(4))
            for first in (0, 1)
        )
        both = f"{left} {right}"
        return f"(f32x4.add (i8x16.shuffle {even} {both}) (i8x16.shuffle {odd} {both}))"

    return let_vectors(low=pairs(a, b), high=pairs(c, d)) + pairs("%low", "%high")


def _dot_kernel() -> str:
    """The macro-kernel's job, by dot products of 2 rows with 4 columns that are contiguous."""
    rows, columns = range(2), range(4)

    def multiply(masked: bool) -> str:
        def load(line: str) -> str:
            vector = f"(v128.load {add(line, '%k')})"
            return f"(v128.and {vector} %tail_mask)" if masked else vector

        text = let_vectors(**{f"left{row}": load(f"%a{row}") for row in rows})
        for column in columns:
            text += let_vectors(right=load(f"%b{column}"))
            text += "".join(_multiply_add(f"sum{r}{column}", f"%left{r}", "%right") for r in rows)
        return text

    totals = {row: _horizontal_sums(*(f"%sum{row}{column}" for column in columns)) for row in rows}
    tile = (
        let(columns="(i32.sub %width %j)", first=at("%b", "%j", "%b_column")),
        _line_pointers("b", "%first", "%b_column", "%columns"),
        let_vectors(**{f"sum{row}{column}": _ZEROS for row in rows for column in columns}),
        for_range("k", "%whole_bytes", 16, multiply(masked=False)),
        # The last vector reaches back over values that have been counted.
        when("%rest", let(k="(i32.sub (i32.mul %depth #4) #16)"), multiply(masked=True)),
        let_vectors(start=f"(v128.load {at(static(STRIP), '%j', '#4')})"),
        let_vectors(**{f"total{row}": f"{totals[row]} %start (f32x4.add)" for row in rows}),
        let(**{f"c{row}": at(f"%c_first{row}", "%j", "#4") for row in rows}),
        _store_columns([[f"total{row}"] for row in rows]),
    )
    copy_bias = f"""(f32.store {at(static(STRIP), "%j", "#4")} (if (result f32) %bias
        (then (f32.load {at("%bias", "%j", "%bias_step")})) (else (f32.const 0))))"""
    return function(
        "dot_kernel",
        _BLOCK_PARAMETERS,
        let(rest="(i32.and %depth #3)", whole_bytes="(i32.mul (i32.and %depth #-4) #4)"),
        let_vectors(tail_mask="(i32x4.gt_s (i32x4.splat %rest) (v128.const i32x4 3 2 1 0))"),
        for_range("j", "%width", 1, copy_bias),
        for_range(
            "i",
            "%m",
            2,
            let(rows="(i32.sub %m %i)"),
            _line_pointers("a", at("%a", "%i", "%a_row"), "%a_row", "%rows", 2),
            _line_pointers("c_first", at("%c", "%i", "%c_row"), "%c_row", "%rows", 2),
            for_range("j", "%width", 4, *tile),
        ),
    )


def _gemv() -> str:
    """The first multiple of 32 columns of a one-row product, where a tile would waste 3 of 4."""
    parts = range(8)

    def load(base: str, part: int) -> str:
        return f"(v128.load offset={16 * part} {base})"

    def add_to_sums(term: Callable[[int], str]) -> str:
        return let_vectors(**{f"sum{i}": f"(f32x4.add %sum{i} {term(i)})" for i in parts})

    step = let_vectors(left="(v128.load32_splat %x)") + add_to_sums(
        lambda part: f"(f32x4.mul %left {load('%y', part)})"
    )
    step += let(x=add("%x", "%a_column"), y=add("%y", "%b_row"))
    strip = let(x="%a", y=at("%b", "%j", "#4"), to=at("%c", "%j", "#4"))
    strip += let_vectors(**{f"sum{part}": _ZEROS for part in parts})
    strip += f"""(if %bias (then {add_to_sums(lambda part: load(at("%bias", "%j", "#4"), part))}))
        {for_range("k", "%depth", 1, step)}
        (if %accumulate (then {add_to_sums(lambda part: load("%to", part))}))"""
    strip += "".join(f"(v128.store offset={16 * part} %to %sum{part})" for part in parts)
    return f"""(if (i32.and (i32.and (i32.eq %m #1) (i32.eq %b_column #4))
            (i32.or (i32.eqz %bias) (i32.eq %bias_step #4))) (then
        {let(done="(i32.and %width #-32)")} {for_range("j", "%done", 32, strip)}
        {let(b=at("%b", "%done", "#4"), c=at("%c", "%done", "#4"), width="(i32.sub %width %done)")}
        {let(bias=f"(select {at('%bias', '%done', '#4')} #0 %bias)")}))"""


def _macro_kernel() -> str:
    """Multiply all rows of a by one block of b."""
    suits_dots = all_of(
        "(i32.eq %a_column #4)",
        "(i32.eq %b_row #4)",
        f"(i32.ge_s %depth #{_MIN_DOT_DEPTH})",
        f"(i32.or (i32.le_s %m #{_MAX_DOT_ROWS}) (i32.le_s %width #{_MAX_DOT_COLUMNS}))",
    )
    suits_reading_in_place = f"""(i32.or (i32.le_s %m #{MR})
        (i32.le_s (i32.mul %m %depth) #{_MAX_UNPACKED_WORK}))"""
    pack_half = let(
        lanes="(i32.sub %columns %half)", to=at("%panel", "%half", "#4"), column=add("%j", "%half")
    )
    pack_half += f"""(v128.store %to {_ZEROS})
        (if %bias (then
            (call $pack {at("%bias", "%column", "%bias_step")} %bias_step %lanes #0 #1 %to #0)))
        (if (i32.ge_s %j %contiguous) (then (call $pack {at("%b", "%column", "%b_column")}
            %b_column %lanes %b_row %depth (i32.add %to #32) #32)))"""
    locate_strip = let(
        rows=minimum(f"#{MR}", "(i32.sub %m %i)"),
        strip=at("%a", "%i", "%a_row"),
        strip_row="%a_row",
        strip_step="%a_column",
    )
    # A transposed a touches a new cache line at every step, so a strip used often is copied.
    is_transposed = "(i32.and (i32.ne %a_column #4) (i32.gt_s %width #16))"
    locate_strip += let(done=f"(select %shallow #0 (i32.eq %rows #{MR}))")
    locate_strip += f"""(if (i32.or %done {is_transposed}) (then
        (call $pack %strip %a_row %rows %a_column %depth {static(STRIP)} #16)
        {let(strip=static(STRIP), strip_row="#4", strip_step="#16")}))"""
    strip = let(to=at("%c", "%i", "%c_row"))
    strip += when("%done", "(call $shallow_kernel %depth %to %c_row %done)")
    strip += """(if (i32.lt_s %done %width) (then (call $micro_kernel %strip %strip_row %strip_step
        %b %b_row %unpacked %depth %to %c_row %rows %done %width %accumulate)))"""
    is_shallow = all_of(
        f"(i32.le_s %depth #{_MAX_SHALLOW_DEPTH})",
        f"(i32.ge_s %width #{_MIN_SHALLOW_WIDTH})",
        "(i32.eqz (i32.or %unpacked %accumulate))",
    )
    arguments = " ".join(f"%{name}" for name in _BLOCK_PARAMETERS.split())
    halves = for_range("half", minimum("#8", "%columns"), 4, pack_half)
    return function(
        "macro_kernel",
        _BLOCK_PARAMETERS,
        when(suits_dots, f"(call $dot_kernel {arguments}) (return)"),
        _gemv(),
        let(contiguous="(select (i32.and %width #-8) #0 (i32.eq %b_column #4))"),
        let(unpacked=f"(select %contiguous #0 {suits_reading_in_place})"),
        let(shallow=f"(select (i32.and %width #-8) #0 {is_shallow})"),
        when("(i32.gt_s %contiguous %unpacked)", "(call $pack_rows %b %b_row %depth %contiguous)"),
        for_range("j", "%width", 8, _locate_panel(), halves),
        for_range("i", "%m", MR, locate_strip, strip),
    )


def _from_end(name: str, member: int, missing: int) -> str:
    """An entry of an array's shape or strides, counted from the last axis, which is 0."""
    axis = "(i32.sub (i32.sub (call $float_rank %array) %back) #1)"
    entry = f"(i32.load {at(field('%array', member), '%axis', '#4')})"
    body = let(axis=axis), when("(i32.lt_s %axis #0)", f"(return #{missing})"), entry
    return function(name, "array back", *body, result=True)


def _size(array: str, back: int | str) -> str:
    return f"(call $size {array} {f'#{back}' if isinstance(back, int) else back})"


def _matrix_address() -> str:
    """Where an operand's matrix starts, for the matrix of the result `c` with this number."""
    size, place = _size("%c", "%back"), "(i32.rem_u %number %length)"
    is_repeated = f"(i32.eq {_size('%array', '%back')} #1)"
    step = f"(select #0 (call $stride %array %back) {is_repeated})"
    return function(
        "matrix_address",
        "array c axes number",
        let(address=field("%array", DATA)),
        for_range(
            "axis",
            "%axes",
            1,
            let(back=add("%axis", "#2"), length=size),
            let(address=at("%address", place, step), number="(i32.div_u %number %length)"),
        ),
        "%address",
        result=True,
    )


def _product() -> str:
    """The Python function: checks its arguments, makes the result, and works through the blocks."""

    def line(name: str, row: str, column: str) -> str:
        first = at(at(f"%{name}_data", row, f"%{name}_row"), column, f"%{name}_column")
        return f"{first} %{name}_row %{name}_column"

    def set_size(back: str, size: str) -> str:
        axis = f"(i32.sub (i32.add %axes #1) {back})"
        return f"(i32.store {at(static(SIZES), axis, '#4')} {size})"

    broadcast = (
        let(back=add("%axis", "#2"), left=_size("%a", "%back"), right=_size("%b", "%back")),
        let(length="(select %right %left (i32.eq %left #1))"),
        decline_if("(i32.and (i32.ne %right #1) (i32.ne %right %length))"),
        set_size("%back", "%length"),
        let(matrices="(i32.mul %matrices %length)"),
    )
    block = f"""(call $macro_kernel {line("a", "#0", "%k0")} {line("b", "%k0", "%n0")}
        (select #0 {at("%bias_data", "%n0", "%bias_step")} %k0) %bias_step
        {at("%c_data", "%n0", "#4")} (i32.mul %n #4) %m {_BLOCK_SIZES} %k0)"""
    # One column from a transposed a is, in memory, one row from the transposes in the other order.
    is_column = all_of(
        "(i32.eq %n #1)", "(i32.eq %a_row #4)", "(i32.ne %a_column #4)", "(i32.eqz %bias_data)"
    )
    swap = let(n="%m", m="#1", other="%a", a="%b", b="%other", other_row="%b_row")
    swap += let(b_row="%a_column", b_column="#4", a_column="%other_row")
    matrix = (
        let(**{f"{x}_data": f"(call $matrix_address %{x} %c %axes %number)" for x in "abc"}),
        for_range("k0", "%k", KC, for_range("n0", "%n", NC, block)),
    )
    return function(
        "matmul",
        "self arguments count",
        require("(i32.eq (i32.or %count #1) #3)"),
        let(a=argument(0), b=argument(1), bias=NONE),
        when("(i32.eq %count #3)", let(bias=argument(2))),
        let(a_rank="(call $float_rank %a)", b_rank="(call $float_rank %b)"),
        decline_if(f"(i32.lt_s {minimum('%a_rank', '%b_rank')} #2)"),
        let(m=_size("%a", 1), k=_size("%a", 0), n=_size("%b", 0)),
        decline_if(f"(i32.or (i32.eqz %k) (i32.ne %k {_size('%b', 1)}))"),
        when(
            f"(i32.ne %bias {NONE})",
            decline_if("(i32.ne (call $float_rank %bias) #1)"),
            decline_if(f"(i32.ne %n {field('%bias', SHAPE, 0)})"),
            let(bias_data=field("%bias", DATA), bias_step=field("%bias", STRIDES, 0)),
        ),
        let(rank="(select %a_rank %b_rank (i32.gt_s %a_rank %b_rank))"),
        let(axes="(i32.sub %rank #2)", matrices="#1"),
        for_range("axis", "%axes", 1, *broadcast),
        set_size("#1", "%m"),
        set_size("#0", "%n"),
        let(**{f"{x}_row": f"(call $stride %{x} #1)" for x in "ab"}),
        let(**{f"{x}_column": f"(call $stride %{x} #0)" for x in "ab"}),
        let(c=new_array("%rank", static(SIZES))),
        when(is_column, swap),
        when("%c", for_range("number", "%matrices", 1, *matrix)),
        "%c",
        result=True,
    )


def _column_sums() -> str:
    """The product of a row of ones with the matrix, as a flat array."""
    first = at(at(field("%b", DATA), "%k0", "%b_row"), "%n0", "%b_column")
    block = f"""(call $macro_kernel {static(ONES)} #0 #4 {first} %b_row %b_column #0 #0
        {at(field("%c", DATA), "%n0", "#4")} #0 #1 {_BLOCK_SIZES} %k0)"""
    ones = f"(v128.store {at(static(ONES), '%i', '#4')} (v128.const f32x4 1 1 1 1))"
    return kernel(
        "column_sums",
        "b",
        require("(i32.eq (call $float_rank %b) #2)", field("%b", SHAPE, 0)),
        let(k=field("%b", SHAPE, 0), n=field("%b", SHAPE, 1)),
        let(b_row=field("%b", STRIDES, 0), b_column=field("%b", STRIDES, 1)),
        for_range("i", minimum("%k", f"#{KC}"), 4, ones),
        let(c=new_array("#1", add(field("%b", SHAPE), "#4"))),
        when("%c", for_range("k0", "%k", KC, for_range("n0", "%n", NC, block))),
        "%c",
    )


def functions() -> list[str]:
    kernels = (
        _pack(),
        _pack_rows(),
        _micro_kernel(),
        _shallow_kernel(),
        _dot_kernel(),
        _macro_kernel(),
    )
    layout = _from_end("size", SHAPE, 1), _from_end("stride", STRIDES, 0), _matrix_address()
    return [*kernels, *layout, _product(), _column_sums()]
