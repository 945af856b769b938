"""Has the service worker save the site, says truthfully what is saved, and watches for updates."""

from typing import Any

from tabtrain.page import dom

_HEAD_START = 1  # seconds for what the visitor came for, before checking the cache competes with it
_UPDATE_INTERVAL = 60  # seconds


class Offline:
    def __init__(self) -> None:
        self._workers = getattr(dom.window.navigator, "serviceWorker", None)
        self._status = dom.document.getElementById("offline-status")
        self._extras = dom.document.getElementById("save-extras")
        self._update = dom.document.getElementById("update")
        self._started = self._postponed = False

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
        check = dom.callback(lambda event: self._check())
        self._workers.addEventListener("message", dom.callback(self._show_report))
        self._workers.addEventListener("controllerchange", dom.callback(lambda event: self._save()))
        self._workers.startMessages()
        dom.window.addEventListener("online", check)
        dom.document.addEventListener("visibilitychange", check)  # the cache may have been cleared
        self._extras.onclick = dom.callback(lambda event: self._save(extras=True))
        reload, later = dom.find_all(self._update, "button")
        reload.onclick = dom.callback(lambda event: dom.window.location.reload())
        later.onclick = dom.callback(lambda event: self._postpone())
        dom.window.setInterval(dom.callback(self._ask_for_update), _UPDATE_INTERVAL * 1000)
        if self._workers.controller:
            self._say("Saving for offline use…")
            dom.after(_HEAD_START, self._save)

    def _say(self, text: str) -> None:
        dom.set_text(self._status, text)

    def _check(self) -> None:
        if not dom.document.hidden:
            self._save()
            self._ask_for_update()

    def _ask_for_update(self) -> None:
        """A browser looks for a new service worker only when a page loads, and ours loads once."""
        if self._workers and dom.window.navigator.onLine and not dom.document.hidden:
            asked = self._workers.ready.then(lambda registration: registration.update())
            asked.catch(lambda error: None)  # the host is out of reach

    def _postpone(self) -> None:
        self._update.hidden = self._postponed = True

    def _save(self, extras: bool = False) -> None:
        if extras:
            self._extras.disabled = True
            self._say("Saving for offline use…")
        if self._workers and self._workers.controller:
            message = {"version": dom.html.dataset.version, "extras": extras}
            self._workers.controller.postMessage(dom.js_value(message))

    def _show_report(self, event: Any) -> None:
        report = event.data
        self._update.hidden = report.current or self._postponed
        self._extras.hidden, self._extras.disabled = not report.extras, False
        unsaved = dom.window.Intl.ListFormat.new("en-GB").format(report.names)
        self._extras.textContent = f"Save {unsaved} for offline use ({report.extras / 1e6:.1f} MB)"
        if report.missing or (report.wanted and report.extras):
            self._say("Not all saved for offline use. Reconnect or free some storage, then reload.")
        elif unsaved:
            self._say(f"Ready to work offline, except for {unsaved}.")
        else:
            self._say("Ready to work offline.")
        dom.html.dataset.offline = "incomplete" if report.missing else "ready"
