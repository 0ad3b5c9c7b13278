import pytest

pytest.register_assert_rewrite("driver")
from driver import Driver  # noqa: E402


@pytest.fixture(scope="session")
def algorithms(build):
    """For each collective, its algorithms' names and their ids (0: none)."""
    table = {}
    listing = build.run([build.folder / "test/mpi/list_algorithms"], build.folder)
    for collective, name, number in map(str.split, listing.stdout.splitlines()):
        table.setdefault(collective, {})[name] = int(number)
    return table


@pytest.fixture
def ucg(mpi, algorithms):
    return Driver(mpi, algorithms)
