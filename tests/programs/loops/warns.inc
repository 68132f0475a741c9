    integer, parameter :: first = 3
    integer :: in_include
