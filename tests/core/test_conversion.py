"""Raw events become OTF2, on several threads where there are many."""
import collections
import re

import pytest

from harness.survivor import TRACED


def test_threads_with_many_events_each_keep_their_own(work):
    program = work.build("gcc", "core/busy_threads.c", "-fopenmp")
    profile = work.measure(program, env=TRACED | {"INSTR_THROTTLE": "false", "OMP_PROC_BIND": "true"})
    printed = work.run("otf2-print", "-Werror", profile.directory / "traces.otf2").stdout
    for record in ("ENTER", "LEAVE"):
        steps = collections.Counter(re.findall(rf'^{record} +(\d+) .*"step"', printed, re.MULTILINE))
        assert sorted(steps.values()) == [100000, 100001, 100002, 100003]
    assert len(profile.locations) == 4


@pytest.mark.parametrize("kibibytes", range(3072, 3076), ids=str)
def test_thread_local_data_that_fills_a_stack_of_the_default_size(work, kibibytes):
    """What is left of that stack depends on where in a page the data ends."""
    program = work.build("gcc", "core/busy_threads.c", "-fopenmp", f"-DBALLAST={kibibytes << 10}")
    profile = work.measure("prlimit", f"--stack={2 << 20}", program,
                           env=TRACED | {"INSTR_THROTTLE": "false", "OMP_STACKSIZE": "8M"})
    work.run("otf2-print", "-Werror", "--silent", profile.directory / "traces.otf2")
