#!/usr/bin/python3
"""What a visit costs, against two bare readings of the timer in the same process ("floor")."""
import argparse
import os
import pathlib
import statistics
import subprocess
import tempfile

SOURCE = pathlib.Path(__file__).resolve().with_suffix(".c")
EXACT = {"INSTR_THROTTLE": "false"}
TRACED = EXACT | {"INSTR_ENABLE_TRACING": "true"}
ROUNDS = "301"


def run(program, shape, variables):
    """Nanoseconds: the floor, what a visit adds as it happens, and what it adds to the writing of the experiment."""
    with tempfile.TemporaryDirectory(dir=program.parent) as directory:
        process = subprocess.Popen([program, shape, ROUNDS], cwd=directory, env=os.environ | variables,
                                   stdout=subprocess.PIPE)
        floor, added, visits, before_end = map(float, process.stdout.read().split())
        usage = os.wait4(process.pid, 0)[2]
    return floor, added, ((usage.ru_utime + usage.ru_stime) * 1e9 - before_end) / visits


def show(label, values, unit):
    print(f"{label:46}{statistics.median(values):6.2f} {unit}  ({min(values):.2f} to {max(values):.2f})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", required=True, type=pathlib.Path, help="where instr is installed")
    parser.add_argument("--runs", type=int, default=5, help="of each case, in turns")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        program, filter_file = pathlib.Path(work, "visit"), pathlib.Path(work, "filter")
        filter_file.write_text("INSTR_REGION_NAMES_BEGIN EXCLUDE hooked_*")
        subprocess.run([options.prefix / "bin/instr", "--select=all", "gcc", "-O2", SOURCE, "-o", program], check=True)
        cases = [("one", EXACT), ("wide", EXACT), ("deep", EXACT), ("one", TRACED), ("one", {}),
                 ("one", {"INSTR_FILTERING_FILE": str(filter_file)})]
        one, wide, deep, traced, throttled, filtered = zip(*([run(program, *case) for case in cases]
                                                             for _ in range(options.runs)))
    show("Floor", [floor for floor, _, _ in one], "ns")
    for label, runs in (("One visit", one), ("Among 1,000 callees in random order", wide), ("At depth 1,000", deep),
                        ("While tracing", traced)):
        show(label, [added / floor for floor, added, _ in runs], "x floor")
    show("With the conversion to OTF2 counted", [(added + end) / floor for floor, added, end in traced], "x floor")
    for label, runs in (("A throttled function's call", throttled), ("A filtered function's call", filtered)):
        show(label, [added for _, added, _ in runs], "ns more")


main()
