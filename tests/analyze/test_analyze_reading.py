"""Event files are decoded by our own code, so here it meets what OTF2's writer can put in them."""
import _otf2
import otf2
from pytest import approx

from analysing import Analysis
from harness.made_trace import write_trace


def test_many_chunks_and_records_of_every_length(work):
    with write_trace(work) as trace:
        note = trace.define.attribute("note", type=otf2.Type.UINT64)
        trace[0].event("program_begin", "program", ["argument"] * 30000)
        for time in range(0, 30000, 10):
            trace[0].event("program_begin", "program", ["argument"] * (time // 10 if time < 1500 else 0))
            trace[0].writer.enter(time, trace.region("noted"), attributes={note: 2**40})
            trace[0].at(time + 3).leave("noted").isend(1, 2**64 - 1, size=2**50).at(time + 10)
            trace[1].at(time).recv(0, time + 4)
    assert (work / "experiment/traces/0.evt").stat().st_size > 1 << 18
    analysis = Analysis(work)
    analysis.assert_waits(mpi_latesender={("MPI_Recv", 1): 9000})
    assert analysis["notes"] == []
    assert analysis["trace"]["events"] == 1 + 3000 * 9 + 4


def test_mapping_tables_and_clock_offsets(work):
    with write_trace(work) as trace:
        trace[0].work(600, "second").send(1, 600)
        trace[1].work(100, "first").recv(0, 400)
        own = _otf2.Archive_GetDefWriter(trace.archive.handle, trace[1].location._ref)
        mapping = _otf2.IdMap_Create(_otf2.ID_MAP_SPARSE, 1)
        _otf2.IdMap_AddIdPair(mapping, trace.region("first")._ref, trace.region("second")._ref)
        _otf2.DefWriter_WriteMappingTable(own, _otf2.MAPPING_REGION, mapping)
        for time, offset in [(50, 60), (150, 80), (250, 180)]:
            _otf2.DefWriter_WriteClockOffset(own, time, offset, 0)
    with otf2.reader.open(str(work / "experiment/traces.otf2")) as reader:
        enter, leave = (event.time for _, event in reader.events
                        if getattr(event, "region", None) and event.region.name == "MPI_Recv")
    assert (enter, leave) == (170, 730)
    analysis = Analysis(work)
    analysis.assert_waits(mpi_latesender={("MPI_Recv", 1): 600 - enter})
    assert analysis.values("time") == approx({("second", 0): 600, ("second", 1): 120, ("MPI_Recv", 1): leave - enter})


def test_calling_contexts(work):
    with write_trace(work) as trace:
        def context(name, parent=None):
            return trace.define.calling_context(trace.region(name), None, parent)
        timer, solve = trace.define.interrupt_generator("timer", period=1), context("solve")
        send, receive = context("MPI_Send", solve), context("MPI_Recv", solve)
        trace[0].event("calling_context_sample", context("kernel", solve), 3, timer).at(40)
        trace[0].event("calling_context_enter", send, 2).event("mpi_send", *trace[0].envelope(1))
        trace[0].event("calling_context_leave", send)
        trace[1].at(10).event("calling_context_enter", receive, 3).at(40).event("mpi_recv", *trace[1].envelope(0))
        trace[1].event("calling_context_leave", receive)
    analysis = Analysis(work)
    analysis.assert_waits(mpi_latesender={("MPI_Recv", 1): 30})
    assert analysis.profile.path("main/solve/kernel").total("delay_cost_direct") == approx(0.03)
