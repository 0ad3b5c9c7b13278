"""The ways to tell UCG what to do, and what it says when they are wrong."""

import re

import pytest

from driver import ran, with_variable


def lines_with(run, word):
    return [line for line in run.stderr.splitlines() if word in line]


def choice_for(run, ints):
    """What ran the Allreduce of so many ints, and why."""
    (row,) = (row for row in run.rows("allreduce") if row["max_bytes"] == 4 * ints)
    return row["id"] or row["algorithm"], row["chosen_by"]


def test_a_name_in_any_letter_case_chooses_and_ucx_warns_of_nothing(ucg):
    run = ucg.run("one_allreduce", 2, None, {"ALLREDUCE_ALGORITHM": "Ring", "TIMEOUT": "100s"})
    assert ran(run, "allreduce") == {"ring"}
    assert run.stdout + run.stderr == ""


def test_a_variable_can_leave_a_collective_to_the_host(ucg):
    run = ucg.run("barrier_bcast_allreduce", 2, None, {"BCAST_ALGORITHM": "host"})
    assert ran(run, "bcast") == {"host"}
    assert ran(run, "allreduce") and "host" not in ran(run, "allreduce")


def test_settings_may_come_from_ucx_conf(ucg):
    (ucg.mpi.folder / "ucx.conf").write_text("UCX_BUILTIN_ALLREDUCE_ALGORITHM=4\n")
    assert ran(ucg.run("one_allreduce", 2, None), "allreduce") == {"ring"}


def test_the_report_can_be_a_table_or_one_file(ucg):
    run = ucg.run("one_allreduce", 2, None, {"REPORT": "stderr", "ALLREDUCE_ALGORITHM": "ring"})
    assert [line.count("ring") for line in lines_with(run, "allreduce")[:1]] == [1]
    run = ucg.run("one_allreduce", 2, None, {"REPORT": "report.0.json"})
    assert [(row["ranks"], row["calls"], row["total_bytes"])
            for row in run.rows("allreduce")] == [(2, 1, 4)]


@pytest.mark.parametrize("value", ["16", "quickest"])
def test_an_unknown_algorithm_gets_one_warning_and_then_auto(ucg, value):
    run = ucg.run("one_allreduce", 3, None, {"ALLREDUCE_ALGORITHM": value})
    (warning,) = lines_with(run, "UCX_BUILTIN_ALLREDUCE_ALGORITHM")
    assert all(word in warning for word in (value, "auto", "host", *ucg.algorithms["allreduce"]))
    ucg.served(run, "allreduce")


def test_a_misspelt_setting_is_named_once(ucg):
    run = ucg.run("one_allreduce", 3, None, {"ALLREDUCE_ALGORYTHM": "ring"})
    assert (run.stdout + run.stderr).count("UCX_BUILTIN_ALLREDUCE_ALGORYTHM") == 1
    assert "there is no setting" in run.stderr
    ucg.served(run, "allreduce")


@pytest.mark.parametrize("variable, value, choices, goes_on", [
    ("FALLBACK", "loud", ["warn", "quiet", "error"], False),
    ("DEGREE_INTER_FANIN", "1", ["from 2"], True),
    ("LAYOUT", "2x2x2", ["8", "3"], False),
])
def test_a_bad_setting_gets_one_message(ucg, variable, value, choices, goes_on):
    run = ucg.run("one_allreduce", 3, None, {variable: value}, succeeds=goes_on)
    (message,) = lines_with(run, f"UCX_BUILTIN_{variable}")
    assert all(word in message for word in (value, *choices))


@pytest.mark.parametrize("variable, common, odd", [
    ("ALLREDUCE_ALGORITHM", "recursive_doubling", "ring"),
    ("ALLREDUCE_ALGORITHM", "auto", "host"),
    ("DEGREE_INTRA_FANOUT", "13", "17"),
])
def test_ranks_that_differ_in_a_setting_stop_and_name_the_cure(ucg, variable, common, odd):
    run = ucg.run("one_allreduce", 3, None, {variable: common}, succeeds=False,
                  wrap=with_variable(1, f"UCX_BUILTIN_{variable}={odd}"))
    (message,) = [line for line in lines_with(run, f"UCX_BUILTIN_{variable}") if odd in line]
    assert common in message
    assert "-x" in run.stderr


def test_ranks_that_spell_their_settings_differently_agree(ucg):
    rules = ucg.mpi.folder / "rules"
    rules.write_text("1 2 1 1 1 0 4 0 0")
    clean = {"LAYOUT": "2x1x1", "RULES": rules, "LARGE_DATATYPE_THRESHOLD": 1024, "CHECK": "y",
             "PLUGIN": ucg.mpi.folder / "unused.so"}
    typed = ["LAYOUT=0.0, 1.0", "RULES='./rules'", "LARGE_DATATYPE_THRESHOLD=1K", "CHECK=On",
             "PLUGIN=./unused.so"]
    run = ucg.run("one_allreduce", 2, None, clean,
                  wrap=lambda rank: ["env", *(f"UCX_BUILTIN_{each}" for each in typed * rank)])
    assert ran(run, "allreduce") == {"ring"} and run.stderr == ""


def test_ranks_may_differ_in_thread_level(ucg):
    run = ucg.run("thread_level", 3, None, wrap=with_variable(1, "THREAD_MULTIPLE=1"))
    ucg.served(run)


def test_a_hint_outranks_the_variable_on_its_own_communicator(ucg):
    run = ucg.run("info_hints", 4, "1x2x2", {"ALLREDUCE_ALGORITHM": 1})
    assert choice_for(run, 101) == (4, "hint")
    assert choice_for(run, 102) == (1, "variable")
    assert choice_for(run, 103) == (2, "hint")
    assert choice_for(run, 104)[0] == "host"
    assert choice_for(run, 105) == (7, "hint")


def test_an_unknown_hint_gets_one_warning_and_then_auto(ucg):
    run = ucg.run("unknown_hint", 3, None)
    (warning,) = lines_with(run, "quickest")
    assert "ring" in warning
    ucg.served(run, "allreduce")


@pytest.mark.parametrize("what, words", [("root", ["0", "1"]), ("op", ["sum", "max"]),
                                         ("size", ["12", "20"])])
def test_check_names_what_the_ranks_disagree_about(ucg, what, words):
    run = ucg.run("mismatch", 3, None, {"CHECK": "y"}, given={"in": what}, succeeds=False)
    (message,) = lines_with(run, "ranks differ")
    assert all(word in message.lower() for word in ("reduce", what, *words))


def test_an_invalid_argument_gets_the_hosts_error(ucg):
    on_host = ucg.run_on_host("invalid_arguments", 2).stdout.splitlines()
    assert on_host and all(line.endswith("handled 1") for line in on_host)
    run = ucg.run("invalid_arguments", 2, None)
    if (ucg.mpi.name, ucg.mpi.major) == ("openmpi", 5):
        # It sends errors about buffers to the world's handler, and UCG to the communicator's.
        on_host = [line.replace("the world", "its own communicator") for line in on_host]
    if ucg.mpi.name == "mpich":
        # It overlooks the negative count, and fails later with MPI_ERR_OTHER, which is 16 in the
        # standard ABI.
        on_host = [re.sub(r"(&request\): class) 1[56]", r"\1 2", line) for line in on_host]
    assert run.stdout.splitlines() == on_host
    assert ran(run, "allreduce") - {"host"}
