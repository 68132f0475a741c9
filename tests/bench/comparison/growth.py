"""How the time and memory of a whole run under instr grow, with every visit kept."""
import dataclasses

from comparison.programs import Program, probe
from comparison.tables import Column, Row, Table, row_of
from comparison.tools import INSTR, Tool
from comparison.trials import Plan, Series, take_turns

TIME = Column("time_ratio", "x time", ".1f", shows_interval=True)
MEMORY = Column("memory_ratio", "x memory", ".1f")
SMALL_TIME, LARGE_TIME = Column("small_ms", "from ms", ".0f"), Column("large_ms", "to ms", ".0f")
SMALL_PEAK, LARGE_PEAK = Column("small_mb", "from MB", ".1f"), Column("large_mb", "to MB", ".1f")
GOALS = {TIME: 12, MEMORY: 12}


def _sized(what: str, size: int) -> tuple[Program, ...]:
    program = probe("growth.c", "-pthread", hooks_every_function=True)
    return tuple(dataclasses.replace(program, arguments=(what, str(each))) for each in (size, 10 * size))


CASES = {"2,000 functions": (probe("functions.c", "-O0"), probe("functions.c", "-O0", "-DTENFOLD")),
         "20,000 call paths": _sized("paths", 20_000),
         "200 threads": _sized("threads", 200),
         "2,000,000 events": _sized("events", 2_000_000)}


def _row(plan: Plan, case: str, tool: Tool) -> Row:
    small, large = (Series(program, tool.in_mode("exact")) for program in CASES[case])
    take_turns(plan, [small, large], plan.rounds)
    return row_of(case, [small, large], lambda: {
        TIME: [more.wall / less.wall for less, more in zip(small.runs, large.runs)],
        MEMORY: [more.peak / less.peak for less, more in zip(small.runs, large.runs)],
        SMALL_TIME: [1e3 * use.wall for use in small.runs], LARGE_TIME: [1e3 * use.wall for use in large.runs],
        SMALL_PEAK: [use.peak for use in small.runs], LARGE_PEAK: [use.peak for use in large.runs]}, GOALS)


def growth(plan: Plan) -> Table:
    """wall time and peak memory at ten times the size, the writing at the end included"""
    return Table(growth.__doc__, [_row(plan, case, tool) for case in CASES for tool in plan.tools
                                  if tool.build == INSTR.build])
