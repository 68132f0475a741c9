#!/usr/bin/python3
"""What instr adds to an empty parallel region of two threads, and to other constructs. Needs two idle CPUs."""
import argparse
import os
import pathlib
import statistics
import subprocess
import tempfile

SOURCE = pathlib.Path(__file__).resolve().with_suffix(".c")


def run(program, work, **variables):
    with tempfile.TemporaryDirectory(dir=work) as directory:
        output = subprocess.run([f"{work}/{program}"], cwd=directory, env=os.environ | variables, check=True, text=True,
                                stdout=subprocess.PIPE).stdout
    return {name: float(nanoseconds) for name, nanoseconds in map(str.split, output.splitlines())}


def measure(work, prefix, compiler, runs):
    compile_to = [compiler, "-O2", "-fopenmp", SOURCE, "-o"]
    subprocess.run([*compile_to, f"{work}/plain"], check=True)
    subprocess.run([prefix / "bin/instr", *compile_to, f"{work}/measured"], check=True)
    return [(run("plain", work), run("measured", work), run("measured", work, INSTR_ENABLE_TRACING="true"))
            for _ in range(runs)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", required=True, type=pathlib.Path, help="where instr is installed")
    parser.add_argument("--runs", type=int, default=21, help="of each build, in turns")
    options = parser.parse_args()
    for compiler in ("gcc", "clang"):
        with tempfile.TemporaryDirectory() as work:
            rounds = measure(work, options.prefix.resolve(), compiler, options.runs)
        timer = statistics.median(plain.pop("timer") for plain, *_ in rounds)
        print(f"{compiler}: two timer reads {timer:.1f} ns. Gains in those (goal for a region: 15), and quartiles")
        for name in rounds[0][0]:
            print(f"  {name:10} plain {statistics.median(each[0][name] for each in rounds):7.0f} ns", end="")
            for index, mode in enumerate(("profiled", "traced"), 1):
                low, middle, high = statistics.quantiles((each[index][name] - each[0][name]) / timer for each in rounds)
                print(f"   {mode} {middle:+7.1f} ({low:+.1f} to {high:+.1f})", end="")
            print()


if __name__ == "__main__":
    main()
