"""The backend "ucg" of torch.distributed. The reports show that UCG has run the calls."""

import json
import re
import shlex
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parents[2]
STANDALONE = ["--standalone", "--local-addr", "127.0.0.1", "--nproc-per-node", 2]


def calls(run, collective):
    return sum(row["calls"] for row in run.rows(collective))


@pytest.mark.parametrize("ranks, layout", [(1, "1x1x1"), (3, "1x1x3"), (4, "2x1x2")])
def test_random_calls_give_what_gloo_gives(torch, ranks, layout):
    run = torch.scenario("collectives.against_gloo", ranks, {"LAYOUT": layout})
    for collective in ("bcast", "allreduce", "reduce", "allgather", "allgatherv", "gatherv",
                       "scatterv", "reduce_scatter", "reduce_scatter_block", "alltoall",
                       "alltoallv"):
        assert calls(run, collective) >= 20, collective


def test_a_half_precision_sum_is_rounded_once(torch):
    assert calls(torch.scenario("collectives.half_precision", 6), "allreduce") == 6


@pytest.mark.parametrize("progress", ["auto", "caller"])
def test_the_rest_of_the_interface(torch, progress):
    run = torch.scenario("interface.everything", 3, {"PROGRESS": progress})
    assert "recv on process group 0 of 3 ranks: rank 1 sends 20 bytes, but rank 0 has room for 16" \
        in run.stderr
    report = json.loads((torch.folder / "report.0.json").read_text())
    assert report["job"]["ranks"] == 3 and "PyTorch" in json.dumps(report)


def test_training_reaches_the_losses_of_gloo(torch):
    run = torch.scenario("training.against_gloo", 3)
    assert min(calls(run, each) for each in ("allreduce", "allgather", "reduce_scatter_block")) > 40


@pytest.mark.parametrize("shared_memory", ["y", "n"])
def test_a_dead_rank_raises_on_the_others(torch, shared_memory):
    run = torch.scenario("faults.dead_rank", 3, {"SHM": shared_memory}, succeeds=False)
    assert "ranks have ended with [0, 0, -9]" in run.stdout, run


def test_timeouts_and_abort_fail_only_their_group(torch):
    run = torch.scenario("faults.timeouts_and_abort", 2)
    assert "after its timeout of 1s, rank 0 still waits for rank 1" in run.stderr
    assert "rank 0 has aborted the group" in run.stderr


def test_a_wait_releases_the_gil_and_can_be_interrupted(torch):
    assert calls(torch.scenario("faults.interrupted", 2), "allreduce") == 1


def test_a_rank_that_raises_leaves_nobody_waiting(torch):
    run = torch.scenario("faults.exception_with_work_left", 2, succeeds=False)
    assert "ranks have ended with [1, 0]" in run.stdout and "the program's own" in run.stderr, run


def test_the_reports_summary_waits_no_longer_than_the_timeout(torch):
    assert calls(torch.scenario("faults.stuck_before_the_summary", 2), "barrier") == 1


def test_the_watchdog_and_rules_work_and_nothing_goes_to_a_host(torch):
    rules = [{"collective": "allreduce", "algorithm": "ring"},
             {"collective": "barrier", "algorithm": "host"}]
    (torch.folder / "rules").write_text(json.dumps({"version": 1, "rules": rules}))
    run = torch.scenario("faults.late_rank", 2, {"WATCHDOG": "500ms", "RULES": "rules"})
    assert re.search(r"allreduce on process group 0 .*waits for world rank 1 \(host", run.stderr)
    assert [row["algorithm"] for row in run.rows("allreduce")] == ["ring"]
    assert [row["chosen_by"] for row in run.rows("barrier")] == ["auto"]


def test_torchrun_restarts_a_job_whose_rank_has_died(torch):
    run = torch.run([*torch.torchrun, *STANDALONE, "--max-restarts", 1, "-m", "restarted"])
    assert run.stdout.splitlines() == ["attempt 1 has 2 ranks"] * 2
    assert calls(run, "allreduce") == 3


def test_the_example_prints_what_the_manual_shows(torch):
    run = torch.run([*torch.torchrun, *STANDALONE, TOP / "examples/train.py"])
    got, shown = ([float(loss) for loss in re.findall(r"step \d+: loss (\S+) on 2 ranks", text)]
                  for text in (run.stdout, (TOP / "docs/pytorch.md").read_text()))
    assert len(got) == 4 and got == pytest.approx(shown, abs=0.003)
    assert calls(run, "allreduce") > 300


def test_the_example_runs_on_two_hosts(torch):
    def node(rank):
        command = [*torch.torchrun, "--nnodes", 2, "--node-rank", rank, "--nproc-per-node", 2,
                   "--master-addr", "fh1", TOP / "examples/train.py"]
        words = shlex.join(map(str, command))
        return f'"$FAKEHOSTS_RSH" fh{rank + 1} {shlex.quote(words)}'

    run = torch.run([TOP / "contrib/fakehosts", 2, "sh", "-c", f"{node(1)} & {node(0)} && wait $!"],
                    succeeds=None)
    if run.returncode == 77:
        pytest.skip("needs namespaces")
    assert run.returncode == 0 and re.search(r"step 300: loss 0.00. on 4 ranks", run.stdout), run
    assert calls(run, "allreduce") > 300
