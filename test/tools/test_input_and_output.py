"""Settings as people type them, files at the limits, and where reports go."""

import json
import os
import re
import socket

import pytest

HOSTILE = "a\x1b[2J\nUCG: \u009b\"=1"
SPELT_OUT = r"a\x1b[2J\x0aUCG: \xc2\x9b"


def variables(settings):
    return {f"UCX_BUILTIN_{name}": value for name, value in settings.items()}


def has_controls(run):
    return re.search("[\0-\t\v-\x1f\x7f-\x9f]", run.stdout + run.stderr)


@pytest.fixture
def ucg_info(build, tmp_path):
    return lambda *words, succeeds=True, **settings: build.run(
        [build.bin / "ucg_info", *words], tmp_path, variables(settings), succeeds)


@pytest.fixture
def sessions(build, tmp_path):
    return lambda report, count=1, name="ring", start=tmp_path, end=".", env=None: build.run(
        [build.folder / "test/tools/sessions", name, count, end], start,
        variables({"REPORT": report}) | {"LD_LIBRARY_PATH": build.lib} | (env or {}))


def barriers_in(path):
    (row,) = [row for row in json.loads(path.read_text())["rows"] if row["collective"] == "barrier"]
    return row["calls"]


def test_settings_as_typed_mean_what_the_clean_spelling_means(ucg_info, tmp_path):
    clean, typed = ({name: pair[side] for name, pair in {
        "ALLREDUCE_ALGORITHM": ("recursive_doubling", '"Recursive Doubling"'),
        "BCAST_ALGORITHM": ("node_knomial", "03 # k-nomial"),
        "DEGREE_INTER_FANIN": ("4", "'4'"), "LARGE_DATATYPE_THRESHOLD": ("1024", "1 K"),
        "FALLBACK": ("quiet", '"Quiet" # of course'), "LAYOUT": ("2x1x2", "0.0, 0.0, 1.0, 01.0"),
        "SHM": ("n", "Off"), "CHECK": ("y", "TRUE"), "REPRODUCIBLE": ("y", "on"),
        "SINGLE_COPY": ("n", "false"), "TIMEOUT": ("3600s", "1 Hour"),
        "REPORT": ("a #1.json", '"a #1.json" # here')}.items()} for side in (0, 1))
    listed = ucg_info("--settings", **clean).stdout
    assert all(f"\n{name}={value}\n" in listed for name, value in variables(clean).items())
    assert ucg_info("--settings", **typed).stdout == listed
    (tmp_path / "ucx.conf").write_text(
        "".join(f"{name} = {value} \r\n" for name, value in variables(typed).items()))
    assert ucg_info("--settings").stdout == listed


def test_a_timeout_can_be_off_but_not_zero(ucg_info):
    assert "\nUCX_BUILTIN_TIMEOUT=inf\n" in ucg_info("--settings", TIMEOUT="Off").stdout
    assert "use a time" in ucg_info("--settings", TIMEOUT="0", succeeds=False).stderr


def overlapping_rules():
    """The last of them each meet all the rest, and in many pieces."""
    rules = [{"ranks": 2 + 2 * index} for index in range(60)]
    rules += [{"ranks": 2, "bytes": index} for index in range(5000)]
    rules += [{"bytes": index} for index in range(4900)]
    return json.dumps({"version": 1, "rules": [
        {"collective": "bcast", "algorithm": 1} | rule for rule in rules]})


LARGEST_FILES = {
    "long_key": lambda: '{"version":1,"rules":[],"' + "k" * 2000000 + '":[' + "0," * 1000000 + "]}",
    "many_numbers": lambda: '{"version":1,"rules":[' + "0," * 2090000 + "]}",
    "many_objects": lambda: '{"version":1,"rules":[' + "{}," * 1390000 + "]}",
    "many_keys": lambda: "{" + "".join(f'"{key}=":0,' for key in range(340000)) + "}",
    "mpich_branches": lambda: '{"collective=ibcast":{' + "".join(
        f'"count<{key}":{{"algorithm=":0}},' for key in range(120000)) + "}}",
    "open_mpi_blocks": lambda: "1 2 1000000\n" + "1 0\n" * 1000000,
    "open_mpi_rows": lambda: "1 7 1 1 500000\n" + "0 9 0 0\n" * 500000,
    "mockups": lambda: "MPI_Bcast\n2\n400000\n" + "".join(f"{key} 0\n" for key in range(400000)),
    "overlapping_rules": overlapping_rules,
}


@pytest.mark.parametrize("name", LARGEST_FILES)
def test_a_file_within_the_limits_is_read_or_refused_with_little_effort(build, tmp_path, name):
    if build.sanitizer_runtime:
        pytest.skip("a sanitizer needs more address space")
    (tmp_path / "rules").write_text(LARGEST_FILES[name]())
    # Quadratic work would take minutes, or many GB.
    loads = name in ("mpich_branches", "open_mpi_blocks", "overlapping_rules")
    run = build.run(["prlimit", "--as=1000000000", "--cpu=20", build.bin / "ucg_info",
                     "--check-rules", "rules"], tmp_path, succeeds=loads)
    assert loads or re.match(r"ucg_info: rules:\d+: (?!the file is larger)", run.stderr)


def test_the_tools_show_users_text_and_do_not_obey_it(ucg_info, tmp_path):
    (tmp_path / HOSTILE).write_text(json.dumps({"version": 1, "machine": HOSTILE, "rules": [
        {"collective": "bcast", "algorithm": 1}]}))
    for run in (ucg_info("--check-rules", HOSTILE), ucg_info("--settings", RULES=HOSTILE),
                ucg_info("--explain", "bcast", RULES=HOSTILE),
                ucg_info("--settings", SHM=HOSTILE, LAYOUT=HOSTILE, succeeds=False)):
        assert SPELT_OUT in run.stdout + run.stderr and not has_controls(run)
    assert not has_controls(ucg_info("--explain", HOSTILE, succeeds=False))
    assert not has_controls(ucg_info(HOSTILE, succeeds=False))

    ucg_info("--explain", "bcast", "--draw", HOSTILE + ".dot", RULES=HOSTILE)
    assert "[2J" not in (tmp_path / (HOSTILE + ".dot")).read_text()


def test_a_name_stays_text_in_messages_the_table_and_json(sessions, tmp_path):
    run = sessions("STDOUT", name=HOSTILE)
    assert run.stdout.startswith("UCG: what ran") and SPELT_OUT in run.stdout
    assert SPELT_OUT in run.stderr and not has_controls(run)
    sessions("report", name=HOSTILE)
    assert json.loads((tmp_path / "report").read_text())["time"][0]["communicator"] == HOSTILE


def test_a_report_goes_where_the_context_began(sessions, tmp_path):
    (tmp_path / "100%r").mkdir()
    sessions("report", start=tmp_path / "100%r", end="..")
    assert [path.name for path in tmp_path.iterdir()] == ["100%r"]
    assert barriers_in(tmp_path / "100%r/report") == 1


def test_a_plugin_is_found_where_the_context_began(build, sessions, tmp_path):
    (tmp_path / "component.so").symlink_to(build.folder / "examples/libcomponent.so")
    run = sessions("stdout", name="auto", end="/",
                   env=variables({"PLUGIN": "./component.so", "BARRIER_ALGORITHM": "plugin"}))
    assert "does not serve this call" in run.stderr and "cannot use" not in run.stderr


def test_the_name_may_hold_job_host_process_and_rank(sessions, tmp_path):
    sessions("%j,%h,%p,%r,%%r,%x", env={"SLURM_JOB_ID": 77})
    (name,) = os.listdir(tmp_path)
    assert re.fullmatch(rf"77,{re.escape(socket.gethostname())},\d+,0,%r,%x", name)


def test_no_session_loses_its_report_and_a_rerun_takes_the_name(sessions, tmp_path):
    sessions("report", 2)
    sessions("report")
    assert {path.name: barriers_in(path) for path in tmp_path.iterdir()} == \
        {"report": 1, "report.old": 2, "report.old.1": 1}


def test_a_report_may_go_to_a_stream_and_becomes_a_table_if_it_cannot_be_written(sessions):
    assert json.loads(sessions("/dev/stdout").stdout)["version"] == 1
    run = sessions("nowhere/report")
    assert "nowhere/report: No such file" in run.stderr and "UCG: what ran" in run.stderr
