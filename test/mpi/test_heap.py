"""Buffers that neighbours read in place: from MPI_Alloc_mem, and with UCX_BUILTIN_HEAP."""

import pytest

from driver import with_variable


@pytest.fixture(autouse=True)
def needs_the_c_librarys_malloc(ucg):
    if ucg.mpi.build.sanitizer_runtime:
        pytest.skip("a sanitizer has its own malloc")


def sums(ucg, scenario, mapped, settings=None, **launch):
    run = ucg.run(scenario, 2, None, settings, given={"mapped": int(mapped)}, **launch)
    ucg.served(run, "allreduce")
    return run


def test_memory_from_mpi_is_read_in_place(ucg):
    sums(ucg, "sum_in_allocated_memory", True)


@pytest.mark.parametrize("heap", ["y", "n"])
def test_the_heap_has_a_programs_own_allocations(ucg, heap):
    assert "UCG:" not in sums(ucg, "sum_in_vectors", heap == "y", {"HEAP": heap}).stderr


def test_a_limit_on_address_space_leaves_them_to_malloc(ucg):
    sums(ucg, "sum_in_vectors", False, {"HEAP": "y"},
         wrap=lambda rank: ["prlimit", f"--as={1 << 46}"])


def test_every_algorithm_works_where_some_ranks_have_the_heap(ucg):
    ucg.served_by_all(ucg.run("every_algorithm", 4, "2x1x2", {"HEAP": "y"},
                              given={"blocking_only": 1},
                              wrap=with_variable(1, "UCX_BUILTIN_HEAP=n")))


def test_a_heap_that_ucg_run_cannot_know_of_is_named(ucg):
    (ucg.mpi.folder / "ucx.conf").write_text("UCX_BUILTIN_HEAP=y\n")
    run = sums(ucg, "sum_in_vectors", False, env={"UCX_CONFIG_DIR": ucg.mpi.folder})
    assert run.stderr.count("UCX_BUILTIN_HEAP=y has no effect") == 1
