import pytest


@pytest.fixture(scope="session")
def hello(new_workspace):
    """A small instrumented program, by its absolute path."""
    work = new_workspace()
    return work / work.build("gcc", "core/hello.c")
