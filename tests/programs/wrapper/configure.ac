AC_INIT([sample], [1])
AM_INIT_AUTOMAKE([foreign])
AC_CONFIG_HEADERS([config.h])
AC_PROG_CC
LT_INIT
AC_OPENMP
AC_CHECK_FUNCS([printf no_such_function instr_function_enter])
AC_RUN_IFELSE([AC_LANG_PROGRAM()], [AC_DEFINE([PROGRAMS_RUN], [1], [Programs run.])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
