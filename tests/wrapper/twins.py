"""Running the same commands with the bare compiler and through instr, in two directories that start out alike."""
import shutil

from harness.workspace import PROGRAMS

KERNEL_VISITS = {"main": 1, "main/kernel": 7}  # of main.c with kernel.c
C_COMPILERS = ("gcc", "clang")


def with_programs(work):
    """Brings all of the wrapper's test programs into a workspace."""
    shutil.copytree(PROGRAMS / "wrapper", work.path, dirs_exist_ok=True)
    return work


def files_of(work):
    return {str(path.relative_to(work.path)) for path in work.path.rglob("*")}


def outcome(process):
    return process.returncode, process.stdout, process.stderr


class Twins:
    def __init__(self, new_workspace):
        self.bare, self.wrapped = self.both = [with_programs(new_workspace()) for _ in range(2)]
        self.temporary = new_workspace()
        self.wrapped.env["TMPDIR"] = str(self.temporary.path)

    def write(self, name, text):
        for work in self.both:
            (work / name).parent.mkdir(exist_ok=True)
            (work / name).write_text(text)

    def run(self, *command):
        """Runs another tool on both sides."""
        for work in self.both:
            work.run(*command)

    def compile(self, *command, through=("instr",), before=(), same=(), **arguments):
        """Requires the same status, output and new files on both sides, and the same contents of the files `same`."""
        files = [files_of(work) for work in self.both]
        bare = self.bare.run(*before, *command, **arguments)
        wrapped = self.wrapped.run(*before, *through, *command, **arguments)
        assert outcome(wrapped) == outcome(bare)
        assert files_of(self.wrapped) - files[1] == files_of(self.bare) - files[0]
        assert not files_of(self.temporary)
        for name in same:
            assert (self.wrapped / name).read_bytes() == (self.bare / name).read_bytes()
        return wrapped

    def measure(self, program="./a.out", **arguments):
        """Requires the same output of both programs, and gives the profile of ours."""
        profile = self.wrapped.measure(program, **arguments)
        assert profile.process.stdout == self.bare.run(program, **arguments).stdout
        return profile
