"""Under torchrun, rank 1 dies in the first attempt, and the second runs to its end."""

import os
import signal

import torch
import torch.distributed as dist
import ucg_torch  # noqa: F401

attempt = int(os.environ["TORCHELASTIC_RESTART_COUNT"])
dist.init_process_group("ucg")
for step in range(3):
    if (attempt, step, dist.get_rank()) == (0, 1, 1):
        os.kill(os.getpid(), signal.SIGKILL)
    dist.all_reduce(ranks := torch.ones(1))
os.write(1, f"attempt {attempt} has {ranks.item():.0f} ranks\n".encode())
