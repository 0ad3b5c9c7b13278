"""Ranks that die, stay away or are interrupted."""

import os
import signal
import threading
import time
from datetime import timedelta

import torch
import torch.distributed as dist
from ranks import raises


def dead_rank(rank, size):
    """The rank leaves a child behind, as one with a DataLoader does."""
    pair = dist.new_group([0, size - 1])
    if rank == size - 1:
        if os.fork() == 0:
            os.closerange(0, 3)
            for _ in range(1000):  # longer than the test may take
                if not os.path.exists("noticed"):
                    time.sleep(0.1)
            os._exit(0)
        os.kill(os.getpid(), signal.SIGKILL)
    future = dist.all_reduce(torch.ones(1_000_000), async_op=True).get_future()
    with raises(RuntimeError, "a rank has died"):
        future.wait()
    with raises(dist.DistBackendError, "a rank has died"):
        dist.barrier()
    if rank == 0:
        with raises(dist.DistBackendError, "a rank has died"):
            dist.recv(torch.ones(1), group=pair)
        open("noticed", "w").close()


def timeouts_and_abort(rank, size):
    brief = timedelta(seconds=1)
    collectives, messages, aborted = (dist.new_group() for _ in range(3))
    collectives.set_timeout(brief)
    messages.set_timeout(brief)
    if rank == 0:
        with raises(dist.DistBackendError, "ALLREDUCE has failed: it has timed out"):
            dist.all_reduce(torch.ones(1), group=collectives)
        with raises(dist.DistBackendError, "timed out"):
            dist.recv(torch.ones(1), 1, messages)
        threading.Timer(0.2, aborted.abort).start()
        with raises(dist.DistBackendError, "the group has been aborted"):
            dist.recv(torch.ones(1), 1, aborted)
    else:
        with raises(dist.DistBackendError, "the group has been aborted"):
            dist.barrier(aborted)
    dist.barrier()


def interrupted(rank, size):
    """The timer's thread runs only if the wait has released the GIL."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    tensor = torch.ones(1)
    if rank == 0:
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        with raises(KeyboardInterrupt, ""):
            dist.all_reduce(tensor)
        dist.send(torch.empty(0), 1)
    else:
        dist.recv(torch.empty(0), 0)
        dist.all_reduce(tensor)
    dist.barrier()
    assert tensor.item() == size


def exception_with_work_left(rank, size):
    try:
        if rank == 0:
            dist.irecv(torch.ones(1), 1)
            dist.all_reduce(torch.ones(1), async_op=True)
            raise ArithmeticError("the program's own")
        with raises(dist.DistBackendError, "aborted|has died"):
            dist.recv(torch.ones(1), 0)
    finally:
        dist.destroy_process_group()


def stuck_before_the_summary(rank, size):
    if rank == 0:
        dist.group.WORLD.set_timeout(timedelta(seconds=1))
        dist.destroy_process_group()
    else:
        with raises(dist.DistBackendError, "aborted|has died"):
            dist.recv(torch.ones(1), 0)


def late_rank(rank, size):
    if rank == 1:
        time.sleep(3)
    dist.all_reduce(torch.ones(1))
