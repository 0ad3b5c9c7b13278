"""Objects, threads, processes and worlds that come and go."""

import json

import pytest

from driver import NO_LEAK_CHECK, OVER_TCP


@pytest.mark.parametrize("rounds", [5000, pytest.param(100_000, marks=pytest.mark.slow)])
def test_a_storm_of_communicators_leaves_nothing_behind(ucg, rounds):
    run = ucg.run("communicator_storm", 3, "0.0,0.0,1.0", given={"rounds": rounds}, limit=900)
    ucg.served(run, "allreduce", calls=rounds + 3000)


@pytest.mark.only("openmpi")
def test_eleven_ranks_find_each_other_in_several_steps(ucg):
    ucg.served(ucg.run("free_waits_for_nobody", 11, None), "allreduce", calls=3)


def test_type_op_and_communicator_may_be_freed_while_a_call_is_pending(ucg):
    ucg.needs_hook()
    ucg.served_by_all(ucg.run("free_while_pending", 4, "2x1x2"), "allreduce")


def test_freeing_a_communicator_waits_for_nobody(ucg):
    ucg.served(ucg.run("free_waits_for_nobody", 4, "2x1x2"), "allreduce", calls=3)


def test_a_delete_callback_may_use_the_communicator_that_is_being_freed(ucg):
    ucg.served(ucg.run("collective_inside_free", 4, "2x1x2"), "allreduce", calls=4)


@pytest.mark.threads
@pytest.mark.parametrize("ranks, layout", [(2, None), (3, "0.0,0.0,1.0")])
def test_threads_make_their_first_calls_at_once(ucg, ranks, layout):
    ucg.served(ucg.run("threads", ranks, layout))


def test_finalize_copes_with_live_communicators_and_a_last_collective(ucg):
    run = ucg.run("collective_inside_finalize", 4, "2x1x2")
    ucg.served(run, "bcast", calls=3)
    assert run.stdout + run.stderr == ""


@pytest.mark.parametrize("env", [{}, OVER_TCP], ids=["default", "tcp"])
def test_finalize_loses_nothing_that_a_late_rank_still_needs(ucg, env):
    run = ucg.run("finalize_before_a_late_receiver", 4, "2x1x2", env=env)
    ucg.served(run, "bcast", calls=3)
    assert run.stdout + run.stderr == ""


def test_an_intercommunicator_and_its_merger_are_served(ucg):
    ucg.served(ucg.run("intercommunicator", 4, "2x1x2"))


@pytest.mark.parametrize("found_by", ["command", "path", "wdir"])
def test_spawned_ranks_merge_with_their_parents(ucg, found_by):
    given = {"found_by": found_by}
    if found_by != "command" and ucg.mpi.major == 4 and ucg.mpi.name == "openmpi":
        pytest.skip("the component has no part in finding the program")
    if ucg.mpi.name == "mpich":
        try:
            ucg.run_on_host("spawn_and_merge", 2, given=given, limit=30)
        except AssertionError:
            pytest.skip("this MPICH cannot spawn, even without UCG")
    run = ucg.run("spawn_and_merge", 2, None, {"REPORT": "report.%r.json"}, given=given,
                  env=NO_LEAK_CHECK)
    children = json.loads((run.folder / "children/report.0.json").read_text())["rows"]
    for rows in (run.rows(), children):
        merged = {row["collective"] for row in rows
                  if row["ranks"] == 4 and row["algorithm"] != "host"}
        assert merged == set(ucg.algorithms)


@pytest.fixture
def sessions(ucg):
    if (ucg.mpi.name, ucg.mpi.major) == ("openmpi", 4):
        pytest.skip("Open MPI 4 has no Sessions")


@pytest.mark.threads
@pytest.mark.usefixtures("sessions")
def test_a_session_that_raises_the_thread_level_gets_locks(ucg):
    if ucg.mpi.is_recent_mpich:
        pytest.skip("this MPICH grants a later session only the level that it has already")
    run = ucg.run("session_raises_thread_level", 2, None)
    ucg.served(run, "allreduce")
    assert sum(row["calls"] for row in run.rows("allreduce")) == 1 + 4 * 100_000
    assert "UCG" not in run.stderr


@pytest.mark.usefixtures("sessions")
def test_a_session_may_outlast_the_world(ucg):
    if ucg.mpi.is_intel and \
            ucg.run_on_host("session_around_the_world", 2, succeeds=None).returncode:
        pytest.skip("this Intel MPI refuses MPI_Init after a session, even without UCG")
    ucg.served(ucg.run("session_around_the_world", 2, None), "allreduce", calls=2)


@pytest.mark.usefixtures("sessions")
def test_a_sessions_program_needs_no_mpi_init(ucg):
    run = ucg.run("session_without_init", 3, "0.0,0.0,1.0")
    ucg.served(run)
    assert all(run.rows("allreduce", rank) for rank in range(3))


def test_a_forked_child_exits_without_harming_its_parent(ucg):
    run = ucg.run("child_process_exits", 4, "2x1x2", env=NO_LEAK_CHECK)
    ucg.served(run, "allreduce", calls=3)
