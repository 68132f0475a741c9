! Known I/O and allocations. One unit is left for the library to flush at the end.
module work
  real(8), allocatable :: kept(:)
contains
  subroutine store()
    real(8) :: values(50000)
    values = 1
    open(10, file='stream.dat', access='stream')
    write(10) values
    close(10)
  end subroutine
  subroutine load()
    real(8) :: values(50000)
    open(10, file='stream.dat', access='stream')
    read(10) values
    close(10)
    if (any(values /= 1)) error stop
  end subroutine
  subroutine leave_open()
    open(11, file='table.txt')
    write(11, '(i9)') 1, 2, 3
  end subroutine
  subroutine grow()
    allocate(kept(1000))
  end subroutine
  subroutine shrink()
    deallocate(kept)
    allocate(kept(10))
  end subroutine
end module

program both
  use work
  call store()
  call load()
  call leave_open()
  call grow()
  call shrink()
end program
