"""Raw documents as a corpus, prepared on all cores while they are read."""

import hashlib
import signal
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import fields
from itertools import chain, islice
from pathlib import Path
from typing import Any

from w2v.corpus.encoded import Corpus
from w2v.corpus.sources import Source, file_stamps, is_one_shot, scan
from w2v.corpus.spool import Rare
from w2v.corpus.text import list_files
from w2v.extras import require
from w2v.files import is_path, name_of, names_files, suffix_of
from w2v.text.preparation import Preparation
from w2v.text.reading import JSON_SUFFIXES, Reading
from w2v.threads import available_cores, map_in_order

BATCH_CHARACTERS = 1 << 20
BATCHES_WORTH_PROCESSES = 8
Batch = list[tuple[Any, str]]
"""Documents, each after its name."""


class PreparedText(Source):
    """After a pass, `report` counts what each step did. With `sentences=False`, `names` lists the documents kept."""

    def __init__(self, preparation: Preparation, files: list[str], reading: Reading) -> None:
        preparation.reducer()
        self.preparation, self.files, self.reading = preparation, files, reading
        self.texts: Iterable[str] = ()
        self.share = 0, 1
        """Which of how many processes this is, if each takes a part."""
        self.report = Counter[str]()
        self.names: list[Any] = []

    def _documents(self) -> Iterator[tuple[Any, str]]:
        """A text in memory is named by its number, a file by its stem if that is enough, and a part by its line too."""
        for number, text in enumerate(self.texts):
            if not isinstance(text, str):
                raise TypeError(f"document {number + 1} is {text!r:.60}, not a string")
            yield number, text
        stems = Counter(Path(file).stem for file in self.files)
        for file in self.files:
            name = Path(file).stem if stems[Path(file).stem] == 1 and file != "-" else name_of(file)
            yield from ((f"{name}:{line}" if line else name, text) for line, text in self.reading.of(file))

    def _batches(self) -> Iterator[Batch]:
        batch, size = Batch(), 0
        for name, text in self._documents():
            batch.append((name, text))
            size += len(text) + 16
            if size >= BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
        yield batch

    def _prepared(self, threads: int) -> Iterator[tuple[Batch, Counter[str]]]:
        """The steps hold Python's lock, so a large corpus goes to other processes."""
        batches = self._batches()
        first, pool = list(islice(batches, BATCHES_WORTH_PROCESSES)), None
        if threads > 1 and len(first) == BATCHES_WORTH_PROCESSES:
            pool = require("loky", "text").ProcessPoolExecutor(threads, timeout=1, initializer=_leave_signals)

        def apply(batch: Batch) -> tuple[Batch, Counter[str]]:
            texts = [text for _, text in batch]
            results, tally = (
                pool.submit(self.preparation.apply, texts).result() if pool else self.preparation.apply(texts)
            )
            return [(name, text) for (name, _), text in zip(batch, results, strict=True)], tally

        try:
            yield from map_in_order(apply, chain(first, batches), threads + 1 if pool else 1)
        finally:
            if pool:
                pool.shutdown(kill_workers=True)

    def blocks(self, threads: int | None = None) -> Iterator[bytes]:
        """Lines of tokens, in UTF-8."""
        self.report, self.names, seen, (share, shares) = Counter({"documents read": 0}), [], set(), self.share
        written = Counter[str]()
        for batch, tally in self._prepared(threads or available_cores()):
            self.report.update(tally, **{"documents read": len(batch)})
            kept = []
            for name, text in batch:
                if text and self.preparation.unique:
                    if (digest := hashlib.blake2b(text.encode(), digest_size=12).digest()) in seen:
                        self.report["duplicate documents dropped"] += 1
                        continue
                    seen.add(digest)
                if text:
                    kept.append(text)
                    self.names += [name] * (not self.preparation.sentences)
            block = "".join(kept[share::shares]).encode()
            lines = block.count(b"\n")
            written.update({"documents kept": len(kept), "lines kept": lines, "tokens kept": lines + block.count(b" ")})
            yield block
        self.report.update(written)

    def encode(self, threads: int, rare: Rare | None = None) -> Corpus:
        return scan(self.blocks(threads), 1, rare)

    def fingerprint(self) -> object:
        if not self.files:
            return (self.texts, self.preparation, self.share) if is_one_shot(self.texts) else None
        return file_stamps(self.files), self.preparation, self.reading, self.share

    def __iter__(self) -> Iterator[list[str]]:
        return (line.decode().split(" ") for block in self.blocks() for line in block.splitlines())


def _leave_signals() -> None:
    """Ctrl-C reaches every process of a terminal, and only the first should answer it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def is_structured(path: str) -> bool:
    """Whether this can only be a file of raw documents. A .tsv file may as well be tokens with tabs between them."""
    return suffix_of(path) in (".csv", *JSON_SUFFIXES)


def prepare_files(files: list[str], preparation: Preparation | None = None, **options: Any) -> PreparedText:
    reading = Reading(**{field.name: options.pop(field.name) for field in fields(Reading) if field.name in options})
    return PreparedText(Preparation(**(vars(preparation) if preparation else {}) | options), files, reading)


def prepare(source: Any, preparation: Preparation | None = None, **options: Any) -> PreparedText:
    """A corpus of a file or folder, of a list of `Path`s, or of any other iterable of strings.

    The options are those of `Preparation`, and `documents`, `text_column`, `delimiter`, `quoted` and `encoding`.
    """
    named = names_files(source)
    prepared = prepare_files(
        list_files([source] if is_path(source) else source) if named else [], preparation, **options
    )
    prepared.texts = () if named else source
    return prepared
