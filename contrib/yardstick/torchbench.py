#!/usr/bin/env python3
"""Times torch.distributed backends on CPU tensors, in alternation within one job.

  torchrun --standalone --local-addr 127.0.0.1 --nproc-per-node 2 torchbench.py gloo ucg [--goal 10]

Prints microseconds a call (the slowest rank's, best of the rounds), and the first backend's time
over the last's. Inputs are rewritten between calls and results are checked.
"""

import argparse
import importlib
import importlib.util
import statistics
import sys
import time
from typing import Callable

import torch
import torch.distributed as dist

Step = Callable[[], None]


def collective(name: str, dtype: torch.dtype, nbytes: int,
               group: dist.ProcessGroup) -> tuple[Step, Step, Step]:
    """Returns what comes before each call, the call, and its check."""
    ranks, rank, count = dist.get_world_size(), dist.get_rank(), nbytes // dtype.itemsize
    one, many = torch.zeros(count, dtype=dtype), torch.zeros(count * ranks, dtype=dtype)
    other, total = torch.zeros_like(many), ranks * (ranks + 1) // 2
    by_rank = torch.arange(1, ranks + 1, dtype=dtype).repeat_interleave(count)
    source, call, result, expected = {
        "all_reduce": (one, lambda: dist.all_reduce(one, group=group), one, total),
        "broadcast": (one, lambda: dist.broadcast(one, 0, group=group), one, 1),
        "all_gather": (one, lambda: dist.all_gather_into_tensor(many, one, group=group),
                       many, by_rank),
        "reduce_scatter": (many, lambda: dist.reduce_scatter_tensor(one, many, group=group),
                           one, total),
        "all_to_all": (many, lambda: dist.all_to_all_single(other, many, group=group),
                       other, by_rank),
    }[name]

    def check() -> None:
        if not bool((result == expected).all()):
            sys.exit(f"wrong {name} result")

    return lambda: source.fill_(rank + 1), call, check


def training_step(group: dist.ProcessGroup) -> tuple[Step, Step, Step]:
    """One step of data-parallel training of a 4-million-parameter network, on 16 samples a rank."""
    torch.manual_seed(0)
    layers = [layer for _ in range(4) for layer in (torch.nn.Linear(1024, 1024), torch.nn.ReLU())]
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Sequential(*layers),
                                                      process_group=group)
    batch = torch.full((16, 1024), dist.get_rank() + 1.0)

    def check() -> None:
        mine = torch.stack([p.grad.sum() for p in model.parameters()])
        first = mine.clone()
        dist.broadcast(first, 0)
        if not torch.equal(mine, first):
            sys.exit("gradients differ between ranks")

    return model.zero_grad, lambda: model(batch).sum().backward(), check


def measure(before: Step, call: Step, check: Step, calls: int) -> float:
    spent = 0.0
    dist.barrier()
    for turn in range(calls + 2):
        before()
        start = time.perf_counter()
        call()
        spent += (time.perf_counter() - start) * (turn >= 2)
    check()
    slowest = torch.tensor([spent / calls], dtype=torch.float64)
    dist.all_reduce(slowest, dist.ReduceOp.MAX)
    return 1e6 * float(slowest)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("backends", nargs="+")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--goal", type=float, default=0.0,
                        help="least geometric mean over the collectives")
    parser.add_argument("--training-goal", type=float, default=0.0)
    args = parser.parse_args()
    if "ucg" in args.backends and importlib.util.find_spec("ucg_torch"):
        importlib.import_module("ucg_torch")
    torch.set_num_threads(1)
    dist.init_process_group("gloo")
    groups = [dist.new_group(backend=name) for name in args.backends]
    sizes = (8, 4096, 262144, 16777216)
    names = ("all_reduce", "broadcast", "all_gather", "reduce_scatter", "all_to_all")
    cells = [(name, torch.float32, size) for name in names for size in sizes]
    cells += [("all_reduce", torch.bfloat16, size) for size in sizes]
    cells += [("training", torch.float32, 16777216)]
    ratios = []
    for name, dtype, nbytes in cells:
        work = [training_step(g) if name == "training" else collective(name, dtype, nbytes, g)
                for g in groups]
        rounds = [[measure(*w, 4 if nbytes > 1 << 20 else 100) for w in work]
                  for _ in range(args.rounds)]
        best = [min(column) for column in zip(*rounds)]
        ratios.append(best[0] / best[-1])
        if dist.get_rank() == 0:
            print(f"{name:<15}{str(dtype)[6:]:<9}{nbytes:>9}", *(f"{t:>11.1f}" for t in best),
                  f"{ratios[-1]:>7.2f}", flush=True)
    mean = statistics.geometric_mean(ratios[:-1])
    if dist.get_rank() == 0:
        print(f"{args.backends[-1]} is {mean:.2f}x {args.backends[0]} (geometric mean); "
              f"a training step {ratios[-1]:.2f}x")
    dist.destroy_process_group()
    return int(mean < args.goal or ratios[-1] < args.training_goal)


if __name__ == "__main__":
    sys.exit(main())
