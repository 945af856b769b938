import sys

import pytest

from tabtrain.core.callbacks import watchers
from tabtrain.protocol.panels import Chart
from tabtrain.protocol.wire import decode, encode
from tabtrain.routes.console.engine.outbox import Outbox
from tabtrain.routes.console.engine.runner import Runner
from tabtrain.routes.console.messages import (
    MOST_LINES,
    Finished,
    Frame,
    Gap,
    Picture,
    Text,
)
from tabtrain.routes.console.page.checks import is_well_formed
from tabtrain.routes.console.page.examples import EXAMPLES
from tabtrain.routes.console.page.transcript import Transcript


class Session:
    """A runner whose reports cross the wire, with a clock that only the test moves."""

    def __init__(self, folder):
        self.reports, self.timers, self.now = [], [], 0.0
        outbox = Outbox(self._receive, lambda _, act: self.timers.append(act), lambda: self.now)
        self.runner = Runner(outbox, folder, lambda: None)
        self.runner.module.session = self

    def _receive(self, report):
        self.reports.append(decode(encode(report)))

    def of(self, kind):
        return [report for report in self.reports if isinstance(report, kind)]

    @property
    def text(self):
        shown = Transcript()
        for report in self.of(Text | Gap):
            shown.clear() if isinstance(report, Gap) else shown.add(report)
        return "".join(block.output.text for block in shown.blocks)

    def run(self, code):
        self.reports.clear()
        streams = sys.stdin, sys.stdout, sys.stderr, sys.displayhook
        try:
            # Stepped directly, since Playwright may have an event loop running in this thread.
            list(self.runner.run(code).__await__())
        finally:
            sys.stdin, sys.stdout, sys.stderr, sys.displayhook = streams
            watchers.clear()
        assert all(map(is_well_formed, self.reports))
        assert isinstance(self.reports[-1], Finished)
        return self.text


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Session(tmp_path)


@pytest.mark.parametrize(
    ("code", "shown", "failed"),
    [
        ("", "", False),
        ("x = 2", "", False),
        ("1\n'two'", "'two'\n", False),
        ("print('é', end='')\nNone", "é", False),
        ("import asyncio\nawait asyncio.sleep(0, 5)", "5\n", False),
        ("__name__", "'__main__'\n", False),
        ("print(1); exit(); print(2)", "1\n", False),
        ("quit('no')", "Exited: no\n", True),
    ],
)
def test_what_is_shown(session, code, shown, failed):
    assert (session.run(code), session.reports[-1].failed) == (shown, failed)


def test_a_traceback_has_the_users_lines_from_every_run_and_no_others(session):
    session.run("import tabtrain as tt\ndef product():\n    return tt.tensor([1, 2]) @ [[1, 2, 3]]")
    text = session.run("x = 1\nproduct()")
    assert [line.strip() for line in text.splitlines() if "File" in line] == [
        'File "<run 2>", line 2, in <module>',
        'File "<run 1>", line 3, in product',
    ]
    assert "    return tt.tensor([1, 2]) @ [[1, 2, 3]]\n" in text
    assert session.run("x") == "1\n"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("print('never')\nif True print(1)", "    if True print(1)\n"),
        ("return 1", "SyntaxError"),
        ("a\0", "null bytes"),
        ("input('Name? ')", "cannot wait for typing"),
        ("import sys; sys.stdin.read()", "cannot wait for typing"),
        ("def f(): f()\nf()", "Previous line repeated"),
        ("def f(): g()\ndef g(): f()\nf()", "RecursionError"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("class A:\n    def __repr__(self): return 1 / 0\nA()", "ZeroDivisionError"),
        ("import json\ntry: json.loads('x')\nexcept ValueError: [][0]", "During handling"),
        ("import sys; sys.stdout.write(b'')", "must be str"),
    ],
)
def test_errors_are_short_and_clear(session, code, expected):
    text = session.run(code)
    assert expected in text
    assert ".py" not in text
    assert "never\n" not in text
    assert text.count("\n") < 80
    assert session.reports[-1].failed


def test_each_print_is_sent_before_the_next_line_runs(session):
    assert session.run("print('a', end='')\nsession.text") == "a'a'\n"


def test_a_flood_is_batched_and_keeps_its_end(session):
    text = session.run("for i in range(50_000): print(i)")
    assert len(session.reports) < 110
    assert text.split() == [str(i) for i in range(50_000 - MOST_LINES, 50_000)]


def test_a_flood_of_alternating_streams_is_bounded_too(session):
    text = session.run("import sys\nfor i in range(5000): print(i); print(-i, file=sys.stderr)")
    assert len(session.reports) < 210
    assert text.endswith("4998\n-4998\n4999\n-4999\n")


def test_the_end_of_a_flood_is_sent_from_inside_a_silent_loop(session):
    tracer = sys.gettrace()
    session.run(
        "for i in range(500): print(i)\nprint('last')\nheld = session.text\n"
        "for i in range(9): session.now += 0.05\nsent = session.text"
    )
    assert "last" not in session.runner.module.held
    assert session.runner.module.sent.endswith("499\nlast\n")
    assert sys.gettrace() is tracer


def test_the_end_of_a_flood_is_sent_while_code_awaits(session):
    session.run("for i in range(500): print(i)\nsession.timers.pop()()\nsent = session.text")
    assert session.runner.module.sent.endswith("499\n")


def test_many_fits_send_few_charts_and_the_last_is_right(session):
    session.run(
        "import tabtrain as tt\nmodel = tt.Sequential([tt.Dense(1)])\nmodel.compile('sgd', 'mse')\n"
        "for n in range(60): history = model.fit([1, 2], [5, 7], epochs=3, verbose=False)"
    )
    charts = session.of(Chart)
    assert len(charts) < 25
    assert list(charts[-1].marks[0].y) == session.runner.module.history["loss"]


def test_a_large_frame_shows_its_ends(session):
    session.run("import pandas as pd, numpy as np\npd.DataFrame(np.arange(3000).reshape(100, 30))")
    (frame,) = session.of(Frame)
    assert frame.caption == "100 rows × 30 columns"
    assert [row[0] for row in frame.grid.rows[9:12]] == ["9", "…", "90"]
    assert frame.grid.rows[-1][-1] == "2999"


def test_cells_keep_their_meaning(session):
    session.run("import pandas as pd\npd.Series([0.1 + 0.2, 1234567.5, 2e-9, None, 0])")
    cells = [row[1] for row in session.of(Frame)[0].grid.rows]
    assert cells == ["0.3", "1234567.5", "2e-09", "nan", "0.0"]


def test_a_figure_is_shown_once_and_a_broken_one_does_not_linger(session):
    session.run("import matplotlib.pyplot as plt\nplt.title('Rain')\nplt.gcf()")
    assert [each.description for each in session.of(Picture)] == ["A figure. Rain"]
    assert "ValueError" in session.run("x = plt.title('$\\\\nonsense$')")
    assert session.run("1") == "1\n"


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples_run(session, name):
    text = session.run(EXAMPLES[name])
    assert not session.reports[-1].failed, text
    assert session.of(Text | Picture)


@pytest.mark.parametrize("line", ["import keras", "from tensorflow.keras import layers"])
def test_importing_keras_says_which_line_to_use(session, line, monkeypatch):
    for name in ("keras", "tensorflow"):
        monkeypatch.setitem(sys.modules, name, None)  # as in the browser, even if installed here
    assert "from tabtrain import keras" in session.run(line)
    assert "from tabtrain import keras" not in session.run("import nothing")
