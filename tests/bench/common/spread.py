"""The median of repeated measurements, and how far it can be trusted."""
import dataclasses
import itertools
import math
import statistics
from collections.abc import Iterable

CONFIDENCE = 0.9


@dataclasses.dataclass(frozen=True)
class Spread:
    median: float
    low: float
    high: float
    values: tuple[float, ...]

    def __format__(self, style: str) -> str:
        interval = f" ({self.low:{style}} to {self.high:{style}})" if len(self.values) > 1 else ""
        return f"{self.median:{style}}{interval}"


def spread_of(measured: Iterable[float]) -> Spread:
    """The interval holds the true median with CONFIDENCE, whatever the distribution: the number of values below that
    median is binomial. With up to seven values it is their range, which from five on is that sure."""
    values = tuple(measured)
    count, rising = len(values), sorted(values)
    tails = itertools.accumulate(math.comb(count, below) / 2**count for below in range(count))
    left_out = max(0, sum(2 * tail <= 1 - CONFIDENCE for tail in tails) - 1)
    return Spread(statistics.median(values), rising[left_out], rising[-1 - left_out], values)
