"""The page's parts, its tables and their links."""
import json
import re

import pytest
from selenium.webdriver import Keys

from harness.made_profile import Call, hybrid_job
from page import in_both_browsers, write_page
from reporting import HOSTILE_NAMES, by, mpi, program, report


def test_a_finding_leads_to_its_evidence(page, ring):
    page.open(ring)
    assert page[".finding h3"].text == "Load imbalance among ranks in predict"
    page.click("Show in the call tree")
    assert page["#selected"].text == page["[aria-selected=true] .name"].text == "predict"
    assert re.search(r"Most\s+0\.\d\d s on rank 0", page["#spread"].text)
    page.back()
    page.click("Open “Ranks and threads”")
    assert page["tr.marked td"].text == "0"


@in_both_browsers
def test_every_part_opens_and_needs_no_other_file(page, ring):
    page.open(ring)
    for title in page.texts("nav a"):
        page.click(title)
        assert page["nav [aria-current]"].text == title
        assert page["main .card"].text
    assert page.run("return performance.getEntriesByType('resource').length") == 0
    assert not re.search(r"https?:", page.file.read_text())


@in_both_browsers
def test_a_sorted_column_shows_its_direction(page):
    def sorting():
        return page.run("""
            const heads = [...document.querySelectorAll("th[aria-sort]")];
            const mark = head => getComputedStyle(head.firstChild, "::after").content.match(/[▲▼]/)[0];
            return heads.map(head => [head.textContent, head.getAttribute("aria-sort"), mark(head)]);""")

    page.open(hybrid_job().write(page.work / "job.cubex"), part="flat")
    assert (sorting(), page.texts("td a")[0]) == ([["Self", "descending", "▼"]], "load")
    page.press(Keys.ENTER, on="th:nth-child(4) button")
    assert (sorting(), page.texts("td a")[0]) == ([["Visits", "descending", "▼"]], "kernel")
    page.press(Keys.ENTER)
    assert (sorting(), page.texts("td a")[-1]) == ([["Visits", "ascending", "▲"]], "kernel")
    page.click("kernel")
    assert page["#selected"].text == "kernel"


@in_both_browsers
def test_a_function_has_one_share_on_all_tabs(page):
    calls = [Call("solve", 1, [3.0, 3.0]), mpi("MPI_Allreduce", [1.0, 1.0]), mpi("MPI_Init", [4.0, 4.0])]
    page.open(program(*calls, threads=(1, 1)).write(page.work / "job.cubex"))
    for part, rows in (("summary", "tr"), ("flat", "tr"), ("tree/1", ".row"), ("mpi", "tr")):
        page.go(part)
        shares = {name: re.findall(r"(\d+\.\d)%", row)[:1] for row in page.texts(f"main {rows}")
                  for name in ("solve", "MPI_Allreduce", "MPI_Init") if name in row}
        assert shares["MPI_Allreduce"] == ["25.0"] and shares.get("solve", ["75.0"]) == ["75.0"]
        assert "Shares are of 8.00 s" in page["main"].text
    page.go("tree/find/solve")
    assert page["#matches"].text == "1 path, 75.0% self time"
    assert page.press(on="#flame").startswith("solve\n6.00 s total (75.0%), 6.00 s self (75.0%)")


def test_a_visit_takes_the_time_of_the_threads_that_made_it(page):
    page.open(hybrid_job().write(page.work / "job.cubex"), part="tree/find/solve")
    primaries = (0.25 + 1.0 + 0.04 + 0.01 + 0.01) + (0.25 + 0.5 + 0.05 + 0.01 + 2.0)
    assert f"20, of {primaries / 20:.2f} s each" in page[".facts"].text
    page.go("tree/find/kernel")
    assert "1,500,000, of 100 ns each" in page[".facts"].text


@pytest.fixture(scope="module")
def hot_line(new_workspace, programs):
    """A page whose finding is a hot line, and that finding."""
    work = new_workspace()
    work.measure(programs("serial.c"), "line")
    return write_page(work, "experiment"), by("kind", report(work, "experiment")["findings"])["dominant_line"]


def test_hot_lines_link_to_and_from_their_function_and_finding(page, hot_line):
    file, finding = hot_line
    source = f"serial.c:{finding['line']}"
    page.show(file, "lines")
    assert "the CPU time that samples found" in page["main"].text and "~Of samples" in page.texts("th")
    page.click("Finding")
    assert page[".finding.marked h3"].text == finding["title"]
    page[".finding.marked .links a:nth-child(2)"].click()
    page.press()
    assert source in page["tr.marked"].text
    page.click("sum_series")
    assert page["#selected"].text == "sum_series" and finding["title"] in page.texts(".facts a")
    page.click(source)
    assert source in page["tr.marked"].text
    page.go("flat")
    page.click("Hot lines")
    assert source in page["tr.marked"].text and all("sum_series" in row for row in page.texts("tr.marked"))


def test_counters_keep_the_case_of_their_names(page):
    work = page.work
    work.measure(work.build("gcc", "core/hello.c"), env={"INSTR_METRIC_RUSAGE": "ru_minflt"})
    page.open("experiment", part="counters")
    name = page.driver.find_element("xpath", "//th/button[.='ru_minflt']")
    assert page.run("return getComputedStyle(arguments[0], '::first-letter').textTransform", name) == "none"


def test_both_themes_are_readable(page):
    def contrast(first, second):
        def light(name):
            colour = page.run("return getComputedStyle(document.body).getPropertyValue(arguments[0])", f"--{name}")
            return 0.05 + sum(weight * ((int(colour[at:at + 2], 16) / 255 + 0.055) / 1.055) ** 2.4
                              for at, weight in ((1, 0.2126), (3, 0.7152), (5, 0.0722)))
        return max(light(first) / light(second), light(second) / light(first))

    page.open(hybrid_job().write(page.work / "job.cubex"))
    backgrounds = set()
    for _ in range(2):
        backgrounds.add(page.run("return getComputedStyle(document.body).backgroundColor"))
        assert min(contrast(text, "card") for text in ("text", "faint", "accent", "good", "fair", "poor")) >= 4.5
        assert min(contrast("ink", box) for box in ("computation", "mpi", "openmp", "match")) >= 4.5
        page["#theme"].send_keys(Keys.ENTER)
    assert len(backgrounds) == 2


def test_names_stay_text(page):
    calls = [Call(name, 1, [9.0 - index, 1.0], file=f"/{name}.c") for index, name in enumerate(HOSTILE_NAMES[:4])]
    profile = program(*calls, mpi("MPI_Barrier", [0, 26.0]), threads=(1, 1))
    profile.roots[0].name = HOSTILE_NAMES[0]
    page.open(profile.write(page.work / "p.cubex"))
    assert page["h1"].text == HOSTILE_NAMES[0]
    page.click("Functions")
    assert set(HOSTILE_NAMES[:4]) < set(page.texts("#part-flat td a"))
    page["#part-flat tbody tr:nth-child(2) a"].click()
    page.press()
    page.reload()
    assert page["#selected"].text == HOSTILE_NAMES[0]
    assert page.texts("img") == [] and len(page.texts("script")) == 2


def test_the_page_says_what_was_not_measured(work, page):
    program(Call("a", 1, [1.0, 1.0, 0]), mpi("MPI_Barrier", [1.0, 1.0, 0]), threads=(1, 1, 1)).write(
        work / "profile.cubex")
    processes = [{"rank": rank, "status": status}
                 for rank, status in enumerate(["complete", "complete", "partial (no data)"])]
    (work / "run.json").write_text(json.dumps(
        {"format_version": 1, "status": "partial (no data from rank 2)", "processes": processes}))
    page.open(".")
    text = page["body"].text
    assert "2 of 3 ranks" in text and "Unmeasured: Rank 2 of 3 left no data." in text
    assert "fficiency" not in text
    for part in page.run("return [...document.querySelectorAll('nav a')].map(tab => tab.hash)"):
        page.go(part)
        assert "NaN" not in page["body"].text
