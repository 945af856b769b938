import pytest

from tabtrain import parallel
from tabtrain.parallel.processes import Processes
from tests.parallel.support import end_workers


@pytest.fixture(autouse=True)
def _own_pool():
    end_workers()
    parallel.use_host(Processes())
    yield
    end_workers()
    parallel.use_host(Processes())
