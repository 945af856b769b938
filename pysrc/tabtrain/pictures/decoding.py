"""A picture's file as the pixels that the network takes, through Pillow."""

import io
import struct
import warnings
from contextlib import suppress

import numpy as np
from PIL import Image, ImageOps

from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.picture_limits import SIDE, TOO_MANY_PIXELS, check_pixels, undecodable

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "AVIF")


def _resized(picture: Image.Image) -> Image.Image:
    picture.draft(None, (2 * SIDE, 2 * SIDE))  # a JPEG can skip most of its pixels
    picture.load()
    picture.info.pop("xmp", None)  # Pillow would take an orientation from it, and no browser does
    with suppress(struct.error, SyntaxError):  # damaged EXIF, which browsers ignore
        ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode.startswith("I"):  # 16 bits of grey
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    if picture.size == (SIDE, SIDE):
        return picture
    return picture.resize((2 * SIDE, 2 * SIDE), Image.Resampling.BILINEAR).reduce(2)


def decode(data: bytes, name: str) -> Array:
    """Upright, on white, of shape (SIDE, SIDE, 3)."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about size and odd metadata
            picture = Image.open(io.BytesIO(data), formats=_FORMATS)
            check_pixels(*picture.size)
            square = _resized(picture).convert("RGBA")
    except TabtrainError:
        raise
    except Image.DecompressionBombError:
        raise TabtrainError(TOO_MANY_PIXELS) from None
    except (OSError, ValueError, SyntaxError, EOFError, KeyError):  # the last, if Pillow lacks AVIF
        raise undecodable(name) from None
    white = Image.new("RGBA", square.size, "white")
    return np.asarray(Image.alpha_composite(white, square))[:, :, :3]
