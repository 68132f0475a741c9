"""A program to measure, and the benchmark's own kernels."""
import dataclasses
import functools
import pathlib
import re
from collections.abc import Mapping

from common.process import BENCH, Failure, output_of

# The variables that name the compilers for a source's suffix, without and with MPI.
LANGUAGES = {**dict.fromkeys((".c",), ("CC", "MPICC")),
             **dict.fromkeys((".f", ".F", ".f90", ".F90"), ("FC", "MPIFC")),
             **dict.fromkeys((".cc", ".cpp", ".cxx", ".C"), ("CXX", "MPICXX"))}


@dataclasses.dataclass(frozen=True)
class Toolchain:
    cc: str = "gcc"
    mpi_suffix: str = ""  # Debian's, for a library other than the default one

    def compilers(self) -> Mapping[str, str]:
        with_mpi = {"MPICC": "mpicc", "MPICXX": "mpicxx", "MPIFC": "mpif90", "MPIF77": "mpif77"}
        return {"CC": self.cc, "CXX": "g++", "FC": "gfortran", "F77": "gfortran",
                **{variable: command + self.mpi_suffix for variable, command in with_mpi.items()}}

    @property
    def mpirun(self) -> str:
        return "mpirun" + self.mpi_suffix

    @functools.cached_property
    def mpi(self) -> str:
        return "openmpi" if "open-mpi" in output_of(self.mpirun, "--version") else "mpich"


@dataclasses.dataclass(frozen=True)
class Recipe:
    """Either sources with their flags, or a directory with a shell command that builds in a copy of it."""
    sources: tuple[pathlib.Path, ...] = ()
    flags: tuple[str, ...] = ()
    directory: pathlib.Path | None = None
    command: str = ""
    toolchain: Toolchain = Toolchain()
    hooks_every_function: bool = False


@dataclasses.dataclass(frozen=True)
class Program:
    name: str
    about: str
    recipe: Recipe
    arguments: tuple[str, ...] = ()
    ranks: int = 0  # 0 without MPI
    threads: int = 0  # 0 without OpenMP
    executable: str = "program"
    result: str | None = r"(?s)\A.*"  # what this matches in the output must equal the plain run's
    result_file: str | None = None  # holds the output, in place of stdout

    @property
    def paradigms(self) -> list[str]:
        return ["functions"] + ["mpi"] * bool(self.ranks) + ["openmp"] * bool(self.threads)

    @property
    def is_single_threaded(self) -> bool:
        return self.ranks <= 1 and self.threads <= 1

    def result_of(self, stdout: str, directory: pathlib.Path) -> list:
        if self.result is None:
            return []
        try:
            output = (directory / self.result_file).read_text(errors="replace") if self.result_file else stdout
        except OSError as error:
            raise Failure(f"cannot read the result in {self.result_file}: {error.strerror}") from error
        if self.ranks > 1 and self.result == Program.result:
            return sorted(output.splitlines()) or [""]  # the ranks' lines arrive in any order
        return re.findall(self.result, output, re.MULTILINE)


def kernel(source: str, about: str, size: int, ranks: int = 0, threads: int = 0) -> Program:
    """Each checks its own result and prints it. Its size is its one argument, and takes about 0.4 s."""
    path = BENCH / "kernels" / source
    recipe = Recipe((path,), ("-O2", "-g", *["-fopenmp"] * bool(threads), "-lm"))
    return Program(path.stem, about, recipe, (str(size),), ranks, threads)


def probe(source: str, *flags: str, toolchain: Toolchain = Toolchain(), hooks_every_function: bool = False,
          ranks: int = 0, threads: int = 0) -> Program:
    """These print times or nothing, so they have no result."""
    path = BENCH / "probes" / source
    recipe = Recipe((path,), ("-O2", "-g", *flags), toolchain=toolchain, hooks_every_function=hooks_every_function)
    return Program(path.stem, "", recipe, ranks=ranks, threads=threads, result=None)


KERNELS = (
    kernel("calls.c", "shortest paths in C, with many small functions", 80),
    kernel("accessors.cpp", "gravity in C++, with accessors and templates", 600),
    kernel("fortran.f90", "heat in Fortran, with short subroutines", 12000),
    kernel("ping_pong.c", "MPI messages of 8 bytes to 4 KiB, and nothing else", 25000, ranks=2),
    kernel("collectives.c", "power iteration, with MPI's collectives", 700, ranks=2),
    kernel("regions.c", "Jacobi's iteration in short OpenMP regions", 7000, threads=2),
    kernel("tasks.c", "merge sort with OpenMP tasks", 22, threads=2),
)
