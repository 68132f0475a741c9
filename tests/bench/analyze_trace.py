#!/usr/bin/python3
"""instr-analyze against a bare OTF2 read of the same trace, in CPU time, and its memory at ten times the length."""
import argparse
import os
import pathlib
import shutil
import statistics
import subprocess
import tempfile

HERE = pathlib.Path(__file__).resolve().parent
# ranks, threads, functions between two exchanges
SHAPES = {"stencil": (16, 1, 20), "messages": (16, 1, 1), "hybrid": (4, 4, 20)}


def use_of(*command):
    """CPU seconds and peak MiB. A small parent in between keeps Python's own size out of the peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        subprocess.run(["time", "-o", report.name, "-f", "%U %S %M", *map(str, command)], check=True,
                       stdout=subprocess.DEVNULL)
        user, system, peak = map(float, report.read().split())
    return user + system, peak / 1024


def write(work, events, shape):
    shutil.rmtree(work / "trace", ignore_errors=True)
    subprocess.run([work / "write_trace", work / "trace", str(events), *map(str, shape)], check=True)
    os.sync()
    return work / "trace/traces.otf2"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", required=True, type=pathlib.Path, help="where instr is installed")
    parser.add_argument("--events", type=int, default=10**7)
    parser.add_argument("--runs", type=int, default=5, help="of each reader, in turns")
    parser.add_argument("--only", choices=("time", "memory"), help="the latter needs 1.5 GB of disk")
    options = parser.parse_args()
    analyze = options.prefix.resolve() / "bin/instr-analyze"
    with tempfile.TemporaryDirectory() as directory:
        work = pathlib.Path(directory)
        for program in ("write_trace", "read_trace"):
            subprocess.run(["cc", "-O2", HERE / f"helpers/{program}.c", "-o", work / program, "-lopen-trace-format2"],
                           check=True)
        for name, shape in SHAPES.items() if options.only != "memory" else ():
            trace = write(work, options.events, shape)
            read = work / "read_trace", trace
            rounds = [[use_of(*command)[0] for command in ((analyze, trace), (*read, "merged"), (*read, "apart"))]
                      for _ in range(options.runs)]
            merged, apart = (statistics.median(times[0] / times[reader] for times in rounds) for reader in (1, 2))
            print(f"{name}: {statistics.median(times[0] for times in rounds):.2f} s, {merged:.2f} of a read in order "
                  f"of time, {apart:.2f} of a read location by location (goal 2)", flush=True)
        if options.only != "time":
            short, long = (use_of(analyze, write(work, events, SHAPES["stencil"]))[1]
                           for events in (options.events, 10 * options.events))
            print(f"memory: {short:.1f} MiB, and {long:.1f} MiB at ten times the length")


if __name__ == "__main__":
    main()
