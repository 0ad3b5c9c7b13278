"""Runs programs on the installed UCG, alone or under an MPI's launcher."""

import configparser
import functools
import json
import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
CPUS = sorted(os.sched_getaffinity(0))
TIME_LIMIT = 180
TIMED_OUT = (124, 137, -9)

# Open MPI 5's launcher refuses to be held to loopback, but on one host it has no daemon to call.
LOOPBACK = {"UCX_NET_DEVICES": "lo", "OMPI_MCA_oob_tcp_if_include": "lo",
            "OMPI_MCA_btl_tcp_if_include": "lo", "FI_TCP_IFACE": "lo", "I_MPI_FABRICS": "shm"}
# Runs a command in a network namespace that has one more interface, for UCG's UCX.
OWN_NETWORK = ["unshare", "--map-root-user", "--net", "--mount", "sh", "-ec", """
    mount -t sysfs sysfs /sys
    ip link add own0 type veth peer name own1
    ip address add 10.79.0.1/24 dev own0
    for link in lo own0 own1; do ip link set $link up; done
    until grep -qx up /sys/class/net/own0/operstate; do sleep 0.02; done
    UCG_UCX_NET_DEVICES=own0 exec "$@"
    """, "sh"]
# Open MPI's search for fabrics that are not there would take most of each launch.
NO_FABRICS = {"OMPI_MCA_mtl": "^ofi,psm,psm2", "OMPI_MCA_btl": "^ofi,openib"}
AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
# The host MPIs leak. Stacks hold only the caller of malloc, so that a suppression which names the
# host does not hide a leak in UCG beneath it.
SANITIZERS = {
    "ASAN_OPTIONS": "malloc_context_size=2:quarantine_size_mb=8:intercept_tls_get_addr=0:"
                    "verify_asan_link_order=0",
    "LSAN_OPTIONS": f"suppressions={HERE}/mpi/leaks.supp:print_suppressions=0",
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
    "TSAN_OPTIONS": f"suppressions={HERE}/mpi/races.supp:history_size=7",
    # UCX's and the sanitizers' hooks on mmap and on signals exclude each other.
    "UCX_MEM_EVENTS": "n", "UCX_HANDLE_ERRORS": "none",
}


@dataclass
class Run:
    """A finished command."""

    command: str
    returncode: int
    stdout: str
    stderr: str
    folder: Path

    def __str__(self):
        return f"{self.command}\nexit status {self.returncode}\n{self.stdout}\n{self.stderr}"

    def rows(self, collective=None, rank=0):
        """The rows of one rank's report."""
        report = json.loads((self.folder / f"report.{rank}.json").read_text())
        assert report["version"] == 1
        return [row for row in report["rows"] if collective in (None, row["collective"])]


class Build:
    """A build folder, and what it has installed."""

    def __init__(self, folder):
        self.folder = folder.resolve()
        facts = configparser.ConfigParser(interpolation=None)
        facts.read_string((self.folder / "test/build.ini").read_text())
        self.prefix = Path(facts["build"]["prefix"])
        self.bin = self.prefix / "bin"
        self.lib = self.prefix / facts["build"]["libdir"]
        self.sanitizer_runtime = facts["build"]["sanitizer_runtime"]
        self.torch_python = facts["build"]["torch_python"]
        self.hosts = {title.split()[1]: dict(section) for title, section in facts.items()
                      if title.startswith("mpi ")}

    def environment(self):
        """The caller's, without settings that would change what a test sees."""
        inherited = {name: value for name, value in os.environ.items()
                     if not name.startswith(("UCX_", "UCG_", "OMPI_MCA_", "MPIR_CVAR_", "HWLOC_"))}
        sanitizers = SANITIZERS if self.sanitizer_runtime else {}
        return inherited | LOOPBACK | NO_FABRICS | AS_ROOT | sanitizers

    def preloading(self, libraries=()):
        """Words to put before a command. A sanitizer's runtime must be the first library.

        It can pass on an exception only if C++'s runtime is there from the start.
        """
        if self.sanitizer_runtime:
            libraries = [self.sanitizer_runtime, "libstdc++.so.6",
                         self.folder / "test/mpi/libkeep_loaded.so", *libraries]
        return ["env", "LD_PRELOAD=" + ":".join(map(str, libraries))] if libraries else []

    def run(self, command, folder, env=None, succeeds=True, limit=TIME_LIMIT):
        """Runs a command in `folder`. It must end in time, and succeed or fail as foretold.

        With `succeeds` None, it may do either.
        """
        env = {name: str(value) for name, value in (env or {}).items()}
        words = [str(word) for word in command]
        done = subprocess.run(["timeout", "-k", "10", str(limit), *words], cwd=folder,
                              env=self.environment() | env, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, errors="replace", check=False)
        shown = shlex.join(["env", *(f"{name}={value}" for name, value in env.items()), *words])
        run = Run(shown, done.returncode, done.stdout, done.stderr, folder)
        if run.returncode in TIMED_OUT:
            raise AssertionError(f"killed, or no end after {limit} s: {run}")
        if succeeds not in (None, run.returncode == 0):
            raise AssertionError(f"should have {'succeeded' if succeeds else 'failed'}: {run}")
        return run


@functools.cache
def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True,
                          timeout=TIME_LIMIT).stdout


def libmpi_of(program):
    libraries = output_of("ldd", program)
    return Path(re.search(r"libmpi(?:ch|_abi)?\.so\S* => (\S+)", libraries)[1]).resolve()


class Mpi:
    """One MPI and its launcher. Its jobs run in `folder`.

    `host` tells it from the build's other MPIs, and `name` is its family: openmpi or mpich.
    """

    def __init__(self, host, build, folder):
        facts = build.hosts[host]
        self.host = host
        self.name = facts["family"]
        self.build = build
        self.folder = folder
        self.launcher = Path(facts["launcher"])
        # As the tools' --mpi takes it.
        self.option = self.name if host == self.name else self.launcher.parent.parent
        self.library = libmpi_of(self.program("install/one_allreduce"))
        self.has_standard_abi = facts["headers"] == "standard"
        self.is_intel = self.launcher.with_name("impi_info").exists()
        banner = "0.0" if self.is_intel else output_of(self.launcher, "--version")
        self.version = tuple(map(int, re.search(r"(\d+)\.(\d+)", banner).groups()))
        self.major = self.version[0]
        self.is_recent_mpich = self.name == "mpich" and self.version >= (4, 3)
        self.has_component = ((self.name, self.major) == ("openmpi", 4)
                              and (build.lib / "openmpi/mca_coll_ucg.so").exists())
        self.has_progress_hook = (self.name == "openmpi"
                                  or "MPIX_Async_start" in output_of("nm", "-D", self.library))
        # Preloading these makes it yield when it shares a CPU.
        self.politeness = ([build.folder / "test/mpi/libpolite_host.so"]
                           if self.name == "mpich" and not self.is_intel else [])

    def program(self, path):
        """One of the tests' programs, as it is built for this MPI."""
        return self.build.folder / f"test/{path}_{self.host}"

    def tool(self, name):
        """The launcher's sibling, such as mpifort.mpich beside mpirun.mpich."""
        return self.launcher.with_name(name + self.launcher.suffix)

    def run(self, ranks, command, settings=None, *, env=None, options=(), preload=(), wrap=None,
            ucg_run=True, **outcome):
        """Runs `mpirun OPTIONS -n RANKS ucg_run COMMAND`, with a report from each rank.

        `settings` are the UCX_BUILTIN_ variables, without that prefix; None unsets one.
        `wrap(rank)` gives words to put before that rank's command.
        `outcome` is passed to Build.run.
        """
        for stale in self.folder.glob("report.*.json"):
            stale.unlink()
        settings = {"REPORT": self.folder / "report.%r.json"} | (settings or {})
        variables = {f"UCX_BUILTIN_{name}": value for name, value in settings.items()
                     if value is not None}
        # Intel's launcher looks for its helpers there.
        variables["PATH"] = f"{os.environ['PATH']}:{self.launcher.parent}"
        if self.is_intel:
            variables |= {"I_MPI_THREAD_YIELD": 2, "I_MPI_SPIN_COUNT": 1, "I_MPI_PIN": "off"}
        program = self.build.preloading(preload)
        program += [self.build.bin / "ucg_run", *command] if ucg_run else command
        if wrap:
            job = [word for rank in range(ranks)
                   for word in (":", "-n", 1, *self._ending_with_parent(), *wrap(rank), *program)]
        else:
            job = [":", "-n", ranks, *self._ending_with_parent(), *program]
        launch = [self.launcher, *self._placement_options(), *options, *job[1:]]
        if "tcp" in (env or {}).get("UCG_UCX_TLS", "") and self._tcp_refuses_loopback():
            launch = [*OWN_NETWORK, *launch]
        return self.build.run(launch, self.folder, variables | (env or {}), **outcome)

    def _ending_with_parent(self):
        """Words that make a rank end when Hydra's proxy does.

        If the clock's second turns just after an MPI_Abort, Hydra kills its proxy before the proxy
        has killed the ranks, and then waits for those without end. It does so without UCG too.
        """
        is_hydra = self.name == "mpich" and not self.is_intel
        return ["setpriv", "--pdeathsig", "KILL"] if is_hydra else []

    def _tcp_refuses_loopback(self):
        """As that of UCX 1.20.0 does, with or without UCG."""
        ucx_info = self.launcher.with_name("ucx_info")
        return ucx_info.exists() and "version: 1.20.0" in output_of(ucx_info, "-v")

    def _placement_options(self):
        if self.name == "mpich":
            return ["-hosts", "127.0.0.1", "-iface", "lo"]
        return ["--oversubscribe", "--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"]
