! Free form, through the preprocessor. A comment says how often a loop is reached, or that it is left alone.
#define SIZE 100
#define FINISH end do
module kernels
  implicit none
  integer(8) :: total = 0
contains
  subroutine add(n)
    integer, intent(in) :: n
    total = mod(total * 31 + n, 1000003_8)
  end subroutine

  ! Called after loops, so that one left open would show in its call path.
  subroutine after
    call add(__LINE__)
  end subroutine

  pure integer function declared_pure(n) result(r)
    integer, intent(in) :: n
    integer :: i
    r = 0
    do i = 1, n ! visits: 1
      r = r + i
    end do
  end function

  subroutine pure_in_effect(n, r)
    integer, intent(in) :: n
    integer, intent(out) :: r
    r = 1
    do while (r < n) ! visits: 1
      r = 2 * r
    enddo
  end subroutine

  subroutine kinds(n)
    integer, intent(in) :: n
    integer :: i, j, do, a(n)
    character(40) :: text
    do = 1; do i = 1, n; call add(i); end do; call add(do) ! visits: 1
    text = "do i = 1, 2 ! no loop; &
           &end do"
    DO I = 1, & ! visits: 1
       ! between the lines of a statement
       & N
      do j = 1, n
        call add(j + len_trim(text))
      end do
    END &
      DO
    do concurrent (i = 1:n) ! visits: 1
      a(i) = i
    end do
    !GCC$ unroll 2
    do i = 1, n ! visits: 1
      call add(a(i))
    FINISH
#ifdef NEVER
    do i = 1, 2 * n
#else
    do i = 1, n ! visits: 1
#endif
      call add(__LINE__)
    end do
    call after
  end subroutine

  subroutine ways_out(way)
    integer, value :: way
    integer :: i, j
    around: block
10    outer: do i = 1, 10 ! visits: 8
        do j = 1, 3
          if (i < 3) cycle outer
          if (way == 0) return
          if (way == 1) exit outer
          if (way == 2) &
            & go to 20 ! to the end
          if (way == 3) exit around
          if (way == 4) then; call add(i); return; end if
          if (way == 6) then
            way = 5
            goto 10
          end if
          if (j == 2) goto 15
          call add(j)
15      end do
      end do outer
      call add(way)
    end block around
20  call after
  end subroutine

  subroutine reads(text)
    character(*), intent(in) :: text
    integer :: n
    do ! alone
      read (text, *, end=30) n
      call add(n)
    end do
30  call after
  end subroutine

  subroutine shared_out
    integer :: i, step, a(SIZE), s
    s = 0
    !$omp parallel do ! shared: 1
    do i = 1, SIZE
      a(i) = i
    end do
    !$omp end parallel do
    !$omp parallel default(none) shared(a, s) private(step)
    do step = 1, 3 ! visits: 2
      !$omp do schedule(static) & ! shared: 6
      !$omp& reduction(+: s)
      do i = 1, SIZE
        s = s + a(i)
      end do
#ifdef _OPENMP
      !$omp end do nowait
#endif
      !$omp barrier
    end do
    !$omp end parallel
    !$ do i = 1, 2 ! visits: 1
    !$   call add(s)
    !$ end do
    call after
  end subroutine
#include "free_part.h"
end module

program free
  use kernels
  implicit none
  integer :: way, r
  call kinds(command_argument_count() + 3)
  do way = 0, 6 ! visits: 1
    call ways_out(way)
  end do
  call reads(" ")
  call shared_out
  call included(way)
  call pure_in_effect(declared_pure(way), r)
  do ! visits: 1
    print *, total, r, __FILE__, __LINE__
    stop
  end do
end program
