"""The worker computes what numpy and TensorFlow.js do."""

from pathlib import Path

import numpy as np
import pytest

import tabtrain as tt
from tabtrain.core.nests import flatten
from tests.bench.duel import Duel, with_rivals
from tests.bench.workloads import Workload
from tests.browser.support import Host, Tab
from tests.core.graphs import GRAPHS
from tests.core.networks import NETWORKS, NOT_IN_TFJS, example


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


def test_the_kernel_multiplies_stacks_that_broadcast(duel):
    assert duel.tab.python("check_stacks(120)") == 120


def test_the_product_in_integers_is_within_its_rounding(duel):
    assert duel.tab.python("check_rounded_products(80)") == 80


def test_the_trees_kernel_matches_numpy(duel):
    assert duel.tab.python("check_trees(150)") == 150


def test_the_kernel_declines_what_it_cannot_do(duel):
    assert duel.tab.python("check_refusals()")


def test_each_rules_kernel_gives_the_rules_bits(duel):
    assert duel.tab.python("check_rules(60)") == 60


def test_each_rules_kernel_leaves_other_kinds_of_array_to_the_rule(duel):
    assert duel.tab.python("check_declining()")


def test_the_kernels_for_windows_give_numpys_bits(duel):
    assert duel.tab.python("check_windows(150)") == 150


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


def test_a_convolutional_network_trains_as_in_tensorflow_js(duel):
    pictures = {"picture": (11, 10, 2), "filters": [5, 9], "classes": True, "shuffle": False}
    duel.load(Workload("pictures", 36, [0, 3], "adam", 16, 2, **pictures))
    ours, theirs = (duel.fit(side, with_weights=True) for side in ("tabtrain", "cpu"))
    np.testing.assert_allclose(ours["losses"], theirs["losses"], rtol=1e-5)
    np.testing.assert_allclose(ours["weights"], theirs["weights"], atol=2e-5)


def test_a_stack_of_lstms_trains_as_in_tensorflow_js(duel):
    sequences = {"sequence": (11, 3), "lstms": [5, 9], "classes": True, "shuffle": False}
    duel.load(Workload("sequences", 36, [0, 3], "adam", 16, 2, **sequences))
    ours, theirs = (duel.fit(side, with_weights=True) for side in ("tabtrain", "cpu"))
    np.testing.assert_allclose(ours["losses"], theirs["losses"], rtol=1e-5)
    np.testing.assert_allclose(ours["weights"], theirs["weights"], atol=2e-5)


# Predicts with an exported network, then makes one update, which also checks its gradients.
IN_TENSORFLOW_JS = """async ([url, inputs, learns]) => {
    await tf.setBackend("cpu");
    const model = await tf.loadLayersModel(url);
    const x = tf.tensor(inputs), outputs = model.predict(x);
    model.compile({ optimizer: tf.train.sgd(0.1), loss: "meanSquaredError" });
    if (learns) await model.trainOnBatch(x, tf.onesLike(outputs));
    return [outputs.arraySync(), model.weights.map((each) => each.read().arraySync())];
}"""
TRAINS_OTHERWISE_IN_TFJS = {
    "average pool same",  # it counts padding, in the gradient alone
    "batch norm bare",  # it fails
    "dilated",  # it has no gradient
    "embedding backwards",  # its loss counts masked steps
    "upsampling",  # its gradient rounds to other pixels than its outputs came from
}
IN_THE_WORKER = """
model, inputs = tt.load({file!r}), np.array({inputs})
outputs = model.predict(inputs)
model.compile(tt.SGD(0.1), "mse")
model.fit(inputs, np.ones_like(outputs), verbose=0)
outputs.tolist(), [each.tolist() for each in model.get_weights()]"""


@pytest.mark.parametrize("name", [each for each in NETWORKS if each not in NOT_IN_TFJS])
def test_every_layer_agrees_with_its_export_in_tensorflow_js(duel, name):
    model, inputs = example(name, 9)
    folder = f"bench/{name.replace(' ', '-')}"
    model.export("tfjs", duel.tab.host.folder / folder)
    code = IN_THE_WORKER.format(file=model.to_bytes(), inputs=inputs.tolist())
    outputs, weights = duel.tab.python(code)
    url = f"{duel.tab.host.url}{folder}/model.json"
    learns = name not in TRAINS_OTHERWISE_IN_TFJS
    arguments = [url, inputs.tolist(), learns]
    their_outputs, their_weights = duel.rival.evaluate(IN_TENSORFLOW_JS, arguments)
    np.testing.assert_allclose(outputs, their_outputs, atol=1e-5)
    weights = weights if learns else model.get_weights()
    if name == "normalization":  # its mean and variance become constants
        weights = weights[3:]
    for ours, theirs in zip(weights, their_weights, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


WITH_SEVERAL_ENDS = """async ([url, inputs]) => {
    await tf.setBackend("cpu");
    const model = await tf.loadLayersModel(url);
    const outputs = model.predict(inputs.map((each) => tf.tensor(each)));
    return [model.outputNames, outputs.map((each) => each.arraySync())];
}"""


@pytest.mark.parametrize("name", GRAPHS)
def test_several_inputs_and_outputs_run_in_tensorflow_js(duel, name):
    model, inputs, output_names = GRAPHS[name]()
    folder = f"bench/graph-{name.replace(' ', '-')}"
    model.export("tfjs", duel.tab.host.folder / folder)
    arguments = [f"{duel.tab.host.url}{folder}/model.json", [each.tolist() for each in inputs]]
    names, outputs = duel.rival.evaluate(WITH_SEVERAL_ENDS, arguments)
    assert names == output_names
    for theirs, ours in zip(outputs, flatten(model.predict(inputs)), strict=True):
        np.testing.assert_allclose(np.float32(theirs), ours, atol=1e-5, strict=True)


def test_stacked_products_and_the_onnx_export_work_in_the_worker(duel):
    a, b = tt.Random(0).normal((2, 3, 4, 5)), tt.Random(1).normal((3, 5, 2))
    found = duel.tab.python(f"(tt.tensor({a.tolist()}) @ {b.tolist()}).tolist()")
    np.testing.assert_allclose(found, a @ b, atol=1e-5)
    code = """model = tt.Sequential([tt.Input((4, 4, 1)), tt.Conv2D(2, 3)])
model.export("onnx", "/tmp/net.onnx")
b"Conv" in open("/tmp/net.onnx", "rb").read()"""
    assert duel.tab.python(code)


def test_the_kernels_for_features_and_for_writing_match_numpy(duel):
    assert duel.tab.python("[check_features(200), check_spans(400)]") == [200, 400]
