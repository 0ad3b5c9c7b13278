"""The allgather with which a group's members first find each other, through c10d's store."""

import time
from collections.abc import Iterator
from datetime import timedelta
from uuid import uuid4

from torch._C._distributed_c10d import Store
from torch.distributed import DistStoreError


class StoreAllgather:
    """Rank 0 collects the parts, so the store serves a few requests for each member.

    A store keeps the keys of a job that torchrun has restarted. So rank 0 announces a new name for
    each exchange, and a member takes only a result that holds its own part, which is never the same
    twice.
    """

    def __init__(self, store: Store, rank: int, size: int, timeout: timedelta) -> None:
        self._store, self._rank, self._size, self._timeout = store, rank, size, timeout
        self._exchanges = 0

    def __call__(self, mine: bytes) -> bytes:
        self._exchanges += 1
        announcement = f"ucg/{self._exchanges}"
        if self._rank == 0:
            return self._collect(announcement, mine)
        return self._contribute(announcement, mine)

    def _collect(self, announcement: str, mine: bytes) -> bytes:
        name = uuid4().hex
        self._store.set(announcement, name)
        keys = {rank: f"ucg/{name}/{rank}" for rank in range(1, self._size)}
        for _ in self._polls():
            if self._store.check(list(keys.values())):
                result = mine + b"".join(self._store.multi_get(list(keys.values())))
                self._store.set(f"ucg/{name}/all", result)  # type: ignore[arg-type]
                return result
        late = [rank for rank, key in keys.items() if not self._store.check([key])]
        raise DistStoreError(f"ucg: ranks {late} did not join the group within {self._timeout}")

    def _contribute(self, announcement: str, mine: bytes) -> bytes:
        name = None
        for _ in self._polls():
            if name is None and not self._store.check([announcement]):
                continue
            latest = self._store.get(announcement).decode()
            if latest != name:
                name = latest
                self._store.set(f"ucg/{name}/{self._rank}", mine)  # type: ignore[arg-type]
            if self._store.check([f"ucg/{name}/all"]):
                result = self._store.get(f"ucg/{name}/all")
                if result.startswith(mine, self._rank * len(mine)):
                    return result
        raise DistStoreError(f"ucg: some ranks did not join the group within {self._timeout}")

    def _polls(self) -> Iterator[None]:
        """Yields ever more rarely until the timeout. The store's own wait would hide a new name."""
        began = time.monotonic()
        while (waited := time.monotonic() - began) < self._timeout.total_seconds():
            yield
            time.sleep(min(max(waited / 8, 0.0002), 0.5))
