"""The page's history, on a job whose numbers are exact."""
import re

import pytest
from selenium.webdriver import ActionChains, Keys

from browser import settle
from harness.made_history import SECONDS
from made_history_job import RANKS, SET_UP, TURN, write_turns
from page import in_both_browsers, seconds
from reporting import program


def functions(page):
    cells = page.texts("#history-functions td")
    return {name: seconds(time) for time, name in zip(cells[::4], cells[2::4])}


@in_both_browsers
def test_a_range_narrows_the_functions_and_is_kept(page):
    page.open(write_turns(page.work / "job.cubex"))
    page.click("Open “History”")
    assert functions(page).keys() == {"prepare", "solve", "MPI_Waitall"}

    width = page.box("#intervals")["width"] / (SET_UP + RANKS * TURN)
    assert "computation: 16.0 threads\nMemory: 1.56 GiB" in page.point_at("#intervals", 2.5 * width, 50)
    page.point_at("#intervals", (SET_UP + 1.5) * width, 50)
    ActionChains(page.driver, duration=0).click_and_hold().move_by_offset(round(3 * width), 0).release().perform()
    settle(page.driver)
    chosen = {"solve": 4 * SECONDS * (1 + 0.25 * (RANKS - 1)), "MPI_Waitall": 4 * SECONDS * 0.75 * (RANKS - 1)}
    assert functions(page) == pytest.approx(chosen, rel=0.01)
    page.click("Chart")
    page.reload()
    assert functions(page) == pytest.approx(chosen, rel=0.01)
    tip = page.point_at("#intervals", (SET_UP + 1.5) * width, 50)
    assert re.search(r"Threads in MPI_Waitall: 11\.[23]", tip)  # 11.25
    page.click("Set-up")
    assert functions(page)["prepare"] == pytest.approx(SET_UP * SECONDS * RANKS, rel=0.05)


def test_the_keys_read_the_ranks_and_choose_a_range(page):
    page.open(write_turns(page.work / "job.cubex"), part="history?from=x&to=-3")
    page.press(on="#intervals")
    page.repeat("ArrowRight", SET_UP + TURN)
    assert page.press(Keys.DOWN).endswith("rank 0: 25% outside MPI")
    assert page.press(Keys.DOWN).endswith("rank 1: 100% outside MPI")
    page.press("[", "]")
    assert sum(functions(page).values()) == pytest.approx(SECONDS * RANKS, rel=0.01)
    page.press(Keys.ESCAPE)
    assert "prepare" in functions(page)

    page.open(program().write(page.work / "plain.cubex"), part="history")
    assert "no history" in page["#part-history"].text
