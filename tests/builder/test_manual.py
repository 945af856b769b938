import html
import re
import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest

from tabtrain.builder import build
from tabtrain.builder.manual import manual_files
from tabtrain.builder.pages import all_routes
from tabtrain.builder.snippets import self_contained
from tabtrain.page.address import read_address
from tests.engine.support import route_of

DOCS = Path(__file__).parents[2] / "docs"
FILES = {name.removeprefix("manual/"): text for name, text in manual_files().items()}


def links(page):
    return [html.unescape(each) for each in re.findall(r'<a [^>]*href="([^"]*)"', FILES[page])]


def programs(page):
    return [unquote(link.partition("?code=")[2]) for link in links(page) if "?code=" in link]


def test_every_link_leads_to_a_page_and_a_heading():
    found = [(page, link) for page in FILES for link in links(page)]
    found += [("", route.manual) for route in all_routes()]
    for page, link in found:
        if not re.match(r"https:|\.\./", link):
            file, _, anchor = link.partition("#")
            assert anchor in ["", *re.findall('id="(.*?)"', FILES[file or page])], (page, link)


def test_an_address_is_a_link_unless_it_needs_a_file_of_the_owner_s():
    found = {link[3:] for page in FILES for link in links(page) if link.startswith("../#/")}
    found = {address for address in found if "?code=" not in address}
    assert {"#/", "#/trees", "#/table?sample=churn", "#/fire?seed=3&epochs=200"} <= found
    assert not re.search("NAME|pupils|rent|week1", str(found))
    for address in found:
        assert not read_address(route_of(address), address)[1]
    assert not re.search(r"<a [^>]*><a ", "".join(FILES.values()))


def test_every_user_s_page_can_be_reached_from_the_index():
    reached = ["index.html"]
    for page in reached:
        reached += {link.partition("#")[0] for link in links(page)} & FILES.keys() - {*reached}
    users = {f"{page.stem}.html" for page in DOCS.glob("*.md")} - {"architecture.html"}
    assert set(reached) == users | {"index.html"}


def test_every_example_that_the_console_can_run_has_a_link_that_ends_with_it():
    assert "the console has no onnxruntime" in FILES["exports.html"]
    for page in DOCS.glob("*.md"):
        examples = re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text(encoding="utf-8"))
        examples = [each for each in examples if not re.search("onnxruntime|sklearn", each)]
        if page.stem != "architecture":
            for example, program in zip(examples, programs(f"{page.stem}.html"), strict=True):
                assert program.endswith(example)


@pytest.mark.parametrize("page", [page for page in FILES if len(programs(page)) > 1])
def test_a_later_example_runs_alone_from_its_link(page, tmp_path, monkeypatch, capsys):
    for number, program in enumerate(programs(page)[1:]):
        (tmp_path / str(number)).mkdir()
        monkeypatch.chdir(tmp_path / str(number))
        exec(program, {})
        printed = capsys.readouterr().out.splitlines()
        assert set(re.findall(r"# prints (.*)", program)) <= set(printed)


def test_an_example_brings_only_what_it_needs():
    made, other = "import math\nx = [1]\n", "y = 2\n"
    changed, used = "x.append(3)\n", "print(x)\n"
    assert self_contained([made, other, changed, used])[1:] == [
        other,
        f"{made}\n{changed}",
        f"{made}\n{changed}\n{used}",
    ]
    assert self_contained([made, "x = math.e\n"])[1] == "import math\n\nx = math.e\n"
    assert self_contained(["save('a.csv')\n", other, "load('a.csv')\n"])[2].startswith("save")


def test_a_rebuild_replaces_its_own_pages_and_removes_old_ones(site, tmp_path, monkeypatch):
    folder = shutil.copytree(site, tmp_path / "dist")
    (folder / "manual/mine.html").write_text("mine")
    monkeypatch.setattr(build, "manual_files", lambda: {"manual/index.html": "new"})
    build.build_site(folder)
    left = {page.name: page.read_text() for page in (folder / "manual").iterdir()}
    assert left == {"index.html": "new", "mine.html": "mine"}
