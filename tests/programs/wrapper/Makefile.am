lib_LTLIBRARIES = libkernel.la
libkernel_la_SOURCES = kernel.c
bin_PROGRAMS = serial
serial_SOURCES = main.c
serial_LDADD = libkernel.la
