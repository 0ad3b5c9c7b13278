"""MPI programs on several hosts, whose places UCG finds out for itself."""

import os
import re
from pathlib import Path

import pytest

from cluster import bytes_received, bytes_sent, on_host
from driver import Driver

EVEN = (1, 1, 2, 2)
UNEVEN = (1, 2, 2, 2, 3, 4)
ROUND_ROBIN = (1, 2, 3, 1, 2, 3)


@pytest.fixture
def ucg(mpi, algorithms):
    return Driver(mpi, algorithms)


def program(mpi, name):
    return mpi.build.folder / f"test/engine/hosts/{name}_{mpi.host}"


def run_on(ucg, placement, scenario, settings=None, **launch):
    ucg.mpi.placement = placement
    return ucg.run(scenario, len(placement), None, settings, **launch)


@pytest.mark.parametrize("placement", [UNEVEN, ROUND_ROBIN], ids=["uneven", "round robin"])
def test_every_algorithm(ucg, placement):
    ucg.served_by_all(run_on(ucg, placement, "shuffled_ranks"))


@pytest.mark.parametrize("placement, fallbacks", [
    (UNEVEN, ["uneven_nodes"]), (ROUND_ROBIN, ["scattered_ranks"]),
], ids=["uneven", "round robin"])
def test_the_placement_is_discovered(ucg, placement, fallbacks):
    run = run_on(ucg, placement, "barrier_bcast_allreduce", {"BCAST_ALGORITHM": 3})
    ucg.served(run, "barrier", "bcast", "allreduce")
    assert [(row["id"], row["fallbacks"]) for row in run.rows("bcast")] == [(2, fallbacks)]


def test_a_launch_that_clears_the_environment_as_ssh_does(ucg):
    options = ucg.mpi.forwarding("UCX_BUILTIN_BCAST_ALGORITHM")
    run = run_on(ucg, EVEN, "barrier_bcast_allreduce",
                 {"BCAST_ALGORITHM": 3, "BARRIER_ALGORITHM": 1}, options=options,
                 env={"FAKEHOSTS_LIKE_SSH": 1})
    ucg.served(run, "barrier", "bcast", "allreduce")
    assert {row["id"] for rank in range(len(EVEN)) for row in run.rows("bcast", rank)} == {3}
    # Only MPICH forwards what it is not told to.
    (barrier,) = run.rows("barrier")
    assert barrier["chosen_by"] == ("variable" if ucg.mpi.name == "mpich" else "auto")


@pytest.mark.only("openmpi")
def test_ranks_that_the_launcher_takes_for_neighbours_may_share_no_memory(ucg):
    """They find that out in set-up, and start UCP after all."""
    run = run_on(ucg, (1, 1, 1), "shuffled_ranks", env={"OMPI_MCA_pml": "ob1"},
                 wrap=lambda rank: ["unshare", "--ipc"] if rank == 1 else [])
    ucg.served_by_all(run)


def copies_received(mpi, algorithm):
    """How many times over each host receives the data of a Bcast from host 1."""
    size = 8 << 20
    mpi.placement = ROUND_ROBIN
    before = {host: bytes_received(host) for host in set(ROUND_ROBIN)}
    run = mpi.run(len(ROUND_ROBIN), [program(mpi, "one_bcast"), size],
                  {"BCAST_ALGORITHM": algorithm})
    assert [(row["id"], row["calls"]) for row in run.rows("bcast")] == [(algorithm, 1)]
    return {host: (bytes_received(host) - count) / size for host, count in before.items()}


def test_a_node_aware_bcast_crosses_to_each_other_host_once(mpi):
    assert copies_received(mpi, 2) == pytest.approx({1: 0, 2: 1, 3: 1}, abs=0.25)
    assert sum(copies_received(mpi, 1).values()) > 3.5  # one that is not does worse


def test_ucx_tells_the_rate_of_a_hosts_link(build):
    shown = on_host(1, f"UCX_NET_DEVICES=fh0 {build.bin}/ucg_info --topology").stdout
    rate = float(re.search(r"Link: +([\d.]+) Gbit/s", shown)[1])
    assert rate == pytest.approx(10, rel=0.1)  # that of a veth, less the headers


def test_auto_sends_a_long_bcast_out_of_each_host_once(mpi):
    size = 8 << 20
    mpi.placement = (1, 2, 3, 4)
    before = [bytes_sent(host) for host in mpi.placement]
    run = mpi.run(4, [program(mpi, "one_bcast"), size])
    assert [row["algorithm"] != "host" for row in run.rows("bcast")] == [True]
    most = max(bytes_sent(host) - count for host, count in zip(mpi.placement, before))
    assert most / size == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("earlier_calls", [0, pytest.param(1, marks=pytest.mark.only("mpich"))],
                         ids=["first call", "later call"])
def test_the_time_limit_names_a_rank_that_never_arrives(mpi, earlier_calls):
    mpi.placement = (1, 1, 2)
    run = mpi.run(3, [program(mpi, "absent_rank"), earlier_calls],
                  {"GATHER_ALGORITHM": "linear", "TIMEOUT": "3s"}, succeeds=False)
    assert ("gather on MPI_COMM_WORLD of 3 ranks: after UCX_BUILTIN_TIMEOUT=3s, "
            f"call {1 + earlier_calls} waits for world rank 2 (host fh2, pid ") in run.stderr
    assert run.stderr.count("waits for") == 1
    assert "rank 0 got an error" in run.stdout


def test_libfabric_carries_every_algorithm_between_hosts(ucg, libfabric):
    """UCG's UCP is left with no way to another host."""
    run = run_on(ucg, (1, 1, 2), "shuffled_ranks", env=libfabric | {"UCG_UCX_TLS": "sm,self"})
    ucg.served_by_all(run)


def cards_of(host):
    """In the kernel's order, which depends on their names and on the namespace."""
    return re.findall(r"fh\d+", on_host(host, "ls -U /sys/class/net").stdout)


@pytest.fixture
def second_card():
    """Joins hosts 1 and 2 directly, and gives the name of the new interfaces.

    UCX 1.13 pairs TCP devices by their order, so both hosts must list theirs alike.
    """
    other = (Path(os.environ["FAKEHOSTS_DIR"]) / "fh2").read_text().strip()
    for card in (f"fh{number}" for number in range(1, 100)):
        on_host(1, f"ip link add {card} type veth peer name {card} netns {other}")
        if cards_of(1) == cards_of(2):
            break
        on_host(1, f"ip link delete {card}")
    else:
        pytest.fail("no name gives both hosts the same order of cards")
    for host in (1, 2):
        on_host(host, f"ip address add 10.78.0.{host}/24 dev {card} && ip link set {card} up")
    for host in (1, 2):
        on_host(host, f"until grep -qx up /sys/class/net/{card}/operstate; do sleep 0.02; done")
    yield card
    on_host(1, f"ip link delete {card}")


def test_a_long_message_uses_both_cards(mpi, second_card):
    cards = ("fh0", second_card)
    size = 16 << 20
    mpi.placement = (1, 2)
    before = [bytes_received(2, card) for card in cards]
    run = mpi.run(2, [program(mpi, "one_bcast"), size],
                  env={"UCG_UCX_NET_DEVICES": ",".join(cards)})
    assert [row["algorithm"] != "host" for row in run.rows("bcast")] == [True]
    shares = [(bytes_received(2, card) - count) / size for card, count in zip(cards, before)]
    assert shares == pytest.approx([0.5, 0.5], abs=0.2)
