"""The numbered algorithms and their fallbacks."""

import pytest

from driver import layout_of

pytestmark = pytest.mark.any_mpi

LAST_ID = {"bcast": 4, "allreduce": 8, "barrier": 7}
SMALL = 16384

SWITCH = (", and switch to Recursive doubling or Ring Algorithm which may have unexpected "
          "performance")
NON_COMMUTATIVE = "Current algorithm does not support non commutative operation" + SWITCH
LARGE_DATATYPE = "Current algorithm does not support large datatype" + SWITCH
UNBOUND = "Current algorithm don't support bind-to none case, switch to default algorithm"
UNEVEN_NODES = "Current algorithm don't support ppn unbalance case, switch to default algorithm"
SCATTERED = ("Current algorithm demand rank number is continous. Switch default algorithm whose "
             "performance may be not the best")
UNEVEN_SOCKETS = ("Warning: process number in every socket must be same in socket-aware algorithm, "
                  "please make sure ppn must be even and '--map-by socket' included.")
TO_NODE_AWARE = "Switch to corresponding node-aware algorithm already."

# With Allreduce 8, Bcast 3 and Barrier 7 asked for: the scenario, the layout, the messages, and
# the ids that then run a small Allreduce, a large one, the Bcast and the Barrier.
FALLBACKS = {
    "non_commutative": ("small_and_large_non_commutative", "1x2x2", [NON_COMMUTATIVE], [1, 4]),
    "large_datatype": ("small_and_large_of_wide_elements", "1x2x2", [LARGE_DATATYPE], [1, 4]),
    "unbound": ("small_and_large", "0.0,0.0,0.1,0.*", [UNBOUND], [2, 4, 3, 2]),
    "uneven_nodes": ("small_and_large", layout_of([0, 0, 0, 1]), [UNEVEN_NODES], [2, 4, 2, 2]),
    "scattered_ranks": ("small_and_large", layout_of([0, 1, 0, 1]), [SCATTERED], [2, 4, 2, 2]),
    "uneven_sockets": ("small_and_large", "0.0,0.0,0.0,0.1", [UNEVEN_SOCKETS, TO_NODE_AWARE],
                       [7, 7, 3, 6]),
    "one_rank_a_socket": ("small_and_large", "2x2x1", [], [7, 7, 3, 6]),
}
ASKED = {"ALLREDUCE_ALGORITHM": 8, "BCAST_ALGORITHM": 3, "BARRIER_ALGORITHM": 7}


def own_stderr(rank):
    return ["sh", "-c", f'exec "$@" 2>stderr.{rank}', "sh"]


def ids(rows):
    return {row["id"] for row in rows}


@pytest.mark.parametrize("number", range(1, max(LAST_ID.values()) + 1))
def test_each_id_runs_when_its_variable_names_it(ucg, number):
    collectives = [collective for collective, last in LAST_ID.items() if number <= last]
    settings = {f"{collective.upper()}_ALGORITHM": number for collective in collectives}
    run = ucg.run("barrier_bcast_allreduce", settings=settings | {"FALLBACK": "error"})
    ucg.served(run, *collectives, calls=8)
    for collective in collectives:
        (row,) = run.rows(collective)
        assert (row["id"], row["ranks"], row["chosen_by"]) == (number, 8, "variable")
        assert ucg.algorithms[collective][row["algorithm"]] == number
        assert not row["fallbacks"]


@pytest.mark.parametrize("case", FALLBACKS)
def test_a_fallback_is_announced_once_by_rank_zero_and_reported(ucg, case):
    scenario, layout, messages, expected = FALLBACKS[case]
    run = ucg.run(scenario, 4, layout, ASKED | {"FALLBACK": None}, given={"ints": 9},
                  wrap=own_stderr)
    first, *others = [(run.folder / f"stderr.{rank}").read_text() for rank in range(4)]
    assert [first.count(message) for message in messages] == [1] * len(messages)
    assert bool(first) == bool(messages)
    assert not any(others)

    allreduces = [row for row in run.rows("allreduce") if row["max_bytes"] > SMALL // 2]
    observed = [[row for row in allreduces if row["min_bytes"] < SMALL],
                [row for row in allreduces if row["max_bytes"] >= SMALL],
                run.rows("bcast"), run.rows("barrier")]
    assert [ids(rows) for rows in observed[:len(expected)]] == [{number} for number in expected]
    for row in allreduces:
        assert ucg.algorithms["allreduce"][row["asked"]] == 8
        assert len(row["fallbacks"]) == 1


@pytest.mark.parametrize("ints, threshold", [(8, None), (9, 36)])
def test_an_element_at_the_threshold_is_not_large(ucg, ints, threshold):
    settings = ASKED | {"FALLBACK": "error", "LARGE_DATATYPE_THRESHOLD": threshold}
    run = ucg.run("small_and_large_of_wide_elements", 4, "1x2x2", settings, given={"ints": ints})
    assert ids(run.rows("allreduce")) == {8}


def test_ranks_dealt_round_robin_over_three_sockets_are_balanced(ucg):
    run = ucg.run("small_and_large", 6, "0.0,0.1,0.2,0.0,0.1,0.2", ASKED | {"FALLBACK": "error"})
    assert ids(run.rows("allreduce")) == {8}


def test_a_quiet_fallback_shows_only_in_the_report(ucg):
    run = ucg.run("small_and_large", 3, layout_of([0, 0, 1]), ASKED | {"FALLBACK": "quiet"})
    assert run.stderr == ""
    assert [(row["id"], len(row["fallbacks"])) for row in run.rows("bcast")] == [(2, 1)]


def test_a_fallback_can_be_an_error(ucg):
    run = ucg.run("one_allreduce", 3, layout_of([0, 0, 1]), ASKED | {"FALLBACK": "error"},
                  succeeds=False)
    assert run.stderr.count(UNEVEN_NODES) == 1


def test_auto_fits_any_layout_and_says_nothing(ucg):
    run = ucg.run("small_and_large", 5, "0.0,1.*,0.1,0.1,2.0", {"FALLBACK": "error"})
    ucg.served(run, "allreduce", "bcast", "barrier")
    assert run.stderr == ""
    assert not any(row["fallbacks"] for row in run.rows())
