"""Tabtrain's worker and a TensorFlow.js page side by side, on the same files."""

import json
import shutil
from pathlib import Path

from tabtrain.downloads.parts import PARTS
from tabtrain.resources import DATA

_HERE = Path(__file__).parent
_RIVAL_FILES = {
    "tfjs": r"dist/tf\.min\.js",
    "tfjs-wasm": r"dist/(tf-backend-wasm\.min\.js|[^/]*\.wasm)",
    "tfjs-webgpu": r"dist/tf-backend-webgpu\.min\.js",
    "tfjs-vis": r"dist/tfjs-vis\.umd\.min\.js",
    "papaparse": r"papaparse\.min\.js",
    "pyodide": r"pyodide[.-](mjs|asm\.\w+|lock\.json)|python_stdlib\.zip",
}


def with_rivals(site, folder):
    """A copy of the site, with the other libraries in bench/."""
    shutil.copytree(site, folder)
    bench = shutil.copytree(_HERE / "rivals", folder / "bench")
    for part, pattern in _RIVAL_FILES.items():
        for name, content in PARTS[part].files(pattern).items():
            (bench / Path(name).name).write_bytes(content)
    wheel = "numpy-2.6.0-cp314-cp314-pyemscripten_2026_0_wasm32.whl"
    shutil.copy(PARTS["numpy"].path(), bench / wheel)
    shutil.copy(DATA / "fires.csv", bench)
    return folder


class Duel:
    def __init__(self, tab, rival="fit.html"):
        self.tab = tab.open()
        tab.python((_HERE.parent / "browser/in_worker/fit.py").read_text())
        self.rival = tab.page.context.browser.new_page()
        self.rival.goto(f"{tab.host.url}bench/{rival}")

    def load(self, workload, seed=0):
        job = workload.save(self.tab.host.folder, seed)
        self.rival.evaluate("loadJob", job)
        self.tab.page.workers[0].evaluate(
            """async ([url, job]) => {
                const response = await fetch(url, { cache: "no-store" });
                const content = new Uint8Array(await response.arrayBuffer());
                pyodide.globals.set("job", pyodide.globals.get("Job")(job, content));
            }""",
            [self.tab.host.url + job["file"], json.dumps(job)],
        )

    def fit(self, side, with_weights=False, rows=None):
        """side is "tabtrain", or a backend of TensorFlow.js. `rows` limits it to the first."""
        if side == "tabtrain":
            return self.tab.python(f"job.fit({with_weights}, {rows})")
        options = {"backend": side, "withWeights": with_weights, "rows": rows}
        return self.rival.evaluate("fit", options)

    def predict(self, side, calls):
        if side == "tabtrain":
            return self.tab.python(f"job.predict({calls})")
        return self.rival.evaluate("predict", {"backend": side, "calls": calls})
