"""Keeping all cores busy, whether there is one huge shard or there are thousands of small ones.

A shard is read, unpacked and written in order, by one thread. While there are as many shards as threads, each thread
also does all the other work on its shard. Once there are fewer, they hand their pieces to a pool.
"""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, as_completed
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class ShardThreads:
    """Runs a task for each shard, and the tasks' work on pieces, on about this many threads in all."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads)
        self._stopping = threading.Event()
        self._busy_threads: set[int] = set()

    def map_pieces(self, function: Callable[[Item], Result], pieces: Iterable[Item]) -> Iterator[Result]:
        """Like `map`, for a task to call. It holds one piece more than the shard's part of the threads."""
        pending: deque[Future[Result]] = deque()
        for piece in pieces:
            if self._stopping.is_set():
                raise CancelledError
            threads = math.ceil(self._threads / len(self._busy_threads))
            if threads == 1 and not pending:
                yield function(piece)
                continue
            pending.append(self._pool.submit(function, piece))
            while len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def _take_turns(self, task: Callable[[Item], None], waiting: deque[Item]) -> None:
        self._busy_threads.add(threading.get_ident())
        try:
            while not self._stopping.is_set():
                try:
                    shard = waiting.popleft()
                except IndexError:
                    return
                task(shard)
        finally:
            self._busy_threads.discard(threading.get_ident())

    def run(self, task: Callable[[Item], None], shards: Sequence[Item], in_order: bool) -> None:
        """Call the task on each shard, one after another if `in_order`. An error or a signal stops all of them."""
        waiting = deque(shards)
        at_once = 1 if in_order else min(self._threads, len(shards))
        with self._pool:
            if at_once <= 1:
                self._take_turns(task, waiting)
                return
            with ThreadPoolExecutor(at_once) as readers:
                try:
                    running = [readers.submit(self._take_turns, task, waiting) for _ in range(at_once)]
                    for ended in as_completed(running):
                        ended.result()
                finally:
                    self._stopping.set()
