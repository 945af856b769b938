"""What the browser tests, the benchmark and the soak run share."""

import os
import shutil
import threading
from functools import partial
from urllib.parse import unquote

from tabtrain.builder.server import Handler, Server

SUB_PATH = "/school/tabtrain/"
# As a held key makes them: more than Safari lets a page write to the address.
BURST_OF_CHANGES = """
    const field = document.querySelector("[data-setting=epochs] input");
    for (let epochs = 101; epochs <= 250; epochs++) {
        field.value = epochs;
        field.dispatchEvent(new Event("change", { bubbles: true }));
    }
"""
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def stock_browser(name):
    """The path of an installed browser that Playwright can drive."""
    programs = {
        "chromium": ("chromium", "google-chrome", "google-chrome-stable", "chromium-browser"),
        "firefox": ("firefox-esr",),
    }
    return next(filter(None, map(shutil.which, programs.get(name, ()))), None)


def launch(playwright, name=None, arguments=()):
    """Chromium, unless TABTRAIN_BROWSER names firefox or webkit."""
    name = name or os.environ.get("TABTRAIN_BROWSER", "chromium")
    if name == "chromium":
        return playwright.chromium.launch(
            executable_path=stock_browser(name), args=[*_QUIET, *arguments]
        )
    if name == "firefox" and (stock := stock_browser(name)):
        return playwright.firefox.launch(channel="moz-firefox", executable_path=stock)
    return getattr(playwright, name).launch()


class _SubPathHandler(Handler):
    def __init__(self, host, *arguments):
        self.host = host
        super().__init__(*arguments, directory=str(host.folder))

    def do_GET(self):
        self.host.requests.append(unquote(self.path))
        if self.host.drops(self.path):
            return  # the connection closes with no answer
        if not self.path.startswith(SUB_PATH):
            self.send_error(404)
            return
        self.path = self.path[len(SUB_PATH) - 1 :]
        super().do_GET()


class Host:
    """A static host on loopback that serves a folder under a sub-path, with no special headers."""

    def __init__(self, folder):
        self.folder = folder
        self.requests = []
        self.drops = lambda path: False  # it may also block, to hold a file back
        self.port = 0
        self.start()

    def start(self):
        self._server = Server(("127.0.0.1", self.port), partial(_SubPathHandler, self))
        self.port = self._server.server_port
        self.origin = f"http://127.0.0.1:{self.port}"
        self.url = self.origin + SUB_PATH
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()


class Tab:
    """A page of the site, driven as a user would. It notes every error and outside request."""

    def __init__(self, page, host):
        self.page, self.host = page, host
        self.errors, self.requests = [], []
        page.set_default_timeout(40_000)
        page.on("console", lambda note: note.type == "error" and self.errors.append(note.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.context.on("request", lambda request: self.requests.append(request.url))

    @property
    def outside_requests(self):
        ours = (f"{self.host.origin}/", f"blob:{self.host.origin}/", "data:")
        return [url for url in self.requests if not url.startswith(ours)]

    def wait(self, **states):
        """For attributes of <html>, as in wait(run="done")."""
        selector = "".join(f'[data-{name}="{value}"]' for name, value in states.items())
        failed = ', html[data-engine="failed"]' * (states.get("engine") != "failed")
        self.page.wait_for_selector(f"html{selector}{failed}", state="attached")
        assert self.page.locator(f"html{selector}").count(), self.text("#fault-text")

    def open(self, address="#/"):
        """Load the site, or change route if it is loaded, and wait for the first snapshot."""
        self.page.goto(self.host.url + address)
        self.wait(page="ready", engine="ready", route=address[2:].partition("?")[0] or "home")
        self.settle()
        return self

    def settle(self):
        """Wait until the engine has answered everything that it was sent."""
        self.page.evaluate("() => new Promise((done) => setTimeout(done))")
        self.page.wait_for_function("() => !document.querySelector('[data-waiting]')")

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).first.click()

    def train(self, button="Train", until="done"):
        self.press(button)
        self.wait(run=until)

    def unfold(self, summary="More settings"):
        for each in self.page.locator(
            "details:not([open]) > summary", has_text=summary
        ).element_handles():
            if each.is_visible():
                each.click()

    def type(self, label, text):
        field = self.page.get_by_label(label, exact=True)
        field.fill(text)
        field.dispatch_event("change")  # which Firefox does not fire after a fill
        field.press("Tab")
        self.settle()

    def value(self, name):
        text = self.page.locator(f'output[name="{name}"]').get_attribute("data-value")
        return None if text is None else float(text)

    def text(self, selector):
        return self.page.locator(selector).first.text_content()

    def panel(self, name):
        return self.text(f'[data-panel="{name}"] .content')

    def rows(self, name):
        return self.page.locator(f'[data-panel="{name}"] tbody tr').evaluate_all(
            "rows => rows.map((row) => [...row.cells].map((cell) => cell.textContent))"
        )

    def python(self, code):
        """Run code in the engine's worker. Its last expression comes back through JSON."""
        run = """(code) => {
            const result = pyodide.runPython(code);
            return JSON.parse(pyodide.pyimport("json").dumps(result ?? null));
        }"""
        return self.page.workers[0].evaluate(run, code)

    def spot(self, x, y, selector="#fit-canvas"):
        """The window coordinates of a point on a canvas, with (0, 0) at its bottom left."""
        canvas = self.page.locator(selector)
        canvas.scroll_into_view_if_needed()
        box = canvas.bounding_box()
        return box["x"] + x * box["width"], box["y"] + (1 - y) * box["height"]

    def click_at(self, x, y, selector="#fit-canvas", **options):
        self.page.mouse.click(*self.spot(x, y, selector), **options)
