import hashlib
import io
import json
import threading
import zipfile

import pytest

from tabtrain.builder import build, packages
from tabtrain.builder.bundles import zipped
from tabtrain.cli.main import main
from tabtrain.downloads import cache, parts
from tabtrain.errors import TabtrainError
from tests.browser.support import Host

DEPENDS = {"pandas": ["numpy", "Some_Helper"], "matplotlib": ["some-helper"], "some-helper": []}


def write_mirror(folder, abi="2026_0", **changes):
    entries = {}
    for name, depends in DEPENDS.items():
        module = name.replace("-", "_")
        wheel = zipped(
            {
                f"{module}/__init__.py": b"x = 1",
                f"{module}/font.ttf": b"font",
                f"{module}/tests/test_it.py": b"",
                f"{module}-1.dist-info/licenses/LICENSE": f"Terms of {name}".encode(),
            }
        )
        (folder / f"{module}-1.whl").write_bytes(wheel)
        entry = {"version": "1", "file_name": f"{module}-1.whl", "depends": depends}
        entries[name] = entry | {"sha256": hashlib.sha256(wheel).hexdigest()} | changes
    lock = {"info": {"abi_version": abi}, "packages": entries}
    (folder / "pyodide-lock.json").write_text(json.dumps(lock))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """For a mirror, with an empty cache, so that every wheel is really fetched."""
    pinned = {name: packages._pinned(name) for name in ["pyodide-lock.json"]}
    monkeypatch.setattr(packages, "_pinned", pinned.get)
    (tmp_path / "cache").mkdir()
    for module in (cache, parts):
        monkeypatch.setattr(module, "cache_folder", lambda: tmp_path / "cache")
    return tmp_path


@pytest.fixture(params=["folder", "url"])
def mirror(request, folder):
    host = Host(folder)
    yield str(folder) if request.param == "folder" else host.url.rstrip("/")
    host.stop()


def test_a_mirror_gives_compiled_modules_and_their_licences(folder, mirror):
    write_mirror(folder)
    files = packages.package_files(mirror)
    assert set(files) == {
        "packages/pandas/pandas.zip",
        "packages/matplotlib/matplotlib.zip",
        "packages/matplotlib-pandas/some_helper.zip",
        "packages/licences.txt",
    }
    members = zipfile.ZipFile(io.BytesIO(files["packages/pandas/pandas.zip"])).namelist()
    assert members == ["pandas/__init__.pyc", "pandas/font.ttf"]
    assert b"Terms of some-helper" in files["packages/licences.txt"]


def test_a_wrong_hash_stops_the_build(folder, mirror):
    write_mirror(folder, sha256="0" * 64)
    with pytest.raises(TabtrainError, match="matplotlib 1 does not have its pinned hash"):
        packages.package_files(mirror)


def test_an_unusable_mirror_is_explained(folder, mirror):
    with pytest.raises(TabtrainError, match="Give --packages-from a folder or URL"):
        packages.package_files(mirror)
    write_mirror(folder, abi="2024_0")
    with pytest.raises(TabtrainError, match="ABI 2024_0, not 2026_0"):
        packages.package_files(mirror)
    write_mirror(folder, depends=["absent"])
    with pytest.raises(TabtrainError, match="lacks 'absent'"):
        packages.package_files(mirror)


def test_pyodides_own_lock_gives_both_libraries_and_no_numpy():
    names = {wheel.label.split()[0] for wheel in packages.locked_wheels(None)}
    assert {"pandas", "matplotlib", "pillow", "six"} <= names
    assert "numpy" not in names
    version = parts.PARTS["pyodide"].package.version
    assert packages.distribution_url().endswith(f"/pyodide/v{version}/full/")


@pytest.fixture
def distribution(folder, monkeypatch):
    """Stands in for Pyodide's distribution, on loopback. A build writes only its packages."""
    write_mirror(folder)
    host = Host(folder)
    monkeypatch.delenv("TABTRAIN_PACKAGES_FROM", raising=False)
    monkeypatch.setattr(packages, "distribution_url", lambda: host.url)
    monkeypatch.setattr(packages, "_pinned", lambda name: (folder / name).read_bytes())
    monkeypatch.setattr(packages, "_CONNECT_TIMEOUT", 1)
    monkeypatch.setattr(build, "site_files", lambda wanted: wanted.files() if wanted else {})
    yield host
    host.stop()


def built(folder, *flags):
    """The exit status, and whether the site has pandas."""
    status = main(["build", "--out", str(folder / "dist"), "--force", *flags])
    return status, any(folder.glob("dist/**/pandas.zip"))


def test_a_build_has_the_libraries_unless_it_is_lean(folder, distribution):
    assert built(folder, "--lean") == (0, False)
    assert distribution.requests == []
    assert built(folder) == (0, True)


def test_the_environment_names_a_mirror(folder, distribution, monkeypatch):
    monkeypatch.setenv("TABTRAIN_PACKAGES_FROM", str(folder))
    assert built(folder) == (0, True)
    assert distribution.requests == []


@pytest.mark.parametrize("fault", ["refuses", "is silent", "drops downloads"])
def test_without_the_distribution_a_build_goes_on_unless_it_is_full(
    folder, distribution, fault, monkeypatch, capsys
):
    over = threading.Event()
    if fault == "refuses":
        distribution.stop()
    elif fault == "is silent":
        monkeypatch.setattr("tabtrain.builder.server.Handler.do_HEAD", lambda _: over.wait())
    else:
        distribution.drops = lambda path: True
    try:
        assert built(folder) == (0, False)
        assert "built without pandas and matplotlib" in capsys.readouterr().err
        assert built(folder, "--full") == (1, False)
        assert "Could not download matplotlib" in capsys.readouterr().err
    finally:
        over.set()
