from collections.abc import Callable
from datetime import timedelta

from torch._C._distributed_c10d import Backend


def make_backend(rank: int, size: int, name: str, timeout: timedelta,
                 allgather: Callable[[bytes], bytes], world_rank: int, world_size: int,
                 ranks_on_node: int, is_default: bool) -> Backend:
    ...


def close_backends(has_failed: bool) -> None:
    ...
