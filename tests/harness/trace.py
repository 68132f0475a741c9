"""Reading a trace with OTF2's own tools, and holding it against the profile of the same run."""
import collections
import subprocess

import otf2
from otf2 import events

# python3-otf2 3.0 gives InterComm the fields of Comm before its own, and so cannot read one.
InterComm = otf2.definitions.InterComm
if any(field.name == "group" for field in InterComm._fields):
    InterComm._fields = InterComm._fields[:1] + InterComm._fields[len(otf2.definitions.Comm._fields):]


class Trace:
    """Reading one requires that otf2-print accepts it and that its visits nest."""

    def __init__(self, directory):
        anchor = str(directory / "traces.otf2")
        printed = subprocess.run(["otf2-print", "--silent", "-Werror", anchor], capture_output=True, text=True)
        assert (printed.returncode, printed.stderr) == (0, "")
        self.events = collections.defaultdict(list)  # (rank, thread) -> events
        with otf2.reader.open(anchor) as reader:
            self.definitions = reader.definitions
            self.ticks_per_second = reader.timer_resolution
            for location, event in reader.events:
                self.events[self.place(location)].append(event)
        self.visits, self.bytes_sent, self.bytes_received = (collections.Counter() for _ in range(3))
        for stream in self.events.values():
            self._count(stream)

    @staticmethod
    def place(location):
        return location._ref & 0xffffffff, location._ref >> 32

    def _count(self, stream):
        stack = []
        for event in stream:
            if isinstance(event, events.Enter):
                stack.append(event.region.name)
                self.visits[event.region.name] += 1
            elif isinstance(event, events.Leave):
                assert stack.pop() == event.region.name
            elif isinstance(event, (events.MpiSend, events.MpiIsend)):
                self.bytes_sent[stack[-1]] += event.msg_length
            elif isinstance(event, (events.MpiRecv, events.MpiIrecv)):
                self.bytes_received[stack[-1]] += event.msg_length
            elif isinstance(event, (events.MpiCollectiveEnd, events.NonBlockingCollectiveComplete)):
                self.bytes_sent[stack[-1]] += event.size_sent
                self.bytes_received[stack[-1]] += event.size_received
        assert not stack

    def of_type(self, *types):
        return [event for stream in self.events.values() for event in stream if isinstance(event, types)]

    def assert_agrees_with(self, profile):
        for metric in ("visits", "bytes_sent", "bytes_received"):
            assert dict(+getattr(self, metric)) == profile.by_region(metric), metric
