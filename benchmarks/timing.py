"""Timing sides in turn. Peers import this, so it needs no library."""

import json
import sys
import time
from collections.abc import Callable
from typing import TypeVar

from benchmarks import job

Result = TypeVar("Result")

# Does the job that many times, and returns the seconds that each took.
Side = Callable[[int], list[float]]


def timed(work: Callable[..., Result], *args: object) -> tuple[float, Result]:
    started = time.perf_counter()
    result = work(*args)
    return time.perf_counter() - started, result


def fetching(fetch: Callable[[str], object]) -> Side:
    """The side that looks orders up with `fetch(number)`."""

    def once() -> float:
        number = job.new_number()
        seconds, found = timed(fetch, number)
        job.check(found, job.order(number))
        return seconds

    return lambda count: [once() for _ in range(count)]


def alternate(*sides: Side, blocks: int, size: int, warm_up: int = 2) -> list[list[float]]:
    """Each side's times. The order flips after every block, so that drift falls on all of them alike."""
    samples: list[list[float]] = [[] for _ in sides]
    for block in range(-warm_up, blocks):
        for side, kept in list(zip(sides, samples, strict=True))[:: 1 if block % 2 else -1]:
            seconds = side(size)
            if block >= 0:
                kept += seconds
    return samples


def serve(side: Side) -> None:
    """Be a side in a process of its own: a count comes in on each line, and the times go out."""
    for line in sys.stdin:
        print(json.dumps(side(int(line))), flush=True)
