"""ucg_tune, as installed. No test judges a time: where it matters who wins, the table is given."""

import csv
import itertools
import json
import os
import pty
import re
import shlex
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from driver import rows_of_size
from launching import CPUS

SIZES = [8, 16, 24, 32, 48, 64, 96, 128]
QUICK = "--batches 3 --max-size 128"


@pytest.fixture(autouse=True)
def needs_the_tuner(build):
    if not (build.bin / "ucg_tune").exists():
        pytest.skip("built without the tuner")


def command(mpi, arguments):
    return [*mpi.build.preloading(), mpi.build.bin / "ucg_tune", "--mpi", mpi.option,
            *shlex.split(arguments)]


def alone(mpi, arguments, **outcome):
    return mpi.build.run(command(mpi, arguments), mpi.folder, **outcome)


def launched(mpi, ranks, arguments, settings=None, preload=(), **how):
    return mpi.run(ranks, [mpi.build.bin / "ucg_tune", *arguments.split()], settings, ucg_run=False,
                   preload=[*preload, *mpi.politeness], **how)


def rows_in(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def points_in(path):
    return {(row["collective"], int(row["nodes"]), int(row["ranks_per_node"]), int(row["bytes"]))
            for row in rows_in(path)}


def write_table(path, times, target="ucg", sizes=SIZES, machine="an abacus"):
    """Of Allreduce on two ranks. `times(size)` gives each algorithm's time and noise."""
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow("version machine target collective nodes ranks_per_node bytes algorithm "
                       "microseconds noise".split())
        table.writerows([1, machine, target, "allreduce", 1, 2, size, algorithm, *timing]
                        for size in sizes for algorithm, timing in times(size).items())


def exported(run):
    return dict(shlex.split(line)[1].split("=", 1)
                for line in run.stdout.splitlines() if line.startswith("  export "))


def test_tunes_every_shape_of_an_allocation_side_by_side(mpi):
    run = launched(mpi, 4, f"-c barrier,bcast {QUICK} --exhaustive -o job.json",
                   {"LAYOUT": "2x1x2"})
    shapes = [(1, 2), (2, 1), (2, 2)]
    assert points_in(mpi.folder / "job.json.csv") == \
        {("barrier", *shape, 0) for shape in shapes} | \
        {("bcast", *shape, size) for shape in shapes for size in SIZES}
    assert "Up to 2 points ran side by side" in run.stdout
    assert {"linear", "chain", "host"} <= {row["algorithm"] for row in run.rows("bcast")}
    shown = mpi.build.run([mpi.build.bin / "ucg_info", "--check-rules", "job.json"], mpi.folder)
    assert "warning" not in shown.stdout
    assert exported(run) == {"UCX_BUILTIN_RULES": str(mpi.folder / "job.json")}


@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
def test_a_rule_needs_a_lead_above_the_noise_and_a_job_names_it(mpi, ucg):
    write_table(mpi.folder / "table.csv", lambda size: {
        "auto": (10, 0.01), "ring": (5 if 24 <= size <= 48 else 20, 0.01),
        "linear": (9, 0.1), "direct": (9.9, 0)})
    run = alone(mpi, "--refit table.csv -o \"it's.json\"")
    assert "measured on 'an abacus'" in run.stderr
    assert json.loads((mpi.folder / "it's.json").read_text())["rules"] == [{
        "collective": "allreduce", "nodes": 1, "ranks_per_node": {"min": 1, "max": 2},
        "bytes": {"min": 21, "max": 56}, "commutative": True, "algorithm": "ring"}]
    assert re.search(r"allreduce +1 +1\.30x +2\.00x", run.stdout)

    job = ucg.run("allreduce_in_each_form", 2, None, given={"ints": 5}, env=exported(run))
    assert job.stderr.count("measured on 'an abacus'") == 1
    assert rows_of_size(job, "allreduce", 20)[0]["chosen_by"] == "auto"
    assert rows_of_size(job, "allreduce", 24)[0]["rule"] == f"{mpi.folder}/it's.json:5"


@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
def test_on_a_recorded_table_a_quarter_of_the_points_comes_within_3_percent(mpi):
    # The real `auto` is nearly that good by itself, so the table gets a poor default.
    rows = [row for row in rows_in(Path(__file__).parent / "recorded.csv")
            if row["collective"] == "allreduce" and row["algorithm"] != "auto"]
    rows += [row | {"algorithm": "auto"} for row in rows if row["algorithm"] == "ring"]
    with (mpi.folder / "table.csv").open("w", newline="") as file:
        table = csv.DictWriter(file, rows[0])
        table.writeheader()
        table.writerows(rows)
    points, measured, tuned, _, untuned = alone(mpi, "--replay table.csv").stdout.split()[-5:]
    assert 4 * int(measured) <= int(points)
    assert float(tuned) <= 1.03 and float(untuned) > 1.3


@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
def test_an_interrupted_run_resumes_with_what_it_had(mpi):
    arguments = "-n 2 -c allreduce --max-size 4K --exhaustive -o job.json"
    kept = mpi.folder / "job.json.csv"
    with subprocess.Popen(["timeout", "100", *command(mpi, arguments + " --batches 100")],
                          cwd=mpi.folder, env=mpi.build.environment(),
                          stdin=subprocess.DEVNULL) as job:
        while not kept.exists() and job.poll() is None:
            time.sleep(0.01)
        job.send_signal(signal.SIGTERM)
    before = rows_in(kept)
    assert before and not (mpi.folder / "job.json").exists()

    run = alone(mpi, arguments + " --batches 3 --resume")
    assert "measured 18 of 18 points" in run.stdout
    assert all(row in rows_in(kept) for row in before)

    kept.write_text(kept.read_text().replace(before[0]["machine"], "an abacus"))
    assert "cannot resume" in alone(mpi, arguments + " --resume", succeeds=False).stderr


@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
def test_calibration_and_rules_share_a_file_and_a_job_uses_both(mpi):
    path = mpi.folder / "job.json"
    calibrate = "--calibrate --batches 3 --max-size 1K -o job.json"
    launched(mpi, 2, calibrate, {"LAYOUT": "2x1x1"})
    model = json.loads(path.read_text())["model"]
    assert "network_latency_ns" in model and "memory_latency_ns" not in model

    write_table(mpi.folder / "table", lambda size: {"auto": (9, 0.01), "ring": (1, 0.01)},
                machine=json.loads(path.read_text())["machine"])
    alone(mpi, "--refit table -o job.json")
    tuned = json.loads(path.read_text())
    assert (tuned["version"], tuned["model"]) == (2, model) and tuned["rules"]

    launched(mpi, 2, calibrate)
    again = json.loads(path.read_text())
    assert again["rules"] == tuned["rules"] and "memory_latency_ns" in again["model"]
    run = mpi.run(2, [mpi.program("install/one_allreduce")], {"RULES": path})
    assert [row["algorithm"] != "host" for row in run.rows("allreduce")] == [True]

    path.write_text(edited := "# ours\n" + path.read_text())
    assert "stays as it is" in launched(mpi, 2, calibrate, succeeds=False).stderr
    assert path.read_text() == edited


@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
def test_the_time_limit_ends_a_search_that_would_take_hours(mpi):
    run = alone(mpi, "-n 2 --exhaustive --batches 1000 --max-size 64M --time-limit 3s -o job.json",
                limit=60)
    assert "The time limit ended the search" in run.stdout
    assert json.loads((mpi.folder / "job.json").read_text())["version"] == 1


@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
def test_a_report_is_tuned_at_its_own_sizes_and_shapes_by_time_less_waiting(mpi):
    (mpi.folder / "report").write_text(json.dumps({"version": 1, "rows": [], "job": {"sizes": [
        {"collective": name, "ranks": ranks, "nodes": 1, "calls": 1, "seconds": seconds,
         "late_seconds": late, "min_bytes": least, "max_bytes": most}
        for name, ranks, seconds, late, least, most in [
            ("bcast", 2, 90, 89.9, 16, 16), ("reduce", 2, 5, 0, 1001, 1500),
            ("alltoallv", 2, 60, 0, 40000, 40000), ("neighbor_alltoall", 2, 20, 0, 8, 8),
            ("scan", 64, 15, 0, 8, 8)]]}}))
    run = alone(mpi, "-n 2 --report report --batches 3 -o job.json")
    assert points_in(mpi.folder / "job.json.csv") == \
        {("reduce", 1, 2, 1008), ("reduce", 1, 2, 1504), ("alltoallv", 1, 2, 40000)}
    assert "Cannot tune neighbor_alltoall on 2 ranks, which has 20% of the time" in run.stdout
    assert "scan on 64 ranks, which has 15% of the time: it needs 1 nodes of 64" in run.stdout
    assert "s of its 100.100000 s" in run.stdout or "too disturbed" in run.stdout


@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
def test_a_report_of_release_0_1_has_no_size_for_an_alltoallw(mpi):
    entries = [{"collective": name, "communicator": "unnamed", "ranks": 2, "calls": 200,
                "min_bytes": 0, "max_bytes": 0, "seconds": seconds, "late_seconds": 0.01}
               for name, seconds in [("alltoallw", 1), ("barrier", 0.02)]]
    (mpi.folder / "report").write_text(json.dumps({"version": 1, "rows": [], "time": entries}))
    run = alone(mpi, "-n 2 --report report --batches 3 --max-size 32 -o job.json")
    assert "no size for alltoallw" in run.stdout
    assert points_in(mpi.folder / "job.json.csv") == {("alltoallw", 1, 2, n) for n in (8, 16, 32)}


def write_runs(path, runs):
    """Of Bcast on two ranks. For each size: the winner, and its time in each run. Auto takes 10."""
    path.write_text("\n".join([
        "version,machine,target,collective,nodes,ranks_per_node,bytes,algorithm,microseconds,noise,"
        "run",
        *(f"2,an abacus,ucg,bcast,1,2,{size},{timing},0.01,{run}"
          for size, (winner, *times) in runs.items() for run, time_ in enumerate(times, 1)
          for timing in ("auto,10", f"{winner},{time_}"))]))


@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
def test_only_a_win_that_repeats_becomes_a_rule_and_only_near_its_size(mpi):
    write_runs(mpi.folder / "m.csv", {
        1000: ("chain", 1), 2000: ("chain", 1, 1, 11), 4000: ("chain", 1, 2, 9),
        300000: ("chain segment=32768", 1, 5, 4)})
    run = alone(mpi, "--refit m.csv -o out")
    (rule,) = json.loads((mpi.folder / "out").read_text())["rules"]
    assert (rule["bytes"], rule["algorithm"], rule["segment"]) == \
        ({"min": 200000, "max": 300000}, "chain", 32768)
    assert re.search(r"bcast +1 +\S+ +2\.00x", run.stdout)


@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
def test_a_run_tries_radices_and_segments_and_repeats_its_winners(mpi):
    arguments = "-c bcast --max-size 8 --batches 3 --exhaustive --resume -o job.json"
    launched(mpi, 2, arguments)
    kept = mpi.folder / "job.json.csv"
    machine = rows_in(kept)[0]["machine"]
    write_runs(kept, {8: ("host", 1)})
    kept.write_text(kept.read_text().replace("an abacus", f'"{machine}"'))
    assert "Of 1 likely wins" in launched(mpi, 2, arguments).stdout
    assert {row["algorithm"] for row in rows_in(kept) if row["run"] == "2"} == {"auto", "host"}

    (mpi.folder / "report").write_text(json.dumps({"version": 1, "rows": [
        {"collective": "allreduce", "ranks": 4, "calls": 1, "seconds": 1, "min_bytes": 1 << 20,
         "max_bytes": 1 << 20}]}))
    launched(mpi, 4, "--report report --batches 3 -o long.json")
    assert any("=" in row["algorithm"] for row in rows_in(mpi.folder / "long.json.csv"))


@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
def test_noisy_measurements_promise_nothing(mpi):
    write_table(mpi.folder / "m.csv", lambda size: {"auto": (263, 0.89), "ring": (1.2, 0.02)})
    run = alone(mpi, "--refit m.csv -o out")
    assert "too disturbed" in run.stdout and "speed-up" not in run.stdout
    assert json.loads((mpi.folder / "out").read_text())["rules"] == []
    (mpi.folder / "out").write_text("precious")
    alone(mpi, "--refit m.csv -o out")
    assert (mpi.folder / "out").read_text() == "precious"


@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
def test_a_stall_in_the_warm_up_leaves_later_batches_their_length(mpi):
    run = launched(mpi, 2, "-c barrier --batches 10 -o job.json",
                   preload=[mpi.build.folder / "test/tools/libstalling_clock.so"])
    # By that clock a batch has room for 1000 calls.
    calls = [row["calls"] for row in run.rows("barrier")]
    assert calls and min(calls) > 5000


@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
def test_beside_busy_processes_it_writes_no_rule(mpi):
    with ExitStack() as stack:
        for cpu in CPUS * 2:
            busy = stack.enter_context(subprocess.Popen(
                ["taskset", "-c", str(cpu), "timeout", "100", "sh", "-c", "while :; do :; done"]))
            stack.callback(busy.terminate)
        # The point has to outlast many of the scheduler's time slices.
        run = alone(mpi, "-n 2 -c barrier --batches 99 -o job.json")
    assert "too disturbed" in run.stdout
    assert json.loads((mpi.folder / "job.json").read_text())["rules"] == []


@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
@pytest.mark.parametrize("arguments", ["--refit m.csv -o m.csv", "--measurements ./m.csv -o m.csv"])
def test_the_rules_never_replace_the_measurements(mpi, arguments):
    write_table(mpi.folder / "m.csv", lambda size: {"auto": (2, 0), "ring": (1, 0)})
    assert "names the file of measurements" in alone(mpi, arguments, succeeds=False).stderr
    assert len(rows_in(mpi.folder / "m.csv")) == 2 * len(SIZES)


@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
def test_a_winner_among_powers_of_two_gets_no_rule_for_other_counts(mpi):
    (mpi.folder / "m.csv").write_text("\n".join([
        "version,machine,target,collective,nodes,ranks_per_node,bytes,algorithm,microseconds,noise",
        *(f"1,an abacus,ucg,allgather,1,{ranks},8,{timing},0"
          for ranks in (2, 4, 8) for timing in ("auto,2", "recursive_doubling,1"))]))
    alone(mpi, "--refit m.csv -o out")
    assert [rule["ranks"] for rule in json.loads((mpi.folder / "out").read_text())["rules"]] == \
        [2, 4, 8]


@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
def test_jobs_that_save_at_once_leave_one_whole_file(mpi):
    for name in ("ring", "linear"):
        write_table(mpi.folder / name, lambda size, name=name: {"auto": (2, 0), name: (1, 0)})
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: alone(mpi, f"--refit {name} -o out"), ["ring", "linear"] * 2))
    assert len(json.loads((mpi.folder / "out").read_text())["rules"]) == 1
    assert {path.name for path in mpi.folder.iterdir()} == {"ring", "linear", "out"}


@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
@pytest.mark.parametrize("times, cause", [
    ({"auto": (0, 0)}, "table.csv:2: a time is above 0"), ({"ring": (1, 0)}, "no row for auto"),
    ({"auto": ("soon", 0)}, "table.csv:2: microseconds: 'soon' is not a number"),
    ({"auto": (2, 0), "magic": (1, 0)}, "unknown algorithm, magic")])
def test_broken_measurements_leave_the_output_alone(mpi, times, cause):
    write_table(mpi.folder / "table.csv", lambda size: times)
    (mpi.folder / "out").write_text("precious")
    assert cause in alone(mpi, "--refit table.csv -o out", succeeds=False).stderr
    assert (mpi.folder / "out").read_text() == "precious"


@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
def test_measurements_saved_by_a_spreadsheet_give_the_same_rules(mpi):
    write_table(mpi.folder / "clean", lambda size: {
        "auto": (1250.5, 0.01), "ring": (1.125 if size <= 32 else 2500.25, 0.01)})
    alone(mpi, "--refit clean -o expected")
    assert '"ring"' in (mpi.folder / "expected").read_text()
    clean = (mpi.folder / "clean").read_text()
    european = clean.replace(",", ";").replace(".", ",").replace("1250,5", "1.250,5")
    quoted = "\n".join(",".join(f'"{cell}"' for cell in line.split(";"))
                       for line in european.splitlines())
    titled = "\ufeffOur run;;\n;;\n" + european.title().replace("Ranks_Per_", "Ranks per ")
    titled += ";;\nTotal;;;;;;;;9000;\n"
    for saved in (clean.replace(",", "\t").upper(), quoted, titled.replace("\n", "\r\n")):
        (mpi.folder / "saved").write_bytes(saved.encode())
        alone(mpi, "--refit saved -o out")
        assert (mpi.folder / "out").read_text() == (mpi.folder / "expected").read_text()


@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
def test_a_run_that_measures_nothing_leaves_the_old_files_alone(mpi):
    for name in ("job.json", "job.json.csv"):
        (mpi.folder / name).write_text("precious")
    assert "Nothing was measured" in alone(mpi, "-n 2 --time-limit '1 ms' -o job.json").stdout
    assert {path.name: path.read_text() for path in mpi.folder.iterdir()} == \
        {"job.json": "precious", "job.json.csv": "precious"}


@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
def test_only_as_many_rules_are_written_as_ucg_loads_and_the_best_of_them(mpi):
    steps = sorted({2**power for power in range(32)} | {3 * 2**power for power in range(30)})
    sizes = [size for size in steps if size >= 8 and size != 12]
    with (mpi.folder / "m.csv").open("w") as file:
        print("version,machine,target,collective,nodes,ranks_per_node,bytes,algorithm,"
              "microseconds,noise", file=file)
        # Two winners take turns, so that each point needs a rule.
        for nodes, ranks, (turn, size) in itertools.product(steps[:14], steps[1:14],
                                                            enumerate(sizes)):
            winner, loser = ("chain", "linear") if turn % 2 else ("linear", "chain")
            for timing in ("auto,2", f"{loser},3", f"{winner},{1.9 if size == 8 else 1}"):
                print(f"1,an abacus,ucg,bcast,{nodes},{ranks},{size},{timing},0", file=file)
    assert "that gain least are left out" in alone(mpi, "--refit m.csv -o out").stdout
    rules = json.loads((mpi.folder / "out").read_text())["rules"]
    assert len(rules) == 10000 and all("min" in rule["bytes"] for rule in rules[:10])
    mpi.build.run([mpi.build.bin / "ucg_info", "--check-rules", "out"], mpi.folder)


def test_a_terminal_gets_a_progress_bar(mpi):
    ours, theirs = pty.openpty()
    subprocess.run(["timeout", "100", *command(mpi, "-n 2 -c barrier --batches 3 -o job.json")],
                   cwd=mpi.folder, env=mpi.build.environment(), stdin=subprocess.DEVNULL,
                   stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    os.write(theirs, b".")
    assert re.search(rb"\[[#.]{30}\] barrier", os.read(ours, 4096))


def test_guidelines_time_the_mockups_and_their_profile_repairs_a_violation(mpi, ucg):
    arguments = f"--guidelines -c allreduce {QUICK} -o profiles"
    run = launched(mpi, 2, arguments)
    mockups = {name for name in ucg.algorithms["allreduce"] if "_as_" in name}
    rows = rows_in(mpi.folder / "profiles.csv")
    assert {row["algorithm"] for row in rows} == {"auto", "host"} | mockups
    assert "allreduce_as_reduce_bcast" in {row["algorithm"] for row in run.rows()}

    times = {24: (5, 0.01), 32: (5, 0.6), 48: (9.5, 0)}
    write_table(mpi.folder / "profiles.csv", lambda size: {
        "auto": (10, 0.01), "host": (100 if size == 8 else 1, 0.01),
        "allreduce_as_reduce_bcast": times.get(size, (20, 0.01))},
        "guidelines", machine=rows[0]["machine"])
    run = launched(mpi, 2, arguments + " --resume")
    assert re.findall(r"allreduce +(\d+) +(\w+) +allreduce_as_reduce_bcast +(\S+)", run.stdout) == \
        [("8", "host", "5.00x"), ("24", "ucg", "2.00x")]
    job = ucg.run("allreduce_in_each_form", 2, None, given={"ints": 6}, env=exported(run))
    assert rows_of_size(job, "allreduce", 24)[0]["algorithm"] == "allreduce_as_reduce_bcast"


def host_messages(mpi, env, counts=(512, 4096)):
    """How many the stock MPI's rank 0 sends for an Allreduce of each count of doubles."""
    through_ucp = {"OMPI_MCA_pml": "ucx", "OMPI_MCA_pml_ucx_tls": "any",
                   "OMPI_MCA_pml_ucx_devices": "any", "MPIR_CVAR_NOLOCAL": 1}
    program = [mpi.program("mpi/sends"), *counts]
    run = mpi.run(2, program, {"REPORT": None}, env=through_ucp | env, ucg_run=False)
    return [int(line) for line in run.stdout.splitlines()]


def test_the_stock_mpi_loads_the_file_tuned_for_it(mpi):
    if mpi.is_intel:
        run = launched(mpi, 2, "--target host -o host.rules", succeeds=False)
        assert "mpitune" in run.stderr
        return
    run = launched(mpi, 2, "--target host --batches 3 --max-size 16 -o host.rules")
    rows = rows_in(mpi.folder / "host.rules.csv")
    assert len({row["collective"] for row in rows}) == 7
    assert len({row["algorithm"] for row in rows if row["collective"] == "allreduce"}) > 2
    assert all(host_messages(mpi, exported(run)))


@pytest.mark.parametrize("small, large", [(1, 2), (2, 1)])
def test_the_stock_mpi_obeys_its_file(mpi, small, large):
    if mpi.is_intel:
        pytest.skip("Intel MPI reads no such file")
    # On two ranks, these send one message and two.
    names = {1: "recursive_doubling",
             2: "rabenseifner" if mpi.name == "openmpi" else "reduce_scatter_allgather"}
    write_table(mpi.folder / "table.csv", lambda size: {
        "auto": (2, 0), names[small]: (1 if size <= 8192 else 3, 0),
        names[large]: (3 if size <= 8192 else 1, 0)},
        mpi.name, [size for power in range(3, 17) for size in (2**power, 3 * 2**power // 2)][:-1])
    run = alone(mpi, "--refit table.csv -o host.rules")
    assert host_messages(mpi, exported(run), (512, 1280, 1281, 4096)) == \
        [small, small, large, large]
