subroutine brief(n)
  integer :: n, i
  integer, volatile :: sink
  do i = 1, n
    sink = i
  end do
end subroutine

program main
  integer :: i
  !$omp parallel do
  do i = 1, 400000
    call brief(1)
  end do
  call brief(1)
  print *, "done"
end program
