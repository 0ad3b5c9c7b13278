"""These tests run on the head node of `contrib/fakehosts 4`."""

import os
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[2] / "mpi"))
pytest.register_assert_rewrite("cluster", "driver")
from cluster import ClusterMpi, Jobs  # noqa: E402


@pytest.fixture(autouse=True)
def hosts():
    if "FAKEHOSTS_RSH" not in os.environ:
        pytest.skip("needs contrib/fakehosts")


@pytest.fixture
def mpi(request, build, tmp_path):
    return ClusterMpi(request.param, build, tmp_path)


@pytest.fixture
def jobs(build, tmp_path):
    started = Jobs(build, tmp_path)
    yield started
    started.end()


@pytest.fixture
def libfabric(build):
    if not (build.lib / "ucx/libucg_ofi.so").exists():
        pytest.skip("built without libfabric")
    return {"UCX_BUILTIN_TRANSPORT": "ofi", "FI_PROVIDER": "tcp"}
