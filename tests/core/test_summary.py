"""INSTR_SUMMARY: the report at the end of the job."""
import pytest

SUMMARY = {"INSTR_SUMMARY": "true"}


def test_a_serial_program_ends_with_the_summary_on_stderr(work, hello):
    process = work.measure(hello, env=SUMMARY).process
    assert process.stdout == "hello\n" and "greet" in process.stderr
    assert process.stderr.split("More")[0] == work.run("instr-report", "experiment").stdout.split("More")[0]


def test_the_report_is_not_itself_measured_under_instr_run(work):
    process = work.run("instr-run", "false", env=SUMMARY, status=1)
    assert process.stderr.count("Overhead") == 1
    assert len(list(work.path.iterdir())) == 1


@pytest.mark.parametrize("mpi, merge", [("openmpi", {}), ("mpich", {"INSTR_MERGE": "offline"})])
def test_a_job_has_one_summary_of_all_ranks(work, mpi, merge):
    program = work.build(work.mpi(mpi).cc, "core/ranks.c")
    process = work.measure(*work.launcher(mpi, 3), program, env=SUMMARY | merge).process
    assert process.stdout == "" and process.stderr.count("program: 3 ranks on 1 host") == 1
    assert process.stderr.count("Overhead") == 1 and "Status" not in process.stderr
