#!/usr/bin/python3
"""What --io, --memory and counters cost, against the same instrumented program without them."""
import argparse
import os
import pathlib
import statistics
import subprocess
import tempfile

SOURCE = pathlib.Path(__file__).resolve().with_suffix(".c")
CASES = [("malloc and free, --memory", "allocate", "both", {}),
         ("fwrite of 4 bytes, --io", "write", "both", {}),
         ("A visit, one field of getrusage", "visit", "plain", {"INSTR_METRIC_RUSAGE": "ru_minflt"}),
         ("A visit, one software event of perf", "visit", "plain", {"INSTR_METRIC_PERF": "page-faults"}),
         ("A visit, the same through PAPI", "visit", "plain", {"INSTR_METRIC_PAPI": "perf::PAGE-FAULTS"})]


def nanoseconds(work, program, shape, variables):
    return float(subprocess.check_output([f"./{program}", shape], cwd=work,
                                         env=os.environ | {"INSTR_THROTTLE": "false"} | variables))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", required=True, type=pathlib.Path, help="where instr is installed")
    parser.add_argument("--runs", type=int, default=3, help="pairs for each case")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        for program, extras in (("plain", []), ("both", ["--io", "--memory"])):
            subprocess.run([options.prefix / "bin/instr", *extras, "gcc", "-O2", SOURCE, "-o", program], cwd=work,
                           check=True)
        for label, shape, program, variables in CASES:
            pairs = [(nanoseconds(work, "plain", shape, {}), nanoseconds(work, program, shape, variables))
                     for _ in range(options.runs)]
            without, measured = map(statistics.median, zip(*pairs))
            print(f"{label:38}{without:7.0f} ns {measured:7.0f} ns {measured / without:6.1f} x")


main()
