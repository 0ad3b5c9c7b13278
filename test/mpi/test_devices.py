"""Buffers on a GPU, with a stand-in for its runtime."""

import pytest

from driver import with_variable

LAYOUT = "0.0,0.0,1.0"


def runtime(ucg, name="libcuda.so"):
    return ucg.programs / name


def run_long_calls(ucg, settings=None, given=None, **launch):
    launch = launch or {"preload": [runtime(ucg)]}
    run = ucg.run("long_device_calls", 3, LAYOUT, settings,
                  given={"runtime": runtime(ucg)} | (given or {}), **launch)
    return run, sum(int(line.split()[1]) for line in run.stdout.splitlines() if "copies" in line)


def device_calls(run, algorithm):
    return {row["collective"]: row["calls"] for row in run.rows()
            if (row["algorithm"], row["why"]) == (algorithm, "device buffers")}


@pytest.mark.parametrize("name", ["libcuda.so", "libamdhip64.so"])
def test_short_and_non_blocking_calls_are_staged_by_the_runtimes_copy(ucg, name):
    library = runtime(ucg, name)
    ucg.served(ucg.run("staged_device_buffers", 3, LAYOUT, given={"runtime": library},
                       preload=[library]))


def test_long_calls_are_staged_on_request(ucg):
    ucg.served(ucg.run("staged_device_buffers", 3, LAYOUT, {"DEVICE": "stage"},
                       given={"runtime": runtime(ucg), "long": 1}, preload=[runtime(ucg)]))


def test_a_runtime_that_loads_late_is_found(ucg):
    ucg.served(ucg.run("staged_device_buffers", 3, LAYOUT, {"DEVICE": "stage"},
                       given={"runtime": runtime(ucg), "long": 1}))


def test_all_ranks_leave_a_long_call_to_the_host_if_one_has_a_device_buffer(ucg):
    only_rank_1 = with_variable(1, f"LD_PRELOAD={runtime(ucg)}")
    if ucg.mpi.build.sanitizer_runtime:
        pytest.skip("the sanitizer takes LD_PRELOAD")
    run, copies = run_long_calls(ucg, wrap=only_rank_1, polite=False)
    assert device_calls(run, "host") == dict.fromkeys(set(ucg.algorithms) - {"barrier"}, 1)
    assert copies == 0
    for collective in ucg.algorithms:
        assert any(row["algorithm"] != "host" for row in run.rows(collective)), collective


def test_reproducible_reductions_stay_with_ucg(ucg):
    run, copies = run_long_calls(ucg, {"REPRODUCIBLE": "y"})
    on_host = device_calls(run, "host")
    assert "bcast" in on_host and copies > 0
    assert not [name for name in on_host if "reduce" in name or "scan" in name]


def test_the_host_gets_what_ucc_cannot_run(ucg):
    run, copies = run_long_calls(ucg, {"DEVICE": "ucc"}, {"everywhere": 1})
    assert "allgatherv" in device_calls(run, "host") and copies == 0
    assert len(device_calls(run, "host") | device_calls(run, "ucc")) == len(ucg.algorithms) - 1
