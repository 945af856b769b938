"""A rebuild replaces what a build wrote, and nothing else."""

import shutil

import pytest

from tabtrain.builder import build
from tabtrain.cli.main import main
from tests.builder.test_build import contents


def run(folder, *flags):
    return main(["build", "--lean", "--out", str(folder), *flags])


@pytest.fixture(scope="module")
def lean_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lean")
    (folder / "CNAME").write_text("school.example")
    assert run(folder) == 0
    return folder


@pytest.fixture
def folder(lean_site, tmp_path):
    return shutil.copytree(lean_site, tmp_path / "dist")


def test_a_rebuild_keeps_the_owner_s_files_wherever_they_are(folder, monkeypatch):
    (old_style,) = folder.glob("assets/*/style.css")
    (script,) = folder.glob("assets/*/boot.js")
    own = [folder / name for name in ("assets/logo.png", "assets/a/b.txt", "models/m.tabtrain")]
    own += [script.with_name("notes.txt"), folder / "assets/0123456789ab/lookalike.css"]
    for path in own:
        path.parent.mkdir(exist_ok=True)
        path.write_text(path.name)
    monkeypatch.setattr(build, "stylesheet", lambda: b"changed")
    assert run(folder) == 0
    assert [path.read_text() for path in own] == [path.name for path in own]
    assert (folder / "CNAME").exists()
    assert not old_style.parent.exists()
    assert [path.read_bytes() for path in folder.glob("assets/*/style.css")] == [b"changed"]


def test_edited_files_are_replaced_only_by_force(folder, capsys):
    built = contents(folder)
    for name in ("index.html", "sw.js"):
        with (folder / name).open("a") as file:
            file.write("mine")
    edited = contents(folder)
    assert run(folder) == 1
    message = capsys.readouterr().err
    assert "index.html, sw.js" in message
    assert "--force" in message
    assert contents(folder) == edited
    assert run(folder, "--force") == 0
    assert contents(folder) == built


def test_another_site_is_never_replaced(tmp_path, capsys):
    for name in ("index.html", "sw.js", "licences.txt"):
        (tmp_path / name).write_text("my own site")
    before = contents(tmp_path)
    assert run(tmp_path) == 1
    assert "not a Tabtrain site" in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_models_among_the_sources_are_published_and_withdrawn(folder, tmp_path, monkeypatch):
    sources = shutil.copytree(build.SITE, tmp_path / "site")
    monkeypatch.setattr(build, "SITE", sources)
    for place in (sources, folder):
        (place / "models").mkdir(exist_ok=True)
    (sources / "models/rent.tabtrain").write_text("rent")
    (folder / "models/own.tabtrain").write_text("own")
    assert run(folder) == 0
    assert (folder / "models/rent.tabtrain").read_text() == "rent"
    (sources / "models/rent.tabtrain").unlink()
    assert run(folder) == 0
    assert [path.name for path in folder.glob("models/*")] == ["own.tabtrain"]
