"""Models from Keras and TensorFlow.js, added to the console as a visitor adds them."""

import json

import numpy as np
from playwright.sync_api import expect

import tabtrain as tt
from tests.browser.console_support import download, run
from tests.importers.support import KERAS, TFJS, assert_close, example, tfjs_files, zipped


def add(console, files):
    chosen = [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    console.page.locator(".folder input").set_input_files(chosen)
    for name in files:
        expect(console.page.get_by_role("button", name=f"Download {name}")).to_be_visible()


def assert_as_at_home(console, path, archive, name):
    rows, expected = example(archive, name)
    code = f"import tabtrain as tt\nmodel = tt.load({path!r})\nrows = {rows.tolist()}\n"
    printed = run(console, code + "print(model.predict(rows).tolist())")
    assert printed.startswith("["), printed
    assert_close(np.float32(json.loads(printed)), expected)


def test_models_from_elsewhere_open_train_and_leave_again(new_tab):
    console = new_tab(service_workers="block").open("#/console")

    def has_fetched(bundle):
        return any(bundle in path for path in console.host.requests)

    add(
        console,
        tfjs_files("quantized") | {"tm-my-image-model.zip": zipped(tfjs_files("teachable"))},
    )
    assert not has_fetched("importers")
    assert_as_at_home(console, "model.json", TFJS, "quantized")
    assert_as_at_home(console, "tm-my-image-model.zip", TFJS, "teachable")
    assert has_fetched("importers")
    assert not has_fetched("pyfive")

    names = ("recurrent.keras", "convnet.keras", "with_lambda.keras", "legacy.h5")
    add(console, {name: KERAS[name] for name in names})
    assert "Lambda 'double' is code" in run(console, "tt.load('with_lambda.keras')")
    assert "legacy format" in run(console, "tt.load('legacy.h5')")
    assert_as_at_home(console, "recurrent.keras", KERAS, "recurrent")
    assert_as_at_home(console, "convnet.keras", KERAS, "convnet")
    assert has_fetched("pyfive")

    code = "model.fit(rows, [0, 1, 0], verbose=0)\nmodel.save('on.tabtrain')\n"
    printed = run(console, code + "print(model.predict(rows).tolist())")
    _, saved = download(console, console.page.get_by_role("button", name="Download on.tabtrain"))
    trained = np.float32(json.loads(printed[printed.index("[[") : printed.index("]]") + 2]))
    rows, before = example(KERAS, "convnet")
    assert_close(tt.load(saved).predict(rows), trained)
    assert not np.allclose(trained, before, atol=1e-4)
