C     Fixed form, as it was once written. A comment says how often a
C     loop is reached, or that it is left alone.
      PROGRAM FIXED
      INCLUDE 'fixed.inc'
      TOTAL = 0
      CALL KINDS(3)
      DO 10 I = 0, 3 ! visits: 1
   10 CALL WAYS(I)
      CALL CHOICE(2)
      CALL SHARE
      CALL PART(2)
      PRINT *, TOTAL
      END

      SUBROUTINE ADD(N)
      INCLUDE 'fixed.inc'
      TOTAL = MOD(TOTAL * 31 + N, 1000003)
      END

      SUBROUTINE AFTER
      CALL ADD(1)
      END

      SUBROUTINE KINDS(N)
      DO 10 I = 1.5
      CALL ADD(INT(DO10I))
      DO 20 I = 1, N ! visits: 1
      DO 20 J = 1, N
         CALL ADD(I * J)
   20 CONTINUE
      D O 3 0 , I = 1 ! visits: 1
C     DO 40 I = 1, N
     &   , N
         PRINT 25, I
   25    FORMAT (5HDON'T, I2)
   30 END DO
	do i = 1, ! visits: 1
	1 n
	   call add(i)
	enddo
      DO WHILE (I .GT. 0) ! visits: 1
         I = I - 1                                                      RETURN01
      END DO                                                            00000420
      CALL AFTER
      END

      SUBROUTINE WAYS(K)
      L = K
    5 DO 10 I = 1, 10 ! visits: 5
         IF (I .LT. 3) GO TO 10
         IF (L .EQ. 0) RETURN                                           00000500
         IF (L .EQ. 1)
     &      GOTO 20
         IF (L - 3) 10, 8, 10
    8    L = 2
    9    GO TO 5
   10 CONTINUE
      CALL ADD(L)
   20 CALL AFTER
      END

      SUBROUTINE CHOICE(K)
      DO 10 I = 1, 3 ! alone
         GO TO (10, 20), I
   10 CONTINUE
   20 DO 30 I = 1, 3 ! alone
   30 IF (I .EQ. K) GO TO 40
      CALL ADD(I)
   40 CALL AFTER
      END

      SUBROUTINE SHARE
      M = 0
C$OMP PARALLEL
C$OMP DO ! shared: 2
C$OMP& REDUCTION(+: M)
      DO 10 I = 1, 100
         M = M + I
   10 CONTINUE
C$OMP END DO
!$omp do reduction(+: m) ! shared: 2
      do i = 1, 100
         m = m + i
      end do
C$OMP END PARALLEL
C$    CALL ADD(M)
      CALL AFTER
      END

      INCLUDE 'fixed_part.inc'
