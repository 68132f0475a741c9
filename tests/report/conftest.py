import pytest

from reporting import build


@pytest.fixture(scope="session")
def ring(new_workspace):
    """A traced and analysed experiment: three ranks pass messages on, five times."""
    work = new_workspace()
    program = build(work, work.mpi("openmpi").cc, "ring.c")
    work.measure(*work.launcher("openmpi", 3), program, 5, env={"INSTR_ENABLE_TRACING": "true"})
    work.run("instr-analyze", "experiment")
    return work / "experiment"
