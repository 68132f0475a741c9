      SUBROUTINE PART(N)
      DO I = 1, N ! visits: 1
         CALL ADD(I)
      END DO
      END
