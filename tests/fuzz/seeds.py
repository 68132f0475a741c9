"""Writes the fuzz targets' first inputs to corpus/TARGET under the current directory, and the files that they open."""
import gzip
import json
import pathlib
import shutil

from harness.made_profile import Call, MadeProfile, archive, hybrid_job
from harness.made_trace import write_trace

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


def event_files():
    """The second is longer than the decoder's buffer."""
    for rounds in (1, 100):
        shutil.rmtree("experiment", ignore_errors=True)
        with write_trace(pathlib.Path(), threads=2) as trace:
            own, team, inter = trace[0], trace.team(0, 1), trace.inter_comm([0], [1])
            for now in range(0, 10 * rounds, 10):
                own.work(now + 1).send(1, now + 2).recv(0, now + 3, comm=inter).irecv(1).isend(1, 2)
                own.wait(now + 4, own.received(1, 1)).collective("Allreduce", now + 5)
                own.begin_team(team, forks=True).task(team, 1, now + 6).end_team(team, joins=True)
        yield pathlib.Path("experiment/traces/0.evt").read_bytes()


def machine_code():
    """A sum of maths calls on x86-64 and a sum of products on aarch64, with a sample at every fourth byte."""
    for machine, call_end, code in ((62, 10, "f20f1004c7e800000000f20f58c84883c0014839f075e9c3"),
                                    (183, 0, "0184 40fc 2284 40fc 2000 421f 4204 00f1 81ff ff54 c003 5fd6")):
        strings = [b"/app", b"dot", b"GNU C17 12.2.0 -O2 -fsanitize=address", bytes.fromhex(code), b"/a.c", b"exp"]
        offsets = range(0, len(strings[3]), 4)
        yield b"".join([bytes([1, len(strings)]), *(bytes([len(each)]) + each + b"\0" for each in strings),
                        bytes([1, 0, 1, 2, 3, machine | 128, machine >> 7, 64, 1, 0, 7, 4, 1, call_end, 5]),
                        bytes([len(offsets)]), *(bytes([offset, 0, 1, 2, 100]) for offset in offsets)])


def main():
    seeds = {"filter": [FILTER.encode()], "run": [json.dumps(RUN).encode()], "cubex": profiles(),
             "snapshot": [each.read_bytes() for each in sorted(DATA.glob("*/snapshots/*.snapshot"))],
             "events": event_files(), "code": machine_code()}
    for target, contents in seeds.items():
        folder = pathlib.Path("corpus", target)
        folder.mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(contents):
            (folder / f"seed-{number}").write_bytes(content)
    MadeProfile([Call("f")]).write(pathlib.Path("profile.cubex"))


main()
