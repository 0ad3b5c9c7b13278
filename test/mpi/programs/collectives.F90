! Collectives through one of MPI's Fortran bindings: define MPIF_H, USE_MPI or USE_MPI_F08.
program collectives
#if defined(USE_MPI_F08)
  use mpi_f08
#elif defined(USE_MPI)
  use mpi
#endif
  implicit none
#if defined(MPIF_H)
  include 'mpif.h'
#endif
#if defined(USE_MPI_F08)
  type(MPI_Request) :: request
  type(MPI_Op) :: op
  procedure(MPI_User_function) :: keep_left
#else
  integer :: request, op
  external :: keep_left
#endif
  integer :: rank, ranks, error, i
  integer, volatile :: numbers(2), total(2)
  integer, allocatable :: from(:), into(:)
  double precision :: pair(2), best(2)
  logical :: mine(1), all_true(1)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  call MPI_Barrier(MPI_COMM_WORLD, error)

  numbers = [rank, -rank]
  call MPI_Bcast(numbers, 2, MPI_INTEGER, 1, MPI_COMM_WORLD, error)
  call expect(all(numbers == [1, -1]), 'Bcast')

  numbers = [rank, -rank]
  call MPI_Allreduce(MPI_IN_PLACE, numbers, 2, MPI_INTEGER, MPI_MIN, MPI_COMM_WORLD, error)
  call expect(all(numbers == [0, 1 - ranks]), 'Allreduce in place')

  mine = rank /= 1
  call MPI_Allreduce(mine, all_true, 1, MPI_LOGICAL, MPI_LAND, MPI_COMM_WORLD, error)
  call expect(.not. all_true(1), 'LAND')

  pair = [merge(5d0, 2d0, rank == 1), dble(rank)]
  call MPI_Allreduce(pair, best, 1, MPI_2DOUBLE_PRECISION, MPI_MAXLOC, MPI_COMM_WORLD, error)
  call expect(all(nint(best) == [5, 1]), 'MAXLOC')

  numbers = [rank + 7, rank]
  call MPI_Op_create(keep_left, .false., op, error)
  call MPI_Allreduce(numbers, total, 2, MPI_INTEGER, op, MPI_COMM_WORLD, error)
  call MPI_Op_free(op, error)
  call expect(all(total == [7, 0]), 'user op')

  from = [(100 * rank + i, i = 0, ranks - 1)]
  allocate(into(ranks))
  call MPI_Alltoall(from, 1, MPI_INTEGER, into, 1, MPI_INTEGER, MPI_COMM_WORLD, error)
  call expect(all(into == [(100 * i + rank, i = 0, ranks - 1)]), 'Alltoall')
  deallocate(from, into)

  numbers = [1, 2]
  call MPI_Iscan(numbers, total, 2, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, request, error)
  call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  call expect(all(total == (rank + 1) * [1, 2]), 'Iscan')

  call MPI_Finalize(error)

contains

  subroutine expect(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (.not. condition) error stop what
  end subroutine
end program

#if defined(USE_MPI_F08)
subroutine keep_left(left, right, count, datatype)
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
  type(c_ptr), value :: left, right
  integer :: count
  type(MPI_Datatype) :: datatype
  integer, pointer :: lefts(:), rights(:)
  call c_f_pointer(left, lefts, [count])
  call c_f_pointer(right, rights, [count])
  rights = lefts
end subroutine
#else
subroutine keep_left(left, right, count, datatype)
  implicit none
  integer :: count, datatype, left(count), right(count)
  right = left
end subroutine
#endif
