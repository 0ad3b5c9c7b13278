"""Starts jobs on the test hosts, which are numbered from 1: under an MPI's launcher, or alone."""

import contextlib
import os
import shlex
import subprocess
import time
from itertools import groupby

from launching import SANITIZERS, TIME_LIMIT, Mpi

RSH = os.environ.get("FAKEHOSTS_RSH")
NETWORK = {"UCX_NET_DEVICES": "fh0", "FI_TCP_IFACE": "fh0", "OMPI_MCA_oob_tcp_if_include": "fh0",
           "OMPI_MCA_btl_tcp_if_include": "fh0", "I_MPI_FABRICS": "shm:ofi",
           "I_MPI_OFI_PROVIDER": "tcp"}


def on_host(host, command, check=True):
    return subprocess.run([RSH, f"fh{host}", command], capture_output=True, text=True, check=check,
                          timeout=TIME_LIMIT)


def bytes_received(host, card="fh0"):
    return int(on_host(host, f"cat /sys/class/net/{card}/statistics/rx_bytes").stdout)


def bytes_sent(host):
    return int(on_host(host, "cat /sys/class/net/fh0/statistics/tx_bytes").stdout)


def leftovers(host):
    """The host's files in shared memory, and its SysV segments."""
    return on_host(host, "ls -A /dev/shm; tail -n +2 /proc/sysvipc/shm").stdout.splitlines()


class ClusterMpi(Mpi):
    """Set `placement` to each rank's host before a run."""

    placement = ()

    def run(self, ranks, command, settings=None, *, env=None, preload=(), **launch):
        assert ranks == len(self.placement)
        if self.name == "mpich" and self.major == 4:
            preload = [*preload, self.build.folder / "test/engine/hosts/libno_disconnect.so"]
        return super().run(ranks, command, settings, env=NETWORK | (env or {}), preload=preload,
                           **launch)

    def forwarding(self, *variables):
        """The options that carry these variables, and the tests' own, to other hosts."""
        names = [*variables, "UCX_BUILTIN_REPORT", "UCX_NET_DEVICES",
                 *(SANITIZERS if self.build.sanitizer_runtime else ())]
        return [word for name in names for word in ("-x", name)] if self.name == "openmpi" else []

    def _placement_options(self):
        hostfile = self.folder / "hosts"
        if self.name == "mpich":
            hostfile.write_text("".join(f"fh{host}:{len(list(ranks))}\n"
                                        for host, ranks in groupby(self.placement)))
            return ["-launcher", "rsh", "-launcher-exec", RSH, "-iface", "fh0",
                    "-machinefile", hostfile]
        hostfile.write_text("".join(f"fh{host}\n" for host in self.placement))
        shell = ["--mca", "plm_rsh_agent"] if self.major == 4 else ["--prtemca", "plm_ssh_agent"]
        in_order = ["--mca", "rmaps", "seq"] if self.major == 4 else ["--map-by", "seq"]
        hosts = [*in_order, "--hostfile", hostfile]
        if len(set(self.placement)) == 1:  # that mapper takes only one command
            hosts = ["--host", f"fh{self.placement[0]}:{len(self.placement)}"]
        return [*shell, RSH, *hosts, "--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"]


class Rank:
    """A process of a job on the C API."""

    def __init__(self, host, words, environment, log):
        self.log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [RSH, f"fh{host}", "exec " + shlex.join(map(str, words))], env=environment,
                stdin=subprocess.DEVNULL, stdout=output, stderr=output)

    @property
    def output(self):
        return self.log.read_text(errors="replace")

    def await_output(self, text, limit=TIME_LIMIT):
        deadline = time.monotonic() + limit
        while True:
            hopeless = self.process.poll() is not None or time.monotonic() > deadline
            if text in self.output:
                return
            assert not hopeless, f"no '{text}' in {self.log}:\n{self.output}"
            time.sleep(0.01)

    def succeed(self):
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(TIME_LIMIT)
        assert self.process.returncode == 0, f"{self.log}:\n{self.output}"
        return self.output


class Jobs:
    """Runs the programs of this folder, which need no launcher."""

    def __init__(self, build, folder):
        self.build = build
        self.folder = folder
        self.programs = build.folder / "test/engine/hosts"
        self.started = []

    def start(self, program, placement, env=None, wrap=lambda rank: [], **options):
        """`wrap(rank)` gives words to put before that rank's command."""
        folder = self.folder / f"job{len(self.started)}"
        folder.mkdir()
        environment = self.build.environment() | NETWORK | (env or {}) | {
            "LD_LIBRARY_PATH": str(self.build.lib), "UCX_BUILTIN_FALLBACK": "quiet"}
        options |= {"size": len(placement), "folder": folder}
        words = [self.programs / program, *(f"{name}={value}" for name, value in options.items())]
        ranks = [Rank(host, [*wrap(rank), *words, f"rank={rank}"], environment,
                      folder / f"rank{rank}.log") for rank, host in enumerate(placement)]
        self.started += ranks
        return ranks

    def end(self):
        for rank in self.started:
            rank.process.kill()
            rank.process.wait()
