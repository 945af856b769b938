"""The camera. It runs only while it is in the viewer and this route is open."""

from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.page.signal import Signal
from tabtrain.page.view import View
from tabtrain.page.widget import Widget, action
from tabtrain.routes.pictures.page.backbone import BackboneDownload
from tabtrain.routes.pictures.page.squares import Square, center_crop
from tabtrain.routes.pictures.page.viewer import Mode, Viewer

_MISSING = "No camera was found. Plug one in, or use a photo or the pad."
_REFUSALS = {
    "NotAllowedError": "The camera is not allowed. Allow it in the address bar, then try again.",
    "NotFoundError": _MISSING,
    "OverconstrainedError": _MISSING,
}
_IN_USE = "The camera did not start. Close any other program that uses it, then try again."
_FRAME_MILLISECONDS = 30  # just under those of a camera that takes 30 frames a second


def _stop(stream: dom.Element) -> None:
    for track in stream.getTracks():
        track.stop()


class Camera(Widget):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._viewer = view.widget(Viewer)
        self._viewer.entered.connect(self._start_or_stop)
        self.frame_arrived = Signal[Square]()
        self._video = view.root.querySelector("video")
        self._stream: dom.Element | None = None
        self._facing = "user"
        self._attempt = self._frame_request = 0
        self._last_frame = 0.0
        self._on_frame, self._on_end = dom.callback(self._frame), dom.callback(self._ended)
        dom.window.addEventListener("hashchange", dom.callback(self._address_changed))

    @action("camera")
    def toggle(self) -> None:
        self._viewer.enter("" if self._viewer.mode == "camera" else "camera")

    @action("flip")
    def flip(self) -> None:
        self._facing = "environment" if self._facing == "user" else "user"
        self._viewer.enter("camera")

    def _start_or_stop(self, mode: Mode) -> None:
        self._attempt += 1
        if self._stream is not None:
            dom.window.cancelAnimationFrame(self._frame_request)
            _stop(self._stream)
            self._stream = self._video.srcObject = None
        if mode == "camera":
            dom.spawn(self._start(self._attempt))

    async def _open(self) -> dom.Element:
        devices = getattr(dom.window.navigator, "mediaDevices", None)
        if devices is None:
            raise TabtrainError("The browser offers the camera only over HTTPS or on localhost.")
        wanted = {"video": {"facingMode": self._facing, "width": 640, "height": 480}}
        try:
            return await devices.getUserMedia(dom.js_value(wanted))
        except dom.JsException as error:
            raise TabtrainError(_REFUSALS.get(error.name, _IN_USE)) from None

    async def _start(self, attempt: int) -> None:
        try:
            stream = await self._open()
            if attempt != self._attempt:  # the user moved on while the browser was asking
                _stop(stream)
                return
            self._stream = self._video.srcObject = stream
            (track,) = stream.getVideoTracks()
            track.onended = self._on_end
            facing = getattr(track.getSettings(), "facingMode", "user")
            self._viewer.root.toggleAttribute("data-mirrored", facing != "environment")
            await self.view.widget(BackboneDownload).ensure()
        except TabtrainError as error:
            if attempt == self._attempt:
                self._fail(str(error))
            return
        if attempt == self._attempt:
            self.settings_changed()
            self._frame_request = dom.window.requestAnimationFrame(self._on_frame)

    def settings_changed(self) -> None:
        if self._stream is not None and self._video.paused:
            self._video.play().catch(lambda error: None)  # stopping it rejects this promise

    def _frame(self, time: float) -> None:
        """By the screen's frames, since Firefox tells of a video's own only from version 132."""
        self._frame_request = dom.window.requestAnimationFrame(self._on_frame)
        video = self._video
        if (
            time - self._last_frame < _FRAME_MILLISECONDS
            or video.readyState < video.HAVE_CURRENT_DATA
        ):
            return
        self._last_frame = time
        square = center_crop(video, video.videoWidth, video.videoHeight)
        self._viewer.look_at(square, "frame")
        self.frame_arrived.emit(square)

    def _fail(self, problem: str) -> None:
        self._viewer.enter("")
        self._viewer.say(problem=problem)

    def _ended(self, event: Any) -> None:
        self._fail("The camera stopped. Check that it is plugged in and allowed, then try again.")

    def _address_changed(self, event: Any) -> None:
        is_here = dom.window.location.hash.startswith(f"#/{self.view.route.name}")
        if self._viewer.mode == "camera" and not is_here:
            self._viewer.enter("")
