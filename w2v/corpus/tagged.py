"""Documents with tags, which Doc2Vec learns from: how they are given, and their encoded form."""

from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, cast, runtime_checkable

import numpy as np

from w2v.corpus.aliases import AnyCorpus, Key
from w2v.corpus.collecting import Pruning
from w2v.corpus.documents import encode_documents
from w2v.corpus.encoded import Corpus, covered
from w2v.corpus.integers import is_ids_and_offsets
from w2v.corpus.protocol import Source, TextSteps, encodes_itself
from w2v.corpus.rereading import fingerprint_of, inner_may_vary
from w2v.corpus.sources import names_of, steps_of


class TaggedDocument(NamedTuple):
    """A document for `Doc2Vec`. Any other object with these two attributes will do as well.

    Parameters
    ----------
    words : list
        Its tokens.
    tags : list
        The keys whose vectors it trains: usually one id of its own, and perhaps labels that it shares with others.
        A tag is any hashable value. A lone string or number is taken as one tag.
    """

    words: Sequence[Key]
    tags: Sequence[Key]

    def __str__(self) -> str:
        return f"{type(self).__name__}<{self.words}, {self.tags}>"


@runtime_checkable
class HasTags(Protocol):
    """A `TaggedDocument`, or a program's own class with more fields."""

    words: Sequence[Key]
    tags: Sequence[Key]


@dataclass(frozen=True, eq=False)
class Tagging:
    """The tags of a corpus. Sentence i has those numbered ids[bounds[i]:bounds[i + 1]]."""

    keys: list[Key]
    """The distinct tags by first appearance, with those of empty documents."""
    ids: np.ndarray
    bounds: np.ndarray
    document_counts: np.ndarray
    word_counts: np.ndarray
    """For each key, the documents that have it, and their words."""
    is_explicit: bool
    """Whether the documents brought tags, and did not just get their names or numbers."""


@dataclass(frozen=True, eq=False, kw_only=True)
class TaggedCorpus(Corpus):
    """An encoded corpus whose sentences have the tags of their documents."""

    tagging: Tagging


class _TagList:
    """Collects the tags of one document after another."""

    def __init__(self) -> None:
        self._numbers: dict[Key, int] = {}
        self._ids = array("i")
        self._ends = array("q", [0])

    def __len__(self) -> int:
        return len(self._ends) - 1

    def add(self, tags: Iterable[Key]) -> None:
        if isinstance(tags, str | bytes | int | np.integer):
            tags = [tags]
        try:
            for tag in tags:
                self._ids.append(self._numbers.setdefault(tag, len(self._numbers)))
        except TypeError:
            raise TypeError(
                f"document {len(self) + 1} has the tags {tags!r:.60}; give a list of strings, numbers or tuples"
            ) from None
        self._ends.append(len(self._ids))

    def tagging(self, corpus: Corpus, document_bounds: np.ndarray, is_explicit: bool) -> Tagging:
        ids = np.asarray(self._ids)
        ends = np.asarray(self._ends)
        document_of_sentence = document_bounds.searchsorted(corpus.bounds()[:-1], side="right") - 1
        starts = ends[document_of_sentence]
        stops = ends[document_of_sentence + 1]
        lengths = np.repeat(np.diff(document_bounds), np.diff(ends))
        return Tagging(
            keys=[tag.item() if isinstance(tag, np.generic) else tag for tag in self._numbers],
            ids=ids[covered(starts, stops)],
            bounds=np.append(0, np.cumsum(stops - starts)),
            document_counts=np.bincount(ids, minlength=len(self._numbers)),
            word_counts=np.bincount(ids, lengths, len(self._numbers)).astype(np.int64),
            is_explicit=is_explicit,
        )


def may_have_tags(documents: object) -> bool:
    """Return whether a corpus is an iterable of Python objects, and not a source, an array of ids or a path."""
    if encodes_itself(documents) or isinstance(documents, Corpus | str) or is_ids_and_offsets(documents):
        return False
    if isinstance(documents, np.ndarray):
        return documents.dtype.kind not in "iu"
    return isinstance(documents, Iterable)


def words_of(documents: Iterable[object], tags: _TagList | None = None) -> Iterator[object]:
    """Yield each document's words, and note its tags if it has any."""
    if tags is None:
        tags = _TagList()
    kind: type | None = None
    has_tags = False
    for number, document in enumerate(documents):
        if type(document) is not kind:  # asking the protocol takes longer than encoding a short document
            kind = type(document)
            has_tags = isinstance(document, HasTags)
        if len(tags) != (number if has_tags else 0):
            raise TypeError(f"only some of the first {number + 1:,} documents have tags; make each a TaggedDocument")
        if has_tags:
            tagged = cast(HasTags, document)
            tags.add(tagged.tags)
            yield tagged.words
        else:
            yield document


class Tagged(Source):
    """Any corpus, with tags for its documents. A document that brings none gets its name, or else its number from 0.

    Parameters
    ----------
    documents : corpus
        Tagged documents, or anything that `encode_documents` takes.
    prepare : callable
        Returns a corpus as the model must read it.
    """

    def __init__(self, documents: AnyCorpus, prepare: Callable[[AnyCorpus], AnyCorpus]) -> None:
        self._may_have_tags = may_have_tags(documents)
        self._documents = documents if self._may_have_tags else prepare(documents)
        self._prepare = prepare

    @property
    def preparation(self) -> TextSteps | None:
        return steps_of(self._documents)

    @property
    def report(self) -> Mapping[str, int]:
        return self._documents.report if isinstance(self._documents, Source) else {}

    def encode(self, threads: int, pruning: Pruning | None = None) -> TaggedCorpus:
        tags = _TagList()
        words = self._documents
        if self._may_have_tags:
            words = self._prepare(words_of(cast(Iterable[object], words), tags))
        corpus, bounds = encode_documents(words, threads)

        n_documents = len(bounds) - 1
        is_explicit = len(tags) > 0
        if not is_explicit:
            names: Sequence[Hashable] = names_of(words) or range(n_documents)
            if len(names) != n_documents:
                raise ValueError(f"there are {n_documents:,} documents but {len(names):,} names")
            for name in names:
                tags.add([name])
        return TaggedCorpus(
            corpus.tokens,
            corpus.encoder,
            corpus.counts,
            n_documents,
            corpus.longest,
            floor=corpus.floor,
            weights=corpus.weights,
            keeps_all=corpus.keeps_all,
            tagging=tags.tagging(corpus, bounds, is_explicit),
        )

    def fingerprint(self) -> object:
        return fingerprint_of(self._documents)

    def may_vary(self, with_callbacks: bool) -> bool:
        return inner_may_vary(self._documents, with_callbacks)
