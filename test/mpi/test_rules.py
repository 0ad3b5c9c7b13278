"""Rules in a job: what runs, what the report says, and what stops."""

import json

import pytest

from driver import ran, rows_of_size, with_variable

pytestmark = pytest.mark.any_mpi


def own_rules(ucg, *rules, name="rules.json"):
    """Rule n is on line n + 1."""
    path = ucg.mpi.folder / name
    path.write_text('{"version": 1, "rules": [\n' + ",\n".join(map(json.dumps, rules)) + "]}")
    return path


def messages(run):
    return [line for line in run.stderr.splitlines() if line.startswith("UCG: ")]


def choice_for(run, collective, size):
    (row,) = rows_of_size(run, collective, size)
    return row["algorithm"], row["chosen_by"], row["rule"]


@pytest.mark.parametrize("layout, algorithm, line", [("2x1x4", "ring", 2), ("4x1x2", "linear", 3)])
def test_shapes_of_one_rank_count_have_their_own_rules(ucg, layout, algorithm, line):
    path = own_rules(ucg, {"collective": "allreduce", "nodes": 2, "algorithm": "ring"},
                     {"collective": "allreduce", "ranks_per_node": 2, "algorithm": "linear"})
    run = ucg.run("one_allreduce", 8, layout, {"RULES": path})
    assert choice_for(run, "allreduce", 4) == (algorithm, "rule", f"{path}:{line}")
    assert run.stderr == ""


def test_the_host_gets_other_forms_only_by_a_rule_that_needs_no_layout(ucg):
    path = own_rules(ucg, {"collective": "allreduce", "bytes": {"max": 100}, "algorithm": "host"},
                     {"collective": "allreduce", "nodes": 1, "algorithm": "host"})
    run = ucg.run("allreduce_in_each_form", 3, None, {"RULES": path}, given={"ints": 10})
    assert {(row["algorithm"], row["rule"]) for row in run.rows("allreduce")} == \
        {("host", f"{path}:2")}
    run = ucg.run("allreduce_in_each_form", 3, None, {"RULES": path}, given={"ints": 100})
    assert choice_for(run, "allreduce", 400) == ("host", "rule", f"{path}:3")
    assert {choice_for(run, "allreduce", size)[1] for size in (404, 408)} == {"auto"}


def test_a_threshold_between_two_pairs_sizes_does_not_split_the_ranks(ucg):
    path = own_rules(ucg,
                     {"collective": "alltoallv", "bytes": {"min": "4K"}, "algorithm": "linear"},
                     {"collective": "alltoallv", "algorithm": "pairwise"})
    run = ucg.run("one_large_pair_without_hints", 4, "2x1x2", {"RULES": path})
    assert [ran(run, "alltoallv", rank) for rank in range(4)] == [{"pairwise"}] * 4
    assert messages(run) == []


def test_an_impossible_rule_and_a_missing_algorithm_are_each_named_once(ucg):
    path = ucg.mpi.folder / "open-mpi.rules"
    # Allgather: recursive doubling up to 47 bytes in all, then neighbor, then ring from 120.
    path.write_text("1 0 1 1 3\n0 3 0 0\n48 5 0 0\n120 4 0 0\n")
    run = ucg.run("allgather_of_each_count", 6, "2x1x3", {"RULES": path, "FALLBACK": None},
                  given={"ints": 6})
    impossible, nearest = messages(run)
    assert "power of two" in impossible and "asked for recursive_doubling" in impossible
    assert f"{path}:3" in nearest and "neighbor" in nearest and "ring" in nearest
    assert [(row["min_bytes"], row["max_bytes"], row["rule"], row["fallbacks"])
            for row in sorted(run.rows("allgather"), key=lambda row: row["min_bytes"])] == \
        [(4, 4, f"{path}:2", ["not_power_of_two"]), (8, 16, f"{path}:3", []),
         (20, 24, f"{path}:4", [])]


@pytest.mark.parametrize("text, cause", [(None, ": cannot read it: No such file"),
                                         ("2\n2 1 1 1 0 4 0 0\n7 1", ":3: the file ends")])
def test_a_missing_or_broken_file_stops_all_ranks_with_one_message(ucg, text, cause):
    path = ucg.mpi.folder / "rules"
    if text:
        path.write_text(text)
    run = ucg.run("one_allreduce", 3, None, {"RULES": path}, succeeds=False)
    assert [f"{path}{cause}" in message for message in messages(run)] == [True]


def test_a_shadowed_rule_gets_one_warning(ucg):
    path = own_rules(ucg, *({"collective": "allreduce", "algorithm": name} for name in (4, 1)))
    run = ucg.run("one_allreduce", 3, None, {"RULES": path})
    assert [f"{path}:3: the rule is shadowed" in message for message in messages(run)] == [True]
    assert ran(run, "allreduce") == {"ring"}


@pytest.mark.parametrize("theirs", ["linear", None])
def test_only_rank_0_reads_the_file_that_all_name(ucg, theirs):
    (ucg.mpi.folder / "elsewhere").mkdir()
    own_rules(ucg, {"collective": "allreduce", "algorithm": "ring"})
    if theirs:
        own_rules(ucg, {"collective": "allreduce", "algorithm": theirs},
                  name="elsewhere/rules.json")
    run = ucg.run("one_allreduce", 3, None, {"RULES": "rules.json"},
                  wrap=with_variable(1, "--chdir=elsewhere"))
    assert messages(run) == []
    assert [row["algorithm"] for row in run.rows("allreduce", 1)] == ["ring"]


def test_a_rank_that_names_other_rules_stops_the_job(ucg):
    own_rules(ucg, {"collective": "allreduce", "algorithm": "ring"})
    own_rules(ucg, {"collective": "allreduce", "algorithm": "linear"}, name="other.json")
    run = ucg.run("one_allreduce", 3, None, {"RULES": "rules.json"}, succeeds=False,
                  wrap=with_variable(1, "UCX_BUILTIN_RULES=other.json"))
    assert ["checksum" in message for message in messages(run)] == [True]


def test_pgmpi_params_choose_mockups_within_the_memory_limit(ucg):
    folder = ucg.mpi.folder
    (folder / "profiles").mkdir()
    for ranks, name in ((4, "alltoall"), (3, "allreduce")):
        (folder / f"profiles/{ranks}.prf").write_text(
            f"MPI_Allgather\n{ranks}\n1\n1 allgather_as_{name}\n1\n8 99 1\n")
    (folder / "limits").write_text("size_msg_buffer_bytes 36\n")
    run = ucg.run("allgather_of_each_count", 3, None, given={"ints": 4},
                  env={"PGMPI_PARAMS": "--ppath=profiles --config limits"})
    assert choice_for(run, "allgather", 4)[1] == "auto"
    assert choice_for(run, "allgather", 12) == \
        ("allgather_as_allreduce", "rule", "profiles/3.prf:6")
    assert rows_of_size(run, "allgather", 16)[0]["fallbacks"] == ["memory_limit"]

    run = ucg.run("allgather_of_each_count", 3, None, given={"ints": 4}, env={
        "PGMPI_PARAMS": "--module=allgather=alg:allgather_as_gather_bcast",
        "PGMPI_PROFILE_PATH": "profiles"})
    assert ran(run, "allgather") == {"allgather_as_gather_bcast"}


def test_a_later_hucx_script_keeps_working(ucg):
    run = ucg.run("barrier_bcast_allreduce", 2, None, {"BARRIER_ALGORITHM": 8, "FALLBACK": "warn"},
                  env={"UCG_PLANC_UCX_ALLREDUCE_ATTR": "I:12S:200R:0-",
                       "UCG_PLANC_UCX_BCAST_ATTR": "I:13"})
    assert {(row["collective"], row["algorithm"]) for row in run.rows()} >= {
        ("barrier", "node_aware"), ("allreduce", "rabenseifner"), ("bcast", "chain")}
    assert [line.count("the nearest is") for line in run.stderr.splitlines()] == [1, 1]
