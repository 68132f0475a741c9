! Each procedure's name says whether it should have hooks.
#define BODY(name) subroutine name(x); real :: x(:); x = x + 1; end subroutine
module purity
    implicit none
    real :: table(100) = 1
    type :: cell
        real :: values(100) = 0, mass = 1
    end type
    interface operator(==)
        module procedure short_same
    end interface
contains
    elemental real function short_gas(density, energy) result(pressure)
        real, intent(in) :: density, energy
        real scale
        scale = short_weight(1)
        if (density < 0) then
            pressure = 0
        else
            pressure = scale * sqrt(max(density * energy, 1.0e-3))
        end if
    end function

    pure real function short_weight(i)
        integer, intent(in) :: i
        short_weight = table(i)
    end function

    pure subroutine short_split(field, i, left)
        real, dimension(:), intent(in) :: field
        integer, intent(in) :: i
        real, intent(out) :: left
        left = 0
        if (i > 1) left = field(i - 1) / size(field)
    end subroutine

    pure logical function short_same(one, other)
        type(cell), intent(in) :: one, other
        short_same = one%mass > other%mass
    end function

    pure real function kept_reduction(field)
        real, intent(in) :: field(:)
        kept_reduction = sum(field)
    end function

    pure subroutine kept_whole_array(field)
        real, intent(inout) :: field(:)
        field = 2 * field
    end subroutine

    pure function kept_array_result(x) result(many)
        real, intent(in) :: x
        real, dimension(100) :: many
        many = x
    end function

    pure type(cell) function kept_cell(one)
        type(cell), intent(in) :: one
        kept_cell = one
    end function

    elemental real function kept_loop(x)
        real, intent(in) :: x
        integer :: i
        kept_loop = x
        do i = 1, int(x)
            kept_loop = sqrt(kept_loop)
        end do
    end function

    pure subroutine kept_caller(x)
        real, intent(inout) :: x
        if (x > 0) x = kept_loop(x)
    end subroutine

    pure recursive real function kept_recursion(x) result(y)
        real, intent(in) :: x
        y = x
        if (x > 1) y = kept_recursion(x - 1)
    end function

    real function kept_impure(x)
        real, intent(in) :: x
        kept_impure = x
    end function

    pure real function kept_as_part(x)
        real, intent(in) :: x
        kept_as_part = x
    end function

    BODY(kept_as_part_of_this)
end module

program use_all
    use purity
    real :: field(100)
    type(cell) :: one
    field = short_gas(kept_array_result(1.0), 2.0)
    call short_split(field, 2, table(1))
    call kept_whole_array(field)
    call kept_caller(field(1))
    call kept_as_part_of_this(field)
    print *, kept_reduction(field), one == kept_cell(one), kept_recursion(2.0), kept_impure(1.0), kept_as_part(1.0)
end program
