"""The build refuses a header of another layer. Each case adds one to a compile of the real build."""
import os
import pathlib
import re
import shlex

import pytest


def compile_with(work, build, source, header, status):
    commands = work.run("ninja", "-C", build, "-t", "commands").stdout.splitlines()
    words = next(shlex.split(command) for command in commands if command.endswith(f"/{source}"))
    for option in "-MF", "-o":
        words[words.index(option) + 1] = work / f"output{option}"
    return work.run(*words[:-1], "-fsyntax-only", "-w", "-include", header, words[-1], status=status).stderr


@pytest.mark.parametrize("source, header, forbidden", [
    ("analysis/score/score.c", "adapter.h", "measurement/api/adapter.h"),
    ("analysis/score/score.c", "../runtime/base/arena.h", "measurement/runtime/base/arena.h"),
    ("analysis/analyze/main.c", "../../report/page/calls.h", "analysis/report/page/calls.h"),
    ("analysis/analyze/base/program.c", "scenarios.h", "analysis/analyze/replay/scenarios.h"),
    ("analysis/report/findings/files.c", "views.h", "analysis/report/views/views.h"),
    ("analysis/profile/teams.c", "../trace/omissions.h", "analysis/trace/omissions.h"),
    ("analysis/trace/walk.c", "../profile/profile.h", "analysis/profile/profile.h"),
    ("analysis/trace/walk.c", "trace_profile.h", "analysis/trace/to_profile/trace_profile.h"),
    ("analysis/common/formatting.c", "../trace/omissions.h", "analysis/trace/omissions.h"),
    ("instrumenter/base/files.c", "sampling.h", "measurement/api/sampling.h"),
    ("instrumenter/base/files.c", "../overlay/preload.h", "instrumenter/overlay/preload.h"),
    ("measurement/experiment/filter/match.c", "adapter.h", "measurement/api/adapter.h"),
    ("measurement/runtime/base/arena.c", "../../analysis/common/terminal.h", "analysis/common/terminal.h"),
    ("measurement/runtime/base/arena.c", "model/node.h", "measurement/runtime/model/node.h"),
    ("measurement/runtime/trace/locks.c", "profile/tree.h", "measurement/runtime/profile/tree.h"),
    ("measurement/experiment/write/unify.c", "trace_write.h", "measurement/experiment/otf2/trace_write.h"),
    ("measurement/experiment/wire.c", "filter/filter.h", "measurement/experiment/filter/filter.h"),
    ("adapters/openmp/tool.c", "gomp/throttling.h", "adapters/openmp/gomp/throttling.h"),
    ("adapters/sampling/kernel.c", "base/arena.h", "measurement/runtime/base/arena.h"),
    ("adapters/user/user.c", "../experiment/layout.h", "measurement/experiment/layout.h")])
def test_a_header_of_another_layer_fails_the_compile(work, pytestconfig, source, header, forbidden):
    said = compile_with(work, pytestconfig.getoption("build").resolve(), source, header, status=1)
    assert f"{source}: error: its layer may not include {forbidden}\n" in said


def test_a_header_of_the_libraries_does_not(work, pytestconfig):
    assert compile_with(work, pytestconfig.getoption("build").resolve(), "analysis/score/score.c", "layout.h", 0) == ""


def test_no_two_folders_include_each_other(work, pytestconfig):
    """By the build's own record of headers, so also for folders that share/keep-layers does not order."""
    root = pathlib.Path(__file__).resolve().parents[2]
    includes = set()
    for unit in work.run("ninja", "-C", pytestconfig.getoption("build").resolve(), "-t", "deps").stdout.split("\n\n"):
        files = {pathlib.Path(os.path.normpath(line.strip())) for line in unit.splitlines()[1:] if str(root) in line}
        for file in filter(pathlib.Path.exists, files):
            for name in re.findall(r'^#\s*include "(.*)"', file.read_text(), re.MULTILINE):
                if not (file.parent / name).exists() or "/" in name:
                    tail = "/" + name.replace("../", "")
                    includes |= {(file.parent, each.parent) for each in files if str(each).endswith(tail)}
    assert (root / "measurement/runtime/job", root / "measurement/runtime/base") in includes
    assert [(one, other) for one, other in includes if one != other and (other, one) in includes] == []


def test_only_arch_knows_the_cpu():
    """Assembly that only names a symbol, gives it a version or holds data is the same on all of them."""
    signs = re.compile(r"__(x86_64|i386|amd64|aarch64|arm|ARM|powerpc|PPC|riscv|s390)|__builtin_ia32|intrin\.h>|cpuid|"
                       r"\bR_(X86_64|AARCH64|PPC64)_|\buc_mcontext|\(\(naked|CMAKE_SYSTEM_PROCESSOR|"
                       r"\b(__)?asm(__)?\s*(volatile|__volatile__)|\b(__)?asm(__)?\s*\([^;]*(%|\.text)")
    root = pathlib.Path(__file__).resolve().parents[2]
    product = ("adapters", "analysis", "include", "instrumenter", "measurement")
    found = {str(path.relative_to(root)) for folder in product
             for path in (root / folder).rglob("*") if path.is_file() and signs.search(path.read_text())}
    assert "measurement/runtime/arch/aarch64/entries.c" in found
    assert [path for path in found if not path.startswith("measurement/runtime/arch/")] == []
