import pytest

pytest.register_assert_rewrite("driver")
from driver import Driver  # noqa: E402


@pytest.fixture
def ucg(mpi, algorithms):
    return Driver(mpi, algorithms)
