import dataclasses
import hashlib
import io
import re
import shutil
import socket
import subprocess
import sys
import tarfile
import urllib.request
from pathlib import Path

import pytest

from tabtrain.builder import build
from tabtrain.builder.server import Handler, Server, serve
from tabtrain.downloads.parts import PARTS, Part
from tabtrain.errors import TabtrainError
from tests.browser.support import Host

ROOT = Path(__file__).parents[2]


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@pytest.fixture
def registry(tmp_path, monkeypatch):
    """A registry of the user's own, with one package."""
    archive = tmp_path / "registry/pyodide/-/pyodide-1.0.tgz"
    archive.parent.mkdir(parents=True)
    with tarfile.open(archive, "w:gz") as package:
        member = tarfile.TarInfo("package/a.js")
        member.size = 2
        package.addfile(member, io.BytesIO(b"42"))
    host = Host(tmp_path / "registry")
    monkeypatch.setenv("npm_config_registry", host.url)
    monkeypatch.setenv("TABTRAIN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # between retries
    yield host, Part("pkg:npm/pyodide@1.0", hashlib.sha256(archive.read_bytes()).hexdigest())
    host.stop()


def test_a_part_is_downloaded_once_and_again_only_if_damaged(registry):
    host, part = registry
    assert part.files() == part.files() == {"a.js": b"42"}
    assert len(host.requests) == 1
    part.path().write_bytes(b"damaged")
    assert (part.files(), len(host.requests)) == ({"a.js": b"42"}, 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sha256": "0" * 64}, r"pyodide 1\.0 does not have its pinned hash"),
        ({"purl": "pkg:npm/pyodide@2.0"}, r"Could not download pyodide 2\.0"),
    ],
)
def test_a_bad_download_names_its_package_and_leaves_the_site_whole(
    site, registry, tmp_path, monkeypatch, change, message
):
    folder = shutil.copytree(site, tmp_path / "dist")
    monkeypatch.setitem(PARTS, "pyodide", dataclasses.replace(registry[1], **change))
    with pytest.raises(TabtrainError, match=message):
        build.build_site(folder)
    assert contents(folder) == contents(site)


def test_a_second_build_needs_no_network_and_keeps_the_owner_s_files(site, tmp_path, monkeypatch):
    build.build_site(folder := tmp_path / "dist")
    (folder / "CNAME").write_text("school.example")
    first = contents(folder)
    for module, name in (
        (socket, "create_connection"),
        (socket.socket, "connect"),
        (subprocess, "run"),
    ):
        monkeypatch.setattr(module, name, lambda *_, **__: pytest.fail("reached outside"))
    build.build_site(folder)
    assert contents(folder) == first


def test_a_folder_of_other_things_is_never_replaced(tmp_path):
    (tmp_path / "index.html").write_text("my own site")
    with pytest.raises(TabtrainError, match="not a Tabtrain site"):
        build.build_site(tmp_path)
    assert contents(tmp_path) == {Path("index.html"): b"my own site"}


def test_the_site_carries_its_notices_and_no_rival(site):
    notices = (site / "licences.txt").read_text(encoding="utf-8")
    for owed in (
        "Mozilla Public",
        "Apache License",
        "NumPy Developers",
        "PYTHON SOFTWARE",
        "Cortez",
        "LeCun",
    ):
        assert owed in notices
    assert (site / ".nojekyll").exists()
    assert not [path for path in site.rglob("*") if re.search("tf[.-]|papa|axe", path.name)]


def test_a_second_server_never_shares_the_first_one_s_port(tmp_path):
    with Server(("127.0.0.1", 0), Handler) as first, pytest.raises(TabtrainError, match="--port"):
        serve(tmp_path, "127.0.0.1", first.server_port)


def serve_and_fetch(command, folder):
    with subprocess.Popen(
        [*command, "serve", "--lean", "--port", "0"], cwd=folder, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            return urllib.request.urlopen(url).read()
        finally:
            server.terminate()


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_package_works_outside_the_checkout(source, site, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)

    def run(*command, cwd=tmp_path):
        return subprocess.run(
            command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    clone = tmp_path / "clone"
    shutil.copytree(
        ROOT, clone, ignore=shutil.ignore_patterns(".*", "dist", "tests", "__pycache__")
    )
    pip = sys.executable, "-m", "pip"
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "--no-build-isolation", str(clone))
        requirement = str(next(tmp_path.glob("*.whl")))
    else:
        for git in (["init", "-q"], ["add", "."], ["commit", "-qm", "All", "--no-gpg-sign"]):
            run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *git, cwd=clone)
        requirement = f"git+{clone.as_uri()}"
    # A new environment, which borrows only the dependencies from this one.
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    python = tmp_path / "env" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    packages = run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip()
    Path(packages, "borrowed.pth").write_text(str(Path(pytest.__file__).parents[1]))
    run(
        python,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--ignore-installed",
        requirement,
    )
    shutil.rmtree(clone, ignore_errors=True)

    assert run(python, "-c", "import tabtrain.resources as r; print(r.DATA)").startswith(packages)
    tabtrain = python.with_name("tabtrain")
    (tmp_path / "line.csv").write_text("x,y\n" + "".join(f"{x},{x + 2}\n" for x in range(24)))
    run(tabtrain, "train", "line.csv", "--target", "y", "--out", "line.model")
    assert "def predict" in run(tabtrain, "export", "line.model", "--to", "python") or list(
        tmp_path.glob("*.py")
    )
    run(tabtrain, "build", "--lean")
    assert serve_and_fetch([tabtrain], tmp_path) == (tmp_path / "dist/index.html").read_bytes()
