import pytest


@pytest.fixture(scope="session")
def built(new_workspace):
    """Builds a file of tests/programs/survival once for each way of building it, and gives the program's path."""
    programs = {}

    def build(compiler, source, *flags, plain=False):
        key = (compiler, source, flags, plain)
        if key not in programs:
            work = new_workspace()
            work.copy(f"survival/{source}")
            wrapper = () if plain else ("instr", "--user", "--select=all")
            work.run(*wrapper, compiler, "-g", "-O1", source, "-o", "program", *flags)
            programs[key] = work / "program"
        return programs[key]
    return build
