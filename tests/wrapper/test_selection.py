"""Which functions get hooks."""
import re

import pytest

from twins import C_COMPILERS, with_programs

each_compiler = pytest.mark.parametrize("cc", C_COMPILERS)
KEPT = dict.fromkeys(["kept_loop", "kept_long_constant_loop", "kept_macro_loop", "kept_printer", "kept_external",
                      "kept_add_all"], 2)


@pytest.fixture
def work(work):
    return with_programs(work)


def visits(work, start=""):
    """By bare name, for the functions whose names start so."""
    names = ((re.search(r"(\w*)(<.*>)?(\(.*)?$", name)[1], count)
             for name, count in work.measure("./a.out").by_region().items())
    return {name: count for name, count in names if name.startswith(start)}


def write_filter(work, rules):
    (work / "filter").write_text(f"INSTR_REGION_NAMES_BEGIN\n{rules}\nINSTR_REGION_NAMES_END\n")
    return "--instrument-filter=filter"


@each_compiler
def test_short_functions_are_left_out_of_c(work, cc):
    said = work.run("instr", "--verbose", cc, "-O2", "selection.c", "-lm").stderr
    assert visits(work, ("kept", "short")) == KEPT
    assert re.search(r"left out short_norm \(selection.c:14\).*: it is short", said)
    assert "kept kept_loop (selection.c:27): it has a loop" in said
    assert "kept kept_printer (selection.c:45): it calls printf" in said


@pytest.mark.parametrize("cxx", ["g++", "clang++"])
def test_short_functions_are_left_out_of_cxx(work, cxx):
    assert "cannot select" not in work.run("instr", cxx, "-O2", "selection.cpp").stderr
    assert visits(work, ("kept", "short", "operator", "size")) == {"kept_scale": 2, "kept_sum": 2}


@pytest.mark.parametrize("cxx", ["g++", "clang++"])
def test_templates_are_judged_by_the_sizes_of_their_instances(work, cxx):
    said = work.run("instr", "--verbose", cxx, "-O2", "-std=c++17", "sizes.cpp").stderr
    assert set(re.findall(r"left out \S*((?:short|kept)_\w+)", said)) == \
        {"short_counted", "short_range", "short_product", "short_lambda", "short_free"}
    # Clang may inline a template that has no loop of its own.
    without_loop = {"kept_long_algorithm", "kept_slow_lambda"} if cxx == "g++" else set()
    assert set(visits(work, ("kept", "short"))) == \
        {"kept_in_one_instance", "kept_run_time_bound", "kept_callee"} | without_loop


def test_a_large_instance_keeps_its_hooks_wherever_it_is_called_from(work):
    said = work.run("instr", "--verbose", "g++", "-O2", "-std=c++17", "unseen_instances.cpp").stderr
    assert re.findall(r"left out (\S+)", said) == ["Small<>::operator()"]
    visited = " ".join(work.measure("./a.out").by_region())
    for name in ("Made<5000>::Made", "Functor<5000>::operator()", "Virtual<5000>::run", "initial<5000>", "fill_rows"):
        assert name in visited


def test_a_template_is_kept_though_its_name_holds_a_short_functions(work):
    (work / "apply.cpp").write_text("""
        inline int twice(int x) { return 2 * x; }
        template <int (*f)(int)> int apply(int n) { int sum = 0; while (n--) sum += f(n); return sum; }
        int main(int argc, char **) { return apply<twice>(argc); }""")
    work.run("instr", "g++", "-O2", "apply.cpp")
    assert [count for name, count in work.measure("./a.out").by_region().items() if "apply<" in name] == [1]


def test_gcc_tells_short_functions_from_kept_ones_of_the_same_name(work):
    said = work.run("instr", "g++", "-O2", "-std=c++17", "-Wall", "-Wextra", "-pedantic", "-MMD", "namesakes.cpp",
                    "-o", "a.out").stderr
    assert said == ""
    assert (work / "a.d").read_text() == "a.out: namesakes.cpp\n"
    visited = work.measure("./a.out").by_region()
    assert [name for name in visited if "(" in name and "long" not in name] == ["by_macro(int)"]
    assert len([name for name in visited if "long" in name]) == 11


@pytest.mark.parametrize("definition, is_left_out", [
    ("inline int ns :: Box<1> :: get", True), ("inline int ns::Box<1>\n::get", True),
    ("inline int ns::Box<1>:: // why\nget", False), ("inline int IN_NS Box<1>::get", False),
    ("inline int ns::BOX(1)::get", False), ("inline int ns::Box<(2 > 1)>::get", False),
    ("inline int ::ns::Box<1>::get", False), ("inline int ns:: /* why */ Box<1>::get", False),
    ("using namespace ns; inline int Box<1>::get", True), ("using One = ns::Box<1>; inline int One::get", True)])
def test_a_namesake_builds_however_its_scope_is_written(work, definition, is_left_out):
    (work / "scope.cpp").write_text("""
        #define IN_NS ns::
        #define BOX(n) Box<n>
        namespace ns {
        template <int> struct Box;
        template <> struct Box<1> { int get(int); int get(long n) { while (n > 0) n -= 2; return n; } };
        }
        %s(int n) { return n; }
        int main(int argc, char **) { return ns::Box<1>().get(argc) + ns::Box<1>().get(1L); }""" % definition)
    assert work.run("instr", "g++", "-O2", "scope.cpp").stderr == ""
    assert sum("get" in name for name in work.measure("./a.out").by_region()) == 2 - is_left_out


def test_a_namesake_may_define_its_result_type(work):
    (work / "type.c").write_text("""
        static enum { EVEN, ODD } parity(int n) { return n % 2; }
        int parity_sum(int n) { int sum = 0; while (n--) sum += parity(n); return sum; }""")
    assert work.run("instr", "gcc", "-O2", "-Werror", "-c", "type.c").stderr == ""


@each_compiler
def test_select_all(work, cc):
    work.run("instr", "--select=all", cc, "-O2", "selection.c", "-lm")
    assert visits(work) == KEPT | {"main": 1, "add": 2, "short_norm": 2, "short_square": 6}


@each_compiler
@pytest.mark.parametrize("flags", [["-O2"], ["-O0", "-fgnu89-inline"]])
def test_filter(work, cc, flags):
    option = write_filter(work, "EXCLUDE kept_*loop kept_external INCLUDE kept_macro_loop")
    before = (work / "selection.c").read_bytes()
    assert work.run("instr", option, cc, *flags, "-MMD", "selection.c", "-lm", "-o", "a.out").stderr == ""
    assert visits(work, "kept") == {"kept_macro_loop": 2, "kept_printer": 2, "kept_add_all": 2}
    assert (work / "selection.c").read_bytes() == before
    assert (work / "a.d").read_text() == "a.out: selection.c\n"


@pytest.mark.parametrize("cxx", ["g++", "clang++"])
def test_filter_in_cxx(work, cxx):
    work.run("instr", write_filter(work, "EXCLUDE mesh::Domain::*"), cxx, "-O2", "selection.cpp")
    assert visits(work, "kept") == {"kept_sum": 2}


def test_filter_in_fortran(work):
    work.run("instr", write_filter(work, "EXCLUDE sums::twice"), "gfortran", "-O2", "sums.f90", "use_sums.f90")
    assert visits(work, ("triangle", "twice")) == {"triangle": 3}


def test_short_pure_procedures_are_left_out_of_fortran(work):
    said = work.run("instr", "--verbose", "gfortran", "-O2", "purity.F90").stderr
    assert re.search(r"left out purity::short_gas \(purity.F90:\d+\): it is short", said)
    defined = set(re.findall(r"(?:function|subroutine|BODY\() ?((?:kept|short)\w+)", (work / "purity.F90").read_text()))
    assert set(visits(work, ("kept", "short"))) == {name for name in defined if "kept" in name}
    work.run("instr", "--select=all", "gfortran", "-O2", "purity.F90")
    assert set(visits(work, ("kept", "short"))) == defined


def test_misread_code_keeps_its_hooks(work):
    work.run("instr", "gcc", "-O2", "misread.c")
    assert visits(work, "loop") == {"loop_over_unknown_type": 1, "loop_in_nested_function": 1, "loop_only_for_gcc": 1}


def test_loops_under_conditions_on_the_compiler_keep_their_hooks(work):
    work.run("instr", "gcc", "-O2", "conditions.c")
    assert visits(work, ("loop", "short")) == {"loop_under_a_macro": 1, "loop_under_two_lines": 1, "loop_in_header": 1}


@pytest.mark.parametrize("option", [["-Xpreprocessor", "-DLONG"], ["-Wp,-UX,-DLONG"], ["--define-macro", "LONG"]])
def test_every_way_to_define_a_macro_is_seen(work, option):
    (work / "macro.c").write_text("""
        static int kernel(int n) {
        #ifdef LONG
            while (n > 0) n -= 2;
        #endif
            return n;
        }
        int main(int argc, char **argv) { return kernel(argc + 1); }""")
    work.run("instr", "gcc", "-O2", *option, "macro.c")
    assert visits(work, "kernel") == {"kernel": 1}


@each_compiler
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_the_resolver_of_an_ifunc_runs_without_hooks(work, cc, level):
    (work / "ifunc.c").write_text("""
        static int count_down(int n) { while (n > 0) n -= 2; return n; }
        int (*resolve(void))(int) { return count_down; }
        int chosen(int) __attribute__((ifunc("resolve")));
        int (*volatile bound_at_load)(int) = chosen;
        int main(int argc, char **argv) { return bound_at_load(argc + 1); }""")
    work.run("instr", cc, level, "ifunc.c")
    assert visits(work) == {"main": 1, "count_down": 1}


@pytest.mark.parametrize("cxx", ["g++", "clang++"])
def test_a_template_with_a_loop_shows_for_each_lambda(work, cxx):
    (work / "forall.cpp").write_text("""
        volatile int sink;
        template <class Body> void forall(int n, Body body) { for (int i = 0; i < n; i++) body(i); }
        int main(int argc, char **) {
            forall(argc, [](int i) { sink = i; });
            forall(argc, [](int i) { sink = -i; });
            forall(argc, [](int i) { sink = i * i; });
        }""")
    work.run("instr", cxx, "-O2", "forall.cpp")
    assert sum(count for name, count in work.measure("./a.out").by_region().items() if "forall<" in name) == 3


@pytest.mark.parametrize("cxx", ["g++", "clang++"])
def test_range_loops_are_seen_under_cxx20(work, cxx):
    work.run("instr", cxx, "-O2", "-std=c++20", "ranges.cpp")
    assert visits(work, "over") == {"over_vector": 1, "over_span": 1}


def test_the_limits_of_the_c_library_are_known(work):
    (work / "limits.c").write_text("""
        #include <limits.h>
        static int short_limit(void) { return PATH_MAX; }
        int main(void) { return short_limit() < 256; }""")
    assert work.run("instr", "gcc", "-O2", "limits.c").stderr == ""
    assert visits(work) == {"main": 1}


def test_a_failed_parse_is_told_and_loses_nothing(work):
    (work / "only_gcc.h").write_text('#ifdef __clang__\n#include "missing.h"\n#endif\n')
    said = work.run("instr", "gcc", "-O2", "-include", "only_gcc.h", "selection.c", "-lm").stderr
    assert "cannot select the functions of selection.c" in said and "missing.h" in said and "slower" in said
    assert visits(work, ("kept", "short_norm")) == KEPT | {"short_norm": 2}


@pytest.mark.parametrize("name, flags, text", [
    ("parts.f", [], "      SUBROUTINE\n     &  LEFT\n     &OUT\nC     SUBROUTINE LEFTOUT2\n      END\n"
                    "      REAL*8 FUNCTION STAYS()\n      STAYS = 1\n      END\n"
                    "      REAL*8 STAYS\n      CALL LEFTOUT\n      PRINT *, STAYS()\n      END\n"),
    ("parts.f", ["-ffree-form"], "subroutine &\n& left&\n&out; end\nreal(8) function stays(); stays = 1; end\n"
                                 "real(8) stays\ncall leftout; print *, stays(), 'subroutine leftout2'\nend\n")])
def test_a_filter_finds_fortran_procedures_in_either_form(work, name, flags, text):
    (work / name).write_text(text)
    assert work.run("instr", write_filter(work, "EXCLUDE leftout"), "gfortran", *flags, name).stderr == ""
    assert visits(work, ("left", "stays")) == {"stays": 1}


@pytest.mark.parametrize("level, short", [("-O0", {"short_twice": 1}), ("-O2", {})])
def test_a_path_may_hold_that_of_a_system_directory(work, level, short):
    place = work / "usr/include/linux"
    place.mkdir(parents=True)
    (place / "own.h").write_text("static int kept_down(int n) { while (n > 0) n -= 2; return n; }")
    (place / "own.c").write_text("""
        #include <byteswap.h>
        #include "own.h"
        static int short_twice(int n) { return 2 * n; }
        int main(int argc, char **argv) { return bswap_32(kept_down(short_twice(argc))); }""")
    assert work.run("instr", "gcc", level, place / "own.c").stderr == ""
    assert visits(work) == {"main": 1, "kept_down": 1} | short
