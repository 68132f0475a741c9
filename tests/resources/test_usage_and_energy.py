"""What every run records. The energy counters are files that the tests make, in the kernel's layout."""
import os
import pathlib
import re

import pytest

from harness.survivor import EXPERIMENT, eventually, recovered, run_record

RANGE = 262143328850
RAPL = {"intel-rapl:0": "package-0", "intel-rapl:0:0": "core", "intel-rapl:0:1": "dram",
        "intel-rapl:1": "package-1", "intel-rapl:2": "psys", "intel-rapl-mmio:0": "package-0"}


@pytest.fixture(scope="module")
def obeys(new_workspace):
    work = new_workspace()
    return work / work.build("gcc", "resources/obeys.c")


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".new").write_text(f"{text}\n")
    path.with_suffix(".new").rename(path)


def set_rapl(work, joules):
    for zone, value in joules.items():
        folder = work / "sys/class/powercap" / zone
        put(folder / "name", RAPL[zone])
        put(folder / "max_energy_range_uj", RANGE)
        put(folder / "energy_uj", value * 10**6 % RANGE)


def start(work, program, **env):
    process = work.start(program, env=EXPERIMENT | {"INSTR_SYSFS": work / "sys"} | env)
    assert process.stdout.readline() == "started\n"
    return process


def await_whole_snapshot(work):
    """The first to appear may have begun earlier."""
    (snapshot,) = (work / "experiment").rglob("0.snapshot")
    for _ in range(2):
        before = snapshot.stat().st_mtime_ns
        eventually(lambda: snapshot.stat().st_mtime_ns != before)


def test_times_memory_faults_switches_and_cpus(work):
    program = work.build("gcc", "resources/usage.c", "-pthread")
    first, last, faults, seconds = work.measure(program, env={"INSTR_SYSFS": "none"}).process.stdout.split()
    record = run_record(work)
    (process,) = record["processes"]
    used = process["resources"]
    assert 40 << 20 <= used["peak_memory_bytes"] < 48 << 20
    assert (40 << 20) // os.sysconf("SC_PAGESIZE") <= used["minor_faults"] <= int(faults) + 100
    assert 0.1 <= used["user_seconds"] + used["system_seconds"] <= float(seconds) + 0.05
    assert used["user_seconds"] > 0.05 and process["seconds"] >= 0.15 and used["voluntary_switches"] >= 25
    allowed = re.search(r"Cpus_allowed_list:\s*(\S+)", pathlib.Path("/proc/self/status").read_text())[1]
    assert used["thread_cpus"] == [first, last, allowed]
    assert used["cpu_model"] and f": {used['cpu_model']}\n" in pathlib.Path("/proc/cpuinfo").read_text()
    assert record["energy"] == {} and "energy" not in process


def test_bound_openmp_threads_keep_their_cpus(work):
    (work / "team.c").write_text("int main(void) {\n#pragma omp parallel\n{ volatile int x = 0; } }\n")
    work.run("instr", "gcc", "-fopenmp", "team.c", "-o", "team")
    cpus = [min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))]
    work.measure("./team", env={"OMP_NUM_THREADS": 2, "OMP_PROC_BIND": "close",
                                "OMP_PLACES": ",".join(f"{{{cpu}}}" for cpu in cpus)})
    assert run_record(work)["processes"][0]["resources"]["thread_cpus"] == [str(cpu) for cpu in cpus]


def test_rapl_wraps_twice_and_a_killed_job_keeps_it(work, obeys):
    set_rapl(work, dict.fromkeys(RAPL, 200000))
    with start(work, obeys) as process:
        for package in (400000, 600000):
            set_rapl(work, dict(zip(RAPL, (package, 200007, 200030, 200500, 209000, 200999))))
            await_whole_snapshot(work)
        process.kill()
    recovered(work)
    record = run_record(work)
    energy = record["energy"][record["hosts"][0]]
    assert energy["zones"] == {"package-0": 400000, "package-0/core": 7, "package-0/dram": 30, "package-1": 500,
                               "psys": 9000}
    assert (energy["source"], energy["joules"]) == ("rapl", 400530)
    assert energy["watts"] == pytest.approx(400530 / energy["seconds"])
    assert energy["seconds"] <= record["seconds"] and record["processes"][0]["resources"]["peak_memory_bytes"] > 0


def test_a_wrap_is_seen_without_snapshots(work, obeys):
    set_rapl(work, {"intel-rapl:0": 200000})
    counter = work / "sys/class/powercap/intel-rapl:0/energy_uj"
    with start(work, obeys, INSTR_SNAPSHOTS="false") as process:
        counter.unlink()
        os.mkfifo(counter)

        def opened_by_reader():
            try:
                return os.open(counter, os.O_WRONLY | os.O_NONBLOCK)
            except OSError:
                return None
        pipe = eventually(opened_by_reader)
        set_rapl(work, {"intel-rapl:0": 600000})
        os.write(pipe, b"%d\n" % (400000 * 10**6 % RANGE))
        os.close(pipe)
        process.communicate()
    assert [energy["joules"] for energy in run_record(work)["energy"].values()] == [400000]


def test_crays_counters_come_first_and_a_node_counts_once(work):
    set_rapl(work, {"intel-rapl:0": 5})
    for name, joules in {"energy": 1000, "cpu_energy": 600, "accel0_energy": 50}.items():
        put(work / "sys/cray/pm_counters" / name, f"{joules} J 1600000000000000 us")
    put(work / "next/energy", "1750 J 1600000001000000 us")
    put(work / "next/cpu_energy", "900 J 1600000001000000 us")
    program = work.build(work.mpi("openmpi").cc, "resources/ranks.c")
    work.measure(*work.launcher("openmpi", 2), program, "mv next/* sys/cray/pm_counters",
                 env={"INSTR_SYSFS": work / "sys"})
    record = run_record(work)
    (energy,) = record["energy"].values()
    assert (energy["source"], energy["joules"]) == ("pm_counters", 750)
    assert energy["zones"] == {"node": 750, "cpu": 300, "accel0": 0}
    assert all(process["resources"]["peak_memory_bytes"] > 0 for process in record["processes"])
