"""Nothing legal hangs, whatever else the program does and in whatever order."""

import pytest

from driver import OVER_TCP


def test_the_hosts_messages_move_while_a_rank_waits_in_a_collective(ucg):
    run = ucg.run("host_traffic_moves_during_a_collective", 4, None)
    ucg.served_by_all(run, "barrier")


def test_a_collective_moves_while_a_rank_waits_in_the_host(ucg):
    ucg.served_by_all(ucg.run("collective_moves_during_a_host_call"), "allreduce")


@pytest.mark.parametrize("first, layout, env", [("bcast", None, {}), ("barrier", "2x1x2", {}),
                                                ("bcast", "4x1x1", OVER_TCP)],
                         ids=["one_node", "two_nodes", "tcp"])
def test_a_rank_that_returns_owes_the_others_nothing(ucg, first, layout, env):
    run = ucg.run("nothing_is_left_queued", 4, layout, given={"first": first}, env=env)
    ucg.served_by_all(run, "barrier", "bcast", "allreduce", "reduce")


def test_a_first_non_blocking_call_waits_for_nobody(ucg):
    ucg.served(ucg.run("set_up_never_blocks", 4, "2x1x2"), "barrier", "allreduce")


def test_a_wildcard_receive_catches_no_message_of_ucgs(ucg):
    ucg.served(ucg.run("wildcard_receive_catches_nothing", 4, "2x1x2"), calls=50)


def test_nothing_relies_on_buffering(ucg):
    run = ucg.run("every_algorithm", 4, "2x1x2", {"SHM": "n"}, env={"UCX_RNDV_THRESH": "0"})
    ucg.served_by_all(run)


@pytest.mark.parametrize("layout", ["1x1x3", "3x1x1"])
@pytest.mark.parametrize("calls, late", [(50_000, 500),
                                         pytest.param(1_000_000, 5000, marks=pytest.mark.slow)])
def test_a_late_receiver_is_not_flooded(ucg, calls, late, layout):
    run = ucg.run("flood", 3, layout, given={"calls": calls, "late_milliseconds": late},
                  limit=900)
    ucg.served(run, "bcast", "reduce", calls=calls)


def test_counters_wrap_around_a_pending_call(ucg):
    ucg.served(ucg.run("counters_wrap", 2, None), "allreduce", calls=70_000)


def test_persistent_requests_read_fresh_data_and_start_in_any_order(ucg):
    ucg.served_by_all(ucg.run("persistent_requests", 5, "0.0,0.0,0.0,1.0,1.0"), "gather")


def test_all_three_forms_run_on_ucg(ucg):
    ucg.served(ucg.run("each_form_once", 2, None), "allreduce", calls=3)


def test_many_requests_complete_beside_the_hosts_in_every_wait_and_test(ucg):
    run = ucg.run("requests_mix_with_the_hosts", 4, "2x1x2")
    ucg.served(run, *set(ucg.algorithms) - {"barrier"}, calls=36)
