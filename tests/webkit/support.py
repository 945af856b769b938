"""Driving WebKitGTK, which Playwright cannot, through its WebDriver."""

import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

DRIVER = "WebKitWebDriver"
_NOTE_ERRORS = """
    window.errors = [];
    addEventListener("error", (event) => errors.push(event.message));
    addEventListener("unhandledrejection", (event) => errors.push(String(event.reason)));
"""


def launch():
    options = webdriver.WebKitGTKOptions()
    options.binary_location = str(next(Path("/usr/lib").glob("*/webkit*/MiniBrowser")))
    options.add_argument("--automation")
    driver = webdriver.WebKitGTK(options, webdriver.WebKitGTKService(shutil.which(DRIVER)))
    driver.set_window_size(1280, 900)
    return driver


class Window:
    """Like tests.browser.support.Tab, with only what the main jobs need."""

    def __init__(self, driver, host):
        self.driver, self.host = driver, host

    def script(self, body, *arguments):
        return self.driver.execute_script(body, *arguments)

    def until(self, condition):
        """For a JavaScript expression to hold."""
        check = f"return Boolean({condition}) || document.querySelector('#fault:not([hidden])')"
        wait = WebDriverWait(self.driver, 90, poll_frequency=0.1)
        assert wait.until(lambda _: self.script(check), condition) is True, self.text("#fault")

    def wait(self, **states):
        selector = "".join(f"[data-{name}={value}]" for name, value in states.items())
        self.until(f"document.querySelector('html{selector}')")

    def _wait_for_route(self, address):
        self.wait(page="ready", engine="ready", route=address[2:].partition("?")[0] or "home")
        self.until("!document.querySelector('[data-waiting]')")
        self.script(f"if (!window.errors) {{ {_NOTE_ERRORS} }}")
        return self

    def open(self, address="#/"):
        if self.driver.current_url.startswith(self.host.url):
            self.script("location.hash = arguments[0]", address)
        else:
            self.driver.get(self.host.url + address)
        return self._wait_for_route(address)

    def reload(self):
        self.driver.refresh()
        return self._wait_for_route(self.script("return location.hash"))

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.find(selector).get_property("textContent")

    def value(self, name):
        return float(self.find(f"output[name={name}]").get_attribute("data-value"))

    def press(self, name):
        buttons = self.driver.find_elements(By.XPATH, f"//button[normalize-space()='{name}']")
        button = next(each for each in buttons if each.is_displayed())
        self.script("arguments[0].scrollIntoView({ block: 'center' })", button)
        button.click()

    def train(self, button="Train"):
        self.press(button)
        self.wait(run="done")
        self.until("!document.querySelector('[data-waiting]')")
