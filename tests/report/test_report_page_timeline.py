"""The figures of the page's timeline, held against the trace as OTF2's own reader has it."""
import bisect
import json
import pathlib
import re
import shutil
import types

import pytest
from pytest import approx
from selenium.webdriver import Keys

from harness.made_trace import write_trace
from made_gpu_job import write_gpu_trace
from page import TIME, in_both_browsers, seconds, time_after, write_page
from reporting import QUIET_THREADS, TRACING, build
from traced_calls import named, read_calls

UNTHROTTLED = TRACING | {"INSTR_THROTTLE": "false"}
STENCIL_WRITER = pathlib.Path(__file__).parents[1] / "bench/helpers/write_trace.c"
LABELS, AXIS, ROW, LEVEL = 128, 24, 40, 20  # pixels, with threads


def shown(value):
    """The page gives four digits of whole nanoseconds."""
    return approx(value, rel=6e-4, abs=2e-9)


def zoom(page, start, end, row=0, hide="Messages"):
    """Gives a function from a time to its x."""
    page.go(f"timeline?from={start:.9f}&to={end:.9f}&row={row}&hide={hide}")
    width = page.box("#lanes")["width"] - LABELS
    return lambda time: LABELS + (time - start) / (end - start) * width


def row_y(row):
    return AXIS + row * ROW + 18


@pytest.fixture(scope="module")
def zones(new_workspace):
    """A real run of two ranks with two threads, with its page before and after instr-analyze."""
    work = new_workspace()
    program = build(work, work.mpi("openmpi").cc, "zones.c", "-fopenmp")
    work.measure(*work.launcher("openmpi", 2), program, 6, env=UNTHROTTLED | QUIET_THREADS | {"OMP_NUM_THREADS": 2})
    plain = write_page(work, "experiment")
    work.run("instr-analyze", "experiment")
    return types.SimpleNamespace(experiment=work / "experiment", plain=plain, analysed=write_page(work, "experiment"),
                                 rows=read_calls(work / "experiment"))


@pytest.fixture(scope="module")
def stencil(new_workspace):
    """A made trace with more barrier waits and changes of the critical path than instr-analyze lists."""
    work = new_workspace()
    work.run("/usr/bin/cc", "-O1", STENCIL_WRITER, "-o", "write", "-lopen-trace-format2")
    work.run("./write", "experiment", 400_000, 2, 2, 40)
    analysis = json.loads(work.run("instr-analyze", "--json", "experiment").stdout)
    return types.SimpleNamespace(analysis=analysis, page=write_page(work, "experiment"),
                                 rows=read_calls(work / "experiment", until=0.005))


@pytest.fixture(scope="module")
def flood(new_workspace):
    work = new_workspace()
    program = build(work, work.mpi("openmpi").cc, "flood.c")
    work.measure(*work.launcher("openmpi", 2), program, env=UNTHROTTLED)
    yield types.SimpleNamespace(experiment=work / "experiment", page=write_page(work, "experiment"))
    shutil.rmtree(work / "experiment")


@in_both_browsers
def test_the_keys_read_every_call_of_the_trace(page, zones):
    page.show(zones.analysed)
    for row in (0, 3):
        page.go(f"timeline?row={row}")
        page.press(on="#stack")
        calls = zones.rows[row]
        for depth in range(max(call.depth for call in calls) + 1):
            expected = [call for call in calls if call.depth == depth]
            tips = page.read_along("ArrowRight")
            assert len(tips) == len(expected)
            for tip, call in zip(tips, expected):
                assert tip.split("\n")[1].startswith(call.name) and "merged" not in tip
                assert (time_after(" at ", tip), time_after(", for ", tip)) == (
                    approx(call.start, abs=1e-6), shown(call.seconds))
            callers = [index for index, call in enumerate(expected)
                       if any(inner.depth > depth and call.start <= inner.start < call.end for inner in calls)]
            if callers:
                page.repeat("ArrowLeft", len(expected) - 1 - callers[0])
                page.press(Keys.DOWN)
    assert len(named(zones.rows[0], "adi")) == 6 * 8 and len(named(zones.rows[0], "MPI_Isend")) == 6


@in_both_browsers
def test_pointing_at_a_call_gives_its_whole_duration(page, zones):
    page.show(zones.analysed)
    for name in ("adi", "solve", "MPI_Isend"):
        call = named(zones.rows[0], name)[3]
        x = zoom(page, call.start + call.seconds / 4, call.middle)
        tip = page.point_at("#stack", x(call.start + call.seconds / 3), (call.depth + 0.5) * LEVEL)
        assert time_after(f"\n{name}, for ", tip) == shown(call.seconds)
    # In the row, only the pieces before and after its callee are its own.
    call = named(zones.rows[0], "solve")[3]
    callee = zones.rows[0][zones.rows[0].index(call) + 1]
    x = zoom(page, call.start, callee.start)
    tip = page.point_at("#lanes", x((call.start + callee.start) / 2), row_y(0))
    assert time_after("\nsolve, for ", tip) == shown(call.seconds)


def test_a_call_that_crosses_the_window_keeps_its_duration(page, zones):
    call = named(zones.rows[0], "adi")[20]
    page.open(zones.experiment, "--from", f"{call.start + call.seconds / 4:.9f}", "--to", f"{call.middle:.9f}",
              part="timeline")
    assert time_after("\nmain, for ", page.press(on="#stack")) == shown(zones.rows[0][0].seconds)
    assert time_after("\nadi, for ", page.press(Keys.DOWN)) == shown(call.seconds)
    assert len(page.read_along("ArrowRight")) == 1


@in_both_browsers
def test_a_visit_in_the_tree_is_as_long_as_in_the_trace(page, zones):
    page.show(zones.plain, "tree/find/solve")
    visits = [call.seconds for row in zones.rows for call in named(row, "solve")]
    assert time_after("96, of ", page[".facts"].text) == approx(sum(visits) / len(visits), rel=0.05)


@pytest.mark.parametrize("kind", ["plain", "analysed"])
@in_both_browsers
def test_a_waiting_call_names_its_sender(page, zones, kind):
    waits = [(send.start - wait.start, rank, wait) for rank in (0, 1) for wait, send in
             zip(named(zones.rows[2 * rank], "MPI_Waitall"), named(zones.rows[2 - 2 * rank], "MPI_Isend"))]
    waited, rank, call = max(waits, key=lambda each: each[0])
    page.show(getattr(zones, kind))
    x = zoom(page, call.start, call.end)
    tip = page.point_at("#lanes", x(call.middle), row_y(2 * rank))
    assert time_after("\nMPI_Waitall, for ", tip) == shown(call.seconds)
    assert time_after("\nLate sender: ", tip) == shown(waited)
    assert f", for rank {1 - rank}, thread 0\n" in tip
    assert f"Received {call.received[0][2] / 1024:.2f} KiB from rank {1 - rank}" in tip


@in_both_browsers
def test_an_arrow_tells_its_size_and_sender(page, zones):
    messages = sorted((send.sent[0][0], wait.received[0][0], send.sent[0][2], rank) for rank in (0, 1) for send, wait in
                      zip(named(zones.rows[2 * rank], "MPI_Isend"), named(zones.rows[2 - 2 * rank], "MPI_Waitall")))
    page.show(zones.plain, "timeline")
    page.press("n", on="#lanes")
    tips = page.read_along("n")
    assert len(tips) == len(messages) == 12
    for tip, (sent, received, size, rank) in zip(tips, messages):
        assert tip.startswith(f"Message of {size / 1024:.2f} KiB from rank {rank}, thread 0 to rank {1 - rank}, ")
        assert time_after("sent at ", tip) == approx(sent, abs=1e-6)
        assert time_after("received ", tip) == shown(abs(received - sent))
    assert page.press("p") == tips[-2]
    sent, received, _, rank = messages[5]
    x = zoom(page, min(sent, received), max(sent, received), hide="")
    # The arrow in the other direction may cross it at one of these places.
    assert any(page.point_at("#lanes", x(sent + part * (received - sent)), row_y(2 * abs(rank - part)))
               .endswith(tips[5]) for part in (0.25, 0.75))


@in_both_browsers
def test_barrier_waits_do_not_crowd_out_those_of_mpi(page, stencil):
    patterns = stencil.analysis["patterns"]
    assert patterns["omp_ibarrier_wait"]["waits_left_out"] > 0
    listed = [wait for wait in stencil.analysis["waits"] if wait["pattern"] == "mpi_wait_nxn"]
    assert len(listed) == patterns["mpi_wait_nxn"]["count"] > 100
    page.show(stencil.page)
    early, late = sorted(((named(stencil.rows[2 * rank], "MPI_Allreduce")[0], rank) for rank in (0, 1)),
                         key=lambda each: each[0].start)
    x = zoom(page, early[0].start, early[0].end)
    tip = page.point_at("#lanes", x(early[0].middle), row_y(2 * early[1]))
    assert time_after("Wait at N x N: ", tip) == shown(late[0].start - early[0].start)
    assert f"for rank {late[1]}" in tip
    assert re.search(r"Left out: [\d,]+ of “Wait at implicit barrier”", page["main"].text)


@in_both_browsers
def test_the_critical_path_is_never_on_an_idle_or_waiting_thread(page, stencil):
    assert stencil.analysis["critical_path"]["resolution"] > 0
    page.show(stencil.page, "timeline")
    assert "are joined" in page["main"].text
    rows = page.driver.execute_async_script("""
        const spans = list => list.map(({start, end}) => [start / 1e9, end / 1e9]), done = arguments[0];
        window.loadTimeline().then(({rows}) => done(JSON.stringify(
          rows.map(row => [spans(row.critical), spans(row.waits)]))));""")
    for calls, (pieces, waits) in zip(stencil.rows, json.loads(rows)):
        early = [(start, end) for start, end in pieces if end < 0.005]
        assert len(early) > 3
        assert all(any(call.start <= start and end <= call.end for call in calls) for start, end in early)
        wait_ends = [end for _, end in waits]
        following = [(waits[index][0], end) for start, end in pieces
                     if (index := bisect.bisect(wait_ends, start)) < len(waits)]
        assert all(wait_start >= end for wait_start, end in following)

    x = zoom(page, 0, 0.002, hide="Messages.Waits")
    for row in (1, 3):
        drawn = page.run("""
            const lanes = document.getElementById("lanes");
            const {data} = lanes.getContext("2d").getImageData(0, arguments[0], lanes.width, 1);
            const colour = getComputedStyle(lanes).getPropertyValue("--critical").match(/\\w\\w/g);
            return [...Array(lanes.width).keys()].filter(x =>
              colour.every((digits, at) => data[4 * x + at] === parseInt(digits, 16)));""", AXIS + row * ROW + 1)
        assert drawn and all(any(x(call.start) - 1 <= at <= x(call.end) for call in stencil.rows[row]) for at in drawn)


def test_merged_calls_are_marked_and_the_note_leads_to_the_real_ones(page, flood):
    assert flood.page.stat().st_size < 7e6
    page.show(flood.page, "timeline")
    assert "Hatched boxes are merged calls" in page["#detail"].text
    ticks, long_calls, merged = page.driver.execute_async_script("""
        const done = arguments[0];
        window.loadTimeline().then(({rows}) => {
          const level = rows[0].levels[2], isNamed = (at, name) => level.names[at].name === name;
          const all = [...level.starts.keys()];
          done([all.reduce((sum, at) => sum + (isNamed(at, "tick") ? level.mixes[at]?.calls ?? 1 : 0), 0),
                all.filter(at => isNamed(at, "predict")).map(at => level.ends[at] - level.starts[at]),
                rows.map(row => row.levels.some(each => each.mixes.some(Boolean)))]);
        });""")
    assert ticks == 2_000_000 and len(long_calls) == 1 and long_calls[0] >= 20e6 and merged == [True, False]

    tip = page.press(Keys.DOWN, Keys.RIGHT * 2, Keys.DOWN, on="#stack")
    while "merged" not in tip:
        tip, last = page.press(Keys.PAGE_DOWN), tip
        assert tip != last
    count, length = re.search(rf"\n(\d+) merged calls of tick, for ({TIME})", tip).groups()
    page.press(Keys.ENTER)
    page.open(flood.experiment, *page["#detail"].text.split("FILE")[1].split(), part=page.address)
    assert page.run("return document.getElementById('detail').hidden")
    page.press(Keys.DOWN * 2, on="#stack")
    tips = page.read_along("ArrowRight")
    assert len(tips) >= int(count) and all("\ntick, for " in tip for tip in tips)
    assert sum(time_after(", for ", tip) for tip in tips[:int(count) - 1]) < seconds(length)


@in_both_browsers
def test_frequent_messages_do_not_crowd_out_rare_ones(page, flood):
    page.show(flood.page, "timeline?row=1")
    assert re.search(r"holds \d\d\.\d% of the messages", page["#detail"].text)
    page.press("n", on="#lanes")
    assert [tip.split(",")[0] for tip in page.read_along("n")] == [
        f"Message of 2.93 KiB from rank 0 to rank 1\ntag {tag}" for tag in range(5)]


def test_a_wait_stays_in_its_call_when_clocks_disagree(page):
    with write_trace(page.work) as trace:
        trace[0].recv(1, 10).recv(1, 90).work(200)
        trace[1].at(50).send(0, 51).at(80).send(0, 81)
    page.work.run("instr-analyze", "experiment")
    page.open("experiment", part="timeline")
    assert "MPI_Recv, for 80 ms\nin main\nLate sender: 30 ms" in page.press(Keys.DOWN, Keys.RIGHT, on="#stack")
    waits = json.loads((page.work / "experiment/analysis.json").read_text())["waits"]
    assert [wait["start"] for wait in waits] == [0.01, 0]


def test_the_timeline_zooms_and_shows_messages_waits_and_the_critical_path(page, ring):
    page.open(ring, part="timeline")
    assert page["#range"].text.endswith("15 messages")
    for layer in ("Messages", "Waits", "Critical path"):
        before = page.picture("#lanes")
        page.click(layer)
        assert page.picture("#lanes") != before
    wait = next(wait for wait in json.loads((ring / "analysis.json").read_text())["waits"] if wait["rank"] == 1)
    page.open(ring, "--from", wait["start"], "--to", wait["end"], part="timeline")
    assert re.match(r"rank 1 at .*\nMPI_Wait, for .*\nin main › pass_on\nLate sender: .*, for rank 0",
                    page.point("#lanes", 0.5, 0.58))
    whole = page["#range"].text
    page.press("+", Keys.RIGHT, Keys.DOWN, on="#lanes")
    assert page["#range"].text != whole and "Call stack of rank 1" in page["#part-timeline"].text
    page.press("0")
    assert page["#range"].text == whole


def test_devices_have_lanes_with_the_arrows_of_launches(page):
    write_gpu_trace(page.work, True)
    page.open("experiment", part="timeline")
    assert re.match(r"rank 0, CUDA\[0:7\] at .*\nstencil, for 40", page.point("#lanes", 0.45, 0.38))
    assert "copies and I/O" in page["#part-timeline"].text
    page.press("n", on="#lanes")
    assert any(re.match(r"Launch of stencil from rank 0 to rank 0, CUDA\[0:7\]", tip) for tip in page.read_along("n"))
    before = page.picture("#lanes")
    page.click("Launches")
    assert page.picture("#lanes") != before
    page.go("gpu")
    assert re.search(r"stencil\s+main › relax", page["#part-gpu"].text)
