"""Every test fails on a console error or a request to another origin."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.support import Host, Tab, launch

expect.set_options(timeout=20_000)
LAPTOP = {"width": 1280, "height": 800}


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="session")
def browser(playwright):
    browser = launch(playwright)
    yield browser
    browser.close()


def check(tab):
    errors, outside = tab.errors[:], tab.outside_requests
    tab.errors.clear()
    tab.requests.clear()
    assert (errors, outside) == ([], [])


@pytest.fixture(scope="module")
def module_tab(browser, site):
    host = Host(site)
    context = browser.new_context(viewport=LAPTOP)
    yield Tab(context.new_page(), host)
    context.close()
    host.stop()


@pytest.fixture
def tab(module_tab):
    """A tab that a module's tests share, so that Python starts only once."""
    yield module_tab
    check(module_tab)


@pytest.fixture
def new_tab(browser, site):
    """Makes a first-time visitor's tab, on a host of its own. Clear tab.errors if they are due."""
    tabs = []

    def make(folder=site, **options):
        context = browser.new_context(**{"viewport": LAPTOP} | options)
        tabs.append(Tab(context.new_page(), Host(folder)))
        return tabs[-1]

    yield make
    for each in tabs:
        each.page.context.close()
        each.host.stop()
    for each in tabs:
        check(each)
