"""instr-export, and the MPI view, on a run whose messages are known."""
import collections
import json
import os
import shutil

import pytest

from harness.made_profile import Call, hybrid_job
from harness.made_trace import write_trace
from harness.trace import Trace
from reporting import by, program, report


def test_the_mpi_view_has_sites_sizes_and_the_matrix(work, ring):
    view = report(work, "mpi", ring)
    assert {(row["from"], row["to"]): (row["messages"], row["bytes"]) for row in view["matrix"]} == {
        (0, 1): (5, 5000), (1, 2): (5, 10000), (2, 0): (5, 15000)}
    assert {row["at_least_bytes"]: row["messages"] for row in view["sizes"] if row["call"] == "MPI_Send"} == {
        512: 5, 1024: 5, 2048: 5}
    send = by("call", view["sites"])["MPI_Send"]
    assert (send["visits"], send["function"], os.path.basename(send["source"])) == (15, "pass_on", "ring.c:14")
    assert by("call_path", view["calls"])["main > pass_on > MPI_Send"]["bytes_sent"] == 30000
    assert [row["from"] for row in report(work, "mpi", "--ranks", "1", ring)["matrix"]] == [1]


def read_events(text):
    """Gives the visits as (process, name, start, end), and each flow's ends as (process, enclosing visit, event)."""
    stacks, visits, flows, names = collections.defaultdict(list), [], collections.defaultdict(dict), {}
    for event in json.loads(text)["traceEvents"]:
        stack = stacks[event["pid"], event["tid"]]
        if event["ph"] == "M" and event["name"] == "process_name":
            names[event["pid"]] = event["args"]["name"]
        elif event["ph"] == "B":
            stack.append(event)
        elif event["ph"] == "E":
            begin = stack.pop()
            visits.append((names[event["pid"]], begin["name"], begin["ts"], event["ts"]))
        elif event["ph"] in "sf":
            assert event["ph"] not in flows[event["id"]]
            flows[event["id"]][event["ph"]] = (names[event["pid"]], stack[-1]["name"], event["args"]["bytes"])
    assert not any(stacks.values())
    return visits, list(flows.values())


def test_perfetto_has_every_visit_and_an_arrow_for_each_message(work, ring):
    work.run("instr-export", "--perfetto", "trace.json", ring)
    visits, flows = read_events((work / "trace.json").read_text())
    assert collections.Counter(name for _, name, _, _ in visits) == Trace(ring).visits
    assert max(end - start for _, name, start, end in visits if name == "predict") >= 300_000
    assert collections.Counter((flow["s"], flow["f"]) for flow in flows) == {
        ((f"Rank {rank}", "MPI_Send", 1000 * rank + 1000), (f"Rank {(rank + 1) % 3}", "MPI_Wait", 1000 * rank + 1000)):
        5 for rank in range(3)}


def test_arrows_follow_the_order_of_posting_where_threads_share_a_tag(work):
    """A message's size tells which it is."""
    with write_trace(work, threads=2) as trace:
        for size, thread in enumerate((1, 0, 1, 0, 0), 1):
            trace[0, thread].at(10 * size).send(1, 10 * size + 1, size=size)
        trace[1, 1].at(1).recv(0, 25, size=1)
        trace[1, 0].at(2).recv(0, 22, size=2).at(26).irecv(7)
        trace[1, 1].at(27).recv(0, 42, size=4)
        trace[1, 0].wait(45, trace[1, 0].received(0, 7, size=3)).recv(0, 60, size=5)
    _, flows = read_events(work.run("instr-export", "--perfetto", "-", "experiment").stdout)
    assert sorted((flow["s"][2], flow["f"][2]) for flow in flows) == [(size, size) for size in range(1, 6)]


def test_perfetto_cuts_visits_at_a_windows_edges(work, ring):
    visits, _ = read_events(work.run("instr-export", "--perfetto", "-", "--ranks", "0", ring).stdout)
    (start,) = (start for _, name, start, _ in visits if name == "predict")
    window = ("--from", (start + 1e5) / 1e6, "--to", (start + 2e5) / 1e6)
    visits, _ = read_events(work.run("instr-export", "--perfetto", "-", "--ranks", "0", *window, ring).stdout)
    assert [(name, round(end - start)) for _, name, start, end in visits] == [("predict", 1e5), ("main", 1e5)]


@pytest.mark.parametrize("command", [("instr-export", "--perfetto"), ("instr-report", "--html")])
def test_a_window_after_the_end_is_refused(work, ring, command):
    assert "beyond the end of the trace" in work.run(*command, "out", "--from", 9000, ring, status=1).stderr
    assert os.listdir(work.path) == []


def test_a_trace_that_lost_a_rank_gives_the_rest_and_a_note(work, ring):
    shutil.copytree(ring, work / "cut")
    (work / "cut/traces/1.evt").unlink()
    process = work.run("instr-export", "--perfetto", "-", "cut")
    assert "The events of rank 1" in process.stderr
    assert {rank for rank, *_ in read_events(process.stdout)[0]} == {"Rank 0", "Rank 2"}


def test_folded_stacks_hold_self_times(work):
    lines = work.run("instr-export", "--folded", "-", hybrid_job().write(work / "job.cubex")).stdout.splitlines()
    stacks = {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}
    assert stacks["app;main;solve;!$omp parallel @solve.cc:9;kernel"] == 150_000
    assert sum(stacks.values()) == pytest.approx(10_000_001.5, abs=1)
    odd = program(Call("a;b\nc", 1, 1.0)).write(work / "odd.cubex")
    assert work.run("instr-export", "--folded", "-", odd).stdout == "app;main;a:b\\x0ac 1000000\n"


@pytest.mark.parametrize("arguments, status, message", [
    (["job.cubex"], 2, "give --perfetto FILE or --folded FILE"),
    (["--folded", "out", "--to", "1", "job.cubex"], 2, "go with --perfetto"),
    (["--perfetto", "out", "job.cubex"], 1, "INSTR_ENABLE_TRACING=true"),
    (["--folded", "out", "nowhere"], 1, "No such file"),
])
def test_a_failed_export_leaves_the_old_file(work, arguments, status, message):
    hybrid_job().write(work / "job.cubex")
    (work / "out").write_text("earlier")
    assert message in work.run("instr-export", *arguments, status=status).stderr
    assert ((work / "out").read_text(), sorted(os.listdir(work.path))) == ("earlier", ["job.cubex", "out"])
