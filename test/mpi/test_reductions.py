"""What reductions compute, down to the last bit."""

from collections import Counter

import pytest
from driver import layout_of

REDUCTIONS = ["allreduce", "reduce", "reduce_scatter", "reduce_scatter_block", "scan", "exscan"]
RADIX_FOUR = {f"DEGREE_{level}_{way}": 4 for level in ("INTER", "INTRA")
              for way in ("FANIN", "FANOUT")}


def test_min_and_max_respect_signedness(ucg):
    ucg.served(ucg.run("signedness", 2, None), "allreduce", calls=100)


def test_every_type_and_op_is_right_at_every_length_of_tail(ucg):
    ucg.served(ucg.run("vector_body_and_tail", 2, None), "allreduce", calls=130 * 250)


def test_a_half_precision_sum_is_rounded_once(ucg):
    if ucg.mpi.has_standard_abi or (ucg.mpi.name, ucg.mpi.major) == ("openmpi", 4):
        pytest.skip("this MPI's C interface has no such type")
    ucg.served(ucg.run("half_precision", 3, None), "allreduce")


def test_logical_ops_are_not_bitwise(ucg):
    ucg.served(ucg.run("logical_ops", 2, None), "allreduce", calls=100)


def test_minloc_and_maxloc_break_ties_by_the_lowest_index(ucg):
    ucg.served_by_all(ucg.run("ties_between_padded_pairs"), "allreduce")


def test_all_ranks_get_the_same_bits_even_from_nans_and_zeros(ucg):
    ucg.served_by_all(ucg.run("same_bits_on_all_ranks", settings=RADIX_FOUR), "allreduce")


def test_the_order_of_arrival_changes_no_bit(ucg):
    ucg.served_by_all(ucg.run("same_bits_whoever_comes_first", settings=RADIX_FOUR), "allreduce")


def test_reproducible_sums_ignore_count_position_placement_and_hints(ucg):
    def sums(layout, **settings):
        run = ucg.run("distinct_sums", 6, layout, settings)
        ucg.served(run, *REDUCTIONS)
        return run.stdout.splitlines()

    def results_of_each(lines):
        return Counter(line.split()[0] for line in lines)

    assert results_of_each(sums("3x1x2"))["allreduce"] > 1, "these terms prove nothing"
    on_one_node = sums(None, REPRODUCIBLE="y")
    assert results_of_each(on_one_node) == dict.fromkeys(REDUCTIONS, 1)
    assert sums(layout_of([0, 1, 2, 0, 1, 0]), REPRODUCIBLE="y", **RADIX_FOUR) == on_one_node


def test_a_non_commutative_op_follows_rank_order(ucg):
    ucg.served_by_all(ucg.run("non_commutative_op", 6, layout_of([0, 1] * 3)), *REDUCTIONS)
