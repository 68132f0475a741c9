"""Building programs for the sampler's tests, and reading their samples."""
import collections
import json

from harness.workspace import PROGRAMS

SOURCES = PROGRAMS / "sampling"
UNWINDING = {"INSTR_ENABLE_UNWINDING": "true"}


def every(microseconds):
    return {"INSTR_SAMPLING_EVENTS": f"timer@{microseconds}"}


def line_with(source, text):
    return next(number for number, line in enumerate((SOURCES / source).read_text().splitlines(), 1) if text in line)


def compiled(work, compiler, source, *flags, output="program"):
    """`compiler` is a list of words. Each call keeps its frame, so that call paths are known."""
    work.run(*compiler, "-g", "-O2", "-fomit-frame-pointer", "-fno-optimize-sibling-calls", "-fno-ipa-icf",
             SOURCES / source, "-o", output, *flags)
    return work / output


def record(directory):
    return json.loads((directory / "run.json").read_text())


def samples(directory, rank=0):
    return record(directory)["processes"][rank]["samples"]


def by_function(directory, member):
    sums = collections.Counter()
    for row in samples(directory)["functions"]:
        sums[row["function"]] += row[member]
    return sums
