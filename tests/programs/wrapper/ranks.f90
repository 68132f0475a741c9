program count_ranks
  use mpi
  integer :: one = 1, ranks, error
  call MPI_Init(error)
  call MPI_Allreduce(one, ranks, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  print '(i0, " ranks")', ranks
  call MPI_Finalize(error)
end program
