"""Encoding blocks of text on several threads."""

from collections.abc import Iterable, Iterator
from itertools import cycle

from w2v.corpus._encoder import Encoder
from w2v.corpus.collecting import Collector, Pruning
from w2v.corpus.encoded import Corpus
from w2v.threads import map_in_order

MAX_SCANNERS = 8
"""The thread that reads and merges blocks keeps no more scanners than this busy, and each has a table of its own."""
FEWEST_KEYS_TO_RENEW = 1000


def scan(blocks: Iterable[bytes], threads: int, pruning: Pruning | None = None) -> Corpus:
    """Encode blocks of UTF-8 text. They are merged in order, so the result does not depend on the threads."""
    threads = min(threads, MAX_SCANNERS)
    collector = Collector(None, pruning)
    jobs = zip(_free_scanners(threads, collector.max_keys), blocks, strict=False)
    for scanner in map_in_order(_scan_block, jobs, threads):
        collector.encoder.absorb(scanner)
        collector.collect()
    return collector.corpus()


def _scan_block(job: tuple[Encoder, bytes]) -> Encoder:
    scanner, block = job
    scanner.add_text(block)
    return scanner


def _free_scanners(threads: int, max_keys: int) -> Iterator[Encoder]:
    """Yield encoders in rotation, replacing each that has outgrown its part of the memory budget."""
    # With several threads, one more scanner is being merged while the others work.
    n_scanners = 1 if threads == 1 else threads + 1
    max_keys_each = max(max_keys // (2 * n_scanners), FEWEST_KEYS_TO_RENEW)
    scanners = [Encoder() for _ in range(n_scanners)]
    for i in cycle(range(n_scanners)):
        if len(scanners[i]) > max_keys_each:
            scanners[i] = Encoder()
        yield scanners[i]
