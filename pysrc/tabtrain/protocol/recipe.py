"""Recipes: everything that decides an experiment's result, as plain data.

The recipe in a folder's messages.py is run by the EXPERIMENT in its engine/experiment.py.
"""

from typing import Any


class Recipe:
    def assets(self) -> list[str]:
        """The site's files that the engine must load first, such as "data/iris.csv"."""
        return []

    def continues(self, earlier: Any) -> bool:
        """Whether a run of the earlier recipe may go on under this one, and not start over."""
        return False
