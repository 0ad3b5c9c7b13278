"""Layouts, bindings and transports."""

import json

import pytest

from driver import OVER_TCP, layout_of, pinned, ran
from launching import CPUS

pytestmark = pytest.mark.any_mpi

needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")


def socket_for_each_cpu():
    """Makes hwloc see each of the machine's CPUs as a socket, and keep the real bindings."""
    return {"HWLOC_SYNTHETIC": f"pack:{CPUS[-1] + 1} core:1 pu:1", "HWLOC_THISSYSTEM": 1}


def with_sockets(bindings):
    """The launcher must not see the simulated machine, so only the ranks get it."""
    variables = [f"{name}={value}" for name, value in socket_for_each_cpu().items()]
    return lambda rank: [*pinned(bindings)(rank), "env", *variables]


def test_uneven_nodes_and_shuffled_ranks_keep_rank_order(ucg):
    ucg.served_by_all(ucg.run("shuffled_ranks", 8, layout_of([0, 0, 0, 1, 2, 2, 2, 2])))


@needs_two_cpus
def test_sockets_come_from_hwloc(ucg):
    run = ucg.run("barrier_bcast_allreduce", 4, None,
                  {"ALLREDUCE_ALGORITHM": 8, "BARRIER_ALGORITHM": 7, "FALLBACK": "error"},
                  wrap=with_sockets([[0], [1], [0], [1]]))
    ucg.served(run, "barrier", "bcast", "allreduce")
    # With one rank a socket, or none bound, these would have given way.
    assert {row["id"] for row in run.rows("allreduce")} == {8}
    assert {row["id"] for row in run.rows("barrier")} == {7}


@needs_two_cpus
def test_ranks_with_different_bindings_agree(ucg):
    run = ucg.run("barrier_bcast_allreduce", 3, None, {"BARRIER_ALGORITHM": 3},
                  wrap=with_sockets([[0], [0, 1], range(len(CPUS))]))
    ucg.served(run, "barrier", "bcast", "allreduce")
    for rank in range(3):
        assert [(row["id"], len(row["fallbacks"])) for row in run.rows("barrier", rank)] == [(2, 1)]
        for collective in ("bcast", "allreduce"):
            assert ran(run, collective, rank) == ran(run, collective)


def test_ranks_that_share_a_cpu_take_turns(ucg):
    """With a time slice for each step, this would take many times its limit."""
    run = ucg.run("many_barriers", 8, None, wrap=pinned([[0]] * 8), polite=False, limit=60)
    ucg.served(run, "barrier", calls=10_000)


def test_every_algorithm_copes_with_one_large_pair(ucg):
    ucg.served_by_all(ucg.run("one_large_pair"), "alltoallv")


def test_sizes_that_one_pair_knows_do_not_split_the_choice(ucg):
    """A rank that went by its own 8 MiB would take the second rule, and the others the first."""
    rules = [{"collective": "alltoallv", "bytes": {"max": 1024}, "algorithm": "pairwise"},
             {"collective": "alltoallv", "algorithm": "linear"}]
    (ucg.mpi.folder / "rules.json").write_text(json.dumps({"version": 1, "rules": rules}))
    run = ucg.run("one_large_pair_without_hints", 4, "2x1x2", {"RULES": "rules.json"})
    ucg.served(run, "alltoallv")
    choices = {(row["chosen_by"], row["algorithm"])
               for rank in range(4) for row in run.rows("alltoallv", rank)}
    assert choices in ({("rule", "pairwise")}, {("rule", "linear")})


@pytest.mark.threads
def test_every_algorithm_in_shared_memory(ucg):
    ucg.served_by_all(ucg.run("every_algorithm", 4, "1x2x2"))


def test_every_algorithm_over_tcp_alone(ucg):
    run = ucg.run("every_algorithm", 4, None, {"SHM": "n"}, env=OVER_TCP)
    ucg.served_by_all(run)
