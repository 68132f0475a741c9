! A sum that gfortran leaves scalar, and a loop that it vectorises. "program sum" or "program update" runs one.
module kernels
  implicit none
contains
  function weighted(weights, values)
    real(8), intent(in), contiguous :: weights(:), values(:)
    real(8) :: weighted
    weighted = sum(weights * values) ! weighted
  end function

  subroutine update(n, weights, values, results)
    integer, intent(in) :: n
    real(8), intent(in), contiguous :: weights(:), values(:)
    real(8), intent(out), contiguous :: results(:)
    integer :: i
    do i = 1, n ! update
      results(i) = (weights(i) * values(i) + 0.5d0) * values(i) + weights(i + 1) * values(i + 1)
    end do
  end subroutine
end module

program main
  use kernels
  implicit none
  real(8), allocatable :: weights(:), values(:), results(:)
  real(8) :: total = 0, now = 0
  character(8) :: which
  integer :: round, n
  n = 1023 + command_argument_count()
  allocate(weights(n + 1), values(n + 1), results(n))
  call random_number(weights)
  call random_number(values)
  call get_command_argument(1, which)
  do while (now < 0.3)
    do round = 1, 200
      if (which == 'sum') total = total + weighted(weights, values)
      if (which == 'update') call update(n, weights, values, results)
      values(1) = results(n) * 1d-9
    end do
    call cpu_time(now)
  end do
  print *, total >= 0
end program
