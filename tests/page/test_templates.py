"""A route's template and its code must agree on the names of actions, panels and readouts."""

import inspect
import re
import sys
from importlib import import_module
from typing import get_args
from unittest.mock import MagicMock, patch

import pytest

from tabtrain.builder.pages import all_routes
from tabtrain.engine.session import experiment_class
from tabtrain.page.widget import Widget
from tabtrain.protocol.handlers import served_by
from tabtrain.protocol.messages import Readout

ROUTES = {route.name: route for route in all_routes()}


@pytest.fixture(scope="module")
def templates(site):
    page = (site / "index.html").read_text(encoding="utf-8")
    found = dict(re.findall(r'<template id="route-(\w+)">(.*?)</template>\s*(?=<t|<s)', page, re.S))
    return found | {"home": re.search("<main.*</main>", page, re.S)[0]}


@pytest.fixture(scope="module")
def browser_modules():
    with patch.dict(
        sys.modules, dict.fromkeys(("pyodide", "pyodide.ffi", "pyscript"), MagicMock())
    ):
        yield


def named(attribute, html):
    return set(re.findall(f'{attribute}="([^"]+)"', html))


def benches(name, templates):
    """Each bench's experiment, and its part of the template."""
    route = ROUTES[name]
    parts = re.split(r'data-bench="(\w+)"', templates[name])[1:]
    assert set(parts[::2]) == set(route.setups)
    return [
        (experiment_class(route.setups[bench](route.defaults({}))), html)
        for bench, html in zip(parts[::2], parts[1::2], strict=True)
    ]


@pytest.mark.parametrize("name", ROUTES)
def test_every_action_has_a_handler_and_every_handler_a_button(name, templates, browser_modules):
    widgets = import_module(f"tabtrain.routes.{name}.page.widgets").WIDGETS
    handled = {action for widget in widgets for action in served_by(widget)}
    built_in = set(import_module("tabtrain.page.view").BENCH_ACTIONS)
    in_template = named("data-action", templates[name])
    assert in_template - handled - built_in == set()

    # Page code makes some buttons itself, and shared widgets serve some that a route does without.
    modules = (module for key, module in sys.modules.items() if re.match(r"tabtrain.*\.page", key))
    code = re.sub(r"@action\(.*", "", "".join(map(inspect.getsource, modules)))
    anywhere = named("data-action", "".join(templates.values()))
    assert {each for each in handled - anywhere if f'"{each}"' not in code} == set()


@pytest.mark.parametrize("name", ROUTES)
def test_every_panel_and_readout_is_one_that_an_experiment_fills(name, templates):
    for experiment, html in benches(name, templates):
        assert named("data-panel", html) - served_by(experiment).keys() == set()
        assert named("<output name", html) <= set(get_args(Readout))


def test_every_panel_that_an_experiment_declares_has_a_place(templates):
    declared, placed = set(), set()
    for experiment, html in (bench for name in ROUTES for bench in benches(name, templates)):
        for base in experiment.__mro__:
            declared |= {(base, panel) for panel in served_by(base)} - {
                (base, panel) for parent in base.__bases__ for panel in served_by(parent)
            }
            placed |= {(base, panel) for panel in named("data-panel", html)}
    assert declared
    assert declared - placed == set()


def test_a_misspelled_event_hook_is_refused():
    type("Spelled", (Widget,), {"on_click": print})
    with pytest.raises(TypeError, match="on_clik"):
        type("Misspelled", (Widget,), {"on_clik": print})
