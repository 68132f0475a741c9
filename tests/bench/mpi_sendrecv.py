#!/usr/bin/python3
"""What instr and EZTrace add to MPI_Sendrecv, in nanoseconds. Needs an idle machine, and Debian's package eztrace."""
import argparse
import collections
import os
import pathlib
import shutil
import statistics
import subprocess
import tempfile

SOURCE = pathlib.Path(__file__).resolve().with_suffix(".c")
ENVIRONMENT = os.environ | {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
Times = collections.namedtuple("Times", "timer bare added ending")


def run(command, work, **variables):
    directory = tempfile.mkdtemp(dir=work)
    output = subprocess.run(command, cwd=directory, env=ENVIRONMENT | variables, check=True, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout
    shutil.rmtree(directory)
    return Times(*map(float, output.partition("nanoseconds")[2].split()[:len(Times._fields)]))


def measure(work, prefix, mpi, ranks, runs):
    compile_to = [f"mpicc.{mpi}", "-O2", SOURCE, "-o"]
    subprocess.run([*compile_to, f"{work}/plain"], check=True)
    subprocess.run([prefix / "bin/instr", *compile_to, f"{work}/measured"], check=True)
    launch = [f"mpirun.{mpi}", "-n", str(ranks)]
    rounds = [(run([*launch, f"{work}/measured"], work),
               run([*launch, f"{work}/measured"], work, INSTR_ENABLE_TRACING="true"),
               run([*launch, "eztrace", "-t", mpi, f"{work}/plain"], work)) for _ in range(runs)]
    return [Times(*map(statistics.median, zip(*results))) for results in zip(*rounds)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", required=True, type=pathlib.Path, help="where instr is installed")
    parser.add_argument("--ranks", type=int, default=1, help="a single rank sends to itself")
    parser.add_argument("--runs", type=int, default=5, help="of each tool, in turns")
    options = parser.parse_args()
    for mpi in ("openmpi", "mpich"):
        with tempfile.TemporaryDirectory() as work:
            profiled, traced, eztrace = measure(work, options.prefix.resolve(), mpi, options.ranks, options.runs)
        print(f"{mpi}: the bare call takes {profiled.bare:.1f}, two timer reads {profiled.timer:.1f}")
        print(f"  profiled +{profiled.added:.1f}: {profiled.added / profiled.timer:.2f} of two timer reads (goal 2.5)")
        print(f"  traced +{traced.added:.1f}: {traced.added / eztrace.added:.2f} of EZTrace's +{eztrace.added:.1f} "
              "(goal 0.5)")
        print(f"  MPI_Finalize, per call: profiled {profiled.ending:.1f}, traced {traced.ending:.1f}, "
              f"EZTrace {eztrace.ending:.1f}")


if __name__ == "__main__":
    main()
