"""The page by keyboard: what the mouse can read, the keys can, and what they choose stays in view."""
import pytest
from selenium.webdriver import ActionChains, Keys

from harness.made_profile import Call, hybrid_job
from harness.made_trace import write_trace
from page import in_both_browsers, write_page
from reporting import TRACING, build, program

LEVELS = 60
SELECTED = "[aria-selected=true]"


@pytest.fixture(scope="module")
def deep(new_workspace):
    """A page of one stack, from `main` down to `level60`."""
    work = new_workspace()
    with write_trace(work, ranks=1) as trace:
        for level in range(2, LEVELS + 1):
            trace[0].at(level).enter(f"level{level}")
        for level in range(LEVELS, 1, -1):
            trace[0].at(1000 - level).leave(f"level{level}")
    return write_page(work, "experiment")


def test_the_tree_by_keyboard_and_search(page):
    page.open(hybrid_job().write(page.work / "job.cubex"))
    page.press("/", "mpi_")
    assert (page["#selected"].text, page["#matches"].text[:24]) == ("MPI_Recv", "2 paths, 20.1% self time")
    page.press(Keys.ENTER)
    assert page["#selected"].text == "MPI_Send"
    page.press(Keys.LEFT, Keys.LEFT, on=".tree")
    assert page["#selected"].text == "exchange" and "MPI_Send" not in page.texts(".tree .name")
    page.press(Keys.UP, Keys.ENTER)
    assert "kernel(double*, int)" in page["#part-tree .facts"].text
    assert page.point("#flame", 0.5, 0.75).startswith("kernel\n0.15 s total")
    page.press(Keys.ESCAPE)
    assert page.point("#flame", 0.8, 0.5).startswith("load\n4.00 s total (40.0%)")
    ActionChains(page.driver, duration=0).click().perform()
    assert page["#selected"].text == "load"


@in_both_browsers
def test_search_and_keys_keep_the_row_in_view(page):
    calls = [Call(f"step{number}", 1, [100.0 - number]) for number in range(80)]
    page.open(program(*calls).write(page.work / "job.cubex"))
    page.press("/", "step70")
    assert page[f"{SELECTED} .name"].text == "step70" and page.is_in_view(SELECTED) and page.is_in_view("#search")
    page.press(Keys.TAB)
    page.run("scrollTo(0, 0)")
    for key, count, name in (("Home", 1, "app"), ("ArrowDown", 21, "step19"), ("End", 1, "step79"),
                             ("ArrowUp", 30, "step49")):
        page.repeat(key, count)
        assert page[f"{SELECTED} .name"].text == name and page.is_in_view(SELECTED)


@in_both_browsers
def test_the_keys_read_what_the_mouse_reads(page, ring):
    page.open(ring, part="mpi")
    cell = "rank 1 → rank 2\n9.77 KiB in 5 messages"
    assert (page.point("#matrix", 0.85, 0.5), page.point("#matrix", 0.55, 0.5)) == (cell, "")
    assert page.press(Keys.DOWN, on="#matrix") == cell
    assert page.press(Keys.RIGHT).startswith("rank 2 → rank 0\n14.6 KiB")
    for part in ("ranks", "tree/find/predict"):
        page.go(part)
        pointed = [page.point("#bars", x, 0.5) for x in (0.3, 0.6, 0.9)]
        assert [text[:6] for text in pointed] == ["rank 0", "rank 1", "rank 2"]
        assert [page.press(on="#bars"), page.press(Keys.RIGHT), page.press(Keys.END)] == pointed
    assert page.press(Keys.TAB) == ""


def test_the_flame_graph_by_keyboard(page):
    page.open(hybrid_job().write(page.work / "job.cubex"), part="tree/find/solve")
    load = page.point("#flame", 0.8, 0.5)
    assert page.press(on="#flame").startswith("solve\n") and page.press(Keys.RIGHT) == load
    assert page.press(Keys.UP).startswith("main\n") and page.press(Keys.DOWN * 2, Keys.RIGHT).startswith("exchange\n")
    page.press(Keys.ENTER)
    assert page["#selected"].text == "exchange" and page.point("#flame", 0.5, 0.5).startswith("exchange\n")


@in_both_browsers
def test_a_deep_stack_is_shown_whole(page, deep):
    for part, chart, ending in (("tree", "#flame", "\n0.88 s total"), ("timeline", "#stack", ", for 880 ms")):
        page.show(deep, part)
        box = page.box(chart)
        assert box["height"] >= 18 * LEVELS
        assert f"level{LEVELS}{ending}" in page.point_at(chart, box["width"] / 2, box["height"] - 8)
        page.press(on=chart)
        page.read_along("ArrowUp")
        assert f"level{LEVELS}{ending}" in page.repeat("ArrowDown", LEVELS + 1)
        assert 0 <= page.box("#cursor")["top"] < page.box("#cursor")["bottom"] <= page.run("return innerHeight")
    page.press("/", f"level{LEVELS}")
    assert page.is_in_view(SELECTED)


def test_a_folded_recursion_is_said_to_be_and_is_whole_in_the_timeline(page, deep):
    page.work.measure(build(page.work, "gcc", "descent.c"), env=TRACING)
    page.open("experiment", part="tree")
    assert "fold a deep recursion" in page["main"].text
    page.go("timeline")
    page.press(on="#stack")
    page.repeat("ArrowDown", 22)
    assert page.press(Keys.DOWN) != page.press(Keys.UP) and page.box("#stack")["height"] == 24 * 20
    page.show(deep, "tree")
    assert "recursion" not in page["main"].text
