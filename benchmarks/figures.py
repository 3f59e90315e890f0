"""The lines of the printed table."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

_COLUMNS = ("Work", "Ours (p50 / p99)", "Beside", "Its figure", "Ratio")


@dataclass(frozen=True)
class Figure:
    work: str
    ours: str
    beside: str = ""
    theirs: str = ""
    ratio: str = ""

    def __str__(self) -> str:
        return _line((self.work, self.ours, self.beside, self.theirs, self.ratio))


def percentile(samples: Sequence[float], percent: int) -> float:
    """By nearest rank."""
    return sorted(samples)[math.ceil(len(samples) * percent / 100) - 1]


def compared(work: str, ours: Sequence[float], beside: str, theirs: Sequence[float]) -> Figure:
    """Two sets of times, in seconds."""
    median, tail = (percentile(ours, percent) / percentile(theirs, percent) for percent in (50, 99))
    ratio = f"{median:.2f} / {tail:.2f}"
    return Figure(work, times(ours), beside, times(theirs), ratio)


def times(samples: Sequence[float]) -> str:
    median, tail = (percentile(samples, percent) * 1000 for percent in (50, 99))
    decimals = 2 if median < 2 else 1
    return f"{median:.{decimals}f} / {tail:.{decimals}f} ms"


def table(figures: Iterable[Figure]) -> str:
    return "\n".join([_line(_COLUMNS), "|---" * len(_COLUMNS) + "|", *map(str, figures)])


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
