! The Fortran half of mixed.c.
subroutine post_with_mpi(comm, peer, request) bind(c)
  use mpi
  integer(4) :: comm, peer, request, ierr
  integer, save :: in(5)
  call MPI_Irecv(in, 5, MPI_INTEGER, peer, 0, comm, request, ierr)
end subroutine

subroutine wait_with_f08(request) bind(c)
  use mpi_f08
  type(MPI_Request) :: request
  call MPI_Wait(request, MPI_STATUS_IGNORE)
end subroutine

subroutine pause_in_fortran() bind(c)
  use mpi_f08
  call MPI_Pcontrol(0)
  call MPI_Barrier(MPI_COMM_WORLD)
  call MPI_Pcontrol(1)
  call MPI_Barrier(MPI_COMM_WORLD)
end subroutine
