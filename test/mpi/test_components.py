"""Calls that go to another component than builtin."""

import pytest

from driver import OVER_TCP, rows_of_size, with_variable

UCC_SERVES = {"barrier", "bcast", "allreduce", "reduce", "allgather", "alltoall", "gather",
              "reduce_scatter_block"}


@pytest.fixture
def plugin(build):
    return {"PLUGIN": build.folder / "examples/libcomponent.so", "ALLREDUCE_ALGORITHM": "plugin",
            "FALLBACK": None}


@pytest.fixture
def ucc(ucg):
    """A driver whose sweeps run only `ucc` and `auto`."""
    if not (ucg.mpi.build.lib / "ucx/libucg_ucc.so").exists():
        pytest.skip("built without UCC")
    ucg.algorithms = dict.fromkeys(ucg.algorithms, {"ucc": 0})
    return ucg


def messages(run):
    return [line for line in run.stderr.splitlines() if line.startswith("UCG: ")]


def outcomes(run, size):
    return {(row["algorithm"] == "plugin", row["asked"], *row["fallbacks"]): row["calls"]
            for row in rows_of_size(run, "allreduce", size) if row["algorithm"] != "host"}


def test_a_plugin_gets_the_blocking_calls_that_it_serves(ucg, plugin):
    run = ucg.run("sums_of_doubles", 3, None, plugin)
    assert outcomes(run, 24)[True, None] == 10
    assert list(outcomes(run, 800)) == [(False, "plugin", "not_served")]
    assert ["does not serve this call" in message for message in messages(run)] == [True]


@pytest.mark.parametrize("odd_rank, odd, cause", [
    (0, "--chdir=/", "libcomponent.so: cannot open"), (2, "--chdir=/", "on another rank"),
    (1, "UCX_BUILTIN_TIMEOUT=100s", "on another rank")])
def test_all_ranks_do_without_a_component_that_one_cannot_use(ucg, plugin, odd_rank, odd, cause):
    (ucg.mpi.folder / "libcomponent.so").symlink_to(plugin["PLUGIN"])
    run = ucg.run("sums_of_doubles", 3, None, plugin | {"PLUGIN": "./libcomponent.so"},
                  wrap=with_variable(odd_rank, odd.replace("=/", f"={ucg.mpi.folder.parent}")))
    assert cause in messages(run)[0]
    assert list(outcomes(run, 24)) == [(False, "plugin", "not_served")]


@pytest.mark.parametrize("step", ["create", "test", "late_test", "before_allgather",
                                  "last_allgather"])
def test_all_ranks_do_without_a_team_that_fails_on_one(ucg, plugin, step):
    run = ucg.run("sums_of_doubles", 3, None,
                  plugin | {"PLUGIN": ucg.programs / "libfailing_team.so"},
                  wrap=with_variable(1, f"TEAM_FAILS_IN={step}"),
                  env={"TEAM_GATHERS": int(step.endswith("allgather"))}, limit=30)
    assert "failed on another rank" in messages(run)[0]
    assert list(outcomes(run, 24)) == [(False, "plugin", "not_served")]


def test_reproducibility_outranks_a_component(ucg, plugin):
    run = ucg.run("sums_of_doubles", 2, None, plugin | {"REPRODUCIBLE": "y"})
    assert list(outcomes(run, 24)) == [(False, None)]


@pytest.mark.parametrize("scenario, expected", [("in_place", UCC_SERVES - {"barrier", "bcast"}),
                                                ("differential", UCC_SERVES)])
@pytest.mark.parametrize("env", [{}, OVER_TCP | {"UCC_UCX_TLS": "tcp,self"}], ids=["shm", "tcp"])
def test_ucc_gives_right_results(ucc, scenario, expected, env):
    given = {"seed": 1, "cases": 600, "first_case": 0, "right_counts": 1}  # UCC compares none
    run = ucc.run(scenario, 4, "2x1x2", env=env, given=given)
    ucc.served(run, *expected)
    assert expected <= {row["collective"] for row in run.rows() if row["algorithm"] == "ucc"}
