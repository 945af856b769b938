"""Each job gives the same with two workers as with one, and the second takes part."""

import shutil

import numpy as np
import pytest

import tabtrain as tt
from tabtrain import parallel
from tabtrain.cli.main import main
from tabtrain.estimators import Regressor
from tabtrain.parallel.pool import Pool
from tabtrain.steps import finish
from tests.parallel.support import LONG, series_csv, until
from tests.pictures.support import require_backbone, write_folder


@pytest.fixture
def both(monkeypatch):
    """Calls work(workers) with one, and then with two that are ready."""
    heard, hear = [], Pool._hear
    monkeypatch.setattr(Pool, "_hear", lambda *given: (heard.append(given[2]), hear(*given)))

    def both(work, module):
        alone, pool = work(1), parallel.current_pool()
        assert not pool.workers
        with parallel.limit_workers(2):
            parallel.warm_up(LONG, module)
        finish(until(lambda: pool.collect() or heard))
        together = work(2)
        assert "finished" in heard
        assert "failed" not in heard
        return alone, together

    return both


def columns(rows):
    a, b, noise = np.random.default_rng(0).normal(size=(3, rows))
    return {"a": a, "b": b, "kind": np.where(noise > 0, "up", "down"), "y": a * b + noise}


def test_series(both, tmp_path, capsys):
    (path := tmp_path / "series.csv").write_bytes(series_csv(300))

    def forecast(workers):
        assert main(["forecast", str(path), "--workers", str(workers)]) == 0
        return capsys.readouterr()

    alone, together = both(forecast, "tabtrain.forecasting.job")
    assert alone == together
    assert alone.out.count("\n") == 1 + 300 * 12


@pytest.mark.parametrize("zipped", [False, True])
def test_pictures(both, tmp_path, zipped):
    require_backbone()
    source = write_folder(tmp_path / "shapes", range(4))
    (source / "boxes/00.jpg").write_text("not a picture")
    if zipped:
        source = shutil.make_archive(tmp_path / "shapes", "zip", source)
    alone, together = both(lambda n: tt.train(source, workers=n), "tabtrain.pictures.embedder")
    assert (alone.to_bytes(), alone.notes) == (together.to_bytes(), together.notes)
    assert "boxes/00.jpg" in together.notes[0]


def test_comparisons(both):
    def compare(workers):
        found = tt.compare(columns(200), "y", workers=workers)
        return [each.model.to_bytes() for each in found.standings.values()], repr(found)

    alone, together = both(compare, "tabtrain.tables.deciding.comparing")
    assert alone == together


def test_large_predictions(both):
    model, table = tt.train(columns(300), "y", model="trees", workers=1), columns(100_000)
    alone, together = both(
        lambda n: model.predictions(table, workers=n), "tabtrain.tables.predicting.table_cells"
    )
    for part in ("values", "low", "high", "flags"):
        np.testing.assert_array_equal(getattr(alone, part), getattr(together, part))


def test_a_table_with_one_fold_starts_no_more_workers_than_it_has_members():
    tt.train(columns(6000), "y", model="trees", workers=8)
    assert len(parallel.current_pool().workers) == 1


def test_one_worker_means_no_other_process():
    table = columns(600)
    tt.cross_validate(table, "y", folds=2, model="linear", workers=1)
    tt.fill(table | {"y": [None, *table["y"][1:]]}, "y", model="linear", workers=1)
    inputs = np.column_stack([table["a"], table["b"]])
    fitted = Regressor("trees", options={"workers": 1}).fit(inputs, table["y"])
    fitted.predict(np.tile(inputs, (300, 1)))
    assert not parallel.current_pool().workers


def test_the_command_line_names_its_flag(capsys):
    assert main(["forecast", "series.csv", "--workers", "0"]) == 1
    assert "from 1 up, not 0 (--workers)" in capsys.readouterr().err
