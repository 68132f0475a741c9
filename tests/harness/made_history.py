"""Histories with exact numbers, as the member of a made profile."""
LENGTH = 1 << 27
SECONDS = LENGTH / 1e9  # of an interval
MEMBER = "instr.history"


def numbers(*values):
    encoded = bytearray()
    for value in values:
        while value >= 128:
            encoded.append(value % 128 + 128)
            value //= 128
        encoded.append(value)
    return bytes(encoded)


def rank_history(paths, intervals):
    """`paths` are places in pre-order. An interval is its bytes of memory, and the share of it that each path has."""
    history = numbers(0, LENGTH, len(intervals), len(intervals) * LENGTH // 1000)
    for index, (memory, shares) in enumerate(intervals):
        microseconds = (index + 1) * LENGTH // 1000 - index * LENGTH // 1000
        history += numbers(microseconds, *[memory >> 10] * 3, *[0] * 6, len(shares))
        history += b"".join(numbers(0, 0, place, round(share * microseconds)) for place, share in enumerate(shares))
        history += numbers(0)
    places = b"".join(numbers(path, 0, 0) for path in paths)
    return numbers(len(paths)) + places + numbers(len(history)) + history + b"\0"


def job_history(ranks):
    return numbers(1) + b"".join(numbers(rank + 1) + history for rank, history in enumerate(ranks))
