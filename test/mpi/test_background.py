"""The progress thread, and ranks that sleep while they wait."""

import pytest

from driver import NO_LEAK_CHECK, OVER_TCP, PML


def block_in_each_host_call(ucg, options=()):
    scenario = "collective_ends_behind_each_host_call"
    ucg.served(ucg.run(scenario, 2, None, options=options, limit=60), "allreduce", calls=16)
    run = ucg.run(scenario, 2, None, {"REPRODUCIBLE": "y"}, given={"user_op": 1}, options=options,
                  limit=60)
    ucg.served(run, "allreduce", calls=10)


@pytest.mark.only("openmpi")
@pytest.mark.parametrize("pml", PML)
def test_a_collective_ends_while_a_rank_blocks_in_open_mpi(ucg, pml):
    block_in_each_host_call(ucg, PML[pml])


@pytest.mark.only("mpich")
def test_a_collective_ends_while_a_rank_blocks_in_mpich(ucg):
    block_in_each_host_call(ucg)


@pytest.mark.parametrize("layout, env", [(None, {}), ("0.0,0.0,1.0", OVER_TCP)],
                         ids=["one_node", "tcp"])
def test_a_collective_ends_while_ranks_stay_outside_mpi(ucg, layout, env):
    ucg.served(ucg.run("collective_ends_outside_mpi", 3, layout, env=env), calls=2)


def test_the_tail_of_a_blocking_send_leaves_by_itself(ucg):
    env = OVER_TCP | {"UCG_UCX_ZCOPY_THRESH": "inf", "UCG_UCX_TCP_SNDBUF": "8K",
                      "UCG_UCX_TCP_RCVBUF": "16K"}
    run = ucg.run("tail_of_a_send_leaves_by_itself", 2, "2x1x1", env=env)
    ucg.served(run, "bcast", calls=390)


def test_blocking_calls_in_shared_memory_start_no_thread(ucg):
    run = ucg.run("thread_starts_with_the_first_pending_call", 2, None, given={"threads": 1})
    ucg.served(run, "allreduce", calls=3)


def test_with_no_thread_a_host_without_a_hook_keeps_the_call(ucg):
    run = ucg.run("thread_starts_with_the_first_pending_call", 2, None, {"PROGRESS": "caller"},
                  given={"threads": 0})
    reasons = [row["why"] for row in run.rows("allreduce") if row["algorithm"] == "host"]
    assert reasons == ([] if ucg.mpi.has_progress_hook else
                       ["this MPI has no progress hook, and UCX_BUILTIN_PROGRESS=caller"])


def test_a_users_op_goes_to_a_host_without_a_hook_unless_it_must_be_reproducible(ucg):
    run = ucg.run("user_op_in_each_form", 3, None)
    left = sum(row["calls"] for row in run.rows() if row["algorithm"] == "host")
    assert left == (0 if ucg.mpi.has_progress_hook else 2)
    for progress in ("auto", "caller"):
        run = ucg.run("user_op_in_each_form", 3, None, {"REPRODUCIBLE": "y", "PROGRESS": progress})
        ucg.served(run, "allreduce", calls=3)


def test_the_thread_survives_a_fork(ucg):
    run = ucg.run("child_exits_while_a_call_is_pending", 2, None, env=NO_LEAK_CHECK)
    ucg.served(run, "allreduce")


def test_a_rank_sleeps_in_every_form(ucg):
    run = ucg.run("waits_for_a_late_rank", 2, None, {"WAIT": "sleep"})
    ucg.served(run, "allreduce", calls=4)


def test_the_timeout_counts_only_while_the_program_waits(ucg):
    run = ucg.run("pending_for_longer_than_the_timeout", 2, None, {"TIMEOUT": "2s"})
    ucg.served(run, "allreduce")
