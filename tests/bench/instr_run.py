#!/usr/bin/python3
"""What instr-run adds to a command's wall time, and its hottest functions beside perf's. Needs an idle machine.

With Debian's packages hpcc, lammps, lammps-examples and linux-perf, in a directory that has their input:
    instr_run.py --prefix PREFIX hpcc
    instr_run.py --prefix PREFIX -- lmp -in in.melt
"""
import argparse
import bisect
import collections
import functools
import json
import os
import pathlib
import re
import statistics
import subprocess
import tempfile
import time

ENVIRONMENT = os.environ | {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
                            "OMP_NUM_THREADS": "1"}


def output(*command):
    return subprocess.run(command, env=ENVIRONMENT, check=True, text=True, capture_output=True).stdout


def seconds(*command):
    start = time.monotonic()
    output(*command)
    return time.monotonic() - start


@functools.cache
def function_starts(path):
    frames = subprocess.run(["readelf", "--debug-dump=frames,no-follow-links", path], text=True, capture_output=True)
    return [0] + sorted(int(start, 16) for start in re.findall(r" FDE .* pc=(\w+)\.\.", frames.stdout))


def comparable(name, module):
    """perf prints no parameters, and may know a library by another link."""
    name = re.sub(r"^.*\+0x", "0x", re.sub(r"(\(|\._omp_fn).*", "", name))
    return f"{name.rstrip('_')} in {os.path.basename(os.path.realpath(module))}"


def perf_shares(data, process_ids):
    """Addresses without a symbol count for the function that readelf finds around them. The kernel's time counts for
    the user code that called it, as it does in our samples."""
    hits = collections.Counter()
    for sample in output("perf", "script", "-i", data, "--no-inline", "-F", "pid,ip,sym,dso").split("\n\n"):
        frames = re.findall(r"^\s+([0-9a-f]{1,12}) (.*) \((.*)\)$", sample, re.MULTILINE)
        if not frames or int(sample.split()[0]) not in process_ids:
            continue
        address, name, module = frames[0]
        if name == "[unknown]":
            starts = function_starts(module)
            name = f"+{starts[bisect.bisect(starts, int(address, 16)) - 1]:#x}"
        hits[comparable(name, module)] += 1
    return {name: count / hits.total() for name, count in hits.items()}


def compare(command, work):
    output("perf", "record", "-g", "-F", "997", "-o", f"{work}/perf.data", *command)
    processes = json.loads(pathlib.Path(ENVIRONMENT["INSTR_EXPERIMENT_DIRECTORY"], "run.json").read_text())["processes"]
    total, ours = sum(process["samples"]["hits"] for process in processes), collections.Counter()
    for process in processes:
        for row in process["samples"]["functions"]:
            ours[comparable(row["inlined_into"] or row["function"], row["module"])] += row["hits"] / total
    theirs = perf_shares(f"{work}/perf.data", {process["pid"] for process in processes})
    print(f"  perf  instr  (% of {total} samples)")
    for name in sorted(theirs, key=theirs.get, reverse=True)[:7]:
        print(f"{100 * theirs[name]:6.1f} {100 * ours[name]:6.1f}  {name}")
    print(f"{100 * sum(share for name, share in theirs.items() if ' in libinstr' in name):6.1f}         instr itself")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--prefix", required=True, type=pathlib.Path, help="where instr is installed")
    parser.add_argument("--ranks", default="2")
    parser.add_argument("--pairs", type=int, default=15, help="of a plain and a measured run")
    parser.add_argument("--no-perf", action="store_true", help="only time it")
    parser.add_argument("--instrumented", action="store_true", help="it was built with instr: only compare with perf")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    launcher = ["mpirun.openmpi", "-n", options.ranks]
    plain = [*launcher, *options.command]
    measured = plain if options.instrumented else [*launcher, options.prefix / "bin/instr-run", *options.command]
    with tempfile.TemporaryDirectory() as work:
        ENVIRONMENT["INSTR_EXPERIMENT_DIRECTORY"] = f"{work}/experiment"
        if not options.no_perf:
            compare(measured, work)
        pairs = []
        for _ in range(0 if options.instrumented else options.pairs):
            pairs.append((seconds(*plain), seconds(*measured)))
            print("plain {:.2f} s, measured {:.2f} s".format(*pairs[-1]), flush=True)
    if pairs:
        ratios = sorted(second / first for first, second in pairs)
        print(f"{statistics.median(ratios):.3f} ({ratios[0]:.3f} to {ratios[-1]:.3f}) of "
              f"{statistics.median(first for first, _ in pairs):.1f} s (goal 1.03)")


if __name__ == "__main__":
    main()
