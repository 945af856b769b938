from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tabtrain.builder.pages import all_routes
from tabtrain.page.address import read_address, write_address
from tabtrain.page.route import find_route
from tabtrain.protocol.wire import encode

LESSONS = pytest.mark.parametrize("lesson", all_routes(), ids=lambda lesson: lesson.name)
AWKWARD = [
    "",
    " ",
    "-1",
    "0",
    "1e999",
    "nan",
    "9" * 5000,
    "0,5",
    "1,000",
    "x",
    "%",
    "\0",
    "<b>",
    "²",
]
texts = st.one_of(
    st.sampled_from(AWKWARD),
    st.text(max_size=12),
    st.from_regex(r"[0-9]{1,3}([.,;][0-9]{1,2}){0,5}", fullmatch=True),
    st.floats().map(repr),
)


@LESSONS
@settings(max_examples=60)
@given(data=st.data())
def test_any_address_gives_settings_that_write_and_read_back(lesson, data):
    given = {
        setting.name: data.draw(texts | st.sampled_from([*getattr(setting, "options", ["1"])]))
        for setting in lesson.settings
        if data.draw(st.booleans())
    }
    query = "&".join(f"{name}={quote(text, errors='replace')}" for name, text in given.items())
    values, _ = read_address(lesson, f"#/{lesson.name}?{query}&unknown=1")
    assert read_address(lesson, write_address(lesson, values)) == (values, [])
    for setup in lesson.setups.values():
        assert len(encode(setup(values))) < 100_000


@LESSONS
def test_defaults_are_valid_and_need_no_query(lesson):
    defaults, _ = read_address(lesson, "")
    assert "?" not in write_address(lesson, defaults)
    for setting in lesson.settings:
        assert setting.parse(setting.spell(defaults[setting.name])) == defaults[setting.name]


def test_a_refused_value_is_named_with_its_range():
    values, problems = read_address(find_route("fire"), "#/fire?epochs=99999999&rate=0,5")
    assert (values["epochs"], values["rate"]) == (100, 0.5)
    assert problems == [
        "In this link: Epochs must be a whole number from 1 to 5000, not “99999999”. "
        "The default is used."
    ]


def test_a_preset_changes_defaults_and_leaves_other_settings():
    fire = find_route("fire")
    values, _ = read_address(fire, "#/fire?seed=4&rate=0.5")
    best = fire.changed(values, {"preset": "best"})
    assert (write_address(fire, best), best["optimizer"]) == ("#/fire?preset=best&seed=4", "adam")
    assert write_address(fire, fire.changed(best, {"preset": "tutorial"})) == "#/fire?seed=4"
