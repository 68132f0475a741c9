#!/usr/bin/python3
"""What --io, --memory and counters cost, against the same instrumented program without them."""
import pathlib
import tempfile

from common.arguments import new_parser, parse, positive
from common.process import BENCH, Job, output_of, run
from common.spread import spread_of

CASES = [("malloc and free, --memory", "allocate", "both", {}),
         ("fwrite of 4 bytes, --io", "write", "both", {}),
         ("A visit, one field of getrusage", "visit", "plain", {"INSTR_METRIC_RUSAGE": "ru_minflt"}),
         ("A visit, one software event of perf", "visit", "plain", {"INSTR_METRIC_PERF": "page-faults"}),
         ("A visit, the same through PAPI", "visit", "plain", {"INSTR_METRIC_PAPI": "perf::PAGE-FAULTS"})]


def nanoseconds(work: pathlib.Path, program: str, shape: str, variables: dict[str, str]) -> float:
    return run(Job([f"./{program}", shape], work, {"INSTR_THROTTLE": "false"} | variables)).figure("each")


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--rounds", type=positive(int), default=3, help="pairs for each case")
    options = parse(parser)
    with tempfile.TemporaryDirectory() as directory:
        work = pathlib.Path(directory)
        for program, extras in (("plain", []), ("both", ["--io", "--memory"])):
            output_of("instr", *extras, "gcc", "-O2", BENCH / "probes/resources.c", "-o", program, directory=work)
        for label, shape, program, variables in CASES:
            pairs = [(nanoseconds(work, "plain", shape, {}), nanoseconds(work, program, shape, variables))
                     for _ in range(options.rounds)]
            without, measured = (spread_of(times).median for times in zip(*pairs))
            print(f"{label:38}{without:7.0f} ns {measured:7.0f} ns {measured / without:6.1f} x")


if __name__ == "__main__":
    main()
