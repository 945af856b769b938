"""ONNX: a builder of graphs, and a module for each kind of model."""

import json


def session_lines(path: str, feed: str) -> str:
    """How to run any of the exports. `feed` defines that name, and may use `session`."""
    return (
        "import numpy as np\nimport onnxruntime\n\n"
        f"session = onnxruntime.InferenceSession({json.dumps(path, ensure_ascii=False)})\n{feed}\n"
        "for output, values in zip(session.get_outputs(), session.run(None, feed)):\n"
        "    print(output.name, values)"
    )
