"""Runs programs under tools in alternating rounds, and makes sure that each run was a true one."""
import contextlib
import dataclasses
import pathlib
import tempfile
from collections.abc import Iterator, Sequence

from common.process import BENCH, Failure, Job, Use, run, run_on_one_cpu
from comparison.builds import built
from comparison.programs import Program, Toolchain
from comparison.tools import PLAIN, Tool

# Without a time limit, a tool gets so many times the plain run's time, and some seconds more.
MOST_SLOWDOWN, GRACE_SECONDS = 30, 30
PROBE_SECONDS = 60
MOST_SCOREP_MEGABYTES = 4000


@dataclasses.dataclass(frozen=True)
class Plan:
    tools: Sequence[Tool]
    rounds: int
    on_one_cpu: bool
    store: pathlib.Path  # for builds and runs
    most_seconds: float | None
    most_megabytes: float

    def tools_for(self, program: Program) -> list[Tool]:
        return [tool for tool in self.tools if not tool.build.is_bound or program.recipe.toolchain == Toolchain()]


@dataclasses.dataclass
class Series:
    """The runs of one program under one tool. After a failure there are no more, and none counts."""
    program: Program
    tool: Tool
    counts_events: bool = False
    runs: list[Use] = dataclasses.field(default_factory=list)
    partners: list[Use] = dataclasses.field(default_factory=list)  # the plain runs that shared the CPU with them
    trace: tuple[int, int] | None = None  # events and bytes, of the first run
    failure: str | None = None
    tree: pathlib.Path | None = None


@dataclasses.dataclass(frozen=True)
class Reference:
    """From a first plain run."""
    result: list
    most_seconds: float


@contextlib.contextmanager
def _job(plan: Plan, series: Series, most_seconds: float) -> Iterator[Job]:
    """Each run has a directory of its own, with links to the build's files."""
    program, setup, toolchain = series.program, series.tool.setup, series.program.recipe.toolchain
    series.tree = series.tree or built(program, series.tool.build, plan.store)
    with tempfile.TemporaryDirectory(dir=plan.store) as scratch:
        directory, output = pathlib.Path(scratch, "run"), pathlib.Path(scratch, "output")
        directory.mkdir()
        output.mkdir()
        for file in series.tree.iterdir():
            if file.name != program.result_file:
                (directory / file.name).symlink_to(file)
        modules = [toolchain.mpi] if program.ranks else []
        modules += ["ompt" if toolchain.cc == "clang" else "openmp"] if program.threads else []
        words = {"output": output, "filter": BENCH / "probes/visit.filter", "modules": " ".join(modules) or "pthread",
                 "memory": f"{min(max(plan.most_megabytes, 16), MOST_SCOREP_MEGABYTES):.0f}M"}
        variables = {name: value.format_map(words) for name, value in setup.variables.items()}
        yield Job([*(word.format_map(words) for word in setup.launcher), f"./{program.executable}", *program.arguments],
                  directory, variables | {"OMP_NUM_THREADS": str(program.threads or 1)},
                  (toolchain.mpirun, "-n", str(program.ranks)) if program.ranks else (),
                  most_seconds, output, plan.most_megabytes)


def _reference(plan: Plan, plain: Series) -> Reference:
    program = plain.program
    if program.result is None:
        return Reference([], plan.most_seconds or PROBE_SECONDS)
    with _job(plan, plain, plan.most_seconds or float("inf")) as job:
        use = run(job)
        result = program.result_of(use.stdout, job.directory)
    if not result:
        raise Failure(f"nothing in its output matches {program.result!r}")
    return Reference(result, plan.most_seconds or MOST_SLOWDOWN * use.wall + GRACE_SECONDS)


def _check(series: Series, job: Job, use: Use, reference: Reference) -> None:
    tool = series.tool
    if series.program.result_of(use.stdout, job.directory) != reference.result:
        raise Failure("its result differs from run to run: choose the steady part with --result" if tool is PLAIN
                      else "changed the program's result")
    if tool.leaves and not any(job.output.glob(tool.leaves)):
        raise Failure("wrote no measurements")
    if series.counts_events and tool.trace and not series.trace:
        series.trace = tool.trace.events_and_bytes(job.output)


def _run_once(plan: Plan, series: Series, reference: Reference, partner: Series | None) -> None:
    with _job(plan, series, reference.most_seconds) as job:
        if partner:
            with _job(plan, partner, reference.most_seconds) as beside:
                use, plain = run_on_one_cpu(job, beside)
                try:
                    _check(partner, beside, plain, reference)
                except Failure as failure:
                    partner.failure = str(failure)
            series.partners.append(plain)
        else:
            use = run(job)
        _check(series, job, use, reference)
    series.runs.append(use)


def take_turns(plan: Plan, all_series: Sequence[Series], rounds: int, on_one_cpu: bool = False) -> None:
    """Fills in the series. Each round starts one further, so that none always follows the same one. A failure is
    raised only if it is the plain program's, which runs once beforehand if it has a result."""
    plain = {series.program: Series(series.program, PLAIN) for series in all_series}
    plain |= {series.program: series for series in all_series if series.tool is PLAIN}
    try:
        references = {program: _reference(plan, series) for program, series in plain.items()}
        for number in range(rounds):
            first = number % max(len(all_series), 1)
            for series in (*all_series[first:], *all_series[:first]):
                try:
                    if not series.failure:
                        _run_once(plan, series, references[series.program],
                                  plain[series.program] if on_one_cpu else None)
                except Failure as failure:
                    series.failure = str(failure)
                if plain[series.program].failure:
                    raise Failure(plain[series.program].failure)
    except Failure as failure:
        raise Failure(f"the plain program: {failure}") from failure
