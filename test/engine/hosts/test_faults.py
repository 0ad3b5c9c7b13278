"""Killed ranks, cut links and troubled hosts, on the C API, where no launcher ends the job."""

import contextlib
import re
import shlex
import subprocess
import time

import pytest

from cluster import leftovers, on_host
from driver import NO_LEAK_CHECK

BARRIER, BCAST, ALLREDUCE, SCATTER = 0, 1, 2, 11
LARGE = 150_000  # elements of 8 bytes: too many for a message to arrive unasked
LOST = "failed: Connection reset by remote peer"


def running(ranks):
    for rank in ranks:
        rank.await_output("running")
    return ranks


def kill_one(jobs, placement, victim, env=None, **options):
    """The victim stays a zombie meanwhile."""
    ranks = running(jobs.start("survivor", placement, env, victim=victim, **options))
    survivors = ranks[:victim] + ranks[victim + 1:]
    ranks[victim].process.kill()
    deadline = time.monotonic() + 5
    for rank in survivors:
        rank.await_output(LOST, deadline - time.monotonic())
    for rank in survivors:
        assert f"but rank {victim} has died or cannot be reached" in rank.succeed()
        assert "recovered" in rank.output


@pytest.mark.parametrize("placement, collective, count", [
    ((1, 1, 1, 1), BARRIER, 0), ((1, 1, 1, 1), ALLREDUCE, LARGE), ((1, 1, 2, 2, 3), BARRIER, 0),
    ((1, 1, 2, 2, 3), BCAST, LARGE), ((1, 2, 2, 1), ALLREDUCE, LARGE)])
def test_a_killed_rank_fails_all_others_within_5_s(jobs, placement, collective, count):
    before = [leftovers(host) for host in placement]
    kill_one(jobs, placement, len(placement) - 1, detect=1, collective=collective, count=count)
    assert [leftovers(host) for host in placement] == before


@pytest.mark.parametrize("env", [
    {"UCX_BUILTIN_SHM": "n"}, {"UCX_BUILTIN_SHM": "n", "UCG_UCX_TLS": "tcp,self"},
], ids=["ucp alone", "tcp alone"])
def test_a_time_limit_turns_detection_on(jobs, env):
    kill_one(jobs, (1, 1, 2), 0, env | {"UCX_BUILTIN_TIMEOUT": "1000s"}, collective=BCAST,
             count=LARGE)


def test_a_killed_rank_is_found_under_libfabric(jobs, libfabric):
    kill_one(jobs, (1, 1, 2, 3), 3, libfabric, detect=1, collective=ALLREDUCE, count=LARGE)


@pytest.mark.parametrize("transport, late", [("ucp", 0), ("ucp", 2), ("ofi", 0)])
def test_a_root_that_exits_after_its_part_is_not_missed(jobs, request, transport, late):
    env = request.getfixturevalue("libfabric") if transport == "ofi" else {}
    for rank in jobs.start("survivor", (1, 2, 3), env, detect=1, collective=BCAST, count=10000,
                           late=late):
        assert rank.succeed() == "running\n"


@contextlib.contextmanager
def link_cut(host):
    """Packets vanish, and neither end is told."""
    subprocess.run(["ip", "link", "set", f"to_fh{host}", "nomaster"], check=True)
    try:
        yield
    finally:
        subprocess.run(["ip", "link", "set", f"to_fh{host}", "master", "fh0"], check=True)


def test_the_time_limit_names_the_rank_behind_a_cut_link(jobs):
    ranks = running(jobs.start("survivor", (1, 1, 4), {"UCX_BUILTIN_TIMEOUT": "3s"}, victim=2,
                               collective=ALLREDUCE, count=100000))
    with link_cut(4):
        outputs = [rank.succeed() for rank in ranks]
    assert all("failed: Operation timed out" in output for output in outputs)
    assert "allreduce on everyone of 3 ranks: after UCX_BUILTIN_TIMEOUT=3s" in outputs[2]
    assert re.findall(r"waits for world rank (\d) \(host (\w+)", outputs[0] + outputs[1]) == \
        [("2", "fh4")]
    assert all("recovered" in output for output in outputs[:2])


def test_a_killed_job_leaves_nothing_and_disturbs_no_other(jobs):
    before = leftovers(1)
    doomed = running(jobs.start("survivor", (1, 1), victim=0, collective=BCAST, count=100000))
    assert leftovers(1) != before
    other = jobs.start("soak", (1, 1), calls=3000, seed=1)
    other[0].await_output("calls")
    for rank in doomed:
        rank.process.kill()
        rank.process.wait()
    for rank in other:
        rank.succeed()
    assert leftovers(1) == before


def test_a_provider_that_cannot_serve_is_named(jobs, libfabric):
    def message(placement, *providers):
        ranks = jobs.start("survivor", placement, libfabric,
                           wrap=lambda rank: ["env", f"FI_PROVIDER={providers[rank]}"])
        ranks[0].await_output("expected the first barrier")
        return ranks[0].output

    assert re.search("no provider of .* in FI_PROVIDER=none", message((1, 2), "tcp", "none"))
    assert "provider shm works within one host" in message((3, 4), "shm", "shm")
    assert re.search("provider is tcp.* on rank 0 but shm on rank 1", message((3, 3), "tcp", "shm"))


def isolated(*options, setup="true"):
    """Words that run a command in new namespaces, after a shell command."""
    return ["unshare", *options, "sh", "-c", f'{setup} && exec "$@"', "-"]


def messages_of(ranks):
    return [line for rank in ranks for line in rank.succeed().splitlines() if "UCG" in line]


def bcast_8_mib(jobs, placement, **launch):
    return messages_of(jobs.start("survivor", placement, collective=BCAST, count=1 << 20, **launch))


DEV_SHM = {"read-only": "mount -t tmpfs -o ro tmpfs /dev/shm",
           "tiny": "mount -t tmpfs -o size=64k tmpfs /dev/shm",
           "full": "mount -t tmpfs -o size=1m tmpfs /dev/shm && fallocate -l 1m /dev/shm/filler",
           "missing": "mount -t tmpfs tmpfs /dev"}


@pytest.mark.parametrize("trouble", DEV_SHM)
def test_dev_shm_is_not_needed(jobs, trouble):
    """Only shared memory is left to carry the messages."""
    assert bcast_8_mib(jobs, (1, 1), env={"UCX_TLS": "^tcp"},
                       wrap=lambda rank: isolated("--mount", setup=DEV_SHM[trouble])) == []


UCX_LEAKS = NO_LEAK_CHECK  # when it fails to make a worker


@contextlib.contextmanager
def largest_sysv_segment(host, size):
    limit = "/proc/sys/kernel/shmmax"
    before = on_host(host, f"cat {limit}").stdout.strip()
    if on_host(host, f"echo {size} > {limit}", check=False).returncode != 0:
        pytest.skip("a host's limits on SysV memory cannot be set here")
    try:
        yield
    finally:
        on_host(host, f"echo {before} > {limit}")


@pytest.mark.parametrize("env", [{}, {"UCX_TLS": "sm,tcp,self"}], ids=["any", "listed"])
def test_dev_shm_stands_in_for_sysv_memory(jobs, env):
    with largest_sysv_segment(2, 4096):
        assert bcast_8_mib(jobs, (1, 2, 2), env=env | UCX_LEAKS) == []


@pytest.mark.parametrize("size", [4096, 5_000_000], ids=["none", "only enough for UCP"])
def test_a_host_with_no_shared_memory_gets_one_message_and_the_transport(jobs, size):
    tiny = isolated("--mount", setup=DEV_SHM["tiny"])
    with largest_sysv_segment(2, size):
        (message,) = bcast_8_mib(jobs, (1, 1, 2, 2), env=UCX_LEAKS,
                                 wrap=lambda rank: tiny if rank > 1 else [])
    assert "host fh2 is out of shared memory" in message


@pytest.mark.parametrize("shm", ["y", "n"])
@pytest.mark.parametrize("container", ["reads refused", "own pids", "own memory"])
def test_a_rank_in_a_container_takes_another_route(jobs, container, shm):
    """On a node of nine, a Scatter would use single copies if they could."""
    words = {"reads refused": [jobs.programs / "refuse_reads"],
             "own pids": isolated("--pid", "--kill-child", "--mount-proc"),
             "own memory": isolated("--ipc", "--mount", setup="mount -t tmpfs tmpfs /dev/shm")}
    if on_host(1, shlex.join([*map(str, words[container]), "true"]), check=False).returncode != 0:
        pytest.skip("this machine does not allow such a container")
    ranks = jobs.start("survivor", (1,) * 9, collective=SCATTER, count=1 << 16,
                       env={"UCX_BUILTIN_SHM": shm},
                       wrap=lambda rank: words[container] if rank == 1 else [])
    assert messages_of(ranks) == []
