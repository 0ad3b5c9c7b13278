"""Runs the scenarios of the test program, and reads from the report who served their calls."""

import pytest

from launching import CPUS

TWO_NODES = "2x2x2"
# For UCG alone, since MPICH 4.0 can hang in MPI_Finalize if its own messages go over TCP.
OVER_TCP = {"UCG_UCX_TLS": "tcp,self"}
# For programs that are not ours, and for processes that the test does not launch itself.
NO_LEAK_CHECK = {"LSAN_OPTIONS": "detect_leaks=0"}
# Open MPI's options for each of its ways to send.
PML = {"ob1": ["--mca", "pml", "ob1"],
       "ucx": ["--mca", "pml", "ucx", "--mca", "pml_ucx_tls", "any",
               "--mca", "pml_ucx_devices", "any"],
       "cm": ["--mca", "pml", "cm", "--mca", "mtl", "ofi",
              "--mca", "mtl_ofi_provider_include", "tcp;ofi_rxm"]}


def layout_of(nodes):
    """A LAYOUT with one socket a node, from each rank's node."""
    return ",".join(f"{node}.0" for node in nodes)


def ran(run, collective, rank=0):
    return {row["algorithm"] for row in run.rows(collective, rank)}


def rows_of_size(run, collective, size):
    return [row for row in run.rows(collective) if row["min_bytes"] <= size <= row["max_bytes"]]


class Driver:
    def __init__(self, mpi, algorithms):
        self.mpi = mpi
        self.algorithms = algorithms
        self.programs = mpi.build.folder / "test/mpi"

    def run(self, scenario, ranks=8, layout=TWO_NODES, settings=None, *, given=None, polite=True,
            **launch):
        """Runs a scenario with the options in `given`. Fallbacks are quiet unless set."""
        given = {name: ",".join(names) for name, names in self.algorithms.items()} | (given or {})
        if self.mpi.build.sanitizer_runtime:
            given["sanitized"] = 1
        if not self.mpi.has_progress_hook and (settings or {}).get("REPRODUCIBLE") != "y":
            # What needs the hook would test MPICH's own collectives, and some of those are wrong.
            given["no_hook"] = 1
        if polite:
            launch["preload"] = [*launch.get("preload", []), *self.mpi.politeness]
        command = [self.mpi.program("mpi/scenarios"), scenario,
                   *(f"{name}={value}" for name, value in given.items())]
        for stale in (*self.mpi.folder.glob("doing.*"), *self.mpi.folder.glob("flag.*")):
            stale.unlink()
        settings = {"LAYOUT": layout, "FALLBACK": "quiet"} | (settings or {})
        try:
            return self.mpi.run(ranks, command, settings, **launch)
        except AssertionError as failure:
            raise AssertionError("\n".join([str(failure), *self.notes()])) from None

    def run_on_host(self, scenario, ranks, **launch):
        """Runs a scenario without UCG."""
        return self.run(scenario, ranks, None, {"REPORT": None, "FALLBACK": None}, ucg_run=False,
                        **launch)

    def notes(self):
        """What each rank last said that it was doing."""
        return [f"rank {note.suffix[1:]} was at {note.read_text().strip()}"
                for note in sorted(self.mpi.folder.glob("doing.*"))]

    def served(self, run, *collectives, calls=1):
        """UCG ran that many calls of each collective, and left nothing to the host."""
        assert [row for row in run.rows() if row["algorithm"] == "host"] == []
        for collective in collectives or self.algorithms:
            assert sum(row["calls"] for row in run.rows(collective)
                       if row["algorithm"] != "host") >= calls, collective

    def served_by_all(self, run, *collectives):
        """The same, and each algorithm ran or gave way to a fallback."""
        self.served(run, *collectives)
        for collective in collectives or self.algorithms:
            tried = {row[key] for row in run.rows(collective) for key in ("algorithm", "asked")}
            assert tried >= set(self.algorithms[collective]), collective

    def needs_hook(self):
        """Skips a test of non-blocking calls that a host with no progress hook keeps."""
        if not self.mpi.has_progress_hook:
            pytest.skip("this MPI runs these non-blocking collectives itself")


def pinned(cpus_of_ranks):
    """A `wrap` that binds each rank to these of the usable CPUs."""
    return lambda rank: ["taskset", "-c", ",".join(str(CPUS[i]) for i in cpus_of_ranks[rank])]


def with_variable(rank_that_has_it, assignment):
    """A `wrap` that gives one rank a variable."""
    return lambda rank: ["env", assignment] if rank == rank_that_has_it else []
