"""ucg_info, as installed."""

import json
import re

import pytest

from launching import CPUS


@pytest.fixture
def ucg_info(build, tmp_path):
    def run(arguments="", *, env=None, succeeds=True, **settings):
        variables = {f"UCX_BUILTIN_{name}": value for name, value in settings.items()}
        return build.run([build.bin / "ucg_info", *arguments.split()], tmp_path,
                         variables | (env or {}), succeeds)
    return run


@pytest.fixture
def explain(ucg_info):
    return lambda arguments, **settings: json.loads(
        ucg_info(f"--json --explain {arguments}", **settings).stdout)


def test_shows_everything_by_default(ucg_info):
    version = ucg_info("--version").stdout.split()[1]
    shown = ucg_info().stdout
    assert shown.startswith(f"UCG {version}, built for UCX")
    assert f"Bound CPUs:   {len(CPUS)}," in shown
    assert "\nUCX_BUILTIN_DEGREE_INTER_FANIN=8\n" in shown
    assert re.search(r"\nallreduce +4 +ring ", shown)


def test_the_examples_in_the_help_run(ucg_info, tmp_path):
    (tmp_path / "site.json").write_text('{"version": 1, "rules": []}')
    (tmp_path / "report.json").write_text('{"version": 1, "rows": []}')
    examples = re.findall(r"^  ucg_info (.*)", ucg_info("--help").stdout, re.MULTILINE)
    assert len(examples) >= 3
    for example in examples:
        assert ucg_info(example + " --collectives barrier" * ("--verify" in example)).stdout


def test_lists_the_numbered_algorithms(ucg_info):
    numbered = re.findall(r"^(\w+) +(\d+) ", ucg_info("--algorithms").stdout, re.MULTILINE)
    assert numbered == [(collective, str(number + 1))
                        for collective, count in (("barrier", 7), ("bcast", 4), ("allreduce", 8))
                        for number in range(count)]


def test_the_settings_can_be_read_back_as_a_ucx_conf(ucg_info, tmp_path):
    listed = ucg_info("--settings", ALLREDUCE_ALGORITHM=4, LAYOUT="2x1x2", TIMEOUT="2m").stdout
    assert "\nUCX_BUILTIN_ALLREDUCE_ALGORITHM=ring\n" in listed
    (tmp_path / "ucx.conf").write_text(listed)
    assert ucg_info("--settings", env={"UCX_CONFIG_DIR": tmp_path}).stdout == listed


def test_the_socket_comes_from_hwloc(ucg_info):
    two_sockets = {"HWLOC_SYNTHETIC": "pack:2 core:1 pu:1"}
    assert re.search(r"Socket: +unbound", ucg_info("--topology", env=two_sockets).stdout)


def test_explains_auto_by_its_candidates(explain):
    answer = explain("allreduce --layout 4x2x8 --bytes 1M --crowding 1")
    assert [answer[key] for key in ("ranks", "nodes", "sockets", "bytes", "chosen_by")] == \
        [64, 4, 8, 1 << 20, "auto"]
    forecasts = [candidate["forecast_us"] for candidate in answer["candidates"]]
    assert len(forecasts) > 8 and forecasts == sorted(forecasts)
    assert answer["algorithm"] == answer["candidates"][0]["algorithm"]


def test_ranks_are_crowded_as_they_would_be_here(explain):
    assert explain("barrier --layout 1x1x1")["crowding"] == 1
    assert explain(f"barrier --layout 4x1x{len(CPUS)}")["crowding"] >= 4


@pytest.mark.parametrize("arguments, settings, expected", [
    ("--layout 2x2x4", {"ALLREDUCE_ALGORITHM": 8}, (8, "variable", 0)),
    ("--algorithm Ring", {"ALLREDUCE_ALGORITHM": 8}, (4, "hint", 0)),
    ("--algorithm host", {}, (None, "hint", 0)),
    ("--algorithm 3", {"LAYOUT": "0.0,0.*"}, (2, "hint", 1)),
    ("--algorithm 2 --non-commutative --bytes 16383", {}, (1, "hint", 1)),
    ("--algorithm 2 --element-size 64 --bytes 16K", {}, (4, "hint", 1)),
])
def test_explains_preferences_and_fallbacks(explain, arguments, settings, expected):
    answer = explain(f"allreduce {arguments}", **settings)
    assert (answer["id"], answer["chosen_by"], len(answer["fallbacks"])) == expected


def test_a_fallback_is_shown_or_refused_as_in_a_run(ucg_info):
    question = "--explain bcast --layout 0.0,0.0,1.0 --algorithm 3"
    assert "don't support ppn unbalance case" in ucg_info(question).stdout
    assert "FALLBACK=error" in ucg_info(question, succeeds=False, FALLBACK="error").stderr


def test_verifies_every_algorithm(ucg_info):
    algorithms = len(ucg_info("--algorithms").stdout.splitlines()) - 1
    shown = ucg_info("--verify --collectives all --max-ranks 4").stdout
    assert len(re.findall(r" [1-9]\d* +4 +ok$", shown, re.MULTILINE)) == algorithms
    assert shown.endswith(f"\n{algorithms} algorithms, 0 with a fault\n")


def test_a_bad_setting_is_named(ucg_info):
    assert "UCX_BUILTIN_SHM=perhaps" in ucg_info(succeeds=False, SHM="perhaps").stderr
    assert "UCX_BUILTIN_BCAST_ALGORITHM=9" in ucg_info(BCAST_ALGORITHM=9).stderr


@pytest.mark.parametrize("arguments, cause", [
    ("--explain allredux", "'allredux' is not one of: barrier"),
    ("--explain bcast --layout 2x2", "--layout: 2 factors"),
    ("--explain bcast --bytes -1", "--bytes: '-1' is not a size"),
    ("--explain bcast --bytes 99999999T", "--bytes: '99999999T' is not a size"),
    ("--explain bcast --algorithm 99", "--algorithm: '99' is not valid"),
    ("--explain reduce --element-size 0", "--element-size"),
    ("--bytes 8", "--explain"),
    ("--verify --max-ranks 0", "--max-ranks"),
    ("--frobnicate", "--frobnicate"),
])
def test_a_bad_command_line_is_named(ucg_info, arguments, cause):
    run = ucg_info(arguments, succeeds=False)
    assert (run.returncode, run.stdout) == (2, "")
    assert cause in run.stderr


def test_checks_rules_and_names_the_one_that_wins(ucg_info, explain, tmp_path):
    (tmp_path / "rules").write_text("1\n2 1 4 3\n0 3 0 0\n900 4 0 0\n900 6 0 0\n")
    shown = ucg_info("--check-rules rules").stdout
    assert "\nallreduce\n  rules:3: bytes <= 899 -> recursive_doubling\n" in shown
    assert "\nwarning: rules:4: the rule is impossible" in shown
    answer = explain("allreduce --bytes 900", RULES="rules")
    assert (answer["algorithm"], answer["chosen_by"], answer["rule"]) == \
        ("rabenseifner", "rule", "rules:5")
    assert "\nUCX_BUILTIN_RULES=rules\n" in ucg_info("--settings", RULES="rules").stdout

    (tmp_path / "rules").write_text("1\n2 1 4 3\n0 3 0 0\n")
    broken = ucg_info("--check-rules rules", succeeds=False)
    assert (broken.returncode, broken.stdout) == (1, "")
    assert "rules:3: the file ends" in broken.stderr


@pytest.mark.parametrize("params, cause", [
    ("--modul=bcast", "unknown option '--modul'"), ("--ppath", "needs a value"),
    ("--module=bcast", "expected COLLECTIVE=alg:NAME"), ("--ppath=.", "holds no .prf file")])
def test_bad_pgmpi_params_are_named(ucg_info, params, cause):
    assert cause in ucg_info("--settings", env={"PGMPI_PARAMS": params}, succeeds=False).stderr
