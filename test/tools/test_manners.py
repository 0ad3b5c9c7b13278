"""What all the installed tools have in common."""

import re

import pytest


@pytest.fixture
def tools(build):
    found = sorted(build.bin.iterdir())
    assert build.bin / "ucg_info" in found
    return found


def test_the_help_has_examples_and_exit_statuses(build, tools, tmp_path):
    for tool in tools:
        shown = build.run([tool, "--help"], tmp_path).stdout
        assert re.search(rf"\nExamples:\n.*{tool.name} ", shown), tool
        assert "\nExit status:" in shown, tool


def test_all_give_one_version(build, tools, tmp_path):
    versions = {re.match(rf"{tool.name} (\d+\.\d+\.\d+)",
                         build.run([tool, "--version"], tmp_path).stdout)[1] for tool in tools}
    assert len(versions) == 1


def test_an_unknown_option_is_named(build, tools, tmp_path):
    for tool in tools:
        run = build.run([tool, "--frobnicate"], tmp_path, succeeds=False)
        # ucg_run leaves the low statuses to its program.
        assert (run.returncode, run.stdout) == (125 if tool.name == "ucg_run" else 2, "")
        assert "--frobnicate" in run.stderr and f"{tool.name} --help" in run.stderr


def test_each_has_a_manual_page(build, tools):
    for tool in tools:
        path = build.prefix / f"share/man/man1/{tool.name}.1"
        assert path.exists(), f"packaging/meson.build needs `{tool.name} = executable(...)`"
        page = path.read_text()
        assert f"\n{tool.name} \\- " in page and "\n.SH EXAMPLES\n" in page
