"""A trace's calls and messages as OTF2's own reader has them. Times are seconds since the trace began."""
import collections
import dataclasses

import otf2
from otf2 import events


@dataclasses.dataclass
class TracedCall:
    name: str
    depth: int
    start: float
    end: float = None
    sent: list = dataclasses.field(default_factory=list)  # (time, peer, bytes)
    received: list = dataclasses.field(default_factory=list)

    @property
    def seconds(self):
        return self.end - self.start

    @property
    def middle(self):
        return (self.start + self.end) / 2


def read_calls(directory, until=float("inf")):
    """For each location in the page's order, its calls by their start. Those that are open at `until` end there."""
    calls, stacks = collections.defaultdict(list), collections.defaultdict(list)
    with otf2.reader.open(str(directory / "traces.otf2")) as reader:
        clock = reader.definitions.clock_properties
        for location, event in reader.events:
            time, stack = (event.time - clock.global_offset) / clock.timer_resolution, stacks[location]
            if time > until:
                break
            if isinstance(event, events.Enter):
                stack.append(TracedCall(event.region.name, len(stack), time, until))
                calls[location].append(stack[-1])
            elif isinstance(event, events.Leave):
                stack.pop().end = time
            elif isinstance(event, (events.MpiSend, events.MpiIsend)):
                stack[-1].sent.append((time, event.receiver, event.msg_length))
            elif isinstance(event, (events.MpiRecv, events.MpiIrecv)):
                stack[-1].received.append((time, event.sender, event.msg_length))
    return [calls[location] for location in sorted(calls, key=lambda each: (each.group._ref, each._ref))]


def named(calls, name):
    return [call for call in calls if call.name == name]
