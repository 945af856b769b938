import numpy as np
import onnxruntime
import pytest

import tabtrain as tt
from tabtrain.cli.main import main
from tabtrain.pictures.decoding import decode
from tests.pictures.support import drawn, encoded, require_backbone, write_folder

KINDS = ("dots", "stripes")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    require_backbone()
    return tt.train(
        write_folder(tmp_path_factory.mktemp("pictures"), range(5), KINDS),
        backbone="mobilenetv4",
        workers=1,
    )


def test_export_writes_what_the_command_does_and_it_runs(model, tmp_path):
    saved, own, commands = (tmp_path / name for name in ("m.tabtrain", "own.onnx", "m.onnx"))
    model.export("onnx", own)
    model.save(saved)
    assert main(["export", str(saved), "--to", "onnx", "--out", str(commands)]) == 0
    assert own.read_bytes() == commands.read_bytes()
    pixels = np.array([decode(encoded(drawn(kind, 0)), "") for kind in KINDS])
    (labels,) = onnxruntime.InferenceSession(own).run(["prediction"], {"pictures": pixels})
    assert tuple(labels) == KINDS


@pytest.mark.parametrize(
    ("to", "cause"),
    [("python", "cannot be exported"), ("tfjs", "cannot be exported"), ("zip", "Unknown format")],
)
def test_another_format_is_refused_and_nothing_is_written(model, tmp_path, to, cause):
    with pytest.raises(tt.TabtrainError, match=cause):
        model.export(to, tmp_path / "out")
    assert not [*tmp_path.iterdir()]


def test_only_an_earlier_export_is_replaced_unless_forced(model, tmp_path):
    path = tmp_path / "m.onnx"
    path.write_text("my notes")
    with pytest.raises(tt.TabtrainError):
        model.export("onnx", path)
    assert path.read_text() == "my notes"
    model.export("onnx", path, force=True)
    model.export("onnx", path)
    assert b"Tabtrain" in path.read_bytes()[:20]
