"""The page in a browser, used as a reader uses it."""
import itertools
import re

import pytest
from selenium.webdriver import ActionChains

from browser import settle

NUMBERS = itertools.count()
SECONDS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1}
TIME = r"[\d.,]+ [nµm]?s\b"

in_both_browsers = pytest.mark.in_both_browsers


def seconds(text):
    number, unit = text.split()
    return float(number.replace(",", "")) * SECONDS[unit]


def time_after(words, text):
    found = re.search(rf"{words}({TIME})", text)
    assert found, text
    return seconds(found[1])


def write_page(work, experiment, *options):
    file = work / f"page-{next(NUMBERS)}.html"
    work.run("instr-report", "--html", file, *options, experiment)
    return file


class Page:
    def __init__(self, driver, work):
        self.driver, self.work, self.file = driver, work, None

    def open(self, experiment, *options, part=""):
        self.show(write_page(self.work, experiment, *options), part)

    def show(self, file, part=""):
        """Loads it anew, as somebody does who is sent the address."""
        self.file = file
        self.driver.get("about:blank")  # also because Marionette awaits no load between addresses that end alike
        self.driver.get(f"{file.as_uri()}#{part}")
        settle(self.driver)

    def go(self, part):
        self.run("location.hash = arguments[0]", part)
        settle(self.driver)

    def back(self):
        self.driver.back()
        settle(self.driver)

    def reload(self):
        self.driver.refresh()
        settle(self.driver)

    @property
    def address(self):
        return self.run("return location.hash.slice(1)")

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def __getitem__(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)", selector)

    def box(self, selector):
        return self.run("return document.querySelector(arguments[0]).getBoundingClientRect().toJSON()", selector)

    def is_in_view(self, selector):
        """Whether it is within the window, and not scrolled out of a list."""
        return self.run("""
            const node = document.querySelector(arguments[0]), {left, top, bottom} = node.getBoundingClientRect();
            return [top + 2, bottom - 2].every(y => node.contains(document.elementFromPoint(left + 8, y)));""",
                        selector)

    @property
    def tip(self):
        return self.run("const tip = document.getElementById('tooltip'); return tip.hidden ? '' : tip.textContent")

    def press(self, *keys, on=None):
        """Gives the tooltip. `on` gets the focus first."""
        if on:
            self.run("document.querySelector(arguments[0]).focus()", on)
        if keys:
            ActionChains(self.driver).send_keys(*keys).perform()
        settle(self.driver)
        return self.tip

    def read_along(self, key):
        """The tooltip, and those that follow from one key until it leads no further."""
        return self.run("""
            const tip = document.getElementById("tooltip"), all = [];
            for (; tip.textContent !== all.at(-1);
                 document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key: arguments[0]})))
              all.push(tip.textContent);
            return all;""", key)

    def repeat(self, key, count):
        """Faster than real keys."""
        self.run("""for (let count = 0; count < arguments[1]; count++)
                      document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key: arguments[0]}));""",
                 key, count)
        return self.press()

    def click(self, text):
        self.driver.find_element("xpath", f"//*[self::a or self::button][.='{text}'][not(@hidden)]").click()
        settle(self.driver)

    def point(self, selector, x, y):
        """Moves the pointer to these shares of an element's width and height, and gives the tooltip."""
        box = self.box(selector)
        return self.point_at(selector, x * box["width"], y * box["height"])

    def point_at(self, selector, x, y):
        """The same in pixels."""
        box = self.box(selector)
        if not 0 <= box["top"] + y < self.run("return innerHeight"):
            self.run("scrollBy(0, arguments[0] - innerHeight / 2)", box["top"] + y)
            settle(self.driver)
            box = self.box(selector)
        actions = ActionChains(self.driver, duration=0)
        for place in ((0, 0), (round(box["left"] + x), round(box["top"] + y))):
            actions.w3c_actions.pointer_action.move_to_location(*place)
        actions.perform()
        return self.tip

    def picture(self, selector):
        return self.run("return document.querySelector(arguments[0]).toDataURL()", selector)
