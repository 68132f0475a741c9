! Spends its time in a parallel loop, whose body gfortran names after the symbol "solve_".
subroutine solve(a, n)
  integer :: n, i, k
  real(8) :: a(n)
  !$omp parallel do private(k)
  do i = 1, n
    do k = 1, 3000
      a(i) = a(i) * 0.999d0 + 1
    end do
  end do
end subroutine

program parallel_loop
  real(8) :: a(30000) = 1
  call solve(a, size(a))
  print *, a(1)
end program
