import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from tabtrain import parallel
from tabtrain.errors import Option, TabtrainError, spell
from tabtrain.parallel import limit_workers, parallel_map, pool, warm_up
from tabtrain.parallel.processes import Processes
from tabtrain.steps import finish
from tests.parallel import support
from tests.parallel.support import LONG, mapped, square, until

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and fork")


@pytest.fixture
def shared(tmp_path):
    return lambda function: partial(support.shared, tmp_path, os.getpid(), function)


def workers():
    return parallel.current_pool().workers


def is_gone(process_id):
    try:
        return psutil.Process(process_id).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_caller_and_a_worker_share_the_items_and_the_worker_stays_warm(shared):
    items, processes = zip(*mapped(shared(support.process_id), range(6)), strict=True)
    assert items == tuple(range(6))
    assert processes[0] == os.getpid() != processes[1]
    assert mapped(shared(support.process_id), range(2))[1][1] == processes[1]


def test_results_have_the_same_bits_whatever_the_threads_and_the_layout(shared):
    whole = np.asfortranarray(np.random.default_rng(0).normal(size=(3001, 300)), np.float32)
    matrices = [whole[1:, :200], whole[:-1, 50:], whole]
    with threadpool_limits(2):
        before = threadpool_info()
        together = mapped(shared(support.products), matrices)
        assert together == mapped(partial(support.products, 0), matrices, workers=1)
        assert threadpool_info() == before


@pytest.mark.parametrize(
    ("limit", "nanoseconds", "started"), [(1, LONG, 0), (3, 5e8, 0), (3, LONG, 2)]
)
def test_workers_start_only_if_allowed_and_repaid(limit, nanoseconds, started):
    assert mapped(square, range(5), limit, nanoseconds) == [0, 1, 4, 9, 16]
    assert len(workers()) == started
    support.end_workers()
    with limit_workers(limit):
        warm_up(nanoseconds, "tabtrain.steps", items=5)
    assert len(workers()) == started


@pytest.mark.parametrize(("spare", "started"), [(1e8, 0), (4.5e8, 2), (1e10, 3)])
def test_workers_follow_the_cores_and_the_memory(monkeypatch, spare, started):
    monkeypatch.setattr(Processes, "cores", lambda self: 4)
    monkeypatch.setattr(Processes, "spare_bytes", lambda self: spare)
    mapped(square, range(9), workers=None)
    assert len(workers()) == started


@pytest.mark.parametrize("wrong", [0, -1, 1.5, "2"])
def test_a_wrong_number_of_workers_is_refused(wrong):
    with pytest.raises(TabtrainError, match="whole number from 1 up"):
        mapped(square, range(2), wrong)


def test_the_first_item_to_fail_raises_with_its_options(shared):
    with pytest.raises(TabtrainError) as raised:
        mapped(shared(support.refuse_from_one), range(4))
    assert spell(raised.value, Option.as_flag) == "Item 1 is wrong (--drop)."


def test_a_workers_warning_reaches_the_caller(shared):
    with pytest.warns(UserWarning, match="Item 1 is odd"):
        mapped(shared(support.warn_of_one), range(2))


def test_a_worker_treats_float_errors_as_the_caller_does(shared):
    with np.errstate(divide="ignore"):
        assert mapped(shared(support.divide), range(2)) == [1, np.inf]
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        mapped(shared(support.divide), range(2))


def test_the_caller_redoes_the_item_of_a_crashed_worker(shared):
    assert mapped(shared(support.crash_a_worker), range(4)) == [0, 1, 2, 3]
    assert not workers()


def test_the_caller_does_everything_if_no_worker_can_start(monkeypatch):
    monkeypatch.setattr(sys, "executable", "")
    assert mapped(square, range(3)) == [0, 1, 4]
    assert not workers()


def test_what_does_not_pickle_runs_in_the_caller():
    assert mapped(lambda item: square(item + 1), range(3)) == [1, 4, 9]


def test_progress_counts_a_workers_item_and_stopping_ends_that_worker(shared, tmp_path):
    with limit_workers(2):
        steps = parallel_map(shared(support.keep_a_worker), range(2), LONG)
        assert next(fraction for fraction in steps if fraction > 0.5) == 0.75
    steps.close()
    assert is_gone(int(next(tmp_path.iterdir()).name))


def test_idle_workers_end(shared, monkeypatch):
    monkeypatch.setattr(pool, "IDLE_SECONDS", 1.0)
    worker = mapped(shared(support.process_id), range(2))[1][1]
    finish(until(lambda: is_gone(worker)))


def test_maps_nest(shared):
    assert mapped(shared(support.sum_of_squares), [4, 3, 200]) == [14, 5, 2_646_700]


def test_threads_share_the_pool(shared):
    with ThreadPoolExecutor(3) as threads:
        runs = threads.map(partial(mapped, shared(support.process_id)), [range(300)] * 3)
        assert [[item for item, _ in run] for run in runs] == [list(range(300))] * 3
    assert len(workers()) == 1


def script(tmp_path, body, **options):
    """It has no __main__ guard."""
    (tmp_path / "begun").mkdir()
    (tmp_path / "script.py").write_text(f"""
import os, sys
from functools import partial
sys.path[:0] = {sys.path!r}
from tests.parallel.support import *
sharing = partial(partial, shared, {str(tmp_path / "begun")!r}, os.getpid())
{body}""")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, tmp_path / "script.py"], **pipes, **options)


def test_a_script_with_no_guard_runs_once_and_leaves_nothing(tmp_path):
    run = script(tmp_path, "print('once'); mapped(sharing(process_id), range(2))")
    assert run.communicate(timeout=60) == ("once\n", "")
    assert is_gone(int(next((tmp_path / "begun").iterdir()).name))


def test_workers_import_nothing_from_the_current_folder(tmp_path):
    (folder := tmp_path / "work").mkdir()
    for name in ("loky", "multiprocessing", "random", "signal"):
        (folder / f"{name}.py").write_text("raise SystemExit('This is the wrong module.')")
    body = """
before = dict(os.environ)
processes = {process for _, process in mapped(sharing(process_id), range(2))}
print(len(processes), before == os.environ)"""
    assert script(tmp_path, body, cwd=folder).communicate(timeout=120) == ("2 True\n", "")


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_leaves_no_worker_and_no_noise(tmp_path, name):
    body = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    mapped(sharing(keep_a_worker), range(2))
except KeyboardInterrupt:
    pass"""
    run = script(tmp_path, body, start_new_session=True)
    finish(until(lambda: any((tmp_path / "begun").iterdir())))
    # A terminal sends Ctrl-C to the whole group.
    (os.killpg if name == "SIGINT" else os.kill)(run.pid, getattr(signal, name))
    assert run.communicate(timeout=60) == ("", "")
    finish(until(lambda: is_gone(int(next((tmp_path / "begun").iterdir()).name))))


@posix
def test_it_works_inside_other_pools(tmp_path):
    body = """
import multiprocessing, joblib
def count(workers):
    return mapped(square, range(3), workers), len(parallel.current_pool().workers)
print(count(2))
with multiprocessing.get_context("fork").Pool(1) as daemons:
    print(daemons.apply(count, [2]))
print(*joblib.Parallel(2)([joblib.delayed(count)(None)]))
print(len({process for _, process in mapped(sharing(process_id), range(2))}))"""
    printed, _ = script(tmp_path, body).communicate(timeout=120)
    assert printed.splitlines() == ["([0, 1, 4], 1)", "([0, 1, 4], 0)", "([0, 1, 4], 0)", "2"]
