"""Importing this package registers UCG with torch.distributed, as the backend "ucg"."""

import atexit
import os
import sys

import torch.distributed as dist
from torch._C._distributed_c10d import Backend, _DistributedBackendOptions

from ucg_torch import _C
from ucg_torch._store_allgather import StoreAllgather


def _make_backend(group: _DistributedBackendOptions, options: object) -> Backend:
    if options is not None:
        raise ValueError("ucg takes no pg_options; its settings are the UCX_BUILTIN_ variables")
    is_default = not group.global_ranks_in_group
    return _C.make_backend(
        rank=group.group_rank,
        size=group.group_size,
        name=f"process group {group.group_id}",
        timeout=group.timeout,
        allgather=StoreAllgather(group.store, group.group_rank, group.group_size, group.timeout),
        world_rank=group.group_rank if is_default else dist.get_rank(),
        world_size=group.group_size if is_default else dist.get_world_size(),
        ranks_on_node=int(os.environ.get("LOCAL_WORLD_SIZE", 0)),
        is_default=is_default)


@atexit.register
def _close_backends() -> None:
    # Python keeps the exception that has ended the program.
    _C.close_backends(has_failed=hasattr(sys, "last_value"))


dist.Backend.register_backend("ucg", _make_backend, extended_api=True, devices=["cpu"])
