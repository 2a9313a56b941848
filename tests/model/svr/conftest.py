import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """On matrices this small, threads only wait for each other, and on a busy machine for a long time."""
    with threadpool_limits(1):
        yield
