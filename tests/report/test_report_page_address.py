"""The page keeps its place in its address."""
import pytest
from selenium.webdriver import Keys

from harness.made_profile import Call
from page import in_both_browsers, write_page
from reporting import program


@pytest.fixture(scope="module")
def wide(new_workspace):
    """A page with more paths and functions than fit the window."""
    work = new_workspace()
    calls = [Call(f"step{number}", number + 1, [100.0 - number, 1.0], [Call("shared/?#%", 1, [1.0, 2.0])])
             for number in range(80)]
    return write_page(work, program(*calls, threads=(1, 1)).write(work / "job.cubex"))


@pytest.fixture(scope="module")
def traced(new_workspace, ring):
    return write_page(new_workspace(), ring)


def what_is_seen(page):
    return page.run("""
        const all = selector => [...document.querySelectorAll(selector)];
        const list = document.querySelector(".tree");
        return {text: document.querySelector("main").textContent, scroll: Math.round(scrollY), list: list?.scrollTop,
                pictures: all("canvas").map(each => each.toDataURL()), search: all("input").map(each => each.value),
                marks: all("[aria-pressed=true], [aria-selected=true], [aria-sort]").map(each => each.outerHTML)};""")


def assert_is_kept(page, untouched):
    seen, address = what_is_seen(page), page.address
    assert seen != untouched
    page.go("io")
    page.back()
    assert what_is_seen(page) == seen
    page.reload()
    assert what_is_seen(page) == seen
    page.show(page.file, address)
    assert what_is_seen(page) == seen
    return seen


@in_both_browsers
def test_the_tree_keeps_selection_search_scroll_and_zoom(page, wide):
    page.show(wide, "tree")
    untouched = what_is_seen(page)
    page.press("/", "sha")
    page.repeat("Enter", 40)
    page.press(Keys.UP * 2, Keys.LEFT, Keys.LEFT, Keys.ENTER, on=".tree")
    page.click("Self")
    page.run("document.querySelector('.tree').scrollTop += 30; scrollTo(0, 70)")
    page.press()
    seen = assert_is_kept(page, untouched)
    assert page["#selected"].text == "step39" and seen["scroll"] == 70 and seen["list"] > 500


def test_a_table_keeps_its_sort_length_and_scroll(page, wide):
    page.show(wide, "flat")
    untouched = what_is_seen(page)
    page.click("Visits")
    page.click("Visits")
    page[".more"].click()
    page.run("scrollTo(0, 900)")
    page.press()
    seen = assert_is_kept(page, untouched)
    assert seen["scroll"] == 900 and len(page.texts("tbody tr")) == 83
    page.click("shared/?#%")
    assert page["#selected"].text == "shared/?#%"
    page.click("Functions")
    assert page["[aria-sort=ascending]"].text == "Visits"


@in_both_browsers
def test_the_timeline_keeps_its_range_row_and_layers(page, traced):
    page.show(traced, "timeline")
    untouched = what_is_seen(page)
    page.click("Waits")
    page.press("+++", Keys.RIGHT, Keys.DOWN, on="#lanes")
    assert_is_kept(page, untouched)
    assert "Call stack of rank 1" in page["main"].text


@in_both_browsers
def test_more_changes_than_a_browser_takes_end_in_the_right_address(page, wide):
    page.show(wide, "tree/0")
    page.driver.execute_async_script("""
        (async () => {
          for (const key of [...Array(150).fill(["End", "Home"]).flat(), "ArrowDown"])
            await document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key}));
        })().then(arguments[0]);""")
    page.press()
    page.reload()
    assert page["#selected"].text == "main"


@in_both_browsers
def test_a_malformed_address_does_no_harm(page, traced):
    page.show(traced)
    for address, expected in {
        "tree/%": ".row .name", "tree/find": ".row .name", "tree/find/%E0": ".row .name", "tree/length": ".row .name",
        "tree/99999?zoom=1e99&toggled=7.x.99999&list=-5&spread=no&scroll=z": ".row .name", "tree/1?zoom=0.5": "#flame",
        "%": ".tile", "constructor": ".tile", "summary?finding=%": ".tile", "ranks/%zz": "tbody tr",
        "flat?sort.functions=__proto__.up&rows.functions=-3": "tbody tr", "mpi?matrix=%00": "#matrix",
        "timeline?from=9&to=-1e308&row=2.5": "#stack", "timeline?from=1e308&to=1e308&row=99&hide=.": "#stack",
    }.items():
        page.go(address)
        assert page.box(f"main {expected}")["height"] > 0 and "NaN" not in page["main"].text, address
