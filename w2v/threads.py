"""How many threads to use, and running blocks of work on them in order."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


@cache
def cpu_quota(root: Path = Path("/")) -> float:
    """The cores' worth of time that Linux's control groups allow this process, as in a container."""
    quota, groups = math.inf, root / "proc/self/cgroup"
    for line in groups.read_text().splitlines() if groups.exists() else ():
        _, controllers, group = line.split(":", 2)
        names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]  # version 1 or 2
        for folder in Path(group), *Path(group).parents:
            with suppress(OSError, ValueError):  # no such limit, or "max"
                files = (root / "sys/fs/cgroup" / controllers / folder.relative_to("/") / name for name in names)
                allowed, period = map(int, " ".join(file.read_text() for file in files).split())
                quota = min(quota, allowed / period) if allowed > 0 else quota
    return quota


def available_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min(cores, cpu_quota()))


def thread_count(workers: int) -> int:
    """At most one for each core. A negative number counts back, as in joblib: -1 is all cores."""
    cores = available_cores()
    return min(workers, cores) if workers > 0 else max(cores + 1 + workers, 1)


def map_in_order(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """Like `map`, on threads. Item i starts only once the caller is done with result i - threads - 1."""
    items = iter(items)
    first = list(islice(items, 2 * (threads > 1)))
    if len(first) < 2:
        yield from map(function, chain(first, items))
        return
    pending: deque[Future[R]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in chain(first, items):
            if len(pending) > threads:
                yield pending.popleft().result()
            pending.append(pool.submit(function, item))
        while pending:
            yield pending.popleft().result()


@cache
def _helpers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(available_cores(), thread_name_prefix="w2v")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_helpers.cache_clear)  # a child has none of its parent's threads


def ask_for_help(task: Callable[[], object], helpers: int) -> None:
    """For work that threads take from a shared count. The caller starts at once, and a late helper finds none left."""
    for _ in range(min(helpers, available_cores() - 1)):
        _helpers().submit(task)


def in_parts(function: Callable[[slice], object], size: int, parts: int) -> None:
    """Run a brief task on slices of range(size), one here and the rest on threads that are kept for the next."""
    if parts <= 1:
        function(slice(0, size))
        return
    parts = min(parts, available_cores())
    first, *rest = (slice(size * i // parts, size * (i + 1) // parts) for i in range(parts))
    others = [_helpers().submit(function, part) for part in rest]
    function(first)
    for other in others:
        other.result()
