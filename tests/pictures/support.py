"""Made-up pictures of three kinds, in random colours and sizes."""

import io
from pathlib import Path
from random import Random

import pytest
from PIL import Image, ImageDraw

from tabtrain.errors import TabtrainError
from tabtrain.pictures.backbone import BACKBONES, backbone_pack

KINDS = ("dots", "stripes", "boxes")
# As version 0.2.0 saved it: two pictures of "Ripe?", and three of "boxes", two from one recording.
RELEASED_PROJECT = Path(__file__).with_name("fixtures") / "project-0.2.0.zip"


def require_backbone():
    try:
        for name in BACKBONES:
            backbone_pack(name)
    except TabtrainError as error:
        pytest.skip(str(error))


def drawn(kind, seed, size=(320, 240)):
    random = Random(f"{kind}{seed}")

    def colour(low, high):
        return tuple(random.randint(low, high) for _ in range(3))

    picture = Image.new("RGB", (320, 240), colour(120, 255))
    pen, lean = ImageDraw.Draw(picture), random.randint(-200, 200)
    for _ in range(random.randint(6, 40)):
        x, y, side = random.randint(-20, 320), random.randint(-20, 240), random.randint(10, 70)
        if kind == "stripes":
            pen.line((x, 0, x + lean, 240), colour(0, 160), side // 5)
        else:
            (pen.ellipse if kind == "dots" else pen.rectangle)(
                (x, y, x + side, y + side), colour(0, 200)
            )
    return picture.resize(size)


def encoded(picture, format="PNG", **options):
    data = io.BytesIO()
    picture.save(data, format, **options)
    return data.getvalue()


def write_folder(folder, seeds, kinds=KINDS):
    for kind in kinds:
        (folder / kind).mkdir(parents=True, exist_ok=True)
        for seed in seeds:
            drawn(kind, seed).save(folder / kind / f"{seed}.jpg", quality=92)
    return folder


def as_people_save_it(picture):
    """By file name. Each shows the same picture."""
    turned = Image.Exif()
    turned[0x0112] = 6
    deep = picture.convert("L").convert("I").point(lambda value: value * 257).convert("I;16")
    return {
        "plain.png": encoded(picture),
        "turned.JPG": encoded(picture.rotate(90, expand=True), "JPEG", exif=turned, quality=95),
        "cmyk.jpg": encoded(picture.convert("CMYK"), "JPEG", quality=95),
        "large.jpg": encoded(picture.resize((2400, 1800)), "JPEG", quality=95),
        "web.webp": encoded(picture, "WEBP", lossless=True),
        "new.avif": encoded(picture, "AVIF", quality=95, subsampling="4:4:4"),
        "old.bmp": encoded(picture, "BMP"),
        "moving.gif": encoded(picture, "GIF"),
        "misnamed.jpg": encoded(picture),
        "grey.png": encoded(picture.convert("L")),
        "grey16.png": encoded(deep),
    }


def unreadable():
    """By file name: the bytes, and the cause that must be named."""
    return {
        "phone.heic": (b"\0\0\0\x18ftypheic" + bytes(40), "HEIC"),
        "empty.jpg": (b"", "damaged"),
        "notes.txt": (b"hello", "damaged, or is not"),
        "vast.png": (encoded(Image.new("1", (11_000, 11_000))), "120 million pixels"),
    }
