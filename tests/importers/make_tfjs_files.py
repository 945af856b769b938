"""Writes fixtures/tfjs.zip with TensorFlow.js itself, in Chromium: a folder for each model, and in
NAME.npz some inputs with TensorFlow.js's predictions.

.venv/bin/python -m tests.importers.make_tfjs_files
"""

import base64
import io
import zipfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from tabtrain.downloads.parts import PARTS
from tests.browser.support import launch

HERE = Path(__file__).parent


def main():
    with sync_playwright() as playwright:
        page = launch(playwright, "chromium").new_page()
        (library,) = PARTS["tfjs"].files("dist/tf.min.js").values()
        page.add_script_tag(content=library.decode())
        page.add_script_tag(path=HERE / "tfjs_models.js")
        models = page.evaluate("makeModels()")
    with zipfile.ZipFile(HERE / "fixtures/tfjs.zip", "w", zipfile.ZIP_LZMA) as archive:
        for name, model in models.items():
            for file, content in model["files"].items():
                archive.writestr(f"{name}/{file}", base64.b64decode(content))
            arrays = {
                f"{side} {at}": np.float32(each)
                for side in ("input", "output")
                for at, each in enumerate(model[f"{side}s"])
            }
            np.savez(buffer := io.BytesIO(), **arrays)
            archive.writestr(f"{name}.npz", buffer.getvalue())


if __name__ == "__main__":
    main()
