"""ucg_run and its stub, around programs that have no MPI."""

import sys

PROBE = """
import ctypes
process = ctypes.CDLL(None)
print(hasattr(process, "MPI_Init"), hasattr(process, "PMPI_Allreduce_c"), hasattr(process, "puts"))
"""


def run(build, folder, *command, **outcome):
    return build.run([build.bin / "ucg_run", *command], folder, **outcome)


def test_a_program_without_mpi_finds_none_and_is_told(build, tmp_path):
    done = run(build, tmp_path, sys.executable, "-c", PROBE)
    assert done.stdout == "False False True\n"
    assert done.stderr.startswith("UCG: the job has ended without UCG having started: no process")
    assert done.stderr.count("\n") == 1


def test_the_program_keeps_its_status_and_gets_no_child_or_file(build, tmp_path):
    script = "ls /proc/$$/fd; cat /proc/$$/task/*/children | wc -w; exit 7"
    alone = build.run(["sh", "-c", script], tmp_path, succeeds=False)
    done = run(build, tmp_path, "sh", "-c", script, succeeds=False)
    assert done.returncode == 7 and done.stdout.split()[:-1] == alone.stdout.split()[:-1]
    children = "import os\ntry: os.wait()\nexcept ChildProcessError: print('none')"
    assert run(build, tmp_path, sys.executable, "-c", children).stdout == "none\n"


def test_the_option_mpi_is_accepted(build, tmp_path):
    done = run(build, tmp_path, "--mpi", "mpich", "--mpi=openmpi", "echo", "hello")
    assert done.stdout == "hello\n"


def test_the_doctor_names_what_is_missing(build, tmp_path):
    refusing = build.folder / "test/engine/hosts/refuse_reads"
    shown = build.run(["sh", "-c", 'ulimit -n 256; exec "$@"', "sh", refusing,
                       build.bin / "ucg_info", "--doctor"], tmp_path, {"UCX_BUILTIN_ENABLE": "n"},
                      succeeds=False).stdout
    missing = [line.split(":")[0].strip() for line in shown.splitlines() if "MISSING" in line]
    assert missing == ["UCG", "Single copy", "Open files"] and "DOES NOT RUN" in shown
