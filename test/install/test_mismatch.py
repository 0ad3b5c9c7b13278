"""UCG under another UCX or MPI than it was built for."""

import re

import pytest


def program(mpi):
    return [mpi.program("install/one_allreduce")]


def under_impostor(mpi, variables, **outcome):
    impostor = mpi.build.folder / "test/install/libimpostor.so"
    return mpi.run(2, program(mpi), preload=[impostor], env=variables, **outcome)


def expect_refusal(run, message):
    assert re.search(message, run.stderr), run
    # Open MPI's own threads sometimes crash as it aborts, so only a backtrace through UCG counts.
    assert not re.search(r"ucg[^/\s]*\.so[.\d]*\(", run.stdout + run.stderr), run


def test_ucg_run_knows_an_mpi_without_its_development_files(build, tmp_path):
    routes = build.run([build.bin / "ucg_run", "--help"], tmp_path).stdout.split("serves:")[1]
    assert len(re.findall(r"/libmpi\w*\.so\.\d+\b(?!\.)", routes)) == len(build.launchers)


def test_another_ucx_is_refused(mpi):
    run = under_impostor(mpi, {"IMPOSTOR_UCX_MINOR": 99}, succeeds=False)
    expect_refusal(run, r"built for UCX 1\.\d+, but UCX 1\.99 is loaded")


def test_another_release_of_the_mpi_is_refused(mpi):
    banner = {"openmpi": "Open MPI v{}.9.1", "mpich": "MPICH Version:\t{}.9.1"}[mpi.name]
    run = under_impostor(mpi, {"IMPOSTOR_MPI": banner.format(mpi.major)}, succeeds=False)
    expect_refusal(run, rf"built for .* {mpi.major}\.\d, but .* {mpi.major}\.9 is loaded")


def test_a_vendors_own_banner_is_not_held_against_it(mpi):
    assert under_impostor(mpi, {}).rows("allreduce")[0]["algorithm"] != "host"


@pytest.mark.only("openmpi")
def test_the_other_mpis_adapter_is_refused(mpi):
    adapter = mpi.build.lib / "libucg_mpich.so"
    if not adapter.exists():
        pytest.skip("this build has one MPI")
    run = mpi.run(2, program(mpi), preload=[adapter], ucg_run=False, succeeds=False)
    expect_refusal(run, r"built for MPICH .*, but Open MPI .* is loaded")
