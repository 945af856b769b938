"""Asks the service worker to save the site, and says truthfully what is saved."""

from typing import Any

from tabtrain.page import dom

_HEAD_START = 1  # seconds for what the visitor came for, before checking the cache competes with it


class Offline:
    def __init__(self) -> None:
        self._workers = getattr(dom.window.navigator, "serviceWorker", None)
        self._status = dom.document.getElementById("offline-status")
        self._extras = dom.document.getElementById("save-extras")
        self._update = dom.document.getElementById("update")
        self._started = False

    def start(self) -> None:
        """Called once the engine is ready, so that saving never slows the start."""
        if self._started:
            return
        self._started = True
        if not dom.window.isSecureContext:
            self._say("Offline use needs HTTPS. Everything else works here.")
            return
        self._say("This browser does not let the site be saved for offline use.")
        if not self._workers:
            return
        check = dom.callback(lambda event: self._save())
        self._workers.addEventListener("message", dom.callback(self._show_report))
        self._workers.addEventListener("controllerchange", check)
        self._workers.startMessages()
        dom.window.addEventListener("online", check)
        dom.document.addEventListener("visibilitychange", check)  # the cache may have been cleared
        self._extras.onclick = dom.callback(lambda event: self._save(extras=True))
        self._update.querySelector("button").onclick = dom.callback(
            lambda event: dom.window.location.reload()
        )
        if self._workers.controller:
            self._say("Saving for offline use…")
            dom.after(_HEAD_START, self._save)

    def _say(self, text: str) -> None:
        dom.set_text(self._status, text)

    def _save(self, extras: bool = False) -> None:
        if extras:
            self._extras.disabled = True
            self._say("Saving the extras…")
        if self._workers and self._workers.controller:
            message = {"version": dom.html.dataset.version, "extras": extras}
            self._workers.controller.postMessage(dom.js_value(message))

    def _show_report(self, event: Any) -> None:
        report = event.data
        self._update.hidden = report.current
        self._extras.hidden, self._extras.disabled = not report.extras, False
        self._extras.textContent = f"Save the extras for offline use ({report.extras / 1e6:.1f} MB)"
        if report.missing or (report.wanted and report.extras):
            self._say("Not all saved for offline use. Reconnect or free some storage, then reload.")
        else:
            self._say("Ready to work offline.")
        dom.html.dataset.offline = "incomplete" if report.missing else "ready"
