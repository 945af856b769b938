"""Tables with the same columns, side by side or on several sheets, read as one."""

from dataclasses import replace

import numpy as np

from tabtrain.assumptions import Alternative, Assumption
from tabtrain.steps import Steps
from tabtrain.tables.cells import Cells, Indices, Placement, RawRows
from tabtrain.tables.parsing.normalising import name_key
from tabtrain.tables.reading.layout.headers import distinct_names
from tabtrain.tables.reading.layout.table_detection import Layout, lay_out
from tabtrain.tables.reading.options import ReadOptions
from tabtrain.words import quoted_list


def places_by_name(layout: Layout) -> dict[str, int]:
    names = distinct_names([layout.spelled[place] for place in layout.places], ReadOptions())[0]
    return dict(zip(map(name_key, names), layout.places, strict=True))


def stacked(parts: list[Layout]) -> Layout:
    """The later parts lose their headers, and their rows are numbered on from the first's."""
    first, names = parts[0], places_by_name(parts[0])
    columns: dict[str, list[Cells]] = {name: [] for name in names}
    numbers: list[Indices] = [np.zeros(1, np.intp)]
    rows, reasons, count = [], dict[int, str](), 0
    placements: list[Placement] = []
    for part in parts:
        start = 0 if part is first else int(part.header[-1]) + 1
        raw = part.raw.take(slice(start, None))
        for name, place in (own := places_by_name(part)).items():
            columns[name].append(raw.columns[place])
        shift = int(numbers[-1][-1] + 1 - raw.row_numbers[0]) * (start > 0)
        numbers.append(raw.row_numbers + shift)
        for each in raw.hints.placements:
            placements.append(
                each.of_columns(own[name] for name in names)._replace(
                    first=max(each.first, int(raw.row_numbers[0])) + shift,
                    shift=each.shift + shift,
                    header=each.header or int(part.raw.row_numbers[part.header[-1]]),
                )
            )
        rows.append(part.rows + count - start)
        reasons |= {row + count - start: reason for row, reason in part.reasons.items()}
        count += len(raw.widths)
    joined, widths = [*map(Cells.joined, columns.values())], np.full(count, len(names))
    hints = replace(first.raw.hints, placements=(*placements,))
    raw = RawRows(joined, np.concatenate(numbers[1:]), widths, hints)
    spelled, places = [first.spelled[place] for place in first.places], (*range(len(names)),)
    return Layout(raw, first.header, spelled, places, np.concatenate(rows), reasons, first.notes)


def for_part(options: ReadOptions) -> ReadOptions:
    """Without the options that count the rows of the whole."""
    return replace(options, last_row=None, skip_rows=(), keep_rows=())


def lay_out_sides(raw: RawRows, options: ReadOptions) -> Steps[Layout]:
    """The layout, in which columns whose names all repeat to their right may go on there."""
    whole = yield from lay_out(raw, options)
    if not len(whole.header):
        return whole
    keys = [name_key(whole.raw.columns[at].text(whole.header[-1])) for at in whole.places]
    width = keys.index(keys[0], 1) if keys[0] in keys[1:] else 0
    gaps = np.flatnonzero(np.diff(whole.places) > 1).tolist()
    if width < 2 or keys != keys[:width] * (len(keys) // width):
        if gaps and whole.spelled[whole.places[0]]:
            beyond = distinct_names(whole.spelled, options)[0]
            listed = quoted_list([beyond[at] for at in whole.places[gaps[0] + 1 :]])
            whole.notes.append(f"An empty column sets off {listed}. All are read as one table.")
        return whole
    sides = [whole.places[at : at + width] for at in range(0, len(keys), width)]
    apart = width - 1 in gaps and len(whole.header) == 1
    learned = distinct_names(whole.spelled, options)[0][sides[1][0]] in options.formats
    stack = apart and not learned if options.stack is None else options.stack
    if stack:
        top, parts = int(whole.raw.row_numbers[whole.header[-1]]), []
        for side in sides:
            columns = [whole.raw.columns[at] for at in side]
            used = np.flatnonzero(np.any([column.filled() for column in columns], 0))
            placements = tuple(each.of_columns(side) for each in raw.hints.placements)
            widths, hints = (
                np.full(len(raw.widths), width),
                replace(raw.hints, placements=placements),
            )
            part = replace(whole.raw, columns=columns, widths=widths, hints=hints)
            if len(used) and used[-1] > whole.header[-1]:
                told = replace(for_part(options), header_row=top)
                parts.append((yield from lay_out(part.take(used), told)))
        whole = stacked(parts)
    if options.stack is None and not learned:
        decision = f"{len(sides)} sets of columns side by side have the same names, and are read "
        decision += "one below the other" if stack else "as different columns"
        evidence = "an empty column divides them" if stack else "each row may be one example"
        label = f"read {len(keys)} columns" if stack else f"stack them in {width} columns"
        whole.notes.append(
            Assumption("stack", decision, evidence, Alternative(label, {"stack": not stack}))
        )
    return whole
