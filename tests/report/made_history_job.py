"""A job whose history is exact."""
from harness.made_history import MEMBER, SECONDS, job_history, rank_history
from harness.made_profile import Call, archive
from reporting import mpi, program

RANKS, SET_UP, TURN = 16, 8, 2  # the last two in intervals


def write_turns(path):
    """After a set-up, each rank in turn solves for whole intervals, while the others solve for a quarter of them and
    then wait. Each has 100 MiB."""
    def shares(rank, index):
        return [1, 0, 0] if index < SET_UP else [0, 1, 0] if (index - SET_UP) // TURN == rank else [0, 0.25, 0.75]

    intervals = [[shares(rank, index) for index in range(SET_UP + RANKS * TURN)] for rank in range(RANKS)]
    times = [SECONDS * sum(column) for column in zip(*intervals[0])]
    profile = program(Call("prepare", 1, times[0], file="/src/main.c"), Call("solve", 99, times[1], file="/src/main.c"),
                      mpi("MPI_Waitall", times[2], 99, "point2point"), threads=(1,) * RANKS)
    history = job_history(rank_history([2, 3, 4], [(100 << 20, each) for each in rank]) for rank in intervals)
    path.write_bytes(archive(profile.members() | {MEMBER: history}))
    return path
