"""Collectives through mpi4py, on buffers and on pickled objects."""

from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
rank, ranks = world.rank, world.size

world.Barrier()
assert world.bcast({"from": rank}, root=1) == {"from": 1}
assert world.allgather("x" * rank) == ["x" * peer for peer in range(ranks)]
assert world.gather(rank) == (list(range(ranks)) if rank == 0 else None)
assert world.scatter([[peer] * peer for peer in range(ranks)]) == [rank] * rank
assert world.alltoall([(rank, peer) for peer in range(ranks)]) == [
    (peer, rank) for peer in range(ranks)]

sums = array("d", [rank] * 10000)
world.Allreduce(MPI.IN_PLACE, sums)
assert set(sums) == {sum(range(ranks))}

prefix = array("q", [0])
ones = array("q", [1])
world.Iscan(ones, prefix).Wait()
assert prefix[0] == rank + 1


def keep_left(left, right, _datatype):
    memoryview(right)[:] = memoryview(left)


op = MPI.Op.Create(keep_left, commute=False)
first = array("i", [0])
world.Allreduce(array("i", [rank + 7]), first, op)
op.Free()
assert first[0] == 7
