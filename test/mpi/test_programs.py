"""Programs in other languages and by other authors, and the routes by which UCG gets under them."""

import shutil
from pathlib import Path

import pytest

from driver import NO_LEAK_CHECK, PML, rows_of_size
from launching import libmpi_of

PROGRAMS = Path(__file__).parent / "programs"

# hpcc reads the start of each line, in this order.
HPCC_INPUT = [
    "title", "title", "HPL.out", 8,
    1, 256, 1, 32,  # one matrix size and one block size
    0, 1, 2, 2,  # one grid of 2 x 2 ranks
    16.0, 1, 2, 1, 4, 1, 2, 1, 1, 1, 1, 1, 1, 2, 64, 0, 0, 1, 8,  # HPL's usual tuning
    "separator", 0, 0, 0, 0,  # no further sizes for PTRANS
]


@pytest.fixture
def component(mpi):
    """The variable that lets Open MPI find mca_coll_ucg.so."""
    if not mpi.has_component:
        pytest.skip("UCG is preloaded under this MPI")
    paths = mpi.build.run([mpi.launcher.with_name("ompi_info"), "--path", "pkglibdir"], mpi.folder)
    return {"OMPI_MCA_mca_base_component_path":
            f"{mpi.build.lib}/openmpi:{paths.stdout.split()[-1]}"}


@pytest.mark.only("openmpi")
@pytest.mark.parametrize("pml", ["ob1", "ucx"])
def test_open_mpi_runs_ucg_over_either_pml(ucg, pml):
    run = ucg.run("every_algorithm", 4, "2x1x2", options=PML[pml])
    ucg.served_by_all(run)
    assert run.stderr == "" and "WARN" not in run.stdout


@pytest.mark.only("openmpi")
def test_plain_mca_options_select_and_deselect_the_component(ucg, component):
    def run_with(*option):
        return ucg.run("barrier_bcast_allreduce", 2, None, env=component, ucg_run=False,
                       options=["--mca", *option])

    ucg.served(run_with("coll", "ucg,basic,libnbc,self"), "barrier", "bcast", "allreduce")
    for option in (("coll", "^ucg"), ("coll_ucg_priority", "5")):
        run = run_with(*option)
        assert not (run.folder / "report.0.json").exists() or not run.rows("allreduce")


@pytest.mark.only("openmpi")
def test_ompi_info_lists_the_component_and_its_variables(mpi, algorithms, component):
    command = [*mpi.build.preloading(), mpi.launcher.with_name("ompi_info"),
               "--param", "coll", "ucg", "--level", "9"]
    listing = mpi.build.run(command, mpi.folder, component | NO_LEAK_CHECK).stdout
    assert "MCA coll: ucg" in listing
    for collective in algorithms:
        assert f"coll_ucg_{collective}_algorithm" in listing


@pytest.mark.only("openmpi")
@pytest.mark.usefixtures("component")
def test_an_mca_variable_holds_for_communicators_made_after_it_is_set(ucg):
    run = ucg.run("mca_variable", 2, None, options=["--mca", "coll_ucg_allreduce_algorithm", "2"])
    assert [row["id"] for ints in (101, 102)
            for row in rows_of_size(run, "allreduce", 4 * ints)] == [2, 4]


@pytest.mark.parametrize("binding", ["MPIF_H", "USE_MPI", "USE_MPI_F08"])
def test_every_fortran_binding_reaches_ucg(ucg, binding):
    mpi = ucg.mpi
    if mpi.has_standard_abi:
        pytest.skip("the standard ABI has no Fortran library yet")
    compiler = [mpi.tool("mpifort")]
    if mpi.is_intel:
        # It comes without headers, and its ABI is that of MPICH's mpif.h.
        if binding != "MPIF_H":
            pytest.skip("this Intel MPI has no Fortran modules")
        (folder,) = Path("/usr/include").glob("*/mpich")
        compiler = ["gfortran", f"-I{folder}", "-Wl,--no-as-needed",
                    mpi.library.with_name("libmpifort.so"), mpi.library]
    compile_it = [*compiler, f"-D{binding}", "-fallow-argument-mismatch",
                  f"-Wl,-rpath,{mpi.library.parent}",
                  PROGRAMS / "collectives.F90", "-o", "collectives"]
    try:
        mpi.build.run(compile_it, mpi.folder, {"OMPI_FC": "gfortran", "MPICH_FC": "gfortran"})
    except AssertionError as failure:
        if "created by a different version" not in str(failure):
            raise
        pytest.skip("this MPI's modules are for another gfortran")
    run = mpi.run(3, ["./collectives"], env=NO_LEAK_CHECK)
    ucg.served(run, "barrier", "bcast", "allreduce", "alltoall", "scan")
    assert sum(row["calls"] for row in run.rows("allreduce") if row["algorithm"] != "host") >= 4


def test_mpi4py_runs_on_ucg(ucg):
    mpi = ucg.mpi
    python = mpi.launcher.with_name("python3")
    modules = list(python.parent.parent.glob("lib/python3*/*-packages/mpi4py/MPI.*.so"))
    if not any(libmpi_of(module) == mpi.library for module in modules):
        pytest.skip("there is no mpi4py for this MPI")
    run = mpi.run(3, [python, PROGRAMS / "collectives.py"], env=NO_LEAK_CHECK)
    ucg.served(run, "barrier", "bcast", "allgatherv", "gatherv", "scatterv", "alltoallv",
               "allreduce", "scan")


@pytest.mark.only("openmpi")
def test_hpcc_passes_its_own_checks(ucg):
    mpi = ucg.mpi
    hpcc = shutil.which("hpcc")
    assert hpcc, "install Debian's hpcc"
    if libmpi_of(hpcc) != mpi.library:
        pytest.skip("hpcc is built for another MPI")
    (mpi.folder / "hpccinf.txt").write_text("".join(f"{line}\n" for line in HPCC_INPUT))
    run = mpi.run(4, [hpcc], env=NO_LEAK_CHECK | {"OMP_NUM_THREADS": 1})
    results = (mpi.folder / "hpccoutf.txt").read_text()
    assert "Success=1" in results.splitlines()
    assert "MPIRandomAccess_Errors=0" in results.splitlines()
    assert "PASSED" in results and "FAILED" not in results
    ucg.served(run, "allreduce", "bcast", "barrier", calls=10)
