"""Raw documents as a corpus, prepared on all cores while they are read."""

import copy
import hashlib
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from w2v.corpus.encoded import Corpus
from w2v.corpus.sources import Source, file_stamps, scan
from w2v.corpus.spool import Rare
from w2v.corpus.text import list_files
from w2v.files import is_path, name_of, names_files, suffix_of
from w2v.text.preparation import TOKEN_OPTIONS, Preparation
from w2v.text.reading import JSON_SUFFIXES, Reading
from w2v.text.workers import Batch, prepare_batches
from w2v.threads import available_cores

BATCH_CHARACTERS = 1 << 20


@dataclass
class _Pass:
    """What a pass over the documents has found."""

    report: Counter[str] = field(default_factory=Counter)
    names: list[Any] = field(default_factory=list)
    sentence_counts: "array[int]" = field(default_factory=lambda: array("I"))
    """For each document read, how many lines it gave."""


class PreparedText(Source):
    """After a pass, `report` counts what each step did. With `sentences=False`, `names` lists the documents kept."""

    def __init__(
        self, preparation: Preparation, files: list[str], reading: Reading, chosen: Iterable[str] = ()
    ) -> None:
        preparation.reducer()
        self._preparation = preparation
        self.files = files
        self.reading = reading
        self.chosen = frozenset(chosen)
        """The options that the user gave. A model's own preparation may take the place of the others."""
        self.texts: Iterable[str] = ()
        self.share = 0, 1
        """Which of how many processes this is, if each takes a part."""
        self._latest = _Pass()  # shared with the copies of this source, which read it on its behalf

    @property
    def preparation(self) -> Preparation:
        return self._preparation

    @property
    def names(self) -> list[Any]:
        return self._latest.names

    @property
    def report(self) -> Mapping[str, int]:
        return self._latest.report

    def following(self, preparation: Preparation) -> "PreparedText":
        """A new source of the same documents, under a model's preparation and the options that the user gave."""
        own = vars(self.preparation)
        changed = replace(preparation, **{name: own[name] for name in self.chosen - {"phrases"}})
        check_same_tokens(changed, preparation)
        source = copy.copy(self)
        source._preparation = changed
        return source

    def shard(self, rank: int, ranks: int) -> "PreparedText":
        part = copy.copy(self)
        part.share = rank, ranks
        return part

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

    def blocks(self, threads: int | None = None) -> Iterator[bytes]:
        """Lines of tokens, in UTF-8."""
        blocks = self._blocks(threads or available_cores())
        for joiner in self.preparation.joiners:
            blocks = joiner.text(blocks)
        return blocks

    def _blocks(self, threads: int) -> Iterator[bytes]:
        latest = self._latest
        latest.report = Counter({"documents read": 0})
        latest.names = []
        latest.sentence_counts = array("I")
        seen: set[bytes] = set()
        written = Counter[str]()
        rank, ranks = self.share
        for names, texts, tally in prepare_batches(self.preparation.word_steps, self._batches(), threads):
            latest.report.update(tally, **{"documents read": len(names)})
            kept = []
            for name, text in zip(names, texts, strict=True):
                if text and self.preparation.unique:
                    digest = hashlib.blake2b(text.encode(), digest_size=12).digest()
                    if digest in seen:
                        latest.report["duplicate documents dropped"] += 1
                        text = None
                    seen.add(digest)
                latest.sentence_counts.append(text.count("\n") if text else 0)
                if text:
                    kept.append(text)
                    if not self.preparation.sentences:
                        latest.names.append(name)
            block = "".join(kept[rank::ranks]).encode()
            lines = block.count(b"\n")
            written.update({"documents kept": len(kept), "lines kept": lines, "tokens kept": lines + block.count(b" ")})
            yield block
        latest.report.update(written)

    def encode(self, threads: int, rare: Rare | None = None) -> Corpus:
        return scan(self.blocks(threads), 1, rare)

    def encode_records(self, threads: int) -> tuple[Corpus, np.ndarray]:
        corpus = self.encode(threads)
        return corpus, np.asarray(self._latest.sentence_counts, np.int64)

    def fingerprint(self) -> object:
        if not self.files:
            return (self.texts, self.preparation, self.share) if isinstance(self.texts, Iterator) else None
        return file_stamps(self.files), self.preparation, self.reading, self.share

    def __iter__(self) -> Iterator[list[str]]:
        return (line.decode().split(" ") for block in self.blocks() for line in block.splitlines())


def check_same_tokens(of_corpus: Preparation, of_model: Preparation) -> None:
    """Raise if a corpus spells its words otherwise than the model does."""
    for name in TOKEN_OPTIONS:
        theirs = vars(of_corpus)[name]
        ours = vars(of_model)[name]
        if theirs != ours:
            raise ValueError(
                f"this text is prepared with {name}={theirs!r:.60}, but the model's words were made with "
                f"{name}={ours!r:.60}; give the raw text without that option, and the model prepares it as before"
            )


def is_structured(path: str) -> bool:
    """Whether this can only be a file of raw documents. A .tsv file may as well be tokens with tabs between them."""
    return suffix_of(path) in (".csv", *JSON_SUFFIXES)


def prepare_files(files: list[str], preparation: Preparation | None = None, **options: Any) -> PreparedText:
    reading = Reading(**{field.name: options.pop(field.name) for field in fields(Reading) if field.name in options})
    chosen = (vars(preparation) if preparation else {}) | options
    steps = Preparation(**chosen)
    if not steps.tokenize:
        raise ValueError("this preparation only joins phrases; give the text to the model as it is")
    return PreparedText(steps, files, reading, chosen)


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
