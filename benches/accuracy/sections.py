"""What the sections share: their rows, the referee's metrics, and a pool of threads."""

import os
import runpy
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from statistics import mean
from typing import TypeVar

from libraries import REFEREE, Table

Rows = Iterator[Mapping[str, object]]
Values = dict[str, float]
Job = TypeVar("Job")
Result = TypeVar("Result")


def in_parallel(work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        yield from pool.map(work, jobs)


@cache
def scorer() -> Callable[[Table, Table], Values]:
    """The referee's metrics of a truth and an estimate."""
    score: Callable[[Table, Table], Values] = runpy.run_path(str(REFEREE / "score"))["score"]
    return score


def averaged(values: list[Values]) -> Values:
    return {name: mean(one[name] for one in values) for name in values[0]}
