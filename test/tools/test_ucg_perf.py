"""ucg_perf, as installed. No test judges a time."""

import csv
import json
from xml.etree import ElementTree

import pytest

QUICK = "--seconds 0 --batches 1"


def ucg_perf(mpi, ranks, arguments, settings=None, ucg_run=False, **how):
    """Under the launcher."""
    command = [mpi.build.bin / "ucg_perf", *f"{QUICK} {arguments}".split()]
    return mpi.run(ranks, command, settings, ucg_run=ucg_run, **how)


def alone(build, folder, arguments, **outcome):
    return build.run([*build.preloading(), build.bin / "ucg_perf", *arguments.split()], folder,
                     **outcome)


def rows_of(run):
    return json.loads(run.stdout)["rows"]


def test_every_collective_runs_on_ucg_and_is_right(mpi):
    run = ucg_perf(mpi, 3, "--collectives all --sizes 20,70000 --type int32 --json")
    rows = rows_of(run)
    assert len(rows) == 1 + 16 * 2
    assert {row["check"] for row in rows} == {"ok"}
    assert {(row["collective"], row["algorithm"]) for row in rows} == \
        {(row["collective"], row["algorithm"]) for row in run.rows()}
    assert "host" not in {row["algorithm"] for row in rows}
    for row in rows:
        assert row["ratio"] == pytest.approx(row["host_us"] / row["ucg_us"])


@pytest.mark.parametrize("type_name, op", [
    ("uint8", "sum"), ("int8", "prod"), ("uint64", "min"), ("int16", "lxor"), ("uint32", "band"),
    ("float", "prod"), ("DOUBLE", "Max")])
def test_types_and_ops(build, tmp_path, type_name, op):
    run = alone(build, tmp_path, f"-c allreduce -s 3001 -t {type_name} -o {op} --json {QUICK}")
    assert json.loads(run.stdout)["type"] == type_name.lower()
    assert {row["check"] for row in rows_of(run)} <= {"ok", "host_wrong"}  # stock MPIs have faults


def test_a_fixed_root_gives_right_results(mpi):
    run = ucg_perf(mpi, 3, "-c bcast,reduce,gatherv,scatter -s 20 --root 2 --batches 3 --json")
    assert [row["check"] for row in rows_of(run)] == ["ok"] * 4


def test_a_stall_in_the_warm_up_leaves_later_batches_their_length(mpi):
    run = ucg_perf(mpi, 2, "-c allreduce -s 8 --seconds 0.002 --batches 10",
                   preload=[*mpi.politeness, mpi.build.folder / "test/tools/libstalling_clock.so"])
    # By that clock a batch has room for 100 calls.
    assert sum(row["calls"] for row in run.rows("allreduce") if row["algorithm"] != "host") > 500


def test_wrong_results_are_blamed_on_the_right_library(mpi):
    saboteur = [mpi.build.folder / "test/tools/libsaboteur.so"]
    run = ucg_perf(mpi, 2, "-c all -s 64 --json --batches 200", preload=saboteur, succeeds=False)
    checks = {row["collective"]: row["check"] for row in rows_of(run)}
    assert checks.pop("scan") == "host_wrong"
    assert list(checks.values()) == ["ucg_wrong"] * 16
    assert run.stderr.count("UCG gave a wrong result") == 1
    assert "host_wrong" in ucg_perf(mpi, 2, "-c scan -s 64", preload=saboteur).stdout


@pytest.mark.any_mpi
def test_a_sweep_shows_what_really_ran(mpi):
    run = ucg_perf(mpi, 3, "-c bcast -s 8 -a all,host --csv", {"LAYOUT": "0.0,0.0,1.0"})
    ran = {row["asked"]: row["algorithm"] for row in csv.DictReader(run.stdout.splitlines())}
    assert ran.pop("auto") in ran
    assert ran.pop("node_knomial") == ran.pop("node_knomial_binomial") == "node_binomial"
    assert list(ran) == list(ran.values()) and {"binomial", "linear", "host"} <= set(ran)


@pytest.mark.any_mpi
def test_an_algorithm_runs_for_the_collectives_that_have_it(mpi):
    rows = rows_of(ucg_perf(mpi, 2, "-c bcast,allreduce -s 8:32 -a ring --json"))
    assert [(row["collective"], row["bytes"]) for row in rows] == \
        [("allreduce", 8), ("allreduce", 16), ("allreduce", 32)]


@pytest.mark.only("openmpi")
@pytest.mark.parametrize("layout, ranks", [("1x1x2", 2), ("2x2x2", 8)])
@pytest.mark.any_mpi
def test_ucg_info_foretells_the_algorithm(mpi, layout, ranks):
    arguments = "-c barrier,bcast,allreduce,allgatherv,alltoall,gatherv -s 8,8K,256K --json"
    for row in rows_of(ucg_perf(mpi, ranks, arguments, {"LAYOUT": layout})):
        answer = mpi.build.run([mpi.build.bin / "ucg_info", "--explain", row["collective"],
                                "--layout", layout, "--bytes", row["bytes"], "--json"], mpi.folder)
        assert json.loads(answer.stdout)["algorithm"] == row["algorithm"], row


def test_under_ucg_run_the_host_is_still_the_host(mpi):
    run = ucg_perf(mpi, 2, "-c scan -s 8", ucg_run=True)
    assert {row["collective"] for row in run.rows()} == {"scan"}  # not the benchmark's own calls


@pytest.mark.parametrize("ranks", [1, 3])
def test_starts_its_own_job_and_shows_the_floor(mpi, ranks):
    run = alone(mpi.build, mpi.folder,
                f"--mpi {mpi.option} -n {ranks} -c bcast -s 64K --floor --json {QUICK}")
    assert json.loads(run.stdout)["ranks"] == ranks
    assert ("Intel" in json.loads(run.stdout)["mpi"]) == mpi.is_intel
    (row,) = rows_of(run)
    assert row["floor_us"] == pytest.approx((row["line_us"] or 0) + row["memcpy_us"])
    assert row["over_floor"] == pytest.approx(row["ucg_us"] / row["floor_us"])
    assert (row["ucp_us"] is None) == (row["line_us"] is None) == (ranks == 1)


def test_prints_a_table_by_default(build, tmp_path):
    lines = alone(build, tmp_path, f"-s 1K {QUICK}").stdout.splitlines()
    assert "ranks: 2" in lines[0]
    assert [line.split()[0] for line in lines[3:]] == ["barrier", "bcast", "allreduce"]
    assert {len(line.split()) for line in lines[2:]} == {9}


@pytest.mark.any_mpi
def test_overheads_compare_ucg_run_with_the_host_alone(mpi):
    run = alone(mpi.build, mpi.folder, f"--mpi {mpi.option} --overheads --batches 1 --json")
    rows = {row["measure"]: row for row in rows_of(run)}
    assert {"init_to_first_result", "dup_allreduce_free", "idle_communicator", "shared_memory",
            "allreduce_4096_sizes", "growth_over_4096_sizes"} <= set(rows)
    assert rows["shared_memory"]["ucg"] > 0
    for row in rows.values():
        assert row["extra"] == pytest.approx(row["ucg"] - row["host"])


@pytest.mark.parametrize("interlude", ["", "--compute"])
@pytest.mark.any_mpi
def test_overlap_has_a_row_for_each_collective_and_size(mpi, interlude):
    run = alone(mpi.build, mpi.folder, f"--mpi {mpi.option} --overlap {interlude} --batches 1 "
                "-c barrier,reduce,alltoallw -s 8,256K --seconds 1ms --json")
    rows = rows_of(run)
    assert [(row["collective"], row["bytes"]) for row in rows] == [
        ("barrier", 0), ("reduce", 8), ("reduce", 262144), ("alltoallw", 8), ("alltoallw", 262144)]
    for row in rows:
        hidden = 1 - row["ucg_exposed_us"] / row["ucg_us"]
        assert row["ucg_hidden"] == pytest.approx(100 * min(max(hidden, 0), 1), abs=1)


@pytest.mark.any_mpi
def test_a_plot_has_a_curve_for_each_algorithm_and_any_name(mpi):
    if mpi.build.sanitizer_runtime:
        pytest.skip("gnuplot would inherit the sanitizer")
    name = "|a'`b`$(c)_^.svg"
    (mpi.folder / name).write_text("an earlier plot")
    run = ucg_perf(mpi, 2, f"-c barrier,bcast,scan -s 0,4K -a chain,auto --plot {name}")
    assert (mpi.folder / f"{name}.old").read_text() == "an earlier plot"
    assert "warning" not in run.stderr.lower()
    texts = ["".join(text.itertext()).strip()
             for text in ElementTree.parse(mpi.folder / name).iterfind(".//{*}text")]
    assert [text for text in texts if text.startswith(("barrier", "bcast", "scan"))] == \
        ["bcast chain", "bcast auto", "scan chain", "scan auto"]
    assert any(text.endswith("on 2 ranks") for text in texts)


@pytest.mark.only("mpich")
@pytest.mark.any_mpi
def test_a_plot_that_cannot_be_written_stops_the_run_at_once(mpi):
    if mpi.build.sanitizer_runtime:
        pytest.skip("gnuplot would inherit the sanitizer")
    run = ucg_perf(mpi, 2, "--plot nowhere/speed.svg", succeeds=False)
    assert "cannot write nowhere/speed.svg" in run.stderr and "bcast" not in run.stdout


@pytest.mark.parametrize("arguments, cause", [
    ("-c allredux", "'allredux' is not one of: barrier"),
    ("-s 8x", "'8x' is not a size"),
    ("-s 8:", "'' is not a size"),
    ("-s 16:8", "'16:8' is not FIRST:LAST"),
    ("-s 0:8", "'0:8' is not FIRST:LAST"),
    ("-s 1:8:1", "'1:8:1' is not FIRST:LAST"),
    ("-c bcast -a 99", "'99' is not 'all' or one of"),
    ("-t quad", "quad"),
    ("-o band", "needs an integer --type"),
    ("-n 0", "--ranks"),
    ("--seconds nan", "--seconds"),
    ("--csv --json", "--csv"),
    ("--overheads --floor", "--floor"),
    ("--overlap -a ring", "--algorithms"),
    ("--compute", "--overlap"),
    ("--plot speed.png", "does not end in .svg"),
    ("--plot speed.svg -c barrier", "these calls have none"),
    ("--mpi lam", "found no MPI 'lam'"),
])
def test_a_bad_command_line_is_named(build, tmp_path, arguments, cause):
    run = alone(build, tmp_path, arguments, succeeds=False)
    assert (run.returncode, run.stdout) == (2, "")
    assert cause in run.stderr


@pytest.mark.parametrize("arguments, cause", [
    ("-c allredux", "'allredux'"), ("-n 2", "leave out mpirun"),
    ("-c alltoall -s 1G", "takes at most"), ("--root 2", "have no rank 2")])
@pytest.mark.any_mpi
def test_one_rank_speaks_for_the_job(mpi, arguments, cause):
    assert ucg_perf(mpi, 2, arguments, succeeds=False).stderr.count(cause) == 1


def test_a_refused_call_ends_the_job(mpi):
    run = ucg_perf(mpi, 2, "-c barrier -a 3", {"LAYOUT": "0.*,0.*", "FALLBACK": "error"},
                   succeeds=False)
    assert "bind-to none" in run.stderr


@pytest.mark.only("openmpi")
@pytest.mark.any_mpi
def test_rules_can_race_auto(mpi):
    (mpi.folder / "rules").write_text("1 2 1 1 1 0 4 0 0")
    run = ucg_perf(mpi, 2, "-c allreduce -s 8 -a settings,auto --json", {"RULES": "rules"})
    assert [(row["asked"], row["algorithm"] == "ring") for row in rows_of(run)] == \
        [("settings", True), ("auto", False)]
