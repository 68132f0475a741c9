"""Reads instr-score's output the way scripts for scorep-score do: by its labels, and by splitting rows at blanks."""
import collections
import re

Row = collections.namedtuple("Row", "flag group max_buf visits seconds")
ROW = re.compile(r" ([ +*-]) +([A-Z]+) +([\d,]+) +([\d,]+)(?: +[\d,]+)? +(-?\d+\.\d\d) +-?\d+\.\d +-?\d+\.\d\d  (.*)")


class Score:
    def __init__(self, work, *arguments):
        process = work.run("instr-score", *arguments)
        self.text, self.errors = process.stdout, process.stderr
        lines = self.text.splitlines()
        self.estimates = [line.split(":")[1].strip() for line in lines[1:4]]
        self.remarks = "\n".join(line for line in lines if line.startswith("#"))
        self.tables = [{}]
        for line in lines[8:]:
            if not line:
                self.tables.append({})
            elif not line.startswith("#"):
                flag, group, max_buf, visits, seconds, name = ROW.fullmatch(line).groups()
                counts = (int(count.replace(",", "")) for count in (max_buf, visits))
                self.tables[-1][name] = Row(flag, group, *counts, float(seconds))
        self.tables = [table for table in self.tables if table]
        self.groups, self.regions = self.tables[0], self.tables[-1]

    def visits(self):
        return {name: row.visits for name, row in self.regions.items()}

    def filtered(self):
        return {name for name, row in self.regions.items() if row.flag == "+"}


def refusal(work, *arguments, status=1, before=()):
    """The one line that instr-score prints instead of a table."""
    process = work.run(*before, "instr-score", *arguments, status=status, timeout=60)
    assert process.stdout == ""
    assert re.fullmatch(r"instr-score: [^\n]+\n", process.stderr), process.stderr
    return process.stderr
