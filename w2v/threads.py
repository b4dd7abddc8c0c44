"""How many threads and how much memory there are to use, and running blocks of work on threads in order."""

import math
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def _control_groups(root: Path, controller: str) -> Iterator[tuple[int, Path]]:
    """The version and the folder of each of Linux's control groups that limits this process, parents included."""
    memberships = root / "proc/self/cgroup"
    if not memberships.exists():
        return
    for line in memberships.read_text().splitlines():
        _, controllers, name = line.split(":", 2)
        version = 1 if controllers else 2
        if version == 1 and controller not in controllers.split(","):
            continue
        group = Path(name).relative_to("/")
        for folder in (group, *group.parents):
            yield version, root / "sys/fs/cgroup" / controllers / folder


def _read_limit(folder: Path, *names: str) -> list[int]:
    """The numbers in a control group's files, or none if it sets no such limit."""
    try:
        words = [word for name in names for word in (folder / name).read_text().split()]
    except OSError:
        return []
    if "max" in words or "-1" in words:
        return []
    return [int(word) for word in words]


@cache
def cpu_quota(root: Path = Path("/")) -> float:
    """The cores' worth of time that Linux's control groups allow this process, as in a container."""
    quota = math.inf
    for version, folder in _control_groups(root, "cpu"):
        names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if version == 1 else ["cpu.max"]
        if limit := _read_limit(folder, *names):
            allowed, period = limit
            quota = min(quota, allowed / period)
    return quota


@cache
def available_memory(root: Path = Path("/")) -> float:
    """The bytes that this process may hold: the machine's memory, or its container's limit if that is lower.

    Infinite where the system does not say, as on Windows.
    """
    limits = [math.inf]
    if sys.platform != "win32":
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for version, folder in _control_groups(root, "memory"):
        limits += _read_limit(folder, "memory.limit_in_bytes" if version == 1 else "memory.max")
    return min(limits)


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
