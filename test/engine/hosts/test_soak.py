"""A little of contrib/soak: all forms of all collectives, between real processes."""

import pytest


def soak(jobs, placement, env):
    for rank in jobs.start("soak", placement, env, calls=2000, seed=1):
        assert rank.succeed().count(" calls, ") == 10


def test_a_healthy_job_loses_nobody_to_failure_detection(jobs):
    soak(jobs, (1, 1, 2, 3), {"UCX_BUILTIN_TIMEOUT": "100s"})


@pytest.mark.parametrize("provider, placement", [("tcp", (1, 2, 2)), ("shm", (1, 1, 1))])
def test_libfabric_alone(jobs, libfabric, provider, placement):
    """UCP is left with no way to another process."""
    soak(jobs, placement,
         libfabric | {"FI_PROVIDER": provider, "UCX_BUILTIN_SHM": "n", "UCX_TLS": "self"})
