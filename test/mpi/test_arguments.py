"""Unusual but legal buffers, counts and datatypes."""

import pytest

from driver import ran


def test_ranks_describe_the_same_data_with_different_types(ucg):
    ucg.served_by_all(ucg.run("different_types_for_the_same_data"), "bcast")


def test_one_rank_with_a_derived_type_stays_with_the_others(ucg):
    run = ucg.run("one_rank_with_a_derived_type")
    ucg.served_by_all(run, "gatherv", "scatterv")
    assert ran(run, "gatherv", rank=2) == ran(run, "gatherv", rank=0)


def test_arguments_that_mpi_ignores_may_be_null(ucg):
    ucg.served_by_all(ucg.run("ignored_arguments"), "scatter", "scatterv", "gather", "gatherv",
                      "reduce")


def test_every_collective_works_in_place(ucg):
    ucg.served_by_all(ucg.run("in_place"), *set(ucg.algorithms) - {"barrier", "bcast"})


def test_empty_types_and_zero_counts_leave_the_next_call_right(ucg):
    ucg.served_by_all(ucg.run("nothing_to_send"), "alltoallv", "allreduce")


@pytest.mark.parametrize("check", ["n", "y"])
def test_empty_items_match_a_count_of_zero(ucg, check):
    run = ucg.run("empty_items_against_zero_counts", 3, None, {"CHECK": check})
    ucg.served(run, "bcast", calls=300)


def test_a_vector_may_be_shorter_than_the_communicator(ucg):
    ucg.served_by_all(ucg.run("fewer_elements_than_ranks"), "allreduce", "reduce", "bcast", "scan")


def test_blocks_may_lie_gibibytes_apart(ucg):
    ucg.served_by_all(ucg.run("offsets_past_32_bits", 5, "0.0,0.0,0.0,1.0,1.0"), "allgather")


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["1x1x3", "3x1x1"])
@pytest.mark.parametrize("collective", ["bcast", "gather"])
def test_a_call_may_move_more_than_two_gibibytes(ucg, collective, layout):
    ucg.served_by_all(ucg.run(f"huge_{collective}", 3, layout, limit=900), collective)


@pytest.mark.slow
@pytest.mark.only("mpich")
def test_a_count_may_exceed_an_int(ucg):
    run = ucg.run("huge_count", 2, None, limit=900)
    ucg.served_by_all(run, "bcast")
    assert {row["max_bytes"] for row in run.rows("bcast")} == {2**31 + 1}


def test_data_may_lie_before_or_far_behind_the_buffers_address(ucg):
    ucg.served_by_all(ucg.run("odd_bounds"), "allreduce", "allgatherv")


def test_a_type_may_hold_absolute_addresses(ucg):
    ucg.served_by_all(ucg.run("absolute_addresses"), "bcast")


def test_inputs_may_be_read_only(ucg):
    ucg.served_by_all(ucg.run("read_only_input", 4, "2x1x2"))


def test_a_reused_handle_revives_no_old_plan(ucg):
    run = ucg.run("reused_handles", 5, None)
    ucg.served(run, "allgather", "allreduce", calls=24)
    assert "handles were reused" in run.stdout or ucg.mpi.build.sanitizer_runtime


@pytest.mark.only("mpich")
def test_large_count_forms_are_served(ucg):
    run = ucg.run("every_algorithm", 4, "2x1x2", given={"large_count": 1})
    ucg.served_by_all(run)


@pytest.mark.only("mpich")
def test_alltoallw_needs_no_type_for_an_empty_block(ucg):
    ucg.served(ucg.run("no_type_for_empty_blocks", 3, None), "alltoallw")


def test_one_buffer_for_both_sides_of_an_alltoall_is_not_corrupted(ucg):
    ucg.served(ucg.run("one_buffer_for_both_sides", 3, None), "alltoall")
