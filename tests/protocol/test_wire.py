from array import array

import pytest

from tabtrain.protocol.messages import Ask, Snapshot
from tabtrain.protocol.panels import Axis, Chart, Line, Raster
from tabtrain.protocol.wire import decode, encode
from tabtrain.studio.messages import UploadPiece


def test_messages_survive_with_their_buffers():
    marks = [Line(array("d", [1.5, 2]), array("d")), Raster(b"\n\0", 2, ["ink"], [0, 0, 1, 1])]
    chart = Chart(Axis("x\n", names=[]), Axis("é", names=[]), marks, "")
    for message in (
        Snapshot("c", 1, "idle", panels={"a": chart}),
        Ask("c", 2, UploadPiece("q", 0, b"\xff")),
    ):
        assert decode(encode(message)) == message


@pytest.mark.parametrize("name", ["os.system", "tabtrain.protocol.wire.encode"])
def test_only_the_protocol_s_dataclasses_are_built(name):
    with pytest.raises(TypeError, match="not a message"):
        decode(b'{"\\u0000": "%s"}\n' % name.encode())
