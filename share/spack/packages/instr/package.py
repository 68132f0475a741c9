import pathlib

from spack.package import CMakePackage, depends_on, requires, variant, version


class Instr(CMakePackage):
    """Performance measurement for MPI and OpenMP programs in C, C++ and Fortran."""

    # The clone that holds this recipe.
    git = pathlib.Path(__file__).resolve().parents[4].as_uri()

    version("main", branch="main")

    variant("libclang", default=False, description="LLVM, to read C and C++ and to decode hot loops")
    variant("mpi", default=True, description="Install an adapter for the MPI library, beside that for the standard ABI")
    variant("papi", default=False, description="Support PAPI's counters")

    requires("platform=linux")
    requires("%gcc@8:", "%clang@14:", policy="one_of")

    depends_on("c", type="build")
    depends_on("cxx", type="build")  # for its demangler
    depends_on("cmake@3.20:", type="build")
    depends_on("help2man", type="build")
    depends_on("elfutils@0.171:")
    depends_on("expat")
    depends_on("jansson@2.14:")
    depends_on("otf2@3.0:")
    depends_on("zlib-api")
    depends_on("zstd")
    depends_on("llvm@14: +clang", when="+libclang")
    depends_on("mpi", when="+mpi")
    depends_on("papi", when="+papi")

    def cmake_args(self):
        return [
            self.define_from_variant("INSTR_LIBCLANG", "libclang"),
            self.define_from_variant("INSTR_PAPI", "papi"),
            self.define("INSTR_MPI_COMPILERS", self.spec["mpi"].mpicc if self.spec.satisfies("+mpi") else ""),
        ]
