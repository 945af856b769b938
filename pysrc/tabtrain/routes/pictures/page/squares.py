"""A square is a canvas that holds a picture as the network sees it: squeezed, and on white."""

from tabtrain.page import dom
from tabtrain.picture_limits import SIDE, check_picture_bytes, check_pixels, undecodable
from tabtrain.routes.pictures.page.webp import split_orientation
from tabtrain.studio.page.files import next_event

Square = dom.Element
_JPEG = {"type": "image/jpeg", "quality": 0.95}
# By EXIF orientation: the matrix that turns a square upright about its middle.
_UPRIGHT = {
    2: (-1, 0, 0, 1),
    3: (-1, 0, 0, -1),
    4: (1, 0, 0, -1),
    5: (0, 1, 1, 0),
    6: (0, 1, -1, 0),
    7: (0, -1, -1, 0),
    8: (0, -1, 1, 0),
}


def context_of(square: Square) -> dom.Element:
    return square.getContext("2d", dom.js_value({"willReadFrequently": True}))


def blank_square() -> Square:
    square = dom.window.OffscreenCanvas.new(SIDE, SIDE)
    context = context_of(square)
    context.fillStyle = "white"
    context.fillRect(0, 0, SIDE, SIDE)
    return square


def center_crop(source: dom.Element, width: int, height: int) -> Square:
    square, side = blank_square(), min(width, height)
    left, top = (width - side) // 2, (height - side) // 2
    context_of(square).drawImage(source, left, top, side, side, 0, 0, SIDE, SIDE)
    return square


def pixels_of(square: Square) -> bytes:
    return bytes(context_of(square).getImageData(0, 0, SIDE, SIDE).data.to_bytes())


async def thumbnail_of(square: Square) -> dom.Element:
    return await square.convertToBlob(dom.js_value(_JPEG))


async def _size_of(blob: dom.Element) -> tuple[int, int]:
    """Upright, and 0 by 0 if it is no picture. Loading reads only the header."""
    image = dom.window.Image.new()
    url = image.src = dom.window.URL.createObjectURL(blob)
    try:
        await next_event(image, "load", "error")
        return image.naturalWidth, image.naturalHeight
    finally:
        image.removeAttribute("src")
        dom.window.URL.revokeObjectURL(url)


async def decode(blob: dom.Element, name: str) -> Square:
    check_picture_bytes(blob.size)
    width, height = await _size_of(blob)
    check_pixels(width, height)
    if not width * height:
        raise undecodable(name)
    blob, orientation = await split_orientation(blob)
    side = SIDE if width == height == SIDE else 2 * SIDE
    options = {
        "resizeWidth": side,
        "resizeHeight": side,
        "resizeQuality": "medium",  # bilinear, as in Pillow
        "colorSpaceConversion": "none",  # as Pillow
    }
    try:
        bitmap = await dom.window.createImageBitmap(blob, dom.js_value(options))
    except dom.JsException:
        raise undecodable(name) from None
    square = blank_square()
    context, half = context_of(square), SIDE // 2
    context.setTransform(*_UPRIGHT.get(orientation, (1, 0, 0, 1)), half, half)
    context.drawImage(bitmap, -half, -half, SIDE, SIDE)
    bitmap.close()
    return square
