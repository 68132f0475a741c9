program continued
  integer :: a, b
  a = 0
  b = 0
  !$omp parallel num_threads(2) & ! a comment
  !$omp& shared(a) &
  !$omp  shared(b)
  !$omp atomic
  a = a + 1
  !$omp end parallel
end
