subroutine fault()
  integer, pointer, volatile :: nowhere => null()
  nowhere = 1
end subroutine

program faults
  call fault()
end program
