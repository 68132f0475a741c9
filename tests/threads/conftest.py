import functools

import pytest


@pytest.fixture(scope="session")
def built(new_workspace):
    """Gives the path of a program of tests/programs/threads, built once through instr."""
    @functools.cache
    def build(compiler, source, *flags):
        work = new_workspace()
        return work / work.build(compiler, f"threads/{source}", *flags)
    return build
