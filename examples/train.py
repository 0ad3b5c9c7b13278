"""Trains a small network on every rank's share of the data. Run it under torchrun."""

import torch
import torch.distributed as dist
import ucg_torch  # noqa: F401  (registers the backend)

dist.init_process_group("ucg")
rank, ranks = dist.get_rank(), dist.get_world_size()

torch.manual_seed(0)
network = torch.nn.Sequential(torch.nn.Linear(1, 64), torch.nn.Tanh(), torch.nn.Linear(64, 1))
model = torch.nn.parallel.DistributedDataParallel(network)
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
x = torch.linspace(-3, 3, 256 * ranks).unsqueeze(1)[rank::ranks]

for step in range(301):
    loss = torch.nn.functional.mse_loss(model(x), x.sin())
    optimizer.zero_grad()
    torch.autograd.backward(loss)
    optimizer.step()
    if step % 100 == 0:
        mean = loss.detach()
        dist.all_reduce(mean, dist.ReduceOp.AVG)
        if rank == 0:
            print(f"step {step}: loss {mean:.3f} on {ranks} ranks")

dist.destroy_process_group()
