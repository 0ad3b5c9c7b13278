"""Who holds a job up: one verdict, which names the end of the chain and nobody else."""

import re
import socket

import pytest

from driver import NO_LEAK_CHECK

CULPRIT = r"waits for world rank (\d+) \(host (\S+), pid (\d+)\)"
FOUR_NODES = "4x1x2"


def verdicts(ucg):
    return (ucg.mpi.folder / "verdicts").read_text().splitlines()


def identity(ucg, rank):
    return str(rank), socket.gethostname(), (ucg.mpi.folder / f"pid.{rank}").read_text()


@pytest.mark.parametrize("given, last", [
    ({"form": 0}, "whose last collective there was call 2, bcast"),
    ({"form": 1, "first": 1}, "which has made no collective call there")],
    ids=["blocking", "first_and_non_blocking"])
@pytest.mark.any_mpi
def test_the_watchdog_names_the_stuck_rank_across_communicators_and_waits_on(ucg, given, last):
    run = ucg.run("rank_5_is_stuck", 8, FOUR_NODES, {"WATCHDOG": "3s"}, given=given)
    ucg.served(run, "allreduce", calls=2)
    (verdict,) = verdicts(ucg)
    assert re.findall(CULPRIT, verdict) == [identity(ucg, 5)]
    assert verdict.startswith("UCG: allreduce on half of 4 ranks: after UCX_BUILTIN_WATCHDOG=3s, "
                              f"call {1 if 'first' in given else 3} waits")
    assert verdict.endswith(last)


@pytest.mark.only("openmpi")
def test_the_timeout_gives_the_same_verdict_and_blames_nobody_else(ucg):
    ucg.run("rank_5_is_stuck", 8, FOUR_NODES, {"TIMEOUT": "3s"}, given={"form": 0}, succeeds=False)
    (verdict,) = [line for line in verdicts(ucg) if "waits for" in line]
    assert re.findall(CULPRIT, verdict) == [identity(ucg, 5)] and "TIMEOUT=3s" in verdict


@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
def test_another_rank_speaks_if_the_first_does_not_answer(ucg):
    run = ucg.run("rank_0_is_stopped", 4, "2x1x2", {"WATCHDOG": "3s"}, env=NO_LEAK_CHECK)
    ucg.served(run, "allreduce", calls=2)
    (verdict,) = verdicts(ucg)
    assert re.findall(CULPRIT, verdict) == [identity(ucg, 0)]
    assert verdict.endswith("which does not answer")


@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
def test_a_cycle_is_a_deadlock(ucg):
    run = ucg.run("three_ranks_deadlock", 4, None, {"TIMEOUT": "3s"}, succeeds=False)
    (verdict,) = [line for line in run.stderr.splitlines() if "waits for" in line]
    assert verdict.startswith("UCG: deadlock after UCX_BUILTIN_TIMEOUT=3s: ")
    assert re.findall(r"world rank (\d), in call 1, allreduce on [^;]* world rank (\d)",
                      verdict) == [("0", "1"), ("1", "2"), ("2", "0")]
