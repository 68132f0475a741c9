import pytest

import browser
from page import Page
from reporting import build


@pytest.fixture(scope="session")
def driver(pytestconfig):
    with getattr(browser, pytestconfig.getoption("browser"))() as started:
        yield started


@pytest.fixture
def page(driver, work):
    """No script may fail."""
    yield Page(driver, work)
    assert browser.errors(driver) == []


@pytest.fixture(scope="session")
def ring(new_workspace):
    """A traced and analysed experiment: three ranks pass messages on, five times."""
    work = new_workspace()
    program = build(work, work.mpi("openmpi").cc, "ring.c")
    work.measure(*work.launcher("openmpi", 3), program, 5, env={"INSTR_ENABLE_TRACING": "true"})
    work.run("instr-analyze", "experiment")
    return work / "experiment"


@pytest.fixture(scope="session")
def programs(new_workspace):
    """Builds each program when it is first needed."""
    built = {}

    def get(source):
        if source not in built:
            work = new_workspace()
            compiler = work.mpi("openmpi").cc if source in ("ranks.c", "hybrid.c") else "gcc"
            flags = {"threads.c": ["-fopenmp"], "hybrid.c": ["-fopenmp"], "pthreads.c": ["-pthread"],
                     "causes.c": ["-pthread"]}.get(source, [])
            options = ["--io", "--memory"] if source == "serial.c" else []
            built[source] = build(work, compiler, source, *flags, options=options)
        return built[source]
    return get
