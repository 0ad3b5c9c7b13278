"""ucg_info --draw, as installed."""

import re
from xml.etree import ElementTree

import pytest


@pytest.fixture
def draw(build, tmp_path):
    return lambda name, arguments, **how: build.run(
        [build.bin / "ucg_info", "--draw", name, "--explain", *arguments.split()], tmp_path, **how)


def messages_in(chart):
    """Each message's step, sender and receiver, and whether it is reduced."""
    arrows = re.findall(r"r(\d+)_\d+ -> r(\d+)_(\d+) .*arrowhead=(\w+)", chart.read_text())
    return sorted((int(step), int(sender), int(receiver), head == "empty")
                  for sender, receiver, step, head in arrows)


def test_the_arrows_are_the_plans_messages(draw, tmp_path):
    draw("plan.dot", "allreduce --layout 2x1x2 --algorithm 2")
    assert messages_in(tmp_path / "plan.dot") == [
        (1, 1, 0, True), (1, 3, 2, True), (2, 0, 2, True), (2, 2, 0, True),
        (3, 0, 1, False), (3, 2, 3, False)]
    draw("plan.dot", "bcast --layout 1x1x3 --algorithm linear --root 2")
    assert messages_in(tmp_path / "plan.dot") == [(1, 2, 0, False), (1, 2, 1, False)]


def test_ranks_stand_under_their_nodes(draw, tmp_path):
    name = "it's `a` $(name).svg"
    draw(name, "barrier --layout 0.0,1.0,0.1,1.0")
    texts = list(ElementTree.parse(tmp_path / name).iterfind(".//{*}text"))
    ranks = sorted((float(text.get("x")), text.text) for text in texts if text.text.isdigit())
    assert [rank for _, rank in ranks] == ["0", "2", "1", "3"]
    assert [text.text for text in texts].count("node") == 2


@pytest.mark.parametrize("name, arguments, status, cause", [
    ("plan.txt", "", 2, "does not end in .svg"),
    ("plan.svg", "--layout 9x2x8", 2, "room for 128 ranks"),
    ("plan.svg", "--layout 1x1x4 --root 4", 2, "the last rank is 3"),
    ("plan.svg", "--algorithm host", 1, "no plan"),
    ("nowhere/plan.dot", "", 1, "cannot write nowhere/plan.dot"),
])
def test_a_bad_request_is_named(draw, name, arguments, status, cause):
    run = draw(name, f"bcast {arguments}", succeeds=False)
    assert run.returncode == status and cause in run.stderr


def test_a_missing_graphviz_is_named(build, tmp_path):
    command = ["env", "PATH=", build.bin / "ucg_info", "--explain", "bcast", "--draw", "plan.svg"]
    assert "cannot run dot" in build.run(command, tmp_path, succeeds=False).stderr
    assert not (tmp_path / "plan.svg").exists()
