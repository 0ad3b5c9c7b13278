"""The manual is true to the code, and its examples run."""

import json
import re
import shlex
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parents[2]
PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]


def blocks(page, language):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)
    return [text for name, text in fenced if re.fullmatch(language, name)]


def commands_with(tool):
    """The words of each example that runs the tool, from the tool on, and its variables."""
    for page in PAGES:
        for block in blocks(page, "sh|"):
            for line in block.replace("\\\n", " ").splitlines():
                words = shlex.split(line, comments=True) if f"{tool} " in line else []
                if tool in words:
                    start = words.index(tool)
                    variables = dict(word.split("=", 1) for word in words[:start]
                                     if word.startswith("UCX_"))
                    yield words[start + 1:], variables


def test_the_settings_table_has_every_variable_and_its_default(build, tmp_path):
    shown = build.run([build.bin / "ucg_info", "--settings"], tmp_path).stdout
    actual = {re.sub(r"^(?!NEIGHBOR)\w+(?=_ALGORITHM)", "<COLLECTIVE>", name): value or "unset"
              for name, value in re.findall(r"^UCX_BUILTIN_(\w+)=(.*)", shown, re.MULTILINE)}
    table = (TOP / "docs/settings.md").read_text().split("## The variables")[1]
    table = table.split("\n\n")[1].splitlines()[2:]
    documented = {}
    for row in table:
        names, default = (cell.strip().replace("`", "") for cell in row.split("|")[1:3])
        documented |= dict.fromkeys(names.split(", "), default)
    assert documented == actual


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"[^[]\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
                              for heading in headings], f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert all(f"(docs/{page.name})" in PAGES[0].read_text() for page in PAGES[1:])


@pytest.mark.parametrize("tool, fewest", [("ucg_info", 3), ("ucg_sim", 1)])
def test_the_instant_tools_examples_run(build, tmp_path, tool, fewest):
    if not (build.bin / tool).exists():
        pytest.skip(f"built without {tool}")
    examples = list(commands_with(tool))
    assert len(examples) >= fewest
    for words, variables in examples:
        build.run([build.bin / tool, *words], tmp_path, variables)


@pytest.mark.parametrize("tool, briefly", [
    ("ucg_perf", "--seconds 0 --batches 1"), ("ucg_tune", "-n 2 --batches 3 --time-limit 1s")])
def test_the_timing_tools_examples_run(build, tmp_path, tool, briefly):
    if not (build.bin / tool).exists():
        pytest.skip(f"built without {tool}")
    left_out = {"--overheads", "--overlap", "--mpi", "--", "|", ">"}
    if build.sanitizer_runtime:
        left_out.add("--plot")  # gnuplot would inherit the sanitizer
    examples = [(words, variables) for words, variables in commands_with(tool)
                if not left_out & set(words)]
    assert examples
    for words, variables in examples:
        build.run([*build.preloading(), build.bin / tool, *words, *briefly.split()], tmp_path,
                  variables)


def test_the_example_rules_are_sound(build, tmp_path):
    (rules,) = blocks(TOP / "docs/tuning.md", "json")
    (tmp_path / "rules").write_text(rules)
    shown = build.run([build.bin / "ucg_info", "--check-rules", "rules"], tmp_path).stdout
    assert shown.count(" -> ") == len(json.loads(rules)["rules"]) and "warning" not in shown


def test_the_example_report_has_the_fields_of_a_real_one(mpi):
    (example,) = blocks(TOP / "docs/report.md", "json")
    run = mpi.run(2, [mpi.program("install/one_allreduce")])
    assert list(json.loads(example)["rows"][0]) == list(run.rows()[0])


def test_includes_run_one_way_as_the_architecture_says():
    """Each folder may use only those in its row, and they all come earlier in the table."""
    table = re.findall(r"^\| `(\w+)` \|.*\| *([^|]*?) *\|$",
                       (TOP / "docs/architecture.md").read_text().split("\n## ")[0], re.MULTILINE)
    assert sorted(folder for folder, _ in table) == \
        sorted(path.name for path in (TOP / "src").iterdir() if path.is_dir())
    earlier = set()
    for folder, uses in table:
        used = {name for path in (TOP / "src" / folder).rglob("*.[ch]*")
                for name in re.findall(r'#include "(\w+)/', path.read_text())} - {folder}
        assert used == set(re.findall(r"`(\w+)`", uses)) and used <= earlier, folder
        earlier.add(folder)


def test_the_parts_of_a_folder_include_one_way():
    parts = re.findall(r"^\| `(\w+/\w+)` \|",
                       (TOP / "docs/architecture.md").read_text().split("\n## ")[0], re.MULTILINE)
    assert sorted(parts) == sorted(f"{folder}/{path.name}" for folder in ("transport", "ucg")
                                   for path in (TOP / "src" / folder).iterdir() if path.is_dir())
    users = {"ucg/context", "ucg/group", "ucg/request", "transport/network", "transport/link"}
    for index, part in enumerate(parts):
        for path in (TOP / "src" / part).glob("*.?pp"):
            included = set(re.findall(r'#include "(\w+/\w+)', path.read_text()))
            assert not included & set(parts[index + 1:]), path
            own_users = {name for name in users if name.startswith(part.split("/")[0])}
            assert path.suffix == ".cpp" or not included & own_users, path


def test_the_manual_is_installed(build):
    for page in PAGES:
        assert (build.prefix / "share/doc/ucg" / page.relative_to(TOP)).exists(), page
