"""ucg_info --report, as a table and as a page."""

import json
from html.parser import HTMLParser

import pytest

NAME = '<script>alert("x")</script>\x1b & co'
# As release 0.1.0 writes it.
OLD = {"version": 1, "advice": ["Bind the ranks"],
       "rows": [{"collective": "allreduce", "algorithm": "host", "id": None, "ranks": 2, "calls": 7,
                 "min_bytes": 8, "max_bytes": 16, "total_bytes": 80, "seconds": None,
                 "chosen_by": "variable", "rule": None, "asked": None, "fallbacks": [],
                 "why": None}],
       "time": [{"collective": "bcast", "communicator": NAME, "ranks": 2, "calls": 3,
                 "min_bytes": 4, "max_bytes": 4, "seconds": 2.0, "late_seconds": 0.5}]}


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.styles, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.styles += [value for name, value in attrs if name == "style"]
        assert not {"src", "href"} & set(dict(attrs))

    def handle_data(self, data):
        self.text += data


def show(build, folder, content, *options, **outcome):
    (folder / "report").write_bytes(content.encode())
    return build.run([build.bin / "ucg_info", "--report", "report", *options], folder, **outcome)


def test_a_report_of_the_first_release_opens_whole_however_it_was_saved(build, tmp_path):
    table = show(build, tmp_path, json.dumps(OLD)).stdout
    lines = [line.split() for line in table.splitlines()]
    assert "allreduce host - 2 7 8-16 - variable".split() in lines
    assert "bcast 2 3 4-4 2.000000 25%".split() in [line[:6] for line in lines]
    assert "\\x1b & co" in table and "- Bind the ranks" in table
    saved = "\ufeff" + json.dumps(OLD, indent="\t", sort_keys=True).replace("\n", "\r\n")
    assert show(build, tmp_path, saved).stdout == table


def test_the_page_stands_alone_and_keeps_names_as_text(build, tmp_path):
    shown = show(build, tmp_path, json.dumps(OLD), "--html").stdout
    show(build, tmp_path, json.dumps(OLD), "--html", "page.html")
    assert (tmp_path / "page.html").read_text() == shown
    page = Page(shown)
    assert "script" not in page.tags and NAME.replace("\x1b", "\\x1b") in page.text
    assert page.styles == ["width:74.2%", "width:24.8%"]
    assert "itself" in show(build, tmp_path, json.dumps(OLD), "--html", "report",
                            succeeds=False).stderr


def test_a_jobs_table_is_that_of_its_saved_report(mpi):
    program = [mpi.program("install/one_allreduce")]
    printed = mpi.run(2, program, {"REPORT": "stdout"}).stdout
    mpi.run(2, program)
    saved = mpi.build.run([mpi.build.bin / "ucg_info", "--report", "report.0.json"], mpi.folder)
    for heading in ("what ran on rank 0", "\nthe job\none_allreduce", "\nsizes over all ranks\n"):
        assert heading in printed and heading in saved.stdout


@pytest.mark.parametrize("content, cause", [
    ("", "unexpected end of input"), ('{"version": 1, "rows": [', "line 1"), ("[1]", "no report"),
    ('{"version": 9, "rows": []}', "not 9"), ('{"version": 1, "rows": 3}', "number"),
    ('{"version": 1, "rows": [{"calls": "many"}]}', "must be number"),
    ("[" * 100_000, "limit of 32")], ids=range(7))
def test_a_broken_report_is_refused_with_its_cause(build, tmp_path, content, cause):
    run = show(build, tmp_path, content, succeeds=False)
    assert run.returncode == 1 and "report" in run.stderr and cause in run.stderr
