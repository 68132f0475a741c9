! Draws warnings before, in and after its loop. Its procedure is pure without saying so, which the module file records.
module warns
  implicit none
contains
  subroutine accumulate(values, total, never_used)
    real(8), intent(in) :: values(:)
    integer, intent(in) :: never_used
    integer, intent(out) :: total
    integer :: i, idle
    include "warns.inc"
    total = 1.5d0 * first
    do i = 1, size(values)
      total = total + values(i)
    end do
    total = total * values(1)
  end subroutine
end module
