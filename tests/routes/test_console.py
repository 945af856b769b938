import sys

import pytest

from tabtrain.protocol.panels import Chart
from tabtrain.routes.console.messages import (
    MOST_LINES,
    NOT_YET,
    Frame,
    Picture,
)
from tests.routes.console_support import Session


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
    assert (session.run(code), session.outcome == "failed") == (shown, failed)


def test_a_traceback_has_the_users_lines_from_every_run_and_no_others(session):
    session.run("import tabtrain as tt\ndef product():\n    return tt.tensor([1, 2]) @ [[1, 2, 3]]")
    text = session.run("x = 1\nproduct()")
    assert [line.strip() for line in text.splitlines() if "File" in line] == [
        'File "<run 3>", line 2, in <module>',
        'File "<run 2>", line 3, in product',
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
    assert session.outcome == "failed"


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


@pytest.mark.parametrize(
    ("code", "outcome", "shown"),
    [
        ("assert 1 == 2, 'Try more.'", "unmet", f"{NOT_YET} Try more.\n"),
        ("x = 1\nassert x == 2", "unmet", f"{NOT_YET}\nLine 2: assert x == 2\n"),
        ("def check(): assert 0, 'No.'\ncheck()", "unmet", f"{NOT_YET} No.\n"),
        ("import numpy as np\nnp.testing.assert_equal(1, 2)", "unmet", "Items are not equal"),
        ("assert 1 == 1", "passed", ""),
        ("def check(): assert 0", "ran", ""),
        ("assert missing", "failed", "NameError"),
        ("exec(compile('assert 0', 'library.py', 'exec'))", "failed", "AssertionError"),
    ],
)
def test_only_the_users_own_assert_is_a_check(session, code, outcome, shown):
    text = session.run(code)
    assert (session.outcome, "Traceback" in text) == (outcome, outcome == "failed")
    assert shown in text


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("%matplotlib inline\n%config A.b = 'retina'\n1", "1\n"),
        ("!pip install x\n1", "!pip was skipped: packages cannot be added here.\n1\n"),
        ("if 1:\n    !ls -l\n1", "!ls is Jupyter's, so that line was skipped.\n1\n"),
        ("%timeit -n 5 1 + 1", "%timeit is Jupyter's, so its line runs once, untimed.\n2\n"),
        ("%%time\n1", "%%time is Jupyter's, so that line was skipped.\n1\n"),
        ("%%bash\necho $HOME", "%%bash is Jupyter's, so this cell was skipped.\n"),
        ("%matplotlib inline\nn = 4\n(7\n%n), '''\n%cd'''", "(3, '\\n%cd')\n"),
        ("'é' ;  # hidden", ""),
        ("1  # shown;", "1\n"),
        ("%time 1;", "%time is Jupyter's, so its line runs once, untimed.\n"),
    ],
)
def test_jupyters_own_lines_do_not_stop_a_cell(session, code, shown):
    assert (session.run(code), session.outcome) == (shown, "ran")


def test_a_first_run_has_no_variables(session):
    session.run("left = 1")
    session.number = 0
    assert session.run("display('left' in globals(), __name__)") == "False\n'__main__'\n"


@pytest.mark.parametrize("line", ["import keras", "from tensorflow.keras import layers"])
def test_importing_keras_says_which_line_to_use(session, line, monkeypatch):
    for name in ("keras", "tensorflow"):
        monkeypatch.setitem(sys.modules, name, None)  # as in the browser, even if installed here
    assert "from tabtrain import keras" in session.run(line)
    assert "from tabtrain import keras" not in session.run("import nothing")
