import os
from pathlib import Path

import pytest
from hypothesis import settings

collect_ignore = ["browser/in_worker", "webkit"]  # the second runs only when it is named
os.environ["MPLBACKEND"] = "Agg"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The site in TABTRAIN_SITE, or a new build, with the packages in TABTRAIN_PACKAGES_FROM."""
    from tabtrain.builder.build import build_site
    from tests.run import mirrored_packages

    if built := os.environ.get("TABTRAIN_SITE"):
        return Path(built).resolve()

    folder = tmp_path_factory.mktemp("site") / "dist"
    build_site(folder, mirrored_packages())
    return folder
