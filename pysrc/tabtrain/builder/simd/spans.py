"""Gather kernels for writing sheets. The browser's numpy makes a call for every item."""

from tabtrain.builder.simd.extension import STRIDES, argument, field, method, size_of
from tabtrain.builder.simd.wat import add, all_of, at, for_range, let, minimum, when


def _clipped(place: str) -> str:
    """As in numpy's "clip" mode, the nearest of `size` indices, of which there is at least one."""
    return minimum(f"(select {place} #0 (i32.ge_s {place} #0))", "(i32.sub %size #1)")


def _gather() -> str:
    """gather(values, indices, out) is values.take(indices, out=out, mode="clip").

    All are flat and contiguous, `indices` is int32, and the others' items have one byte or four.
    """

    def copy(size: int, load: str, store: str) -> str:
        item = f"({load} {at('%values', _clipped('%place'), f'#{size}')})"
        place = let(place=f"(i32.load {at('%indices', '%i', '#4')})")
        loop = for_range(
            "i", "%items", 1, place, f"({store} {at('%out', '%i', f'#{size}')} {item})"
        )
        return when(f"(i32.eq {field(argument(2), STRIDES, 0)} #{size})", loop)

    return method(
        "gather",
        "values indices out",
        let(size=size_of(0), items=size_of(1)),
        copy(1, "i32.load8_u", "i32.store8"),
        copy(4, "i32.load", "i32.store"),
    )


def _pack_spans() -> str:
    """pack_spans(data, starts, lengths, packed), as `Spans` names them.

    All are flat and contiguous. `starts` and `lengths` are int32, no length is negative, and
    `packed` has exactly their sum. A place outside `data` gives the nearest byte.
    """
    has_room = all_of(
        "(i32.ge_s %start #0)",
        f"(i32.le_s {add('%length', '#16')} (i32.sub %size %start))",
        f"(i32.le_u {add('%packed', '%length', '#16')} %end)",
    )
    place = add("%start", "%i")
    target = add("%packed", "%i")
    # What is copied beyond a span's end is overwritten by the next.
    by_vectors = f"(v128.store {target} (v128.load {add('%data', place)}))"
    by_bytes = f"(i32.store8 {target} (i32.load8_u {add('%data', _clipped(place))}))"
    one_span = (
        let(start=f"(i32.load {at('%starts', '%span', '#4')})"),
        let(length=f"(i32.load {at('%lengths', '%span', '#4')})"),
        f"""(if {has_room} (then {for_range("i", "%length", 16, by_vectors)})
            (else {for_range("i", "%length", 1, by_bytes)}))""",
        let(packed=add("%packed", "%length")),
    )
    return method(
        "pack_spans",
        "data starts lengths packed",
        let(size=size_of(0), spans=size_of(1), end=add("%packed", size_of(3))),
        for_range("span", "%spans", 1, *one_span),
    )


def functions() -> list[str]:
    return [_pack_spans(), _gather()]
