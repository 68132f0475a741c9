#!/usr/bin/python3
"""What a run's history costs. The time is that of the whole background thread in a run without samples, so it includes
the snapshots. The size is from a run with samples."""
import pathlib
import tarfile
import tempfile

from common.arguments import new_parser, parse, positive
from common.process import BENCH, Job, output_of, run


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("seconds", type=positive(float), nargs="*", default=[4, 60], help="of each run")
    options = parse(parser)
    with tempfile.TemporaryDirectory() as directory:
        work = pathlib.Path(directory)
        output_of("instr", "gcc", "-O2", BENCH / "probes/history.c", "-o", "history", directory=work)
        for seconds in options.seconds:
            for functions in (10, 1000):
                command = ["./history", str(seconds), str(functions)]
                variables = {"INSTR_EXPERIMENT_DIRECTORY": "run", "INSTR_THROTTLE": "false"}
                share = run(Job(command, work, variables | {"INSTR_SAMPLING_EVENTS": "off"})).figure("others")
                run(Job(command, work, variables))
                with tarfile.open(work / "run/profile.cubex") as archive:
                    size = archive.getmember("instr.history").size
                intervals = len(output_of("instr-report", "history", "--csv", work / "run").splitlines()) - 1
                print(f"{seconds:6g} s {functions:5} functions: {100 * share:.3f}% of the CPU time, "
                      f"{intervals} intervals, {size / 1e3:.1f} kB", flush=True)


if __name__ == "__main__":
    main()
