"""UCG starts inside MPI_Init, stops inside MPI_Finalize, and leaves the process as it found it."""

import json
import sys

import pytest

from driver import NO_LEAK_CHECK, with_variable

SHOW_SIGNALS = """
import signal
print([signal.getsignal(number) for number in range(1, 32)])
print([line for line in open("/proc/self/status") if line.startswith(("SigCgt", "SigIgn"))])
"""


@pytest.fixture
def adapter(mpi):
    if mpi.has_component:
        pytest.skip("this MPI loads UCG as a component")


@pytest.fixture
def component(mpi):
    if not mpi.has_component:
        pytest.skip("UCG is preloaded under this MPI")


def test_a_librarys_destructor_may_call_a_collective_and_finalize(ucg):
    run = ucg.mpi.run(2, [ucg.mpi.program("mpi/last_words")], env=NO_LEAK_CHECK,
                      limit=30)
    ucg.served(run, "allreduce")


def test_a_program_that_never_finalizes_exits_and_gets_its_report(ucg):
    command = [*ucg.mpi.build.preloading(), ucg.mpi.build.bin / "ucg_run",
               ucg.mpi.program("mpi/scenarios"), "never_finalizes"]
    run = ucg.mpi.build.run(command, ucg.mpi.folder,
                            NO_LEAK_CHECK | {"UCX_BUILTIN_REPORT": "report.0.json"}, limit=30)
    ucg.served(run, "allreduce")


def test_a_bad_setting_ends_a_job_that_calls_no_collective(ucg):
    run = ucg.run("no_collective", 2, "3x1x1", succeeds=False)
    assert "UCX_BUILTIN_LAYOUT" in run.stderr


def test_rules_are_read_before_the_program_changes_its_folder(ucg):
    rules = [{"collective": "allreduce", "algorithm": "ring"}]
    (ucg.mpi.folder / "rules.json").write_text(json.dumps({"version": 1, "rules": rules}))
    run = ucg.run("changes_folder", 2, None, {"RULES": "rules.json"})
    assert [row["algorithm"] for row in run.rows("allreduce")] == ["ring"]


def test_the_program_may_trap_floating_point_exceptions(ucg):
    run = ucg.run("floating_point_traps", 3, None, env={"UCG_UCX_PROTO_ENABLE": "y"})
    ucg.served(run, "allreduce", calls=4)


@pytest.mark.parametrize("handlers, transport", [("before", "ucp"), ("after", "ucp"),
                                                 ("none", "ucp"), ("before", "ofi")])
def test_signals_and_rounding_are_as_without_ucg(ucg, handlers, transport):
    if transport == "ofi" and not (ucg.mpi.build.lib / "ucx/libucg_ofi.so").exists():
        pytest.skip("built without libfabric")
    given = {"handlers": handlers}
    on_host = ucg.run_on_host("process_state", 2, given=given).stdout
    run = ucg.run("process_state", 2, None, {"TRANSPORT": transport}, given=given,
                  env={"FI_PROVIDER": "shm"} if transport == "ofi" else {})
    ucg.served(run, "allreduce")
    assert "finalized: stack" in on_host
    assert run.stdout.splitlines() == on_host.splitlines()


def test_an_interpreter_keeps_its_signals(mpi):
    command = [sys.executable, "-c", SHOW_SIGNALS]
    alone = mpi.run(1, command, env=NO_LEAK_CHECK, ucg_run=False).stdout
    assert mpi.run(1, command, env=NO_LEAK_CHECK).stdout == alone != ""


@pytest.mark.parametrize("without", [0, 2])
def test_a_rank_without_ucg_ends_the_job(ucg, without):
    ucg_run = ucg.mpi.build.bin / "ucg_run"
    program = [ucg.mpi.program("mpi/scenarios"), "barrier_bcast_allreduce"]
    run = ucg.mpi.run(3, ["sh", "-c", 'exec $UCG_RUN "$@"', "sh", *program], ucg_run=False,
                      env=NO_LEAK_CHECK, succeeds=False, limit=30,
                      wrap=lambda rank: ["env", f"UCG_RUN={'' if rank == without else ucg_run}"])
    assert f"but rank {without} does not" in run.stderr


@pytest.mark.usefixtures("adapter")
def test_a_late_rank_is_not_taken_for_one_without_ucg(ucg):
    late = ["sh", "-c", 'sleep 3; exec "$@"', "sh"]
    run = ucg.run("barrier_bcast_allreduce", 3, None,
                  preload=[f"{ucg.mpi.program('mpi/libodd_rank')}.so"],
                  wrap=lambda rank: [[], ["env", "ODD_RANK=late"], late][rank])
    ucg.served(run, "allreduce")


@pytest.mark.usefixtures("adapter")
def test_a_rank_of_another_byte_order_ends_the_job(ucg):
    run = ucg.run("barrier_bcast_allreduce", 2, None, succeeds=False, limit=30,
                  preload=[f"{ucg.mpi.program('mpi/libodd_rank')}.so"],
                  wrap=with_variable(1, "ODD_RANK=big_endian"))
    assert "ranks 0 and 1 differ in byte order" in run.stderr


@pytest.mark.only("openmpi")
@pytest.mark.usefixtures("component")
def test_the_host_serves_a_communicator_with_a_job_that_has_no_ucg(ucg):
    run = ucg.run("merge_with_a_job_without_ucg", 2, None, env=NO_LEAK_CHECK, limit=60)
    assert {row["ranks"] for row in run.rows() if row["algorithm"] != "host"} == {2}


@pytest.mark.parametrize("layout", [None, "3x1x1"])
def test_a_communicators_first_bcast_waits_for_nobody(ucg, layout):
    ucg.served(ucg.run("first_bcast_waits_for_nobody", 3, layout, limit=50),
               "bcast", calls=19)


def test_communicators_of_the_same_ranks_stay_apart(ucg):
    run = ucg.run("communicators_of_the_same_ranks_stay_apart", 2, None)
    ucg.served(run, "bcast", calls=18)


def test_the_collectives_of_mpi_comm_idup_do_not_cross_the_users(ucg):
    run = ucg.run("idup_beside_the_users_calls", 3, None, limit=30)
    ucg.served(run, "allreduce", "bcast", calls=2)
    assert sum(row["calls"] for row in run.rows("allreduce")) == 2


def test_rooted_calls_on_an_intercommunicator(ucg):
    run = ucg.run("rooted_calls_on_an_intercommunicator", 3, None, limit=30)
    ucg.served(run, "scatterv", "gatherv", "barrier", "allreduce")


def test_the_hosts_files_and_windows_work(ucg):
    run = ucg.run("files_and_windows", 3, None, env=NO_LEAK_CHECK)
    ucg.served(run, "allreduce")
    if ucg.mpi.has_component:  # The program itself calls none of these.
        ucg.served(run, "barrier", "bcast", "allgather")


@pytest.mark.only("openmpi")
@pytest.mark.usefixtures("component")
@pytest.mark.parametrize("given", [{}, {"freed": 1}])
def test_a_failed_request_calls_its_communicators_handler(ucg, given):
    run = ucg.run("failed_request_uses_its_communicators_handler", 2, None, {"TIMEOUT": "300ms"},
                  given=given)
    assert "UCG: barrier" in run.stderr
