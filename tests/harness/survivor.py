"""What is left of a job that has not ended well."""
import json
import re
import time

from harness.cubex import Profile

EXPERIMENT = {"INSTR_EXPERIMENT_DIRECTORY": "experiment"}
TRACED = EXPERIMENT | {"INSTR_ENABLE_TRACING": "true"}


def scored_visits(work):
    """Each region's visits, as instr-score gives them."""
    rows = re.findall(r"^ +(?:USR|COM|MPI|OMP) +[\d,]+ +([\d,]+) +\S+ +\S+ +\S+  (.+)$",
                      work.run("instr-score", "-r", "experiment").stdout, re.MULTILINE)
    return {name: int(visits.replace(",", "")) for visits, name in rows}


def manifest_status(work):
    return re.search(r"^Status: (.*)$", (work / "experiment/MANIFEST.md").read_text(), re.MULTILINE)[1]


def run_record(work):
    return json.loads((work / "experiment/run.json").read_text())


def recovered(work):
    work.run("instr-score", "--recover", "experiment")
    return Profile(work / "experiment/profile.cubex")


def eventually(condition, seconds=60):
    """Gives the first true result of `condition`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result
