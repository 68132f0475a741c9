! Heat in a plate, by implicit steps along rows and columns in turn: a short subroutine for every line of the grid.
! The argument is the number of steps.
module plate
    implicit none
    integer, parameter :: dp = kind(1d0), side = 32
    real(dp), parameter :: pi = acos(-1.0_dp), rate = 1e-3_dp
contains
    pure real(dp) function mode(i)
        integer, intent(in) :: i
        mode = sin(pi * i / (side + 1))
    end function

    pure real(dp) function pivot(above)
        real(dp), intent(in) :: above
        pivot = 1 / (1 + 2 * rate - rate * above)
    end function

    subroutine eliminate(line, upper)
        real(dp), intent(inout) :: line(0:side)
        real(dp), intent(out) :: upper(0:side)
        real(dp) :: factor
        integer :: i
        upper(0) = 0
        do i = 1, side
            factor = pivot(upper(i - 1))
            upper(i) = rate * factor
            line(i) = (line(i) + rate * line(i - 1)) * factor
        end do
    end subroutine

    subroutine substitute(line, upper)
        real(dp), intent(inout) :: line(0:side)
        real(dp), intent(in) :: upper(0:side)
        integer :: i
        do i = side - 1, 1, -1
            line(i) = line(i) + upper(i) * line(i + 1)
        end do
    end subroutine

    subroutine sweep(heat)
        real(dp), intent(inout) :: heat(0:side, 0:side)
        real(dp) :: upper(0:side)
        integer :: j
        do j = 1, side
            call eliminate(heat(:, j), upper)
            call substitute(heat(:, j), upper)
        end do
        heat = transpose(heat)
    end subroutine
end module

program cool
    use plate
    implicit none
    real(dp) :: first(0:side, 0:side), heat(0:side, 0:side), decay
    character(20) :: argument
    integer :: steps, i, j

    call get_command_argument(1, argument)
    read (argument, *) steps
    first = reshape([((mode(i) * mode(j), i = 0, side), j = 0, side)], shape(first))
    heat = first
    do i = 1, 2 * steps
        call sweep(heat)
    end do
    ! The slowest mode keeps its shape, and shrinks by a known factor in each sweep.
    decay = (1 + 2 * rate * (1 - cos(pi / (side + 1)))) ** (-2 * steps)
    if (maxval(abs(heat - decay * first)) > 1e-8_dp) error stop "wrong result"
    print "(f14.8)", sum(heat)
end program
