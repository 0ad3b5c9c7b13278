"""Usage: python -m ranks MODULE.FUNCTION RANKS

Forks the ranks, so that PyTorch loads only once. Each calls the function with its rank and their
number, in a default group on UCG. This prints how each has ended, and fails if one has.
"""

import contextlib
import importlib
import os
import re
import sys

import torch.distributed as dist
import ucg_torch  # noqa: F401


@contextlib.contextmanager
def raises(kind, pattern):
    try:
        yield
    except kind as error:
        assert re.search(pattern, str(error)), error
    else:
        raise AssertionError(f"no {kind.__name__} about {pattern}")


def main():
    module, function = sys.argv[1].split(".")
    scenario = getattr(importlib.import_module(module), function)
    size = int(sys.argv[2])
    children = []
    for rank in range(size):
        children.append(os.fork())
        if children[-1] == 0:
            dist.init_process_group("ucg", f"file://{os.getcwd()}/store", rank=rank,
                                    world_size=size)
            scenario(rank, size)
            if dist.is_initialized():
                dist.destroy_process_group()
            return 0
    # In order, so that a later rank which dies stays a zombie meanwhile.
    statuses = [os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) for child in children]
    print("ranks have ended with", statuses)
    return int(any(statuses))


if __name__ == "__main__":
    sys.exit(main())
