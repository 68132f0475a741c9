"""The size of a trace, and its events as counted by its format's own reader."""
import dataclasses
import pathlib
from collections.abc import Callable

from common.process import Failure, helper, output_of


@dataclasses.dataclass(frozen=True)
class TraceFormat:
    anchors: str  # a pattern of the files that each stand for one trace
    count: Callable[[pathlib.Path], int]
    patterns: tuple[str, ...]  # of the files that hold the counted events, and the definitions that they need

    def events_and_bytes(self, output: pathlib.Path) -> tuple[int, int]:
        try:
            events = sum(map(self.count, output.glob(self.anchors)))
        except Failure as failure:
            raise Failure(f"its trace cannot be read: {failure}") from failure
        if not events:
            raise Failure("its trace is missing or empty")
        return events, sum(file.stat().st_size for pattern in self.patterns for file in output.rglob(pattern))


def _count_otf2(anchor: pathlib.Path) -> int:
    return int(output_of(helper("read_trace"), anchor, "apart"))


def _count_uftrace(anchor: pathlib.Path) -> int:
    """A call is an entry and an exit. The scheduler's events are left out."""
    report = output_of("uftrace", "report", "-d", anchor.parent, "--no-pager", "--no-event", "--output-fields=call")
    return 2 * sum(int(words[0]) for words in map(str.split, report.splitlines()) if words and words[0].isdigit())


OTF2 = TraceFormat("*/*.otf2", _count_otf2, ("*.evt", "*.def"))
UFTRACE_DATA = TraceFormat("*/info", _count_uftrace, ("[0-9]*.dat",))  # not the scheduler's perf-cpu*.dat
