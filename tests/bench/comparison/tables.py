"""The figures, as tables for people and as JSON."""
import dataclasses
from collections.abc import Callable, Iterable, Sequence

from common.process import Failure
from common.spread import Spread, spread_of
from comparison.trials import Series


@dataclasses.dataclass(frozen=True)
class Column:
    key: str
    heading: str
    style: str
    shows_interval: bool = False


@dataclasses.dataclass(frozen=True)
class Row:
    case: str
    tool: str
    figures: dict[Column, Spread]
    goals: dict[Column, float]  # the most that a median may be
    failure: str | None
    records: str

    def verdicts(self) -> dict[Column, str]:
        return {column: "not measured" if column not in self.figures
                else "met" if self.figures[column].median <= most else "missed" for column, most in self.goals.items()}


@dataclasses.dataclass(frozen=True)
class Table:
    title: str
    rows: Sequence[Row]


def row_of(case: str, sources: Sequence[Series], figures: Callable[[], dict[Column, Iterable[float]]],
           goals: dict[Column, float] | None = None, records: str = "") -> Row:
    """The row of the first series' tool. It has figures only if none of the series has failed."""
    failure, spreads = next((series.failure for series in sources if series.failure), None), {}
    try:
        if not failure:
            spreads = {column: spread_of(values) for column, values in figures().items()}
    except Failure as cause:
        failure = str(cause)
    return Row(case, sources[0].tool.name, spreads, goals or {}, failure, records)


def _cell(row: Row, column: Column) -> str:
    if column not in row.figures:
        return ""
    return format(row.figures[column] if column.shows_interval else row.figures[column].median, column.style)


def _goals(row: Row) -> str:
    return "; ".join(f"{column.heading} {row.goals[column]:g}: {verdict}" for column, verdict in row.verdicts().items())


def as_text(table: Table) -> str:
    fullest_first = sorted(table.rows, key=lambda row: -len(row.figures))
    columns = list(dict.fromkeys(column for row in fullest_first for column in row.figures))
    lines = [["", "tool", *(column.heading for column in columns), "goal, at most", "records"]]
    lines += [[row.case if not above or above.case != row.case else "", row.tool,
               *(_cell(row, column) for column in columns), _goals(row), row.records]
              for above, row in zip([None, *table.rows], table.rows)]
    widths = [max(map(len, cells)) if any(cells[1:]) else 0 for cells in zip(*lines)]
    aligned = [str.ljust] * 2 + [str.rjust] * len(columns) + [str.ljust] * 2
    text = [table.title]
    for cells, row in zip(lines, [None, *table.rows]):
        shown = [align(cell, width) if width else "" for cell, width, align in zip(cells, widths, aligned)]
        if row and row.failure:
            shown[2:] = [f"FAILED, {row.failure}"]
        text.append("  " + "  ".join(filter(None, shown)).rstrip())
    return "\n".join(text)


def as_data(table: Table) -> dict:
    return {"title": table.title, "rows": [
        {"case": row.case, "tool": row.tool, "records": row.records, "failure": row.failure,
         "figures": {column.key: dataclasses.asdict(spread) for column, spread in row.figures.items()},
         "goals": {column.key: {"most": row.goals[column], "verdict": verdict}
                   for column, verdict in row.verdicts().items()}} for row in table.rows]}
