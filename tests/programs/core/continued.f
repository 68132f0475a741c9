      program continued
      integer a, b
      a = 0
      b = 0
!$OMP PARALLEL NUM_THREADS(2)
c     a comment between the lines
!$OMP&  SHARED(a)
c$omp+  SHARED(b)
!$omp atomic
      a = a + 1
!$OMP END PARALLEL
      end
