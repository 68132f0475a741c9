! The calls of traffic.c, through mpif.h, or with -DMODULE `use mpi`, or with -DF08 `use mpi_f08` and no error codes.
#ifdef F08
#define HANDLE(kind) type(kind)
#define STATUSES(name, count) type(MPI_Status) :: name(count)
#define STATUS(name, index) name(index)
#define FIELD(name, index, field) name(index)%field
#define IERR
#else
#define HANDLE(kind) integer
#define STATUSES(name, count) integer :: name(MPI_STATUS_SIZE, count)
#define STATUS(name, index) name(:, index)
#define FIELD(name, index, field) name(field, index)
#define IERR , ierr
#endif
#define WORLD MPI_COMM_WORLD
#define INTS MPI_INTEGER
#define EXPECT(condition) if (.not. (condition)) error stop __LINE__

module pattern
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#endif
  implicit none
#if !defined(F08) && !defined(MODULE)
  include 'mpif.h'
#endif
  integer, parameter :: root = 1, counts(3) = [1, 2, 3], offsets(3) = [0, 10, 20], byte_offsets(3) = [0, 40, 80]
  integer :: rank, next, previous, ierr
  integer, volatile :: out(100), in(100)
contains

  subroutine blocking
    HANDLE(MPI_Request) :: request
    HANDLE(MPI_Datatype) :: strided
    STATUSES(statuses, 1)
    call MPI_Irecv(in, 100, INTS, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, request IERR)
    call MPI_Send(out, 10 + rank, INTS, next, 1, WORLD IERR)
    call MPI_Wait(request, MPI_STATUS_IGNORE IERR)

    call MPI_Type_vector(3, 2, 4, INTS, strided IERR)
    call MPI_Type_commit(strided IERR)
    call MPI_Sendrecv(out, 2, strided, next, 2, in, 100, INTS, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &
                      MPI_STATUS_IGNORE IERR)
    call MPI_Type_free(strided IERR)
    call MPI_Sendrecv_replace(in, 5, INTS, merge(MPI_PROC_NULL, next, rank == 2), 3, &
                              merge(MPI_PROC_NULL, previous, rank == 0), 3, WORLD, STATUS(statuses, 1) IERR)
    EXPECT(rank == 0 .or. FIELD(statuses, 1, MPI_SOURCE) == previous)

    call MPI_Isend(out, 7, INTS, next, 4, WORLD, request IERR)
    call MPI_Recv(in, 100, INTS, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, STATUS(statuses, 1) IERR)
    call MPI_Wait(request, MPI_STATUS_IGNORE IERR)
    EXPECT(FIELD(statuses, 1, MPI_TAG) == 4 .and. in(7) == previous + 1)
  end subroutine

  subroutine completions
    HANDLE(MPI_Request) :: requests(3)
    STATUSES(statuses, 3)
    integer :: indices(3), done
    logical :: flag
    requests = MPI_REQUEST_NULL
    call MPI_Irecv(in, 100, INTS, previous, 1, WORLD, requests(2) IERR)
    call MPI_Ssend(out, 1, INTS, next, 1, WORLD IERR)
    call MPI_Waitany(3, requests, indices(1), MPI_STATUS_IGNORE IERR)
    call MPI_Irecv(in, 100, INTS, previous, 2, WORLD, requests(3) IERR)
    call MPI_Ssend(out, 2, INTS, next, 2, WORLD IERR)
    call MPI_Waitsome(3, requests, done, indices, MPI_STATUSES_IGNORE IERR)
    call MPI_Irecv(in, 100, INTS, previous, 3, WORLD, requests(2) IERR)
    call MPI_Ssend(out, 3, INTS, next, 3, WORLD IERR)
    do
      call MPI_Test(requests(2), flag, MPI_STATUS_IGNORE IERR)
      if (flag) exit
    end do
    call MPI_Irecv(in, 100, INTS, previous, 4, WORLD, requests(1) IERR)
    call MPI_Ssend(out, 4, INTS, next, 4, WORLD IERR)
    do
      call MPI_Testany(3, requests, indices(1), flag, MPI_STATUS_IGNORE IERR)
      if (flag) exit
    end do
    call MPI_Irecv(in, 100, INTS, previous, 5, WORLD, requests(2) IERR)
    call MPI_Ssend(out, 5, INTS, next, 5, WORLD IERR)
    do
      call MPI_Testsome(3, requests, done, indices, statuses IERR)
      if (done /= 0) exit
    end do
    call MPI_Irecv(in, 100, INTS, previous, 6, WORLD, requests(3) IERR)
    call MPI_Issend(out, 6, INTS, next, 6, WORLD, requests(1) IERR)
    do
      call MPI_Testall(3, requests, flag, statuses IERR)
      if (flag) exit
    end do
    EXPECT(FIELD(statuses, 3, MPI_TAG) == 6)

    call MPI_Irecv(in, 100, INTS, previous, 99, WORLD, requests(1) IERR)
    call MPI_Cancel(requests(1) IERR)
    call MPI_Isend(out, 50, INTS, MPI_PROC_NULL, 7, WORLD, requests(2) IERR)
    call MPI_Irecv(in, 50, INTS, MPI_PROC_NULL, 7, WORLD, requests(3) IERR)
    call MPI_Waitall(3, requests, MPI_STATUSES_IGNORE IERR)
  end subroutine

  subroutine persistent
    HANDLE(MPI_Request) :: requests(2)
    call MPI_Recv_init(in, 100, INTS, previous, 1, WORLD, requests(1) IERR)
    call MPI_Send_init(out, 8, INTS, next, 1, WORLD, requests(2) IERR)
    call MPI_Startall(2, requests IERR)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE IERR)
    call MPI_Start(requests(1) IERR)
    call MPI_Start(requests(2) IERR)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE IERR)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE IERR)
    call MPI_Request_free(requests(1) IERR)
    call MPI_Request_free(requests(2) IERR)
  end subroutine

  subroutine matched
    HANDLE(MPI_Comm) :: backwards
    HANDLE(MPI_Request) :: requests(3)
    HANDLE(MPI_Message) :: message
    call MPI_Comm_split(WORLD, 0, -rank, backwards IERR)
    call MPI_Isend(out, 9, INTS, 2 - previous, 1, backwards, requests(1) IERR)
    call MPI_Isend(out, 11, INTS, 2 - previous, 2, backwards, requests(2) IERR)
    call MPI_Mprobe(MPI_ANY_SOURCE, 1, backwards, message, MPI_STATUS_IGNORE IERR)
    call MPI_Mrecv(in, 100, INTS, message, MPI_STATUS_IGNORE IERR)
    call MPI_Mprobe(MPI_ANY_SOURCE, 2, backwards, message, MPI_STATUS_IGNORE IERR)
    call MPI_Imrecv(in, 100, INTS, message, requests(3) IERR)
    call MPI_Comm_free(backwards IERR)
    call MPI_Waitall(3, requests, MPI_STATUSES_IGNORE IERR)
    EXPECT(in(11) == next + 1)
  end subroutine

  subroutine collectives
    HANDLE(MPI_Datatype) :: types(3), absolute
    integer(MPI_ADDRESS_KIND) :: address(1)
    integer :: own(3)
    own = rank + 1
    types = INTS
    call MPI_Barrier(WORLD IERR)
    call MPI_Get_address(in, address(1) IERR)
    call MPI_Type_create_hindexed(1, [2], address, INTS, absolute IERR)
    call MPI_Type_commit(absolute IERR)
    in(2) = rank
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, root, WORLD IERR)
    call MPI_Type_free(absolute IERR)
    EXPECT(in(2) == root)
    call MPI_Reduce(out, in, 2, INTS, MPI_SUM, root, WORLD IERR)
    call MPI_Gather(out, 2, INTS, in, 2, INTS, root, WORLD IERR)
    call MPI_Gatherv(out, rank + 1, INTS, in, counts, offsets, INTS, root, WORLD IERR)
    call MPI_Scatter(out, 2, INTS, in, 2, INTS, root, WORLD IERR)
    call MPI_Scatterv(out, counts, offsets, INTS, in, rank + 1, INTS, root, WORLD IERR)
    call MPI_Allreduce(out, in, 2, INTS, MPI_SUM, WORLD IERR)
    EXPECT(in(2) == 6)
    call MPI_Allgather(out, 2, INTS, in, 2, INTS, WORLD IERR)
    call MPI_Allgatherv(out, rank + 1, INTS, in, counts, offsets, INTS, WORLD IERR)
    call MPI_Alltoall(out, 2, INTS, in, 2, INTS, WORLD IERR)
    call MPI_Alltoallv(out, own, offsets, INTS, in, counts, offsets, INTS, WORLD IERR)
    call MPI_Alltoallw(out, own, byte_offsets, types, in, counts, byte_offsets, types, WORLD IERR)
    call MPI_Reduce_scatter(out, in, counts, INTS, MPI_SUM, WORLD IERR)
    call MPI_Reduce_scatter_block(out, in, 2, INTS, MPI_SUM, WORLD IERR)
    call MPI_Scan(out, in, 2, INTS, MPI_SUM, WORLD IERR)
    call MPI_Exscan(out, in, 2, INTS, MPI_SUM, WORLD IERR)
  end subroutine

  subroutine in_place
    in(1:2) = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, in, 2, INTS, MPI_SUM, WORLD IERR)
    EXPECT(all(in(1:2) == 6))
    if (rank == root) then
      call MPI_Reduce(MPI_IN_PLACE, in, 2, INTS, MPI_SUM, root, WORLD IERR)
      EXPECT(in(1) == 10)
      call MPI_Gather(MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, in, 2, INTS, root, WORLD IERR)
      call MPI_Gatherv(MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, in, counts, offsets, INTS, root, WORLD IERR)
      call MPI_Scatter(out, 2, INTS, MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, root, WORLD IERR)
      call MPI_Scatterv(out, counts, offsets, INTS, MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, root, WORLD IERR)
    else
      call MPI_Reduce(out, in, 2, INTS, MPI_SUM, root, WORLD IERR)
      call MPI_Gather(out, 2, INTS, in, 77, MPI_DATATYPE_NULL, root, WORLD IERR)
      call MPI_Gatherv(out, rank + 1, INTS, in, offsets, offsets, MPI_DATATYPE_NULL, root, WORLD IERR)
      call MPI_Scatter(out, 77, MPI_DATATYPE_NULL, in, 2, INTS, root, WORLD IERR)
      call MPI_Scatterv(out, offsets, offsets, MPI_DATATYPE_NULL, in, rank + 1, INTS, root, WORLD IERR)
    end if
    call MPI_Allgather(MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, in, 2, INTS, WORLD IERR)
    call MPI_Allgatherv(MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, in, counts, offsets, INTS, WORLD IERR)
    call MPI_Alltoall(MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, in, 2, INTS, WORLD IERR)
    call MPI_Alltoallv(MPI_IN_PLACE, offsets, offsets, MPI_DATATYPE_NULL, in, rank + counts, offsets, INTS, &
                       WORLD IERR)
    call MPI_Reduce_scatter(MPI_IN_PLACE, in, counts, INTS, MPI_SUM, WORLD IERR)
    call MPI_Reduce_scatter_block(MPI_IN_PLACE, in, 2, INTS, MPI_SUM, WORLD IERR)
    call MPI_Scan(MPI_IN_PLACE, in, 2, INTS, MPI_SUM, WORLD IERR)
    call MPI_Exscan(MPI_IN_PLACE, in, 2, INTS, MPI_SUM, WORLD IERR)
  end subroutine

  subroutine nonblocking
    HANDLE(MPI_Request) :: requests(2)
    HANDLE(MPI_Comm) :: twin
    call MPI_Comm_idup(WORLD, twin, requests(1) IERR)
    call MPI_Ibcast(in, 3, INTS, root, WORLD, requests(2) IERR)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE IERR)
    in(5) = rank + 1
    call MPI_Iallreduce(MPI_IN_PLACE, in, 5, INTS, MPI_SUM, twin, requests(1) IERR)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE IERR)
    EXPECT(in(5) == 6)
    call MPI_Comm_free(twin IERR)
  end subroutine

  subroutine neighbors
    HANDLE(MPI_Comm) :: line
    HANDLE(MPI_Request) :: request
    call MPI_Cart_create(WORLD, 1, [3], [.false.], .false., line IERR)
    call MPI_Neighbor_alltoall(out, 2, INTS, in, 2, INTS, line IERR)
    call MPI_Ineighbor_allgather(out, 3, INTS, in, 3, INTS, line, request IERR)
    call MPI_Wait(request, MPI_STATUS_IGNORE IERR)
    call MPI_Comm_free(line IERR)
  end subroutine

  subroutine between_groups
    HANDLE(MPI_Comm) :: side, bridge
    integer :: roots(0:2)
    roots = [MPI_PROC_NULL, MPI_ROOT, 1]
    call MPI_Comm_split(WORLD, rank / 2, rank, side IERR)
    call MPI_Intercomm_create(side, 0, WORLD, merge(0, 2, rank == 2), 5, bridge IERR)
    if (rank == 2) call MPI_Send(out, 13, INTS, 1, 1, bridge IERR)
    if (rank == 1) call MPI_Recv(in, 100, INTS, MPI_ANY_SOURCE, 1, bridge, MPI_STATUS_IGNORE IERR)
    call MPI_Bcast(in, 2, INTS, roots(rank), bridge IERR)
    call MPI_Gather(out, 2, INTS, in, 2, INTS, merge(MPI_ROOT, 0, rank == 2), bridge IERR)
    call MPI_Allreduce(out, in, 2, INTS, MPI_SUM, bridge IERR)
    call MPI_Comm_free(bridge IERR)
    call MPI_Comm_free(side IERR)
  end subroutine

  subroutine one_sided
    use iso_c_binding, only: c_ptr
    integer(MPI_ADDRESS_KIND), parameter :: size = 400, first = 0, fourth = 3
    HANDLE(MPI_Win) :: window
    HANDLE(MPI_Request) :: request
#if defined(F08)
    type(c_ptr) :: memory
#else
    integer(MPI_ADDRESS_KIND) :: memory
#endif
    call MPI_Win_allocate(size, 4, MPI_INFO_NULL, WORLD, memory, window IERR)
    call MPI_Win_fence(0, window IERR)
    call MPI_Put(out, 4, INTS, next, first, 4, INTS, window IERR)
    call MPI_Put(out, 4, INTS, MPI_PROC_NULL, first, 4, INTS, window IERR)
    call MPI_Win_fence(0, window IERR)
    call MPI_Accumulate(out, 2, INTS, next, first, 2, INTS, MPI_SUM, window IERR)
    call MPI_Win_fence(MPI_MODE_NOSUCCEED, window IERR)
    call MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window IERR)
    call MPI_Rget(in, 3, INTS, next, first, 3, INTS, window, request IERR)
    call MPI_Wait(request, MPI_STATUS_IGNORE IERR)
    call MPI_Fetch_and_op(out, in(11), INTS, next, fourth, MPI_SUM, window IERR)
    call MPI_Win_unlock(next, window IERR)
    EXPECT(in(1) == 2 * (rank + 1) .and. in(11) == rank + 1)
    call MPI_Win_free(window IERR)
  end subroutine

  subroutine files
    HANDLE(MPI_File) :: file
    HANDLE(MPI_Request) :: request
    integer(MPI_OFFSET_KIND) :: offset
    character(40) :: name = 'traffic.data'
    offset = 40 * rank
    call MPI_File_open(WORLD, name, MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &
                       file IERR)
    call MPI_File_write_at_all(file, offset, out, 10, INTS, MPI_STATUS_IGNORE IERR)
    call MPI_Barrier(WORLD IERR)
    call MPI_File_seek(file, offset, MPI_SEEK_SET IERR)
    call MPI_File_read(file, in, 4, INTS, MPI_STATUS_IGNORE IERR)
    call MPI_File_iread_at(file, offset, in, 6, INTS, request IERR)
    call MPI_Wait(request, MPI_STATUS_IGNORE IERR)
    EXPECT(in(6) == rank + 1)
    call MPI_File_close(file IERR)
  end subroutine
end module

program traffic
  use pattern
  implicit none
  integer :: size
  ierr = -1
  call MPI_Init(ierr)
  EXPECT(ierr == MPI_SUCCESS)
  call MPI_Comm_rank(WORLD, rank IERR)
  call MPI_Comm_size(WORLD, size IERR)
  EXPECT(size == 3)
  next = mod(rank + 1, 3)
  previous = mod(rank + 2, 3)
  out = rank + 1
  call blocking
  call completions
  call persistent
  call matched
  call collectives
  call in_place
  call nonblocking
  call neighbors
  call between_groups
  call one_sided
  call files
  call MPI_Finalize(ierr)
end program
