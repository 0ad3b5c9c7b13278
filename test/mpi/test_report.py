"""What the report says of time. Only sleeps are compared with it, and only from below."""

import json
from collections import Counter

import pytest

from driver import NO_LEAK_CHECK


def report_of(run, rank):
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
