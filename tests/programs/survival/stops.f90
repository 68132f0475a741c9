! Takes 1000 steps, then stops without MPI_Finalize.
subroutine step()
  integer, volatile, save :: sink = 0
  sink = sink + 1
end subroutine

program stops
  use mpi
  integer :: error, i
  call MPI_Init(error)
  do i = 1, 1000
    call step()
  end do
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call sleep(1)
  stop
end program
