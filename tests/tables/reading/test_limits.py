import subprocess
import sys
import tracemalloc
from itertools import pairwise

import pytest

from tabtrain.errors import TabtrainError
from tabtrain.tables import limits
from tabtrain.tables.reading import check_size, read_table, read_table_steps, read_text


def peak_memory(data):
    tracemalloc.start()
    try:
        read_table(data)
    except TabtrainError:
        pass
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return peak


def many_rows(count):
    rows = "".join(f"{n / 8},k{n % 5}x,2020-01-{n % 28 + 1:02}\n" for n in range(1000))
    return ("x,c,d\n" + rows * (count // 1000)).encode()


def test_size_can_be_checked_before_loading():
    check_size(200 * 2**20)
    with pytest.raises(TabtrainError, match="201 MB, and the limit is 200 MB"):
        check_size(200 * 2**20 + 1)


def test_column_limit():
    assert len(read_text("1.5," * 2000).columns) == 2000
    with pytest.raises(TabtrainError, match="2,000 columns"):
        read_text("1.5," * 2001)


@pytest.mark.parametrize(("limit", "unit"), [("MAX_CELLS", "cells"), ("MAX_ROWS", "rows")])
def test_a_long_table_is_refused_without_being_read_to_its_end(monkeypatch, limit, unit):
    monkeypatch.setattr(limits, limit, 1000)
    with pytest.raises(TabtrainError, match=f"1,000 {unit}"):
        next(done for done in read_table_steps(many_rows(100_000)) if done > 0)


def test_a_long_run_of_accents_is_left_as_written():
    cell = "a" + "\u0301\u0323" * 1000
    assert read_text(f"a,b\n1,{cell}")["b"].levels == (cell,)


def test_a_long_cell_is_kept():
    cell = "long, " * 100_000 + "end"
    assert read_text(f'a,b\n1,"{cell}"\n2,5" pipe')["b"].levels[0] == cell


@pytest.mark.parametrize(
    "odd_row",
    [b"", b"1," + b"x" * 300_000, b"1" + b"," * 300_000, b"1," * 1900, b"9" * 300_000],
    ids=["none", "long cell", "many empty cells", "wide row", "long number"],
)
def test_memory_follows_the_size_of_the_file(odd_row):
    data = many_rows(9000) + odd_row + b"\n1,k0x,2020-01-01\n"
    assert peak_memory(data) < 60 * len(data)


def test_progress_rises_in_small_steps():
    fractions = list(read_table_steps(many_rows(200_000)))
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == pytest.approx((0, 1), abs=0.05)
    assert max(b - a for a, b in pairwise(fractions)) < 0.2


def test_python_does_no_work_for_each_cell():
    def calls(data):
        events = []
        sys.setprofile(lambda *_: events.append(0))
        try:
            read_table(data)
        finally:
            sys.setprofile(None)
        return len(events)

    read_table(many_rows(2000))  # so that imports are not counted
    assert calls(many_rows(200_000)) < 200_000 / 4


def test_text_needs_no_heavy_import():
    script = (
        "import sys; from tabtrain.tables.reading import read_text; read_text('a,é\\n1,x');"
        "sys.exit(len({'bs4', 'python_calamine', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
