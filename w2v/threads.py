"""How many threads and how much memory there are to use, and running work on threads."""

import math
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import chain, islice
from pathlib import Path
from queue import SimpleQueue
from typing import TypeVar

from w2v import windows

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
        limit = _read_limit(folder, *names)
        if limit:
            allowed, period = limit
            quota = min(quota, allowed / period)
    return quota


@cache
def available_memory(root: Path = Path("/")) -> float:
    """The bytes that this process may hold: the machine's memory, or its container's limit if that is lower."""
    if sys.platform == "win32":
        limits = [windows.physical_memory()]
    else:
        limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for version, folder in _control_groups(root, "memory"):
        name = "memory.limit_in_bytes" if version == 1 else "memory.max"
        limits += _read_limit(folder, name)
    return min(limits)


def available_cores() -> int:
    """Return the number of cores that this process may keep busy."""
    if sys.platform == "linux":
        return math.ceil(min(len(os.sched_getaffinity(0)), cpu_quota()))
    return os.cpu_count() or 1


def thread_count(workers: int) -> int:
    """Return the threads to start: at most one for each core. Negative numbers count back, so -1 is all cores."""
    cores = available_cores()
    if workers > 0:
        return min(workers, cores)
    return max(cores + 1 + workers, 1)


def map_in_order(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """Like `map`, on threads of its own, for a stream of blocks.

    Item i starts only once the caller is done with result i - threads - 1, so few results are held at a time.
    """
    if threads <= 1:
        yield from map(function, items)
        return
    items = iter(items)
    first_items = list(islice(items, 2))
    if len(first_items) < 2:  # not worth a thread
        yield from map(function, first_items)
        return
    pending: deque[Future[R]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in chain(first_items, items):
            if len(pending) > threads:
                yield pending.popleft().result()
            pending.append(pool.submit(function, item))
        while pending:
            yield pending.popleft().result()


@cache
def _kept_threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(available_cores(), thread_name_prefix="w2v")


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_kept_threads.cache_clear)  # a child has none of its parent's threads


def ask_for_help(task: Callable[[], object], helpers: int) -> None:
    """Offer brief work to up to `helpers` threads that are kept between calls, and return at once.

    This is the one way in which brief work is shared. The task claims pieces of the work until none is left, and the
    caller then does the same. So nobody waits for a thread to wake, and one that comes late finds nothing to do.
    A kernel claims its pieces from an atomic count; `in_parts` does the claiming for any other function.
    """
    for _ in range(min(helpers, available_cores() - 1)):
        _kept_threads().submit(task)


def in_parts(function: Callable[[slice], object], size: int, parts: int) -> None:
    """Call `function` on up to `parts` slices of range(size), here and on the threads of `ask_for_help`.

    It returns when all the calls have ended, and raises the error of any that failed.
    """
    if parts <= 1:
        function(slice(0, size))
        return
    parts = min(parts, available_cores())
    unclaimed = deque(slice(size * i // parts, size * (i + 1) // parts) for i in range(parts))
    outcomes: SimpleQueue[BaseException | None] = SimpleQueue()

    def claim_parts() -> None:
        while True:
            try:
                part = unclaimed.popleft()
            except IndexError:
                return
            try:
                function(part)
                outcomes.put(None)
            except BaseException as error:
                outcomes.put(error)

    ask_for_help(claim_parts, parts - 1)
    claim_parts()
    errors = [outcomes.get() for _ in range(parts)]
    for error in errors:
        if error is not None:
            raise error
