module sums
contains
  integer function triangle(count)
    integer :: count, i
    triangle = 0
    do i = 1, count
      triangle = triangle + i
    end do
  end function
  integer function twice(x)
    integer :: x
    twice = 2 * x
  end function
end module
