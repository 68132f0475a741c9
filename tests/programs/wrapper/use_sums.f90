program use_sums
  use sums
  integer :: i
  do i = 1, 3
    print '(i0)', twice(triangle(i))
  end do
end program
