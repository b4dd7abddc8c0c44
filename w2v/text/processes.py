"""Preparing batches of documents in other processes, since the steps hold Python's lock."""

import multiprocessing
import os
import signal
import threading
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future
from itertools import chain, islice
from typing import TYPE_CHECKING

from w2v.corpus.aliases import Key
from w2v.text.preparation import Preparation
from w2v.text.raw_documents import DocumentBatch

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

BATCHES_WORTH_PROCESSES = 8
PreparedBatch = tuple[list[Key], list[str | None], Counter[str]]
"""The documents' names, and then what `Preparation.apply` returns."""


def prepare_batches(
    preparation: Preparation, batches: Iterator[DocumentBatch], workers: int
) -> Iterator[PreparedBatch]:
    """Yield the batches in order, prepared. A small corpus stays in this process."""
    first = list(islice(batches, BATCHES_WORTH_PROCESSES))
    if workers == 1 or len(first) < BATCHES_WORTH_PROCESSES:
        for batch in chain(first, batches):
            yield _prepare(preparation, batch)
        return
    import loky  # deferred, to keep start-up short

    workers_end, parents_end = multiprocessing.Pipe(duplex=False)
    pool = loky.ProcessPoolExecutor(workers, timeout=1, initializer=_start_worker, initargs=(workers_end,))
    pending: deque[Future[PreparedBatch]] = deque()
    with workers_end, parents_end:
        try:
            for batch in chain(first, batches):
                pending.append(pool.submit(_prepare, preparation, batch))
                if len(pending) > workers + 1:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(kill_workers=True)


def _prepare(preparation: Preparation, batch: DocumentBatch) -> PreparedBatch:
    texts, tally = preparation.apply(batch.texts, batch.labels)
    return [batch.names[index] for index in range(len(texts))], texts, tally


def _start_worker(pipe: "Connection") -> None:
    """Ctrl-C reaches every process of a terminal, and only the parent should answer it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, args=(pipe,), daemon=True).start()


def _exit_with_parent(pipe: "Connection") -> None:
    """Nothing is ever sent. However the parent ends, the system closes its end of the pipe."""
    try:
        pipe.recv_bytes()
    except (EOFError, OSError):
        os._exit(1)
