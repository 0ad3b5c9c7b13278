"""A small model reaches the same losses on UCG as on Gloo."""

import torch
import torch.distributed as dist
from torch.distributed.algorithms.ddp_comm_hooks import default_hooks
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module


def data_parallel(model, group):
    return torch.nn.parallel.DistributedDataParallel(model, process_group=group,
                                                     bucket_cap_mb=0.01)


def compressed(model, group):
    model = data_parallel(model, group)
    model.register_comm_hook(group, default_hooks.fp16_compress_hook)
    return model


def sharded(model, group, precision=None):
    for part in (model[0], model[2], model):
        fully_shard(part, mesh=DeviceMesh.from_group(group, "cpu"),
                    mp_policy=MixedPrecisionPolicy(param_dtype=precision))
    return model


def sharded_in_bfloat16(model, group):
    return sharded(model, group, torch.bfloat16)


def tensor_parallel(model, group):
    return parallelize_module(model, DeviceMesh.from_group(group, "cpu"),
                              {"0": ColwiseParallel(), "2": RowwiseParallel()})


def losses(wrap, group):
    torch.manual_seed(0)
    model = wrap(torch.nn.Sequential(torch.nn.Linear(30, 120), torch.nn.Tanh(),
                                     torch.nn.Linear(120, 30)), group)
    optimizer = torch.optim.SGD(model.parameters(), lr=1.0)
    torch.manual_seed(0 if wrap is tensor_parallel else dist.get_rank())
    batch = torch.randn(32, 30)
    curve = []
    for _ in range(20):
        loss = torch.nn.functional.mse_loss(model(batch).float(), batch.flip(1))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        curve.append(loss.item())
    return torch.tensor(curve)


def against_gloo(rank, size):
    gloo = dist.new_group(backend="gloo")
    for wrap, tolerance in {data_parallel: 1e-5, compressed: 1e-3, sharded: 1e-5,
                            sharded_in_bfloat16: 1e-2, tensor_parallel: 1e-5}.items():
        ours, theirs = losses(wrap, dist.group.WORLD), losses(wrap, gloo)
        assert ours[-1] < ours[0] / 2, (wrap, ours)
        assert torch.allclose(ours, theirs, rtol=tolerance, atol=0), (wrap, ours, theirs)
