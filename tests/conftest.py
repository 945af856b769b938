import os

import pytest
from hypothesis import settings

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The built site, with pandas and matplotlib if TABTRAIN_PACKAGES_FROM names a mirror."""
    from tabtrain.builder.build import build_site

    folder = tmp_path_factory.mktemp("site") / "dist"
    build_site(folder, packages_from=os.environ.get("TABTRAIN_PACKAGES_FROM") or None)
    return folder
