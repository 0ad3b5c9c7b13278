"""Gapped types, uneven counts, neighbourhoods and intercommunicators."""

import json

import pytest

from driver import OVER_TCP, ran

# Ranks, layout, settings and other variables.
LAUNCHES = {
    "one_node": (4, None, {}, {}),
    "two_nodes": (6, "0.0,1.0,1.0,0.0,1.0,0.0", {}, {}),
    "tcp": (3, None, {"SHM": "n"}, OVER_TCP),
}
NEIGHBORS = [f"neighbor_{name}"
             for name in ("allgather", "allgatherv", "alltoall", "alltoallv", "alltoallw")]


def launch(ucg, scenario, name, **given):
    ranks, layout, settings, env = LAUNCHES[name]
    return ucg.run(scenario, ranks, layout, settings, env=env, given=given)


@pytest.mark.parametrize("name", LAUNCHES)
def test_random_types_lie_where_the_host_unpacks_them(ucg, name):
    ucg.served(launch(ucg, "random_types", name, cases=150), "alltoall", calls=450)


@pytest.mark.parametrize("layout", [None, "2x1x1"], ids=["one_node", "two_nodes"])
@pytest.mark.parametrize("mebibytes", [32, pytest.param(256, marks=pytest.mark.slow)])
def test_a_long_gapped_buffer_is_not_copied(ucg, mebibytes, layout):
    run = ucg.run("long_gapped_calls", 2, layout, given={"mebibytes": mebibytes})
    ucg.served(run, "bcast", "alltoall", "allreduce")


@pytest.mark.parametrize("name", LAUNCHES)
def test_random_neighbourhoods(ucg, name):
    ucg.served(launch(ucg, "random_neighborhoods", name, cases=30), *NEIGHBORS, calls=20)


def test_check_accepts_neighbourhoods(ucg):
    run = ucg.run("random_neighborhoods", 3, None, {"CHECK": "y"}, given={"cases": 9, "checked": 1})
    ucg.served(run, *NEIGHBORS)


def test_empty_blocks_go_one_way_for_ever(ucg):
    run = ucg.run("empty_blocks_one_way", 3, "3x1x1")
    ucg.served(run, "neighbor_alltoallv", calls=100_000)


def test_a_variable_leaves_neighbourhoods_to_the_host(ucg):
    run = ucg.run("neighbours_on_a_ring", 3, None, {"NEIGHBOR_ALGORITHM": "host"})
    assert ran(run, "neighbor_alltoall") == {"host"}
    assert "host" not in ran(run, "alltoall")


@pytest.mark.parametrize("name", LAUNCHES)
def test_random_intercommunicators(ucg, name):
    run = launch(ucg, "random_intercommunicators", name, cases=15)
    ucg.served(run, "barrier", "bcast", "reduce", "gatherv", "scatterv", "alltoallv", "alltoallw",
               calls=10)


def test_auto_follows_the_sizes_that_the_ranks_agree_on(ucg):
    run = ucg.run("uneven_counts_of_changing_size", 8, "2x1x4", env=OVER_TCP)
    ucg.served(run, "alltoallv", "gatherv", "allgatherv", calls=121)
    rows = {row["algorithm"]: row for row in run.rows("alltoallv")}
    assert rows.pop("linear")["max_bytes"] > 16000
    assert set(rows) <= {"node_leaders", "node_aware", "bruck"}
    assert sum(row["calls"] for row in rows.values()) >= 39


def test_rules_follow_them_too(ucg):
    rules = ucg.mpi.folder / "rules.json"
    rules.write_text(json.dumps({"version": 1, "rules": [
        {"collective": "gatherv", "bytes": {"max": 100}, "algorithm": "binomial"}]}))
    run = ucg.run("uneven_counts_of_changing_size", 3, None, {"RULES": rules})
    assert {row["algorithm"]: row["chosen_by"] for row in run.rows("gatherv")} == {
        "binomial": "rule", "linear": "auto"}
    assert run.stderr == ""


def test_a_short_gatherv_goes_by_nodes_and_waits_for_no_root(ucg):
    run = ucg.run("gatherv_waits_for_no_root", 8, "2x1x4", env=OVER_TCP, limit=60)
    assert ran(run, "gatherv") <= {"node_aware", "knomial", "binomial"}
    ucg.served(run, "gatherv", calls=20)
