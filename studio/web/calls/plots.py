"""The geometry of Studio's plots. Positions are percentages, so a plot stretches and its text keeps its size."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from django.utils.formats import number_format

_X_LABELS = 4
_ROUND_STEPS = (1, 2, 3, 4, 5, 6, 8, 10)
_BAR_SHARE = 0.7


@dataclass(frozen=True)
class Label:
    at: str
    text: str


@dataclass(frozen=True)
class Mark:
    x: str
    y: str
    title: str
    width: str = ""
    height: str = ""


@dataclass(frozen=True)
class Line:
    name: str
    points: list[Mark]
    segments: list[tuple[Mark, Mark]]


@dataclass(frozen=True)
class Plot:
    x_labels: list[Label]
    y_labels: list[Label]
    bars: list[Mark] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)


def count_text(count: int) -> str:
    return number_format(count, force_grouping=True)


def duration_text(milliseconds: int | None) -> str:
    if milliseconds is None:
        return "—"
    if milliseconds < 1000:
        return f"{milliseconds} ms"
    seconds = round(milliseconds / 1000, 1)
    return f"{number_format(seconds, 0 if seconds.is_integer() else 1)} s"


def bar_plot(labels: Sequence[str], counts: Sequence[int], text: Callable[[int], str] = count_text) -> Plot:
    top, slot = _axis_top(max(counts)), 1 / len(labels)
    bars = []
    for index, (label, count) in enumerate(zip(labels, counts, strict=True)):
        if count:
            # One failure beside a thousand must still show.
            height = max(count / top, 0.015)
            left = (index + (1 - _BAR_SHARE) / 2) * slot
            title = f"{label}: {text(count)}"
            bars.append(
                Mark(_percent(left), _percent(1 - height), title, _percent(slot * _BAR_SHARE), _percent(height))
            )
    return Plot(_x_labels(labels), _y_labels(top, text), bars=bars)


def duration_plot(labels: Sequence[str], series: dict[str, list[int | None]]) -> Plot:
    """A line breaks where a period has no value."""
    top = _axis_top(max(value or 0 for values in series.values() for value in values))
    lines = []
    for name, values in series.items():
        points = [
            None
            if value is None
            else Mark(_middle(index, labels), _percent(1 - value / top), f"{label}, {name}: {duration_text(value)}")
            for index, (label, value) in enumerate(zip(labels, values, strict=True))
        ]
        segments = [(left, right) for left, right in pairwise(points) if left and right]
        lines.append(Line(name, [point for point in points if point], segments))
    return Plot(_x_labels(labels), _y_labels(top, duration_text), lines=lines)


def _axis_top(highest: int) -> int:
    """A round number whose half is round too."""
    half = max(1, math.ceil(highest / 2))
    unit = 10 ** (len(str(half)) - 1)
    return 2 * next(step * unit for step in _ROUND_STEPS if step * unit >= half)


def _x_labels(labels: Sequence[str]) -> list[Label]:
    every = math.ceil(len(labels) / _X_LABELS)
    return [Label(_middle(index, labels), labels[index]) for index in range(len(labels) - 1, -1, -every)]


def _y_labels(top: int, text: Callable[[int], str]) -> list[Label]:
    return [Label(_percent(1 - value / top), text(value)) for value in (0, top // 2, top)]


def _middle(index: int, labels: Sequence[str]) -> str:
    return _percent((index + 0.5) / len(labels))


def _percent(share: float) -> str:
    return f"{share:.2%}"
