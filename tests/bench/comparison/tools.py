"""The tools that are compared: how each builds and runs a program, what it records, and where it leaves that.

In their words, {output} is an empty directory, {filter} a filter file, {memory} the size that a trace may reach, and
{modules} EZTrace's names for the program's MPI and OpenMP; it writes nothing without some module.
"""
import dataclasses
import shutil
from collections.abc import Mapping

from common.process import output_of
from comparison.traces import OTF2, UFTRACE_DATA, TraceFormat


@dataclasses.dataclass(frozen=True)
class Build:
    name: str
    wrapper: tuple[str, ...] = ()  # before the compiler
    flags: tuple[str, ...] = ()  # after it
    every_function: tuple[str, ...] = ()  # options of the wrapper that hook the smallest functions too
    is_bound: bool = False  # to the compiler and the MPI that it was itself built with


@dataclasses.dataclass(frozen=True)
class Setup:
    variables: Mapping[str, str] = dataclasses.field(default_factory=dict)
    launcher: tuple[str, ...] = ()  # before the program

    def __add__(self, more: "Setup") -> "Setup":
        return Setup({**self.variables, **more.variables}, self.launcher + more.launcher)


@dataclasses.dataclass(frozen=True)
class Tool:
    name: str
    command: str  # whose presence and version are the tool's
    build: Build
    setup: Setup = Setup()
    leaves: str = ""  # a pattern of what it has written if it has worked
    records: Mapping[str, str] = dataclasses.field(default_factory=dict)  # of "functions", "mpi" and "openmp"
    modes: Mapping[str, Setup] = dataclasses.field(default_factory=dict)  # "exact", "filtered" and "throttled"
    trace: TraceFormat | None = None

    def version(self) -> str | None:
        """None if it is not installed."""
        return output_of(self.command, "--version").splitlines()[0] if shutil.which(self.command) else None

    def in_mode(self, mode: str) -> "Tool":
        return dataclasses.replace(self, setup=self.setup + self.modes[mode])

    def tracing(self, variables: Mapping[str, str]) -> "Tool":
        return dataclasses.replace(self, name=f"{self.name}-trace", setup=self.setup + Setup(variables), trace=OTF2)


BARE = Build("plain")
WITH_MCOUNT = Build("pg", flags=("-pg",))

PLAIN = Tool("plain", "gcc", BARE)
INSTR = Tool("instr", "instr", Build("instr", ("instr",), every_function=("--select=all",)),
             Setup({"INSTR_EXPERIMENT_DIRECTORY": "{output}/run"}), "run/profile.cubex",
             {"functions": "functions but the smallest, until throttled; samples", "mpi": "MPI", "openmp": "OpenMP"},
             {"exact": Setup({"INSTR_THROTTLE": "false"}), "throttled": Setup(),
              "filtered": Setup({"INSTR_FILTERING_FILE": "{filter}"})})
INSTR_TRACE = INSTR.tracing({"INSTR_ENABLE_TRACING": "true"})
GPROF = Tool("gprof", "gprof", WITH_MCOUNT, Setup({"GMON_OUT_PREFIX": "{output}/gmon"}), "gmon.*",
             {"functions": "untimed counts of calls not inlined; samples"}, {"exact": Setup()})
UFTRACE = Tool("uftrace", "uftrace", WITH_MCOUNT, Setup(launcher=("uftrace", "record", "-d", "{output}/@PID@")),
               "*/info", {"functions": "calls not inlined; calls of libraries, without arguments"},
               {"exact": Setup(), "filtered": Setup(launcher=("--notrace", "^hooked_"))}, UFTRACE_DATA)
EZTRACE = Tool("eztrace", "eztrace", BARE, Setup(launcher=("eztrace", "-o", "{output}", "-t", "{modules}")), "*/*.otf2",
               {"mpi": "MPI", "openmp": "OpenMP, but no tasks of GCC's"}, trace=OTF2)
SCOREP = Tool("scorep", "scorep", Build("scorep", ("scorep",), is_bound=True),
              Setup({"SCOREP_EXPERIMENT_DIRECTORY": "{output}/run"}), "run/profile.cubex",
              {"functions": "functions not declared inline", "mpi": "MPI", "openmp": "OpenMP"},
              {"exact": Setup({"SCOREP_PROFILING_MAX_CALLPATH_DEPTH": "2000"}),
               "filtered": Setup({"SCOREP_FILTERING_FILE": "{filter}"})})
SCOREP_TRACE = SCOREP.tracing({"SCOREP_ENABLE_TRACING": "true", "SCOREP_TOTAL_MEMORY": "{memory}"})

TOOLS = (INSTR, INSTR_TRACE, GPROF, UFTRACE, EZTRACE, SCOREP, SCOREP_TRACE)
