"""Seeded random calls, each made on UCG and on Gloo. The values are exact in every type."""

import random

import torch
import torch.distributed as dist
from torch.distributed import ReduceOp

REALS = [torch.float32, torch.float64, torch.float16, torch.bfloat16]
INTEGERS = [torch.int8, torch.uint8, torch.int32, torch.int64]
ARITHMETIC = [ReduceOp.SUM, ReduceOp.PRODUCT, ReduceOp.MIN, ReduceOp.MAX]
BITWISE = [ReduceOp.BAND, ReduceOp.BOR, ReduceOp.BXOR]
GAP = 7


class Case:
    """`shared` draws the same on all ranks. Only UCG gets tensors with gaps, and `async_op`."""

    def __init__(self, number, group):
        self.rank, self.size, self.group = dist.get_rank(), dist.get_world_size(), group
        self.is_ucg = group is None
        self.shared = random.Random(number)
        self.own = random.Random(number * 100 + self.rank)
        self.values = torch.Generator().manual_seed(number * 100 + self.rank)
        self.dtype = self.shared.choice([*REALS, *INTEGERS, torch.bool])
        self.op = self.shared.choice(
            ARITHMETIC + ([ReduceOp.AVG] if self.dtype in REALS else BITWISE))
        self.rows = self.shared.choice([0, 1, 3, 50, 9000])
        self.row = self.shared.choice([(), (), (4,), (3, 2), (0,)])
        self.root = self.shared.randrange(self.size)
        self.storages = []

    def tensor(self, rows=None, read_only=False):
        shape = (self.rows if rows is None else rows, *self.row)
        values = torch.randint(0, 4, shape, generator=self.values).to(self.dtype)
        layout = self.own.choice(["plain", "plain", "strided", "transposed", "offset"])
        if self.shared.random() < 0.1 and read_only and shape[0] > 0:
            expanded = values[:1].expand(shape)
            return expanded if self.is_ucg else expanded.contiguous()
        if layout == "plain" or not self.is_ucg:
            return values
        if layout == "transposed":
            return values.transpose(0, -1).contiguous().transpose(0, -1)
        storage = torch.full([2 * each + 1 for each in shape], GAP).to(self.dtype)
        part = tuple(slice(1, None, 2) if layout == "strided" else slice(1, each + 1)
                     for each in shape)
        self.storages.append((storage, part))
        return storage[part].copy_(values)

    def tensors(self, sizes=None, read_only=False):
        return [self.tensor(rows, read_only) for rows in sizes or [self.rows] * self.size]

    def uneven(self):
        """What this rank receives from each, and sends to each."""
        matrix = [[self.shared.choice([0, 1, self.rows]) for _ in range(self.size)]
                  for _ in range(self.size)]
        return [row[self.rank] for row in matrix], matrix[self.rank]

    def call(self, function, *arguments):
        how = self.own.choice(["blocking", "wait", "future"]) if self.is_ucg else "blocking"
        work = function(*arguments, group=self.group, async_op=how != "blocking")
        if how == "future" and isinstance(work, dist.Work):
            work.get_future().wait()
        elif how != "blocking":
            work.wait()

    def has_left_gaps_alone(self):
        for storage, part in self.storages:
            storage[part] = torch.tensor(GAP).to(self.dtype)
        return all((it == torch.tensor(GAP).to(self.dtype)).all() for it, _ in self.storages)


def broadcast(case):
    case.call(dist.broadcast, tensor := case.tensor(), case.root)
    return [tensor]


def all_reduce(case):
    case.call(dist.all_reduce, tensor := case.tensor(), case.op)
    return [tensor]


def all_reduce_coalesced(case):
    tensors = case.tensors([case.rows, 1, 5])
    if case.is_ucg:
        case.call(dist.all_reduce_coalesced, tensors, case.op)
    else:  # Gloo's own has no average
        for tensor in tensors:
            case.call(dist.all_reduce, tensor, case.op)
    return tensors


def reduce(case):
    tensor = case.tensor()
    before = tensor.clone()
    if case.is_ucg:
        case.call(dist.reduce, tensor, case.root, case.op)
    else:  # Gloo's own has no average, and changes every rank's tensor
        case.call(dist.all_reduce, tensor, case.op)
    return [tensor if case.is_ucg or case.rank == case.root else before]


def all_gather(case):
    case.call(dist.all_gather, outputs := case.tensors(), case.tensor(read_only=True))
    return outputs


def all_gather_uneven(case):
    outputs = case.tensors([case.shared.choice([0, 2, case.rows]) for _ in range(case.size)])
    if case.is_ucg:
        case.call(dist.all_gather, outputs, outputs[case.rank])
    else:
        for root, output in enumerate(outputs):
            case.call(dist.broadcast, output, root)
    return outputs


def all_gather_into_tensor(case):
    output, mine = case.tensor(case.size * case.rows), case.tensor(read_only=True)
    if case.own.random() < 0.5:
        block = output.narrow(0, case.own.randrange(case.size) * case.rows, case.rows)
        mine = block if case.is_ucg else block.clone()
    case.call(dist.all_gather_into_tensor, output, mine)
    return [output]


def all_gather_coalesced(case):
    sizes = [case.rows, 2]
    by_rank = [case.tensors(sizes) for _ in range(case.size)]
    case.call(dist.all_gather_coalesced, by_rank, case.tensors(sizes, read_only=True))
    return sum(by_rank, [])


def coalescing_manager(case):
    gathered, scattered = case.tensors([case.size * case.rows] * 2), case.tensors([case.rows] * 2)
    with dist._coalescing_manager(case.group):
        for output in gathered:
            dist.all_gather_into_tensor(output, case.tensor(), group=case.group)
    with dist._coalescing_manager(case.group):
        for output in scattered:
            dist.reduce_scatter_tensor(output, case.tensor(case.size * case.rows), case.op,
                                       group=case.group)
    return gathered + scattered


def gather(case):
    outputs = case.tensors()
    case.call(dist.gather, case.tensor(read_only=True),
              outputs if case.rank == case.root else None, case.root)
    return outputs


def scatter(case):
    inputs = case.tensors(read_only=True)
    case.call(dist.scatter, output := case.tensor(), inputs if case.rank == case.root else None,
              case.root)
    return [output]


def reduce_scatter(case):
    sizes = [case.shared.choice([1, case.rows]) for _ in range(case.size)]
    inputs, output = case.tensors(sizes, read_only=True), case.tensor(sizes[case.rank])
    case.call(dist.reduce_scatter, output, inputs, case.op)
    return [output]


def reduce_scatter_tensor(case):
    whole, output = case.tensor(case.size * case.rows), case.tensor()
    if case.own.random() < 0.3 and case.is_ucg:
        output = whole.narrow(0, case.rank * case.rows, case.rows)
    case.call(dist.reduce_scatter_tensor, output, whole, case.op)
    return [output]


def all_to_all_single(case):
    output, whole = case.tensors([case.size * case.rows] * 2)
    case.call(dist.all_to_all_single, output, whole)
    return [output]


def all_to_all_uneven(case):
    received, sent = case.uneven()
    output = case.tensor(sum(received))
    case.call(dist.all_to_all_single, output, case.tensor(sum(sent), True), received, sent)
    return [output]


def all_to_all(case):
    received, sent = case.uneven()
    outputs, inputs = case.tensors(received), case.tensors(sent, read_only=True)
    if case.is_ucg:
        case.call(dist.all_to_all, outputs, inputs)
        return outputs
    whole = torch.cat(outputs)  # Gloo has no lists here
    case.call(dist.all_to_all_single, whole, torch.cat(inputs), received, sent)
    return whole.split(received)


def ring_of_messages(case):
    if case.size == 1:
        return []
    outputs = case.tensors([case.rows, 1])
    inputs = case.tensors([case.rows, 1], read_only=True)
    works = [dist.isend(each, (case.rank + 1) % case.size, case.group, tag)
             for tag, each in enumerate(inputs)]
    for tag in (1, 0):
        dist.recv(outputs[tag], (case.rank - 1) % case.size, case.group, tag)
    for work in works:
        work.wait()
    return outputs


CALLS = [broadcast, all_reduce, all_reduce_coalesced, reduce, all_gather, all_gather_uneven,
         all_gather_into_tensor, all_gather_coalesced, coalescing_manager, gather, scatter,
         reduce_scatter, reduce_scatter_tensor, all_to_all_single, all_to_all_uneven, all_to_all,
         ring_of_messages]


def against_gloo(rank, size):
    gloo = dist.new_group(backend="gloo")
    for number in range(20 * len(CALLS)):
        call = CALLS[number % len(CALLS)]
        ours = Case(number, None)
        facts = f"{number}: {call.__name__} of {ours.rows} x {ours.row} {ours.dtype}, {ours.op}"
        for got, expected in zip(call(ours), call(Case(number, gloo)), strict=True):
            assert torch.equal(got, expected), f"{facts}: {got} is not {expected}"
        assert ours.has_left_gaps_alone(), facts


def half_precision(rank, size):
    """The float sum of these values is exact, so only rounding more than once can change it."""
    gloo = dist.new_group(backend="gloo")
    for dtype in (torch.float16, torch.bfloat16):
        for count in (24, 60_000, 1_200_000):
            torch.manual_seed(count)
            values = (1 + torch.rand(size, count)).to(dtype)
            exact = values.float().sum(0)
            ours, theirs, at_root = (values[rank].clone() for _ in range(3))
            share = torch.empty(count // size, dtype=dtype)
            dist.all_reduce(ours)
            dist.all_reduce(theirs, group=gloo)
            dist.reduce(at_root, 1)
            dist.reduce_scatter_tensor(share, values[rank])
            assert torch.equal(ours, exact.to(dtype)) and not torch.equal(theirs, ours)
            assert torch.equal(share, ours.chunk(size)[rank])
            assert rank != 1 or torch.equal(at_root, ours)
