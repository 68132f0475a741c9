"""Writes each fuzz target's first inputs to corpus/TARGET under the current directory, and the profile for fuzz_run."""
import gzip
import json
import pathlib

from harness.made_profile import Call, MadeProfile, archive, hybrid_job

DATA = pathlib.Path(__file__).resolve().parent.parent / "data"
FILTER = """\ufeffSCOREP_FILE_NAMES_BEGIN EXCLUDE */vendor/* INCLUDE *.[ch] SCOREP_FILE_NAMES_END\r
INSTR_REGION_NAMES_BEGIN # größe
\tEXCLUDE int\\ solve* a?[!b] INCLUDE MANGLED _Z1fv DEMANGLED f\\#
INSTR_REGION_NAMES_END
"""
RUN = {"format_version": 1, "status": "partial (killed)", "notes": ["a note"],
       "throttled": [{"name": "f", "file": "a.c", "line": 3}],
       "processes": [{"rank": rank, "status": "running", "seconds": rank / 2} for rank in (0, 1, 3)]}


def profiles():
    below = [Call("instance=1", paradigm="user"), Call("MPI_Send", paradigm="unknown", hits=2, throttled=True)]
    small = [Call("f", 2, 0.5, below, "user", parameters=("numeric", "string"))]
    forms = ({}, {"byte_order": ">", "dense": True, "visits_type": "UINT32"},
             {"compressed": True, "visits_type": "TAU_ATOMIC"})
    for members in [MadeProfile(small, (2, 1), **form).members() for form in forms] + [hybrid_job().members()]:
        yield b"".join(f"\n@@{name}\n".encode() + content for name, content in members.items())
        yield archive(members | {"anchor.xml": gzip.compress(members["anchor.xml"], mtime=0)})


def main():
    seeds = {"filter": [FILTER.encode()], "run": [json.dumps(RUN).encode()], "cubex": profiles(),
             "snapshot": [each.read_bytes() for each in DATA.glob("*/snapshots/*.snapshot")]}
    for target, contents in seeds.items():
        folder = pathlib.Path("corpus", target)
        folder.mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(contents):
            (folder / f"seed-{number}").write_bytes(content)
    MadeProfile([Call("f")]).write(pathlib.Path("profile.cubex"))


main()
