  subroutine included(n)
    integer, intent(in) :: n
    integer :: i
    do i = 1, n ! visits: 1
      call add(__LINE__)
    end do
  end subroutine
