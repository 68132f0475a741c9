! Uses nothing of the library but routines that the adapter has too.
program hello
  integer :: ierr
  call MPI_Init(ierr)
  call MPI_Finalize(ierr)
end program
