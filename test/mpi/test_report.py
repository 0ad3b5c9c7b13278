"""What the report says of time. Only sleeps are compared with it, and only from below."""

import json
import socket
from collections import Counter

import pytest

from driver import NO_LEAK_CHECK, with_variable


def report_of(run, rank=0):
    return json.loads((run.folder / f"report.{rank}.json").read_text())


def test_time_is_told_by_communicator_collective_and_size(ucg):
    run = ucg.run("late_rank", 2, None)
    early = report_of(run, 0)
    assert sorted((entry["communicator"], entry["collective"], entry["min_bytes"],
                   entry["max_bytes"], entry["calls"]) for entry in early["time"]) == \
        [("MPI_COMM_WORLD", "bcast", 8, 12, 2), ("MPI_COMM_WORLD", "bcast", 20000, 20000, 1),
         ('the "solver"', "allreduce", 4, 4, 3)]
    (waiting,) = [entry for entry in early["time"] if entry["collective"] == "allreduce"]
    assert waiting["seconds"] >= waiting["late_seconds"] > waiting["seconds"] / 4
    assert 'late ranks, most of it in allreduce on the "solver"' in early["advice"][0]


def test_the_table_says_what_to_try_next(ucg):
    run = ucg.run("one_allreduce", 2, None, {"REPORT": "stderr"})
    assert "\nwhere most of the time went\n" in run.stderr
    assert "ucg_tune --collectives allreduce --max-size 4 " in run.stderr
    run = ucg.run("one_allreduce", 2, None, {"ALLREDUCE_ALGORITHM": "ring"})
    assert "a variable chose it" in report_of(run, 0)["advice"][-1]


@pytest.mark.only("openmpi")
def test_a_spawned_job_keeps_its_report_and_leaves_the_name_to_its_parent(mpi, ucg):
    name = mpi.folder / "shared.json"
    ucg.run("spawn_and_merge", 1, None, {"REPORT": name}, given={"found_by": "command"},
            env=NO_LEAK_CHECK)
    worlds = [{entry["ranks"] for entry in json.loads(path.read_text())["time"]
               if entry["communicator"] == "MPI_COMM_WORLD"}
              for path in sorted(mpi.folder.glob("shared.json*"))]
    assert worlds == [{1}, {2}]


def test_the_ranks_of_a_job_share_its_id_and_the_next_job_has_another(ucg):
    for _ in range(2):
        ucg.run("one_allreduce", 2, None, {"REPORT": "job,%j,%r"}, env={"SLURM_JOB_ID": ""})
    jobs = Counter(path.name.split(",")[1] for path in ucg.mpi.folder.glob("job,*"))
    assert list(jobs.values()) == [2, 2]


@pytest.mark.parametrize("form, late, collective", [
    (0, 0, "allreduce"), (1, 3, "allreduce"), (2, 2, "reduce")])
def test_the_late_rank_comes_first_and_those_that_wait_for_it_are_not_blamed(ucg, form, late,
                                                                             collective):
    run = ucg.run("one_rank_is_late", 4, "2x1x2", {"ALLREDUCE_ALGORITHM": "recursive_doubling",
                                                   "REDUCE_ALGORITHM": "binomial"},
                  given={"form": form, "late": late, "collective": collective})
    ucg.served(run, collective, calls=5)
    job = report_of(run)["job"]
    worst, *others = job["late"]
    assert (worst["rank"], worst["host"]) == (late, socket.gethostname())
    assert 0.5 < worst["seconds"] <= job["seconds"]
    assert all(other["seconds"] < worst["seconds"] / 2 for other in others)
    assert 0 < job["collective_seconds"] < job["seconds"]


def test_the_summary_has_the_sizes_of_all_ranks_and_tells_communicators_apart(ucg):
    rules = ucg.mpi.folder / "rules.json"
    rules.write_text('{"version": 1, "rules": [\n{"collective": "gather", "algorithm": "linear"},\n'
                     '{"collective": "exscan", "algorithm": "chain"}]}')
    run = ucg.run("calls_of_many_kinds", 4, "2x1x2", {"RULES": rules})
    report = report_of(run)
    job = report["job"]
    assert report["complete"] and (job["ranks"], job["counted_ranks"]) == (4, 4)
    assert job["hosts"] == [socket.gethostname()] and job["mpi"].startswith(
        ("Open MPI", "MPICH", "MVAPICH", "Intel"))
    kinds = {(size["collective"], size["ranks"], size["nodes"], size["type"], size["op"],
              size["max_bytes"], size["calls"]) for size in job["sizes"]}
    assert kinds >= {("allreduce", 2, 2, "double", "max", 800, 6),
                     ("alltoallv", 4, 2, "bytes", None, 4000, 2),
                     ("scan", 4, 2, "int32", "sum", 20, 1), ("gather", 2, 2, "bytes", None, 28, 1)}
    assert {size["collective"] for size in job["sizes"] if size["packed"]} == {"bcast"}
    assert {row["max_bytes"] for row in run.rows("alltoallv")} == {4000}
    assert {entry["communicator"] for entry in report["time"]} >= {
        "unnamed: MPI_Comm_split of ranks 0,2", "unnamed: MPI_Comm_dup of ranks 0-3"}
    assert [rule["rule"] for rule in job["unused_rules"]] == [f"{rules}:3"]


def test_a_report_on_one_rank_alone_says_so(ucg):
    ucg.run("one_allreduce", 2, None, {"REPORT": None},
            wrap=with_variable(0, "UCX_BUILTIN_REPORT=alone.json"))
    job = json.loads((ucg.mpi.folder / "alone.json").read_text())["job"]
    assert (job["ranks"], job["counted_ranks"]) == (2, 1)


def test_compare_gives_every_other_call_to_the_host_and_times_both(ucg):
    run = ucg.run("many_sums", 2, None, {"COMPARE": "y"}, given={"calls": 400})
    host, ours = sorted(run.rows("allreduce"), key=lambda row: row["algorithm"] != "host")
    assert (host["chosen_by"], host["calls"], ours["calls"]) == ("compare", 200, 200)
    assert host["seconds"] > 0 and ours["uncertainty_seconds"] > 0
    assert ours["saved_seconds"] == pytest.approx(
        400 * (ours["host_seconds_a_call"] - ours["ucg_seconds_a_call"]))
    job = report_of(run)["job"]
    assert job["saved_seconds"] == pytest.approx(job["sizes"][0]["saved_seconds"])

    run = ucg.run("many_sums", 2, None, {"COMPARE": "y", "REPRODUCIBLE": "y"}, given={"calls": 9})
    ucg.served(run, "allreduce", calls=9)


def test_compare_prints_a_rule_that_uses_the_host_where_that_wins(ucg):
    rules = ucg.mpi.folder / "rules.json"
    rules.write_text(json.dumps({"version": 1, "rules": [
        {"collective": "allreduce", "algorithm": "ring", "segment": 4}]}))
    given = {"calls": 40, "ints": 100_000}
    run = ucg.run("many_sums", 2, None, {"COMPARE": "y", "RULES": rules}, given=given)
    (advice,) = [line for line in report_of(run)["advice"] if "The host would save" in line]
    rules.write_text('{"version": 1, "rules": [%s]}' % advice.split("rule: ")[1])
    run = ucg.run("many_sums", 2, None, {"RULES": rules}, given=given)
    assert [(row["algorithm"], row["calls"]) for row in run.rows("allreduce")] == [("host", 40)]


@pytest.mark.parametrize("by, calls", [("abort", 3), ("signal", 1), ("timeout", 3)])
def test_a_job_that_is_cut_short_leaves_its_report(ucg, by, calls):
    run = ucg.run("job_is_cut_short", 2, None, {"TIMEOUT": "1s"} if by == "timeout" else {},
                  given={"by": by}, succeeds=False, env=NO_LEAK_CHECK)
    assert not report_of(run)["complete"]
    ucg.served(run, "allreduce", calls=calls)


def test_the_trace_has_all_ranks_and_a_limit(ucg):
    def events(scenario, ranks, **given):
        ucg.run(scenario, ranks, None, {"TRACE": "trace.json", "REPORT": None}, given=given)
        return json.loads((ucg.mpi.folder / "trace.json").read_text())["traceEvents"]

    few = events("calls_of_many_kinds", 4)
    assert [event["args"]["name"] for event in few if event["ph"] == "M"] == \
        [f"rank {rank} on {socket.gethostname()}" for rank in range(4)]
    counts = Counter((event["name"], event["ph"]) for event in few)
    assert (counts["alltoallv", "X"], counts["scan", "b"], counts["scan", "e"]) == (8, 4, 4)
    assert "host" not in {event.get("args", {}).get("algorithm") for event in few}

    many = Counter(event["name"] for event in events("many_sums", 2, calls=120_000))
    assert (many["allreduce"], many["20000 calls left out"]) == (200_000, 2)
