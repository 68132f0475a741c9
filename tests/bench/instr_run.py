#!/usr/bin/python3
"""What instr-run adds to a command's wall time, and its hottest functions beside perf's. Needs an idle machine.

With Debian's packages hpcc, lammps, lammps-examples and linux-perf, in a directory that has their input:
    instr_run.py --prefix PREFIX hpcc
    instr_run.py --prefix PREFIX -- lmp -in in.melt
"""
import bisect
import collections
import functools
import json
import os
import pathlib
import re
import subprocess
import tempfile

from common.arguments import new_parser, parse, positive
from common.process import Job, output_of, run
from common.spread import spread_of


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
    for sample in output_of("perf", "script", "-i", data, "--no-inline", "-F", "pid,ip,sym,dso").split("\n\n"):
        frames = re.findall(r"^\s+([0-9a-f]{1,12}) (.*) \((.*)\)$", sample, re.MULTILINE)
        if not frames or int(sample.split()[0]) not in process_ids:
            continue
        address, name, module = frames[0]
        if name == "[unknown]":
            starts = function_starts(module)
            name = f"+{starts[bisect.bisect(starts, int(address, 16)) - 1]:#x}"
        hits[comparable(name, module)] += 1
    return {name: count / hits.total() for name, count in hits.items()}


def compare(command, work, variables):
    output_of("perf", "record", "-g", "-F", "997", "-o", f"{work}/perf.data", *command, variables=variables)
    processes = json.loads(pathlib.Path(variables["INSTR_EXPERIMENT_DIRECTORY"], "run.json").read_text())["processes"]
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
    parser = new_parser(__doc__)
    parser.add_argument("--ranks", type=positive(int), default=2)
    parser.add_argument("--rounds", type=positive(int), default=15, help="of a plain and a measured run")
    parser.add_argument("--no-perf", action="store_true", help="only time it")
    parser.add_argument("--instrumented", action="store_true", help="it was built with instr: only compare with perf")
    parser.add_argument("command", nargs="+")
    options = parse(parser)
    launcher = ["mpirun.openmpi", "-n", str(options.ranks)]
    measured = options.command if options.instrumented else ["instr-run", *options.command]
    with tempfile.TemporaryDirectory() as work:
        variables = {"INSTR_EXPERIMENT_DIRECTORY": f"{work}/experiment", "OMP_NUM_THREADS": "1"}
        if not options.no_perf:
            compare([*launcher, *measured], work, variables)
        pairs = []
        for _ in range(0 if options.instrumented else options.rounds):
            pairs.append([run(Job(command, variables=variables, launcher=launcher)).wall
                          for command in (options.command, measured)])
            print("plain {:.2f} s, measured {:.2f} s".format(*pairs[-1]), flush=True)
    if pairs:
        print(f"{spread_of(second / first for first, second in pairs):.3f} of "
              f"{spread_of(first for first, _ in pairs).median:.1f} s (goal 1.03)")


if __name__ == "__main__":
    main()
