"""The worker computes what numpy and TensorFlow.js do."""

from pathlib import Path

import numpy as np
import pytest

from tests.bench.duel import Duel, with_rivals
from tests.bench.workloads import Workload
from tests.browser.support import Host, Tab


@pytest.fixture(scope="module")
def duel(browser, site, tmp_path_factory):
    host = Host(with_rivals(site, tmp_path_factory.mktemp("duel") / "site"))
    duel = Duel(Tab(browser.new_context().new_page(), host))
    duel.tab.python(Path(__file__).with_name("in_worker").joinpath("simd_checks.py").read_text())
    yield duel
    duel.rival.close()
    duel.tab.page.context.close()
    host.stop()
    assert duel.tab.errors == []


def test_the_kernel_matches_numpy_before_and_after_memory_grows(duel):
    memory = "pyodide._module.HEAPU8.length"
    worker = duel.tab.page.workers[0]
    assert duel.tab.python("check_products(250)") == 250
    before = worker.evaluate(memory)
    duel.tab.python("ballast = np.ones(80_000_000, np.float32)")
    assert worker.evaluate(memory) > before
    assert duel.tab.python("check_products(100)") == 100
    assert duel.tab.python("matmul(ballast[-6:].reshape(2, 3), ballast[-3:, None]).tolist()") == [
        [3],
        [3],
    ]


def test_the_trees_kernel_matches_numpy(duel):
    assert duel.tab.python("check_trees(150)") == 150


def test_the_kernel_declines_what_it_cannot_do(duel):
    assert duel.tab.python("check_refusals()")


def test_the_vector_loops_match_float64(duel):
    assert duel.tab.python("check_loops()")


@pytest.mark.parametrize("epochs", [1, 10])
@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
@pytest.mark.parametrize(("outputs", "activation"), [(1, "relu"), (3, "tanh"), (5, "sigmoid")])
def test_same_losses_and_weights_as_tensorflow_js(duel, epochs, optimizer, outputs, activation):
    widths = [7, 13, 9, outputs]
    duel.load(
        Workload("same", 75, widths, optimizer, 16, epochs, activation, outputs > 1, shuffle=False)
    )
    ours, theirs = (duel.fit(side, with_weights=True) for side in ("tabtrain", "cpu"))
    assert len(ours["losses"]) == epochs
    np.testing.assert_allclose(ours["losses"], theirs["losses"], rtol=1e-5)
    np.testing.assert_allclose(ours["weights"], theirs["weights"], atol=5e-6)
