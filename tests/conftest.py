"""The end-to-end tests use the product as a user does: from an installed prefix, each in a directory of its own."""
import fcntl
import pathlib

import pytest

from harness.workspace import Toolchain, Workspace


def pytest_addoption(parser):
    parser.addoption("--prefix", required=True, type=pathlib.Path, help="where instr is installed")
    parser.addoption("--build", type=pathlib.Path, help="its build directory, from which a package is made")
    parser.addoption("--toolchain", type=pathlib.Path, help="a prefix whose compilers and MPI replace the system's")
    parser.addoption("--browser", default="chromium", choices=["chromium", "firefox"], help="for the tests of the page")
    parser.addoption("--python", default="/usr/bin/python3", help="the interpreter that tests/python measures")


def pytest_collection_modifyitems(items):
    """Tests that run alone come last, so that they hold up no others."""
    items.sort(key=lambda item: item.get_closest_marker("alone") is not None)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    with open(__file__) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if item.get_closest_marker("alone") else fcntl.LOCK_SH)
        yield


@pytest.fixture(scope="session")
def new_workspace(pytestconfig, tmp_path_factory):
    """Makes workspaces, for fixtures that share one build among several tests."""
    toolchain = Toolchain(pytestconfig.getoption("toolchain"), tmp_path_factory.mktemp("binutils"))
    return lambda: Workspace(tmp_path_factory.mktemp("work"), pytestconfig.getoption("prefix").resolve(), toolchain)


@pytest.fixture
def work(new_workspace):
    return new_workspace()
