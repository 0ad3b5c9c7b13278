"""What c10d offers around the collectives."""

import gc
import os
import threading
import time
import weakref
from datetime import timedelta

import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as functional
from ranks import raises


def objects(rank, size):
    gathered = [None] * size
    dist.all_gather_object(gathered, {"rank": rank})
    assert gathered == [{"rank": each} for each in range(size)]
    words = ["said"] if rank == 1 else [None]
    dist.broadcast_object_list(words, 1)
    assert words == ["said"]


def other_types(rank, size):
    numbers = torch.full((3,), complex(rank, 1))
    dist.all_reduce(numbers)
    assert numbers.tolist() == [complex(sum(range(size)), size)] * 3
    small = torch.full((5,), float(rank)).to(torch.float8_e4m3fn)
    dist.broadcast(small, 2)
    assert small.float().tolist() == [2] * 5
    spread = torch.ones(1).expand(4) if rank == 0 else torch.zeros(4)
    dist.broadcast(spread, 0)
    assert spread.tolist() == [1] * 4
    assert functional.all_reduce(torch.ones(()), "sum", dist.group.WORLD).item() == size


def subgroups(rank, size):
    evens, alone = dist.new_group(list(range(0, size, 2))), dist.new_group([1])
    tensor = torch.tensor([float(rank)])
    group = evens if rank % 2 == 0 else alone
    dist.all_reduce(tensor, group=group)
    assert dist.get_backend(group) == "ucg"
    assert tensor.item() == (1 if rank == 1 else sum(range(0, size, 2)))
    dist.destroy_process_group(group)


def messages_from_any_rank(rank, size):
    if rank != 0:
        for number in range(3):
            dist.send(torch.full((100_000,), 10.0 * rank + number), 0, tag=2**31 - 1)
        return
    seen = {sender: [] for sender in range(1, size)}
    for _ in range(3 * (size - 1)):
        tensor = torch.empty(100_000)
        seen[dist.recv(tensor, tag=2**31 - 1)].append(tensor.mean().item())
    assert seen == {sender: [10 * sender + number for number in range(3)] for sender in seen}


def batched_messages(rank, size):
    received = torch.empty(300_000)
    batch = [dist.P2POp(dist.isend, torch.full((300_000,), float(rank)), (rank + 1) % size),
             dist.P2POp(dist.irecv, received, (rank - 1) % size)]
    for work in dist.batch_isend_irecv(batch):
        work.wait()
    assert (received == (rank - 1) % size).all()


def futures_complete_by_themselves(rank, size):
    """The main thread makes no call meanwhile, and the callback waits for a further collective."""
    for count in (1, 2_000_000):
        has_ended = threading.Event()

        def again(future):
            result = dist.all_reduce(future.value()[0], async_op=True).get_future().wait()[0]
            has_ended.set()
            return result

        future = dist.all_reduce(torch.ones(count), async_op=True).get_future().then(again)
        assert has_ended.wait(60)
        assert (future.wait() == size * size).all()


def many_futures_need_few_threads(rank, size):
    before = len(os.listdir("/proc/self/task"))
    futures = [dist.all_reduce(torch.ones(1), async_op=True).get_future().then(lambda _: 1)
               for _ in range(1000)]
    assert sum(torch.futures.wait_all(futures)) == 1000
    assert len(os.listdir("/proc/self/task")) < before + 50


def dropped_handles(rank, size):
    kept = torch.ones(8_000_000)
    for _ in range(40):
        dist.all_reduce(torch.ones(500_000), async_op=True)
    dist.all_reduce(kept, async_op=True)
    dist.barrier(async_op=True).wait()
    assert (kept == size).all()

    dist.all_reduce(awaited := torch.ones(5))
    storage = weakref.ref(awaited.untyped_storage())
    del awaited
    gc.collect()
    assert storage() is None


def a_wait_may_time_out_and_go_on(rank, size):
    tensor = torch.ones(1)
    if rank != 0:
        dist.recv(torch.empty(0), 0)
    work = dist.all_reduce(tensor, async_op=True)
    if rank == 0:
        began = time.monotonic()
        with raises(dist.DistBackendError, "timed out"):
            work.wait(timedelta(milliseconds=200))
        assert time.monotonic() - began >= 0.2 and not work.is_completed()
        for peer in range(1, size):
            dist.send(torch.empty(0), peer)
    work.wait()
    assert work.is_completed() and tensor.item() == size


def refusals(rank, size):
    """None of them harms the group."""
    backend = dist.group.WORLD._get_backend(torch.device("cpu"))
    ones = torch.ones(size)
    with raises(NotImplementedError, "only tensors on the CPU, not on meta"):
        backend.allreduce([ones.to("meta")])
    with raises(NotImplementedError, "layout Sparse"):
        dist.all_reduce(ones.to_sparse())
    with raises(NotImplementedError, "BAND for tensors of Float"):
        dist.all_reduce(ones, dist.ReduceOp.BAND)
    with raises(NotImplementedError, "AVG for tensors of Long"):
        dist.all_reduce(ones.long(), dist.ReduceOp.AVG)
    with raises(NotImplementedError, "PREMUL_SUM"):
        dist.all_reduce(ones, dist._make_nccl_premul_sum(2.0))
    with raises(NotImplementedError, "cannot reduce tensors of Float8"):
        dist.all_reduce(ones.to(torch.float8_e5m2))
    with raises(ValueError, "expanded tensor"):
        dist.all_reduce(torch.ones(1).expand(4))
    with raises(ValueError, f"must have {size * size} elements, but has {size}"):
        dist.all_gather_into_tensor(ones, ones.clone())
    with raises(TypeError, "Double and Float"):
        dist.reduce_scatter_tensor(torch.ones(1).double(), ones)
    with raises(ValueError, "cannot split"):
        dist.all_to_all_single(ones, ones.clone(), [2] * size, [1] * size)
    with raises(ValueError, "is not another rank"):
        dist.isend(ones, rank)
    with raises(ValueError, "pg_options"):
        dist.new_group(pg_options=object())


def wrong_sizes(rank, size):
    with raises(dist.DistBackendError, "differ in their calls or in a tensor's size"):
        dist.all_reduce(torch.ones(5 if rank == 0 else 6))
    if rank == 0:
        with raises(dist.DistBackendError, "GATHER has failed: the ranks differ"):
            dist.gather(torch.ones(6), [torch.ones(6) for _ in range(size)])
        with raises(dist.DistBackendError, "RECV has failed: the ranks differ"):
            dist.recv(torch.ones(4), 1)
    else:
        dist.gather(torch.ones(5))
    if rank == 1:
        dist.send(torch.ones(5), 0)


def everything(rank, size):
    for part in (objects, other_types, subgroups, messages_from_any_rank, batched_messages,
                 futures_complete_by_themselves, many_futures_need_few_threads, dropped_handles,
                 a_wait_may_time_out_and_go_on, refusals, wrong_sizes):
        part(rank, size)
        dist.all_reduce(count := torch.ones(1))
        assert count.item() == size, part
