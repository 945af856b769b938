"""Where the site's sources and the sample tables are, and facts that the page needs too."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel, and the browser's bundle, carry them inside the package. A checkout has them at its top.
ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]
DATA = ROOT / "data"
SITE = ROOT / "site"

# The pretrained networks for pictures. The quick one also names ImageNet's 1,000 things.
DEFAULT_BACKBONE, QUICK_BACKBONE = "dinov2", "mobilenetv4"
BACKBONE_PACKS = {name: f"data/{name}.bin" for name in (DEFAULT_BACKBONE, QUICK_BACKBONE)}
DIGITS_PACK = "data/digits.bin"
STORY = "data/alice.txt"
TRAINING_IMAGES, TEST_IMAGES = 20_000, 2_000  # in that pack
REACH = 3.0  # the playground's coordinates run from -REACH to REACH
CLASSES = ("A", "B", "C", "D")  # of painted points


def sample_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(DATA.glob("*.[cC][sS][vV]"))}
