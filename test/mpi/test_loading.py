"""One build gets under every MPI, however it is loaded, and chooses no library for a program."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from driver import NO_LEAK_CHECK

WATCHED = r"lib(mpi|mpich|mpi_abi|ucp|ucs|uct|ucm|hwloc|stdc\+\+|gcc_s|fmt|hwy)\.so.*"
UCX = r"lib(ucp|ucs|uct|ucm)\.so.*"


def libraries_in(run):
    paths = [Path(path) for path in re.findall(r"^library (/.*)", run.stdout, re.MULTILINE)]
    assert paths, run
    return {path.resolve() for path in paths if re.fullmatch(WATCHED, path.name)}


def as_program(mpi):
    return [mpi.program("mpi/libraries")]


def as_extension(mpi):
    extension = f"{mpi.program('mpi/libextension')}.so"
    return [sys.executable, "-c", f"import ctypes; exit(ctypes.CDLL('{extension}').run())"]


def test_ucgs_constants_are_those_of_the_mpis_own_header(mpi):
    shown = mpi.build.run([mpi.program("mpi/constants")], mpi.folder, NO_LEAK_CHECK).stdout
    assert re.fullmatch(r"compared 1\d\d\n", shown)


@pytest.mark.parametrize("command", [as_program, as_extension])
def test_the_process_keeps_its_libraries_and_gains_no_function(ucg, command):
    mpi = ucg.mpi
    if mpi.build.sanitizer_runtime:
        pytest.skip("a sanitizer needs the shared C++ runtime")
    on_host = mpi.run(2, command(mpi), {"REPORT": None}, ucg_run=False)
    alone = libraries_in(on_host)
    run = mpi.run(2, command(mpi))
    ucg.served(run, "allreduce")
    assert mpi.library in alone and run.stderr == "" and "WARN" not in run.stdout
    assert re.search("has . .", run.stdout)[0] == re.search("has . .", on_host.stdout)[0]
    # Only a process that has no UCX gets one.
    own = {path.name.split(".")[0] for path in alone}
    assert {path for path in libraries_in(run) ^ alone
            if not re.fullmatch(UCX, path.name) or path.name.split(".")[0] in own} == set()


def test_a_binding_may_look_functions_up_in_the_library(ucg):
    mpi = ucg.mpi
    ucg.served(mpi.run(2, [mpi.program("mpi/by_name"), mpi.library], env=NO_LEAK_CHECK),
               "allreduce")


@pytest.mark.parametrize("kind", [1, 2, 3])
@pytest.mark.parametrize("way", ["preloaded", "linked"])
def test_a_profiler_sees_each_call_once_and_ucg_runs_it(ucg, kind, way):
    mpi = ucg.mpi
    if way == "linked":
        run = mpi.run(2, [mpi.program(f"mpi/profiled{kind}")])
    else:
        run = mpi.run(2, [mpi.program("install/one_allreduce")],
                      preload=[f"{mpi.program(f'mpi/libprofiler{kind}')}.so"])
    ucg.served(run, "allreduce", "bcast", "reduce")
    assert run.stdout == "profiled 2\n"


@pytest.mark.parametrize("name", ["libucg_mpi.so", "libucg_{}.so"])
def test_the_stub_works_without_ucg_run(ucg, name):
    mpi = ucg.mpi
    ucg.served(mpi.run(2, [mpi.program("install/one_allreduce")], ucg_run=False,
                       preload=[mpi.build.lib / name.format(mpi.name)]), "allreduce")


def test_a_program_with_addresssanitizer_runs(ucg):
    mpi = ucg.mpi
    if mpi.build.sanitizer_runtime or mpi.name == "mpich":
        pytest.skip("UCX's hooks and a sanitizer's exclude each other")
    run = mpi.run(2, [mpi.program("mpi/sanitized")], env=NO_LEAK_CHECK | {"UCX_MEM_EVENTS": "n"})
    ucg.served(run, "allreduce")


@pytest.mark.only("openmpi")
def test_another_open_mpi_4_than_the_components_gets_the_preloaded_adapter(ucg):
    mpi = ucg.mpi
    if mpi.major != 4:
        pytest.skip("this Open MPI has no component")
    shutil.copy(mpi.library, mpi.folder / "libmpi.so.40")
    other = {"LD_LIBRARY_PATH": mpi.folder}
    run = mpi.run(2, as_program(mpi), env=other)
    assert "adapter_openmpi.so" in run.stdout and "mca_coll_ucg.so" not in run.stdout
    ucg.served_by_all(ucg.run("every_algorithm", 4, "2x1x2", env=other, given={"blocking_only": 1}))
