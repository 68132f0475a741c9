"""What the tests of threads share."""
import collections
import re

from otf2 import events

from harness.workspace import PROGRAMS

TRACING = {"INSTR_ENABLE_TRACING": "true"}


def directive(construct, source, comment):
    """The name of `construct` on the line of `source` that ends in `comment`."""
    lines = (PROGRAMS / "threads" / source).read_text().splitlines()
    (number,) = (i for i, line in enumerate(lines, 1) if line.endswith((f"/* {comment} */", f"! {comment}")))
    return f"!$omp {construct} @{source}:{number}"


def without_lines(counts):
    sums = collections.Counter()
    for name, count in counts.items():
        sums[re.sub(r" @[\w.]+:\d+", "", name).replace("!$omp ", "")] += count
    return dict(sums)


def assert_locks_take_turns(trace):
    """Each lock's turns are numbered from 1 without gaps, and the thread that took one gives it up."""
    turns = collections.defaultdict(set)
    for stream in trace.events.values():
        taken, given = ([(event.lock_id, event.acquisition_order) for event in stream if isinstance(event, kind)]
                        for kind in (events.ThreadAcquireLock, events.ThreadReleaseLock))
        assert sorted(taken) == sorted(given)
        for lock, order in set(taken):
            assert order not in turns[lock]
            turns[lock].add(order)
    assert all(orders == set(range(1, len(orders) + 1)) for orders in turns.values())
    return sorted(len(orders) for orders in turns.values())


def team_sizes(trace):
    """One entry for each team that ran, whose members must be just the threads that began and ended it."""
    begun, teams = collections.Counter(), {}
    for place, stream in trace.events.items():
        stack = []
        for event in stream:
            if isinstance(event, events.ThreadTeamBegin):
                stack.append(event.thread_team)
                begun[event.thread_team._ref, place] += 1
                teams[event.thread_team._ref] = [trace.place(member) for member in event.thread_team.group.members]
            elif isinstance(event, events.ThreadTeamEnd):
                assert stack.pop() == event.thread_team
        assert not stack
    sizes = []
    for team, members in teams.items():
        (times,) = {begun.pop((team, member)) for member in members}
        sizes += [len(members)] * times
    assert not begun
    assert len(trace.of_type(events.ThreadFork)) == len(trace.of_type(events.ThreadJoin)) == len(sizes)
    return sorted(sizes)
