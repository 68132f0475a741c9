"""The table of calls, held against what each MPI library exports."""
import re

CALL = re.compile(r"MPI_(T_[a-z]|[A-Z][a-z])\w*(?<!_f)(?<!_f08)|mpi_\w*[^_]_")

NOT_RECORDED = re.compile("mpi_(" + "|".join([
    r"wtime|wtick|aint_add|aint_diff|sizeof\w*|f_sync_reg",  # they read a local value
    r"\w+_(c2f|f2c|c2f08|f082c|f2f08|f082f|toint|fromint)",  # they convert a handle or a status
    r"\w*(null_copy|null_delete|dup)_fn|conversion_fn_null(_c)?",  # predefined callbacks
    r"delete_error_(class|code|string)",  # from a draft of the standard: MPICH 4.0 has them in mpi_f08 alone
]) + r")(_f08|_f08ts|_f90)?_?", re.IGNORECASE)


def exported(work, libraries):
    rows = (line.split() for line in work.run("nm", "-D", "--defined-only", *libraries).stdout.splitlines())
    return {row[2].split("@")[0] for row in rows if len(row) == 3 and row[1] in "TW"}


def test_every_call_of_the_library_is_wrapped(work, mpi):
    program = work.build(work.mpi(mpi).fortran, "mpi/hello.f90", "-Wl,--no-as-needed")
    loaded = re.findall(r"=> (\S+)", work.run("ldd", program).stdout)
    wrapped = exported(work, [path for path in loaded if "/libinstr-mpi-" in path])
    offered = set(filter(CALL.fullmatch, exported(work, [path for path in loaded if "/libmpi" in path])))
    assert {"MPI_Send", "MPI_File_open", "mpi_send_", "mpi_wait_f08_"} <= offered
    assert sorted(name for name in offered - wrapped if not NOT_RECORDED.fullmatch(name)) == []
    assert sorted(name for name in wrapped if not name.lower().startswith("mpi_")) == []
