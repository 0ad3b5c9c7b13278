"""Random calls on random layouts, against a reference that uses no MPI."""

import random
import re

import pytest

from driver import OVER_TCP


def uneven(dice):
    places = [f"{dice.randrange(3)}.{dice.choice('0011*')}" for _ in range(dice.randint(3, 7))]
    return len(places), ",".join(places)


def even(dice):
    nodes, sockets, each = dice.choice([(2, 2, 2), (3, 1, 2), (2, 1, 3), (1, 3, 2), (3, 2, 1)])
    return nodes * sockets * each, f"{nodes}x{sockets}x{each}"


# For each launch: how its ranks and layout are drawn, its settings and its other variables.
LAUNCHES = {
    "pair": (lambda dice: (2, None), {}, {}),
    "one_node": (lambda dice: (dice.randint(3, 6), None), {}, {}),
    "even": (even, {"WAIT": "sleep"}, {}),
    "uneven": (uneven, {}, {}),
    "tcp": (lambda dice: (dice.randint(3, 4), None), {"SHM": "n"}, OVER_TCP),
    "checked": (uneven, {"CHECK": "y", "REPRODUCIBLE": "y"}, {}),
}


SIMPLIFICATIONS = ("one_call", "blocking_only", "plain_types", "right_counts",
                   "default_floating_point")


def shrink(fails, given, case):
    """The simplest options that still fail, from those that failed in this case."""
    def adopt(**changes):
        nonlocal given
        if still_fails := fails(given | changes):
            given = given | changes
        return still_fails

    cases = 1
    while case - cases >= given["first_case"] and not adopt(first_case=case - cases + 1,
                                                            cases=cases):
        cases *= 4
    for simplification in SIMPLIFICATIONS:
        adopt(**{simplification: 1})
    any(adopt(most_bytes=16 ** power) for power in range(6))
    return given


def test_a_failure_shrinks_to_what_it_needs():
    def fails(given):
        cases = range(given["first_case"], given["first_case"] + given["cases"])
        return (38 in cases and 40 in cases and "plain_types" not in given
                and given.get("most_bytes", 1 << 30) > 352)

    assert shrink(fails, {"first_case": 0, "cases": 600}, 40) == {
        "first_case": 37, "cases": 4, "one_call": 1, "blocking_only": 1, "right_counts": 1,
        "default_floating_point": 1, "most_bytes": 4096}


def run_or_shrink(launch, given, limit):
    """`launch(given, limit)` runs the scenario. A failure ends with its simplest command."""
    def fails(simpler):
        nonlocal simplest
        try:
            launch(simpler, 20)
        except AssertionError as failure:
            simplest = failure
            return True
        return False

    try:
        return launch(given, limit)
    except AssertionError as failure:
        first = simplest = failure
    if cases := re.findall(r"was at case (\d+)", str(first)):
        shrink(fails, given, min(map(int, cases)))
    raise AssertionError(f"{first}\n\nThe simplest run that fails too:\n{simplest}")


def test_each_simplification_leaves_a_valid_test(ucg):
    given = dict.fromkeys(SIMPLIFICATIONS, 1) | {"most_bytes": 256}
    run = ucg.run("differential", 3, None, given=given | {"seed": 1, "first_case": 0, "cases": 99})
    ucg.served(run, "allreduce")
    assert "UCG:" not in run.stderr


# More than the 64 slots of an arena, and than the members that connect at set-up.
@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
@pytest.mark.parametrize("layout", [None, "3x2x12"])
def test_random_calls_on_72_ranks(ucg, layout):
    given = {"seed": 2, "first_case": 0, "cases": 40, "most_bytes": 40000}
    run = ucg.run("differential", 72, layout, given=given, limit=600)
    assert any(row["ranks"] == 72 and row["algorithm"] != "host" for row in run.rows("alltoall"))
    ucg.served(run, "allreduce")


@pytest.mark.parametrize("launch", LAUNCHES)
def test_random_calls_match_the_reference(ucg, launch, request):
    given = {name: request.config.getoption(name) for name in ("seed", "cases", "first_case")}
    dice = random.Random(f"{given['seed']} {launch}")
    draw_layout, settings, env = LAUNCHES[launch]
    degrees = {f"DEGREE_{level}_{way}": dice.randint(2, 5) for level in ("INTER", "INTRA")
               for way in ("FANIN", "FANOUT")}
    ranks, layout = draw_layout(dice)
    if "CHECK" in settings:
        given["checked"] = 1

    run = run_or_shrink(lambda options, limit: ucg.run(
        "differential", ranks, layout, settings | degrees, given=options, env=env, limit=limit),
        given, 180 + given["cases"] // 10)
    tally = dict(map(str.split, run.stdout.splitlines()))
    assert given["cases"] < 500 or set(tally) == set(ucg.algorithms)
    for collective, calls in tally.items():
        ucg.served(run, collective, calls=int(calls))
