#!/usr/bin/python3
"""What instr-report and its page cost on large profiles and traces, and at a tenth of their size."""
import array
import functools
import pathlib
import random
import shutil
import sys
import tempfile

from common.arguments import new_parser, parse
from common.process import BENCH, Job, helper, output_of, run
from common.spread import spread_of

sys.path[:0] = [str(BENCH.parent), str(BENCH.parent / "report")]
from browser import chromium, errors, settle  # noqa: E402
from harness.made_history import MEMBER, job_history, rank_history  # noqa: E402
from harness.made_profile import Call, MadeProfile, member  # noqa: E402


def write_profile(path, ranks, threads, count):
    """A random tree in which a tenth of the paths are MPI calls, and one function is imbalanced. Every row of the four
    usual metrics is stored, and every rank has a full history."""
    chance, size = random.Random(1), ranks * threads
    calls = [Call("main", children=[])]
    for number in range(count - 2):
        parent = chance.choice([call for call in chance.choices(calls, k=20) if call.paradigm != "mpi"] or calls[:1])
        calls.append(Call("MPI_Allreduce", paradigm="mpi", role="all2all", file="MPI", parameters=("numeric",))
                     if number % 10 == 9 else Call(f"kernel_{number % (count // 2)}", children=[], file="/src/a.c"))
        parent.children.append(calls[-1])
    root = Call("app", children=calls[:1], paradigm="measurement", role="artificial")
    profile = MadeProfile([root], (threads,) * ranks, dense=True)
    profile.metrics += [("min_time", "MINDOUBLE", "EXCLUSIVE"), ("max_time", "MAXDOUBLE", "EXCLUSIVE")]
    noise = [1 + chance.random() / 50 for _ in range(size)]
    heavy = [count / 5 * (location < threads) for location in range(size)]

    @functools.cache
    def row_of(paths, is_heavy):
        return array.array("d", [paths * factor + is_heavy * more for factor, more in zip(noise, heavy)]).tobytes()

    def time_row(call):
        return row_of(len(call.preorder()), call in (root, calls[0], calls[1]))

    rows = [map(time_row, [root] + root.expansion()), [array.array("Q", [100] * size).tobytes()] * count,
            *([array.array("d", [bound] * size).tobytes()] * count for bound in (0.009, 0.02))]
    with open(path, "wb") as file:
        for number, metric in enumerate(rows):
            file.write(member(f"{number}.index", profile._index([])))
            file.write(member(f"{number}.data", b"CUBEX.DATA" + b"".join(metric)))
        histories = [rank_history(chance.choices(range(count), k=34), [
            (1 << 30, [chance.random() / 17 for _ in range(34)]) for _ in range(128)]) for _ in range(31)]
        file.write(member(MEMBER, job_history(histories[rank % 31] for rank in range(ranks))))
        file.write(member("anchor.xml", profile.anchor()) + bytes(1024))


def cost(*command):
    """CPU seconds and peak MB."""
    use = run(Job(command))
    return use.cpu, use.peak


def response(driver, action):
    """The CPU time of the page's main thread, until it has drawn what the action asks for."""
    def seconds():
        metrics = driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "TaskDuration")

    driver.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
    before = 0 if driver.current_url == "about:blank" else seconds()  # a new document counts from 0
    action()
    settle(driver)
    taken = seconds() - before
    driver.execute_cdp_cmd("Performance.disable", {})
    assert not errors(driver)
    return f"{1e3 * taken:.0f} ms"


def make_page(experiment, page):
    seconds, memory = cost("instr-report", "--html", page, experiment)
    print(f"  page: {seconds:.2f} s, {memory:.0f} MB of memory, {page.stat().st_size / 1e6:.1f} MB")


def measure_profile(work, driver, ranks, threads, paths):
    profile = work / "profile.cubex"
    write_profile(profile, ranks, threads, paths)
    print(f"{ranks} ranks of {threads} threads, {paths} call paths, {profile.stat().st_size / 1e6:.0f} MB")
    pairs = [(cost("sh", "-c", 'exec cat "$0" >/dev/null', profile)[0], *cost("instr-report", profile))
             for _ in range(5)]
    read, summary, memory = (spread_of(values).median for values in zip(*pairs))
    print(f"  summary: {summary:.3f} s, {summary / read:.1f} times cat's {read:.3f} s (goal 5), "
          f"{memory:.0f} MB (goal 500)")
    make_page(profile, work / "page.html")
    driver.get("about:blank")
    print("  in the browser: load", response(driver, lambda: driver.get((work / "page.html").as_uri())),
          "- call tree", response(driver, lambda: driver.execute_script("location.hash = '#tree'")),
          "- search", response(driver, lambda: driver.execute_script(
              "search.value = 'kernel'; search.dispatchEvent(new Event('input'))")),
          "- ranks", response(driver, lambda: driver.execute_script("location.hash = '#ranks'")),
          "- history", response(driver, lambda: driver.execute_script("location.hash = '#history'")))


def measure_trace(work, driver, events, ranks, threads, paths):
    trace = work / f"trace-{events}-{ranks}"
    output_of(helper("write_trace"), trace, str(events), str(ranks), str(threads), "4")
    write_profile(trace / "profile.cubex", ranks, threads, paths)
    output_of("instr-analyze", trace)
    print(f"An analysed trace of {events:.0e} events, {ranks} ranks of {threads} threads, {paths} call paths")
    make_page(trace, work / "page.html")
    driver.get("about:blank")
    print("  in the browser: load", response(driver, lambda: driver.get((work / "page.html").as_uri())),
          "- timeline", response(driver, lambda: driver.execute_script("location.hash = '#timeline'")),
          "- zoom", response(driver, lambda: driver.execute_script(
              "lanes.dispatchEvent(new KeyboardEvent('keydown', {key: '+'}))")))
    print("  it holds {:,} single calls, {:,} merged boxes and {:,} messages".format(*driver.execute_async_script("""
        loadTimeline().then(({rows, messages}) => {
          const mixes = rows.flatMap(row => row.levels.flatMap(level => level.mixes));
          const merged = mixes.filter(Boolean).length;
          arguments[0]([mixes.length - merged, merged, messages.length]);
        });""")))
    shutil.rmtree(trace)


def main():
    parse(new_parser(__doc__))
    with tempfile.TemporaryDirectory() as directory, chromium() as driver:
        work = pathlib.Path(directory)
        for size in ((4096, 1, 5000), (512, 8, 5000), (4096, 1, 500), (410, 1, 5000)):
            measure_profile(work, driver, *size)
        for size in ((10**6, 8, 2, 20), (4 * 10**6, 8, 2, 20), (10**7, 8, 2, 20), (5 * 10**7, 4096, 1, 5000)):
            measure_trace(work, driver, *size)


if __name__ == "__main__":
    main()
