"""Raw events become OTF2, on several threads where there are many."""
import collections
import re

from harness.survivor import TRACED


def test_threads_with_many_events_each_keep_their_own(work):
    program = work.build("gcc", "core/busy_threads.c", "-fopenmp")
    profile = work.measure(program, env=TRACED | {"INSTR_THROTTLE": "false", "OMP_PROC_BIND": "true"})
    printed = work.run("otf2-print", "-Werror", profile.directory / "traces.otf2").stdout
    for record in ("ENTER", "LEAVE"):
        steps = collections.Counter(re.findall(rf'^{record} +(\d+) .*"step"', printed, re.MULTILINE))
        assert sorted(steps.values()) == [100000, 100001, 100002, 100003]
    assert len(profile.locations) == 4
