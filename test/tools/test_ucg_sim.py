"""ucg_sim, as installed, and auto's choices as it sees them."""

import csv
import json

import pytest

PLATFORM = """<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">{}</platform>
"""
CLUSTER = """<cluster id="all" prefix="n" suffix="" radical="0-11" speed="1Gf" bw="{}" lat="{}"
             bb_bw="{}" bb_lat="0us"/>"""


@pytest.fixture
def ucg_sim(build, tmp_path):
    return lambda arguments, **how: build.run([build.bin / "ucg_sim", *arguments.split()],
                                              tmp_path, **how)


@pytest.fixture
def rows(ucg_sim):
    return lambda arguments, **how: json.loads(ucg_sim(f"--json {arguments}", **how).stdout)["rows"]


@pytest.fixture
def cluster(tmp_path):
    def write(bandwidth="1GBps", latency="50us", backbone="1TBps"):
        (tmp_path / "ours.xml").write_text(
            PLATFORM.format(CLUSTER.format(bandwidth, latency, backbone)))
        return "--platform ours.xml"
    return write


@pytest.mark.parametrize("platform", ["fat-tree", "dragonfly", "torus"])
@pytest.mark.parametrize("layout", ["1x1x1", "2x1x1", "7x2x1"])
def test_every_algorithm_runs_to_its_end(rows, platform, layout):
    found = rows(f"-p {platform} -l {layout} -c all -s 0,20,5M")
    assert len({row["collective"] for row in found}) == 17
    for row in found:
        moves_data = layout != "1x1x1" and (row["bytes"] > 0 or row["collective"] == "barrier")
        assert row["simulated_us"] > 1 or not moves_data, row


def test_it_marks_what_a_run_would_choose(build, tmp_path, rows):
    found = rows("-l 5x2x3 -c allreduce -s 256K")
    answer = json.loads(build.run([build.bin / "ucg_info", *"--explain allreduce --layout 5x2x3 "
                                   "--bytes 256K --crowding 1 --network rdma --json".split()],
                                  tmp_path).stdout)
    assert [row["algorithm"] for row in found if row["auto"]] == [answer["algorithm"]]
    assert len(found) == len(answer["candidates"])
    times = [row["simulated_us"] for row in found]
    assert times == sorted(times)


@pytest.mark.parametrize("arguments, expected", [
    ("-c bcast -s 5000001 -a node_chain", 3 * 5000001),
    ("-c allreduce -s 9000008 -a recursive_doubling", 2 * 16 * 9000008),
    ("-c alltoall -s 9000001 -a pairwise", 16 * 12 * 9000001),
    ("-c alltoallv -s 100 -a linear", 16 * 12 * 100),
])
def test_segments_add_up_to_the_bytes_that_the_algorithm_sends(rows, arguments, expected):
    (row,) = rows(f"-l 4x1x4 {arguments}")
    assert row["network_bytes"] == expected


def test_a_mockup_runs_if_it_is_named(rows):
    (row,) = rows("-l 4x1x4 -c allgather -s 100 -a allgather_as_gather_bcast")
    assert row["forecast_us"] is None
    assert row["network_bytes"] >= (12 + 3 * 16) * 100  # to the root's node, and to the others


def test_a_platform_file_gives_latency_and_bandwidth(rows, cluster):
    short, long = rows(f"{cluster()} -l 2x1x1 -c bcast -a linear -s 1,10000000")
    assert short["simulated_us"] == pytest.approx(2 * 50, rel=0.05)
    assert long["simulated_us"] == pytest.approx(2 * 50 + 10000, rel=0.01)


def test_a_calibration_or_a_link_sets_the_rate(rows, tmp_path):
    (tmp_path / "job.json").write_text('{"version":2,"model":{"link_byte_ps":4000},"rules":[]}')
    call = "-l 9x1x1 --network tcp -c bcast -s 16000000 -a auto"
    (calibrated,) = rows(call, env={"UCX_BUILTIN_RULES": "job.json"})
    (nominal,) = rows(f"{call} --link 2")
    for time in (calibrated["simulated_us"], calibrated["forecast_us"], nominal["simulated_us"]):
        assert 64000 < time < 64000 / 0.8


def test_flows_share_a_backbone(rows, cluster):
    (row,) = rows(f"{cluster(backbone='1GBps')} -l 8x1x1 -c alltoall -a pairwise -s 1000000")
    assert row["simulated_us"] == pytest.approx(8 * 7 * 1000, rel=0.03)


def test_a_barrier_takes_a_latency_for_each_doubling(rows, cluster):
    (row,) = rows(f"{cluster()} -l 8x1x1 -c barrier -a recursive_doubling")
    assert row["simulated_us"] == pytest.approx(3 * 2 * 50, rel=0.05)


def test_neighbouring_nodes_share_a_switch(rows):
    one_switch, two_nodes = (rows(f"-l {nodes}x1x1 -c barrier -a recursive_doubling")[0]
                             for nodes in (16, 2))
    (two_switches,) = rows("-l 32x1x1 -c barrier -a recursive_doubling")
    two_more_links = 0.5
    assert two_switches["simulated_us"] == pytest.approx(
        one_switch["simulated_us"] + two_nodes["simulated_us"] + two_more_links, rel=0.01)


def test_4096_ranks_run_and_a_call_with_too_many_messages_is_skipped(ucg_sim):
    shown = ucg_sim("-l 32x2x64 -c allreduce -s 8 -a 1,auto --max-messages 40000 --csv").stdout
    automatic, doubling = csv.DictReader(shown.splitlines())
    assert automatic["auto"] and 5 < float(automatic["simulated_us"]) < 30
    assert doubling["simulated_us"] == ""


def test_its_rules_give_the_winners_on_that_layout_alone(build, tmp_path, rows, cluster):
    narrow = cluster(latency="1us", backbone="100MBps")
    found = rows(f"{narrow} -l 12x1x1 -c barrier,allreduce,alltoallv -s 8,4K,1M --rules ours.json")
    best = next(row for row in found if (row["collective"], row["bytes"]) == ("allreduce", 4096))
    assert not best["auto"]

    def explain(layout, size):
        command = f"--explain allreduce --crowding 1 --network rdma --json --layout {layout}"
        answer = json.loads(build.run([build.bin / "ucg_info", *command.split(), "--bytes", size],
                                      tmp_path, {"UCX_BUILTIN_RULES": "ours.json"}).stdout)
        return answer["chosen_by"] == "rule" and answer["algorithm"]

    assert explain("12x1x1", "4K") == explain("12x1x1", "8K") == best["algorithm"]
    assert not explain("12x1x1", "2M") and not explain("6x1x2", "4K")


def round_robin(nodes, ranks):
    return ",".join(f"{rank % nodes}.0" for rank in range(ranks))


@pytest.mark.parametrize("arguments", [
    pytest.param("-l 1x2x64 -c scan -s 2M", id="a chain fills with most ranks idle"),
    pytest.param("-l 5x2x12 -c scan -s 256K", id="a chain leaves each node once"),
    pytest.param("-l 1x2x8 -c allreduce -s 8,512,4K", id="near ranks share a cache"),
    pytest.param(f"-l {round_robin(8, 128)} -c reduce_scatter_block -s 4K",
                 id="ranks dealt in turn share a node with those a period away"),
    pytest.param("-l 3x2x12 --network tcp -c barrier", id="pairing off thins out a node"),
    pytest.param("-l 2x2x32 -c alltoall -s 32K", id="some peers of an alltoall are near"),
    pytest.param("-l 2x2x64 -c allreduce -s 4M -a auto,rabenseifner",
                 id="a ring over several nodes still loads their memory"),
])
def test_auto_is_near_the_best(rows, arguments):
    behind = [row["over_best"] for row in rows(arguments) if row["auto"]]
    assert behind and max(behind) < 1.15


@pytest.mark.parametrize("arguments, status, cause", [
    ("-l 2x2", 2, "--layout: 2 factors"),
    ("-c bcast -a ring", 2, "'ring' is not one of"),
    ("-a host", 2, "no schedule"),
    ("-s 2T", 2, "--sizes"),
    ("--max-messages 0", 2, "--max-messages"),
    ("-l 3x1x1 -c allgather -a recursive_doubling", 1, "does not fit"),
    ("-p mesh", 1, "'mesh' is not fat-tree"),
    ("-p broken.xml", 1, "broken.xml"),
    ("-p islands.xml -l 2x1x1", 1, "cannot use this platform"),
    ("-p ours.xml -l 13x1x1", 1, "12 hosts"),
])
def test_bad_input_is_named(ucg_sim, cluster, tmp_path, arguments, status, cause):
    cluster()
    (tmp_path / "broken.xml").write_text(PLATFORM.format("<zone"))
    (tmp_path / "islands.xml").write_text(PLATFORM.format(
        '<zone id="z" routing="Full"><host id="a" speed="1f"/><host id="b" speed="1f"/></zone>'))
    run = ucg_sim(arguments, succeeds=False)
    assert run.returncode == status and cause in run.stderr
