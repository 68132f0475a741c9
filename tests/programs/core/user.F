#include "instr/user.inc"
      subroutine by_size(n)
      integer n
      INSTR_USER_FUNC_DEFINE()
      INSTR_USER_PARAMETER_DEFINE(p)
      INSTR_USER_FUNC_BEGIN("by_size")
      INSTR_USER_PARAMETER_INT64(p, "size", n)
      INSTR_USER_FUNC_END()
      end

      subroutine count_cells()
      INSTR_USER_GLOBAL_REGION_EXTERNAL(every)
      INSTR_USER_METRIC_EXTERNAL(cells)
      INSTR_USER_REGION_ENTER(every)
      INSTR_USER_METRIC_UINT64(cells, 100)
      INSTR_USER_REGION_END(every)
      end

      program user
      implicit none
      integer i, was_on, is_on
      character(20) padded
      INSTR_USER_REGION_DEFINE(s)
      INSTR_USER_GLOBAL_REGION_DEFINE(every)
      INSTR_USER_METRIC_GLOBAL(cells)
      INSTR_USER_METRIC_LOCAL(energy)
      INSTR_USER_PARAMETER_DEFINE(p)
      INSTR_USER_METRIC_INIT(cells, "cells", "cells", 1, 1)
      INSTR_USER_METRIC_INIT(energy, "energy", "J", 2, 0)
      INSTR_USER_REGION_INIT(every, "everywhere", 0)
      INSTR_USER_REGION_BEGIN(s, "solve", INSTR_USER_REGION_TYPE_LOOP)
      do i = 1, 3
        call count_cells()
        INSTR_USER_METRIC_DOUBLE(energy, 0.5)
      end do
      if (i .gt. 0) INSTR_USER_REGION_END(s)
      call by_size(-1)
      call by_size(8)
      call by_size(8)
      padded = "named"
      INSTR_USER_REGION_BY_NAME_BEGIN(padded, 0)
      INSTR_USER_PARAMETER_STRING(p, "kind", padded)
      INSTR_USER_REGION_BY_NAME_END("named")
      INSTR_RECORDING_IS_ON(was_on)
      INSTR_RECORDING_OFF()
      call by_size(3)
      INSTR_RECORDING_IS_ON(is_on)
      INSTR_RECORDING_ON()
      print '(a,i1,a,i1)', 'on ', was_on, ', then ', is_on
      end
