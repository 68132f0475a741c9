module physics
  integer, volatile :: sink = 0
contains
  subroutine relax()
    sink = sink + 1
  end subroutine
end module

subroutine bin_solve(n)
  use physics
  integer :: n, i
  do i = 1, n
    call relax()
  end do
end subroutine

program simulation
  call bin_solve(3)
  call bin_solve(2)
  call inner()
contains
  subroutine inner()
    use physics
    call relax()
  end subroutine
end program
