import pytest

from sampled import compiled


@pytest.fixture(scope="session")
def split(new_workspace):
    return compiled(new_workspace(), ["instr", "gcc"], "split.c", output="split")


@pytest.fixture(scope="session")
def plain_split(new_workspace):
    return compiled(new_workspace(), ["gcc"], "split.c", output="split")
