"""Other projects' ways to an installed UCG: pkg-config and the module file."""

import os
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
TOP = HERE.parent.parent


@pytest.mark.parametrize("steps", [
    pytest.param(["cmake -S consumer -B out", "cmake --build out"], id="cmake"),
    pytest.param(["meson setup out consumer", "meson compile -C out"], id="meson"),
])
def test_a_project_finds_ucg_with_pkg_config(build, tmp_path, steps):
    shutil.copy(TOP / "examples/sum.c", shutil.copytree(HERE / "consumer", tmp_path / "consumer"))
    search = f"{build.lib}/pkgconfig:{os.environ.get('PKG_CONFIG_PATH', '')}"
    for step in steps:
        build.run(step.split(), tmp_path, {"PKG_CONFIG_PATH": search})
    assert build.run(["out/sum"], tmp_path).stdout.count(": blocking 6\n") == 4


def test_the_module_file_brings_the_tools_and_the_library(build, tmp_path):
    script = """eval "$(modulecmd sh load ucg)"
                command -v ucg_info
                pkg-config --variable=libdir ucg
                echo "$PKG_CONFIG_PATH"
                """
    shown = build.run(["sh", "-ec", script], tmp_path,
                      {"MODULEPATH": build.prefix / "share/modulefiles",
                       "PKG_CONFIG_PATH": "/own"}).stdout.splitlines()
    assert shown[:2] == [str(build.bin / "ucg_info"), str(build.lib)]
    assert shown[2].split(":")[:2] == [f"{build.lib}/pkgconfig", "/own"]


def test_the_rpm_spec_has_this_version(build, tmp_path):
    version = build.run([build.bin / "ucg_info", "--version"], tmp_path).stdout.split()[1]
    assert ["Version:", version] in map(str.split, (TOP / "packaging/ucg.spec").open())
