"""Runs commands within limits, and says what each used."""
import contextlib
import dataclasses
import functools
import os
import pathlib
import re
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence

BENCH = pathlib.Path(__file__).resolve().parent.parent
Words = Sequence[str | pathlib.Path]
# Open MPI: as root too, on however few CPUs, unbound as threads need it, and without a search for networks.
DEFAULT_VARIABLES = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1", "OMPI_MCA_pml": "ob1",
                     "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_hwloc_base_binding_policy": "none"}
SECONDS_BETWEEN_CHECKS = 0.25
SECONDS_TO_CLEAN_UP = 3


class Failure(Exception):
    """Why there is no figure."""


@dataclasses.dataclass(frozen=True)
class Job:
    command: Words
    directory: pathlib.Path | None = None
    variables: Mapping[str, str] = dataclasses.field(default_factory=dict)
    launcher: Words = ()  # starts the ranks; what it uses itself is not counted
    most_seconds: float = float("inf")
    output: pathlib.Path | None = None  # a directory that may hold most_megabytes
    most_megabytes: float = float("inf")


@dataclasses.dataclass(frozen=True)
class Use:
    start: float  # of the first process, in seconds of the monotonic clock
    end: float  # of the last
    cpu: float  # seconds of all processes
    peak: float  # resident MB of the largest
    stdout: str

    @property
    def wall(self) -> float:
        return self.end - self.start

    def figure(self, name: str) -> float:
        """What a probe has printed under this name; of several ranks, the largest."""
        lines = [line for line in self.stdout.splitlines() if line.startswith(f"figure {name} ")]
        if not lines:
            raise Failure(f"the program printed no {name}")
        return max(float(line.split()[2]) for line in lines)


def check_status(status: int, messages: str) -> None:
    if status:
        lines = [line.strip() for line in messages.splitlines() if any(map(str.isalpha, line))]
        cause = next(filter(re.compile(r"(?i)error\b.*\w").search, lines), lines[0] if lines else "no message")
        raise Failure(f"exit status {status}: {cause[:200]!r}")


def output_of(*command: str | pathlib.Path, directory: pathlib.Path | None = None,
              variables: Mapping[str, str] | None = None) -> str:
    """For commands that are not measured. Gives stdout, or stderr where that is empty."""
    try:
        ended = subprocess.run(command, cwd=directory, env=DEFAULT_VARIABLES | os.environ | dict(variables or {}),
                               stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise Failure(f"cannot run {command[0]}: {error.strerror}") from error
    check_status(ended.returncode, ended.stderr or ended.stdout)
    return ended.stdout or ended.stderr


@functools.cache
def _helpers_directory() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory()


@functools.cache
def helper(name: str) -> pathlib.Path:
    """Compiles a program of helpers/."""
    program = pathlib.Path(_helpers_directory().name, name)
    libraries = ["-lopen-trace-format2"] if name.endswith("_trace") else []
    output_of("/usr/bin/cc", "-O2", BENCH / f"helpers/{name}.c", "-o", program, *libraries)
    return program


def _megabytes_in(directory: pathlib.Path) -> float:
    total = 0
    for folder, _, names in os.walk(directory):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                total += os.lstat(f"{folder}/{name}").st_size
    return total / 1e6


def _signal_session(session: int, number: int) -> bool:
    """Says whether anything was left to signal. Launchers give ranks process groups of their own."""
    found = False
    for process in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with contextlib.suppress(ProcessLookupError):
            if os.getsid(process) == session:
                os.kill(process, number)
                found = True
    return found


def _stop(process: subprocess.Popen) -> None:
    if process.poll() is None:
        _signal_session(process.pid, signal.SIGTERM)
        deadline = time.monotonic() + SECONDS_TO_CLEAN_UP
        while (process.poll() is None or _signal_session(process.pid, 0)) and time.monotonic() < deadline:
            time.sleep(0.05)
        _signal_session(process.pid, signal.SIGKILL)
        process.wait()


@contextlib.contextmanager
def _started(job: Job, cpu: int | None) -> Iterator[tuple[subprocess.Popen, pathlib.Path]]:
    with tempfile.TemporaryDirectory() as directory:
        files = pathlib.Path(directory)
        # Two launchers that start at once race to make one session directory.
        variables = DEFAULT_VARIABLES | {"OMPI_MCA_orte_tmpdir_base": directory} | os.environ | dict(job.variables)
        with open(files / "stdout", "w") as stdout, open(files / "stderr", "w") as stderr:
            process = subprocess.Popen([*job.launcher, helper("watch"), files / "use", *job.command], cwd=job.directory,
                                       env=variables, start_new_session=True,
                                       stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr,
                                       preexec_fn=None if cpu is None else lambda: os.sched_setaffinity(0, {cpu}))
        try:
            yield process, files
        finally:
            _stop(process)


def _finish(job: Job, process: subprocess.Popen, files: pathlib.Path) -> Use:
    deadline = time.monotonic() + job.most_seconds
    with open(os.pidfd_open(process.pid)) as end:
        while True:
            has_ended = select.select([end], [], [], SECONDS_BETWEEN_CHECKS)[0]
            if job.output and _megabytes_in(job.output) > job.most_megabytes:
                raise Failure(f"stopped: wrote more than {job.most_megabytes:g} MB")
            if has_ended:
                break
            if time.monotonic() > deadline:
                raise Failure(f"stopped: ran for more than {job.most_seconds:.4g} s")
    check_status(process.wait(), (files / "stderr").read_text(errors="replace"))
    starts, ends, cpus, peaks = zip(*(map(float, line.split()) for line in (files / "use").read_text().splitlines()))
    return Use(min(starts), max(ends), sum(cpus), max(peaks) * 1024 / 1e6,
               (files / "stdout").read_text(errors="replace"))


def run(job: Job) -> Use:
    with _started(job, None) as started:
        return _finish(job, *started)


def run_on_one_cpu(first: Job, second: Job) -> tuple[Use, Use]:
    """Runs both at once. Whatever slows the CPU slows both, so the ratio of their CPU times is steady where wall times
    are not. Useless for threads or ranks that spin while they wait. Only the first is held to its limits throughout."""
    cpu = max(os.sched_getaffinity(0))
    with _started(first, cpu) as one, _started(second, cpu) as other:
        return _finish(first, *one), _finish(second, *other)
