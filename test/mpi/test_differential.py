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
    "even": (even, {}, {}),
    "uneven": (uneven, {}, {}),
    "tcp": (lambda dice: (dice.randint(3, 4), None), {"SHM": "n"}, OVER_TCP),
    "checked": (uneven, {"CHECK": "y", "REPRODUCIBLE": "y"}, {}),
}


@pytest.mark.parametrize("launch", LAUNCHES)
def test_random_calls_match_the_reference(ucg, launch, request):
    given = {name: request.config.getoption(name) for name in ("seed", "cases", "first_case")}
    dice = random.Random(f"{given['seed']} {launch}")
    draw_layout, settings, env = LAUNCHES[launch]
    degrees = {f"DEGREE_{level}_{way}": dice.randint(2, 5) for level in ("INTER", "INTRA")
               for way in ("FANIN", "FANOUT")}

    try:
        run = ucg.run("differential", *draw_layout(dice), settings | degrees, given=given, env=env,
                      limit=180 + given["cases"] // 10)
    except AssertionError as failure:
        cases = sorted({int(case) for case in re.findall(r"was at case (\d+)", str(failure))})
        replay = (f"/usr/bin/python3 -m pytest '{__file__}::{request.node.name}' "
                  f"--build={ucg.mpi.build.folder} --seed={given['seed']}")
        lines = [f"{replay} --first-case={case} --cases=1" for case in cases[:1]]
        raise AssertionError("\n".join([str(failure), "Replay with:", *lines,
                                        f"{replay} --cases={given['cases']}"])) from None

    tally = dict(map(str.split, run.stdout.splitlines()))
    assert given["cases"] < 500 or set(tally) == set(ucg.algorithms)
    for collective, calls in tally.items():
        ucg.served(run, collective, calls=int(calls))
