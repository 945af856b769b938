from pathlib import Path

import pytest

from tabtrain.cli.main import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"r{n * 17 % 41},{n},{n * n % 7},{n + n * n % 7}\n" for n in range(1, 41))
    Path("sums.csv").write_text("id,a,b,total\n" + rows)

    def run(*arguments, status=0):
        try:
            found = main(list(map(str, arguments)))
        except SystemExit as stop:
            found = stop.code
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return run
