"""What a picture must be, whether the browser decodes it or Pillow does.

A check's message completes the sentence of `skipped`.
"""

from tabtrain.errors import TabtrainError
from tabtrain.words import clipped

# The network sees the whole picture, squeezed to this many pixels a side. A picture is scaled to
# twice that and then halved, which evens out the differences between libraries' filters.
SIDE = 224
MOST_PIXELS = 120_000_000
MOST_BYTES = 200 * 2**20
MOST_PICTURES, MOST_CLASSES = 20_000, 100
# In a saved project: a JSON object of the classes' names, in order, by folder. As a hidden file, it
# is passed over by whatever takes the project for a plain folder of pictures.
PROJECT_MANIFEST = ".classes.json"
TOO_MANY_PIXELS = f"it has more than {MOST_PIXELS // 10**6} million pixels"


def check_count(count: int) -> None:
    if count > MOST_PICTURES:
        raise TabtrainError(f"That would be more than {MOST_PICTURES:,} pictures. Use fewer.")


def check_picture_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise TabtrainError(f"it has more than {MOST_BYTES // 2**20} MB")


def check_pixels(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise TabtrainError(TOO_MANY_PIXELS)


def undecodable(name: str) -> TabtrainError:
    if name.lower().endswith((".heic", ".heif")):
        return TabtrainError("it is a HEIC picture, which must be saved as JPEG first")
    return TabtrainError("it is damaged, or is not a JPEG, PNG, WebP, AVIF, GIF or BMP picture")


def skipped(name: str, cause: object) -> str:
    return f"Skipped {clipped(name, 120)}: {cause}."
