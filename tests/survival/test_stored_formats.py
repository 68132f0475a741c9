"""What earlier releases stored opens in every reader."""
import shutil

import pytest

from harness.survivor import recovered
from harness.trace import Trace
from harness.workspace import PROGRAMS

DATA = PROGRAMS.parent / "data"


@pytest.mark.parametrize("stored, name", [("experiment-1", "rare"), ("snapshots-1", "MPI_Abort")])
@pytest.mark.parametrize("reader", [("instr-score", "-r"), ("instr-report", "flat", "--csv"),
                                    ("instr-export", "--folded", "/dev/stdout")])
def test_every_reader_of_profiles(work, stored, name, reader):
    assert name in work.run(*reader, DATA / stored).stdout


def test_snapshots_of_version_1_give_a_profile_and_a_trace(work):
    shutil.copytree(DATA / "snapshots-1", work / "experiment")
    assert "MPI_Abort" in work.run("instr-score", "--where", "experiment").stdout.split("rank 1, thread 0")[1]
    profile = recovered(work)
    assert profile.by_region().items() >= {"dies+0x1312": 2000, "MPI_Barrier": 2, "MPI_Abort": 1}.items()
    Trace(profile.directory).assert_agrees_with(profile)
    assert "partial (MPI_Abort on rank 1)" in work.run("instr-analyze", "experiment").stdout


def test_newer_and_damaged_snapshots_are_named(work):
    shutil.copytree(DATA / "snapshots-1", work / "experiment")
    first, second = (work / f"experiment/snapshots/{rank}.snapshot" for rank in (0, 1))
    second.write_bytes(second.read_bytes()[:700])
    assert "no data from rank 1: the snapshot is damaged" in work.run("instr-score", "experiment").stdout
    first.write_bytes(first.read_bytes().replace(b"instr snapshot\n\x01", b"instr snapshot\n\x63", 1))
    assert "format version 99" in work.run("instr-score", "experiment", status=1).stderr
