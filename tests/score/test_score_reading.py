"""Profiles in the forms that other tools write, and files that are damaged, foreign or past a limit."""
import gzip
import os
import struct

import pytest

from harness.made_profile import Call, MadeProfile, archive, hybrid_job, member
from score_table import Score, refusal

LITTLE_MEMORY = ("sh", "-c", 'ulimit -v 500000; ulimit -t 10; exec "$@"', "sh")


def changed(name, change):
    members = hybrid_job().members()
    members[name] = change(members.get(name))
    return archive({name: content for name, content in members.items() if content is not None})


def in_anchor(old, new):
    return changed("anchor.xml", lambda anchor: anchor.replace(old, new, 1))


def spliced(name, offset, new):
    return changed(name, lambda content: content[:offset] + new + content[offset + len(new):])


def with_wrong_checksums():
    members = (member(*each) for each in hybrid_job().members().items())
    return b"".join(each[:148] + b"000001\0 \0" + each[157:] for each in members) + bytes(1024)


FORMS = {
    "big-endian": lambda: archive(hybrid_job(byte_order=">").members()),
    "dense": lambda: archive(hybrid_job(dense=True).members()),
    "compressed": lambda: archive(hybrid_job(compressed=True).members()),
    "compressed big-endian": lambda: archive(hybrid_job(compressed=True, byte_order=">").members()),
    "32-bit counts": lambda: archive(hybrid_job(visits_type="UINT32", byte_order=">").members()),
    "signed counts": lambda: archive(hybrid_job(visits_type="INTEGER").members()),
    "tuples": lambda: archive(hybrid_job(visits_type="TAU_ATOMIC").members()),
    "gzipped anchor": lambda: changed("anchor.xml", gzip.compress),
    "anchor first": lambda: archive(dict(reversed(hybrid_job().members().items()))),
    "wrong checksums": with_wrong_checksums,
    "spare zero block": lambda: member("remapping.spec", b"x" * 512) + bytes(512) + archive(hybrid_job().members()),
    "no paradigms": lambda: changed("anchor.xml", lambda anchor: anchor.replace(b">mpi<", b">unknown<")
                                    .replace(b"<paradigm>openmp</paradigm>", b"")),
    "derived metric": lambda: in_anchor(b"</metrics>", b'<metric id="9" type="POSTDERIVED"><uniq_name>rate</uniq_name>'
                                        b"<dtype>DOUBLE</dtype><cubepl>1</cubepl></metric></metrics>"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(work, form):
    (work / "form.cubex").write_bytes(FORMS[form]())
    assert Score(work, "-r", "form.cubex").text == Score(work, "-r", hybrid_job().write(work / "plain.cubex")).text


def test_several_roots(work):
    roots = [Call("a", 1, 1.0, [Call("b", 2, 2.0, [Call("c", 3, 4.0)])]), Call("d", 4, 8.0, [Call("b", 5, 16.0)])]
    regions = Score(work, "-r", MadeProfile(roots).write(work / "a.cubex")).regions
    assert {name: row[3:] for name, row in regions.items()} == {"a": (1, 1), "b": (7, 18), "c": (3, 4), "d": (4, 8)}


def test_recursion_100000_deep(work):
    depth = 100_000
    members = MadeProfile([Call("f")], dense=True).members()
    members["anchor.xml"] = members["anchor.xml"].replace(b"</cnode>", b'<cnode calleeId="0">' * (depth - 1)
                                                          + b"</cnode>" * depth)
    members["0.data"] = b"CUBEX.DATA" + struct.pack(f"<{depth}d", *range(depth, 0, -1))
    members["1.data"] = b"CUBEX.DATA" + struct.pack("<Q", 2) * depth
    (work / "deep.cubex").write_bytes(archive(members))
    assert Score(work, "deep.cubex").groups["USR"][3:] == (2 * depth, depth)


def test_a_profile_larger_than_memory(work):
    """20 MB of address space, for 2 x 16 MB of values."""
    paths, locations = 2000, 1000
    calls = [Call(f"f{number}") for number in range(paths)]
    members = MadeProfile(calls, dense=True).members()
    members["anchor.xml"] = MadeProfile(calls, (10,) * 100).anchor()
    members["0.data"] = b"CUBEX.DATA" + struct.pack("<d", 1) * paths * locations
    members["1.data"] = b"CUBEX.DATA" + struct.pack("<Q", 1) * paths * locations
    (work / "wide.cubex").write_bytes(archive(members))
    table = work.run("sh", "-c", "ulimit -v 20000; instr-score wide.cubex").stdout
    assert table.splitlines()[8].split()[:4] == ["ALL", "520,000", "2,000,000", "2000000.00"]


def gzipped_anchor(repeated):
    """Gzip streams may follow each other, so the repeated part is compressed only once."""
    return archive({"anchor.xml": gzip.compress(CUBE) + gzip.compress(repeated) * 1000})


CUBE = b'<cube version="4.4">'
REFUSED = {
    "empty": (lambda: b"", "truncated, or not a CUBE4 profile"),
    "text": (lambda: b"Estimated aggregate size\n" * 99, "not a CUBE4 profile"),
    "another archive": (lambda: archive({"notes.txt": b"hello"}), "no anchor.xml"),
    "other XML": (lambda: archive({"anchor.xml": b"<html/>"}), "starts with <html>"),
    "cut in a member": (lambda: archive(hybrid_job().members())[:-2000], "truncated"),
    "cut after a member": (lambda: archive(hybrid_job().members())[:-1024], "truncated"),
    "newer Cube": (lambda: in_anchor(b'version="4.4"', b'version="5.0"'), "version '5.0'"),
    "broken XML": (lambda: in_anchor(b"</metrics>", b""), "damaged XML"),
    "broken gzip": (lambda: changed("anchor.xml", lambda anchor: gzip.compress(anchor)[:200]), "anchor.xml"),
    "entities": (lambda: in_anchor(b"<cube", b'<!DOCTYPE cube [<!ENTITY a "b">]><cube'), "DOCTYPE"),
    "undefined region": (lambda: in_anchor(b'calleeId="1"', b'calleeId="99"'), "not defined"),
    "location twice": (lambda: in_anchor(b'<location Id="1"', b'<location Id="0"'), "two locations"),
    "huge id": (lambda: in_anchor(b'<region id="1"', b'<region id="4000000000"'), "leave out 1"),
    "no visits": (lambda: in_anchor(b"<uniq_name>visits", b"<uniq_name>calls"), "no metric 'visits'"),
    "no index": (lambda: changed("1.index", lambda _: None), "1.index is missing"),
    "huge row count": (lambda: spliced("1.index", 18, b"\xff" * 4), "claims 4294967295 rows"),
    "row out of range": (lambda: spliced("1.index", 22, b"\xff" * 4), "out of range"),
    "short data": (lambda: changed("0.data", lambda data: data[:-8]), "does not hold"),
    "not a number": (lambda: spliced("0.data", 10, struct.pack("<d", float("nan"))), "nan as its time"),
    "many members": (lambda: member("a", b"") * 200_001, "limit of 200000 members"),
    "many metrics": (lambda: in_anchor(b"</metrics>", b'<metric id="2"/>' * 50_000 + b"</metrics>"), "limit of 50000"),
    "deep nesting": (lambda: gzipped_anchor(b"<a>" * 100_000), "nested deeper than the limit"),
    "long text": (lambda: archive({"anchor.xml": CUBE + b"a" * 17 * 2**20}), "limit of 16 MiB"),
    "long tag": (lambda: archive({"anchor.xml": CUBE + b'<a b="' + b"a" * 17 * 2**20}), "limit of 16 MiB"),
    "inflation": (lambda: gzipped_anchor((b"<a/>" + b" " * 1020) * 1024), "limit of 200 times"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_file_gets_one_line_and_status_1(work, case):
    make, cause = REFUSED[case]
    (work / "bad.cubex").write_bytes(make())
    message = refusal(work, "bad.cubex", before=LITTLE_MEMORY)
    (work / "bad.cubex").unlink()
    assert message.startswith("instr-score: bad.cubex: ") and cause in message


def test_what_is_no_profile_at_all(work):
    os.mkfifo(work / "pipe")
    assert "no regular file" in refusal(work, "pipe")
    assert "absent: No such file" in refusal(work, "absent")
    assert "holds no profile.cubex" in refusal(work, ".")
