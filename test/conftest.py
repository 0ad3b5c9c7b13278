"""Fixtures of the pytest suites, which test what `meson install` put under a build's prefix."""

from pathlib import Path

import pytest

pytest.register_assert_rewrite("launching")
from launching import Build, Mpi  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--build", type=Path, default=Path(__file__).parent.parent / "build",
                     help="the Meson build folder")
    parser.addoption("--mpi", help="use only the MPI with this name")
    parser.addoption("--seed", type=int, default=1, help="of the differential test")
    parser.addoption("--cases", type=int, default=600, help="for each differential launch")
    parser.addoption("--first-case", type=int, default=0, help="to replay a differential case")


def pytest_generate_tests(metafunc):
    """A test that takes `mpi` runs once for each MPI of the build."""
    if "mpi" in metafunc.fixturenames:
        names = [name for name in Build(metafunc.config.getoption("build")).hosts
                 if metafunc.config.getoption("mpi") in (None, name)]
        metafunc.parametrize("mpi", names, indirect=True)


# Under an MPI of -Dtest_mpis, the rest of test/mpi counts as slow.
SHORT_SUITE = {"test_loading", "test_programs", "test_site", "test_components", "test_background",
               "test_differential"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    hosts = Build(config.getoption("build")).hosts

    def applies(item):
        only = item.get_closest_marker("only")
        once = item.get_closest_marker("any_mpi") and "mpi" in item.fixturenames
        if not only and not once:
            return True
        name = item.callspec.params["mpi"]
        family = hosts[name]["family"]
        return (not only or family in only.args) and (not once or name == family)

    items[:] = filter(applies, items)
    for item in items:
        name = item.callspec.params["mpi"] if "mpi" in item.fixturenames else None
        if (name and name != hosts[name]["family"] and item.path.parent.name == "mpi"
                and item.path.stem not in SHORT_SUITE):
            item.add_marker("slow")


@pytest.fixture(scope="session")
def build(pytestconfig):
    return Build(pytestconfig.getoption("build"))


@pytest.fixture(scope="session")
def algorithms(build):
    """For each collective, its algorithms' names and their ids (0: none)."""
    table = {}
    listing = build.run([build.folder / "test/mpi/list_algorithms"], build.folder)
    for collective, name, number in map(str.split, listing.stdout.splitlines()):
        table.setdefault(collective, {})[name] = int(number)
    return table


@pytest.fixture
def mpi(request, build, tmp_path):
    return Mpi(request.param, build, tmp_path)
