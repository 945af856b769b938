"""The notebooks that a site publishes."""

from pathlib import Path

from tabtrain.resources import SITE
from tabtrain.routes.console.page.notebook import from_file


def notebook_files() -> list[Path]:
    return sorted(SITE.glob("notebooks/*.ipynb"))


def notebook_titles() -> dict[str, str]:
    """By name, in the titles' order. One that the page could not open stops the build."""
    notebooks = [from_file(file.read_bytes(), file.name) for file in notebook_files()]
    return {each.name: each.title for each in sorted(notebooks, key=lambda each: each.title)}
