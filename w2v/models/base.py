"""What a model is."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from w2v.corpus.aliases import AnyCorpus, CorpusFiles
from w2v.corpus.collecting import Pruning
from w2v.corpus.encoded import Corpus
from w2v.corpus.sources import encode
from w2v.corpus.vocabulary import Vocabulary, choose_vocabulary
from w2v.formats.saveable import Saveable
from w2v.gensim_names import ARGUMENTS_WITHOUT_EFFECT
from w2v.progress import EpochRecord, Progress
from w2v.rollback import undone_on_failure
from w2v.settings import checked
from w2v.text.advice import advise
from w2v.text.opening import as_source
from w2v.text.preparation import preparation_of
from w2v.threads import thread_count
from w2v.vectors.keyed import KeyedVectors

KeyCheck = Callable[[Sequence[Hashable]], object]
"""Sees the keys that a model has chosen, and may raise."""

CORPUS_ARGUMENTS = frozenset({"corpus", "corpus_file", "sentences"})
RUN_ARGUMENTS = frozenset(
    {"init", "freeze", "trim_rule", "callbacks", "mpi", "validation", "patience", "checkpoint", "resume"}
)
DESCRIBED_SETTINGS = (
    "window",
    "negative",
    "hs",
    "epochs",
    "alpha",
    "lr",
    "sample",
    "ns_exponent",
    "min_count",
    "word_ngrams",
    "loss",
    "position_weights",
    "affixes",
    "polish",
    "clusters",
    "pretrained",
    "seed",
)


@dataclass(frozen=True)
class TrainingReport:
    """How much a model has learnt from."""

    size: int
    """The length of the corpus, in the `unit`."""
    unit: str = "words"
    """What the corpus consists of, in the plural."""
    epochs: int = 0
    """The passes made over it, or 0 for a model that only counts."""
    documents: int | None = None
    """How many documents got a vector, if the model gives them any."""


class Model(Saveable, ABC):
    """Something that learns a vector for each word of a corpus.

    Every model is made from its settings, learns through `learn`, answers questions through `wv`, and can be saved,
    loaded, pickled and copied. With one worker, the same corpus, settings and seed give the same vectors.
    """

    wv: KeyedVectors
    """The words and their vectors."""
    history: list[EpochRecord]
    """An entry for each epoch so far. It stays empty in a model that only counts."""
    epochs: int
    """The passes over the corpus that `learn` makes, which its progress function counts."""
    corpus_total_words: int
    """The length of the corpus that the vocabulary came from."""

    keeps_documents: ClassVar[bool] = False
    """Whether each record of a table must stay one document, and not be split into sentences."""

    _key_check: KeyCheck | None = None
    unsaved_attributes: ClassVar[tuple[str, ...]] = ("_key_check",)

    @abstractmethod
    def learn(self, corpus: AnyCorpus, progress: Progress | None = None) -> None:
        """Choose the words of a corpus and learn their vectors, in place of anything learnt before.

        Parameters
        ----------
        corpus : path or corpus
            A file or folder, token lists, a table, or anything else that `w2v.train` takes.
        progress : callable, optional
            Called now and then with the epochs done and the number of tokens in an epoch.

        Raises
        ------
        NothingToLearnError
            If the corpus is empty, or none of its words is frequent enough.
        """

    @contextmanager
    def checking_keys(self, check: KeyCheck | None) -> Iterator[None]:
        """Within this block, have `learn` show its keys to a function as soon as it has chosen them.

        Parameters
        ----------
        check : callable or None
            Gets the keys before any training, and may raise. None checks nothing.
        """
        self._key_check = check
        try:
            yield
        finally:
            self._key_check = None

    def _check_keys(self, keys: Sequence[Hashable]) -> None:
        if self._key_check is not None:
            self._key_check(keys)

    @classmethod
    def argument_names(cls) -> frozenset[str]:
        """Return the names of the constructor's arguments, less those that give the corpus or have no effect."""
        names: set[str] = set()
        for ancestor in cls.__mro__:
            parameters = inspect.signature(ancestor).parameters.values()
            named = [parameter.name for parameter in parameters if parameter.kind is not parameter.VAR_KEYWORD]
            names.update(named)
            passes_others_on = len(named) < len(parameters)
            if not passes_others_on or ancestor is Model:
                break
        return frozenset(names - CORPUS_ARGUMENTS - ARGUMENTS_WITHOUT_EFFECT.keys())

    def settings(self) -> dict[str, object]:
        """Return the present value of each setting, under the name that the constructor takes it by.

        Arguments that serve one vocabulary or one run, such as `init`, `callbacks` and `checkpoint`, are left out.
        """
        return {name: self._setting(name) for name in sorted(self.argument_names() - RUN_ARGUMENTS)}

    def _setting(self, name: str) -> object:
        return getattr(self, name)

    def report(self) -> TrainingReport:
        """Return the size of the corpus that the model has learnt from, and the number of epochs."""
        return TrainingReport(self.corpus_total_words, epochs=len(self.history))

    def describe(self) -> dict[str, object]:
        """Return the facts that `w2v info` and notebooks show, each under its heading."""
        facts = super().describe()
        for heading, fact in self.wv.describe().items():
            facts.setdefault(heading, fact)
        if self.corpus_total_words:
            facts["corpus words"] = self.corpus_total_words
        facts.update(self._described_settings())
        losses = [epoch["loss"] for epoch in self.history if epoch["loss"]]
        if losses:
            facts["last epoch's loss"] = round(losses[-1], 4)
        return facts

    def _described_settings(self) -> dict[str, object]:
        """The main settings, less those that are off."""
        settings = self.settings()
        described: dict[str, object] = {}
        for name in DESCRIBED_SETTINGS:
            value = settings.get(name)
            if isinstance(value, int | float | str) and value:
                described[name] = value
        return described

    @property
    def prints_progress(self) -> bool:
        """True unless the model belongs to an MPI rank other than the first."""
        return True


class VectorModel(Model):
    """A model that makes its vectors in one go, and cannot train on afterwards.

    A subclass keeps its own settings, calls this constructor last, and writes `_make_vectors`. One that needs more of
    the corpus than its tokens writes `_learn_from` instead.

    Parameters
    ----------
    corpus : path or corpus, optional
        What to learn from now. Without it, call `learn` later.
    corpus_file : path or list of paths, optional
        Files to read instead.
    min_count : int, default 5
        Rarer words get no vector.
    max_final_vocab : int, optional
        Raise the minimum count until at most this many words are left.
    workers : int, default -1
        The number of threads. -1 is all cores, -2 all but one, and so on.
    seed : int, default 1
        Decides every random choice.
    """

    vector_size: int | None
    """None until the model has learnt, if the corpus decides it."""
    epochs = 1

    def __init__(
        self,
        corpus: AnyCorpus | None = None,
        *,
        corpus_file: CorpusFiles | None = None,
        min_count: int = 5,
        max_final_vocab: int | None = None,
        workers: int = -1,
        seed: int = 1,
    ) -> None:
        self.min_count = checked("min_count", min_count)
        self.max_final_vocab = None if max_final_vocab is None else checked("max_final_vocab", max_final_vocab)
        self.workers = checked("workers", workers)
        self.seed = checked("seed", seed)
        self.wv = KeyedVectors(self.vector_size or 0)
        self.history = []
        self.corpus_total_words = 0
        if corpus is not None or corpus_file is not None:
            self.learn(as_source(corpus, corpus_file, keep_documents=self.keeps_documents))

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.wv.vector_size}>"

    def learn(self, corpus: AnyCorpus, progress: Progress | None = None) -> None:
        """Choose the words of a corpus and learn their vectors, in place of anything learnt before.

        If this fails, the model is left as it was.

        Parameters
        ----------
        corpus : path or corpus
            A file or folder, token lists, a table, or anything else that `w2v.train` takes.
        progress : callable, optional
            Called now and then with the epochs done and the number of tokens in an epoch.

        Raises
        ------
        NothingToLearnError
            If the corpus is empty, or none of its words is frequent enough.
        """
        source = as_source(corpus, keep_documents=self.keeps_documents)
        with undone_on_failure(self):
            self.history = []
            self._learn_from(source, progress or ignore_progress)

    @property
    def _threads(self) -> int:
        return thread_count(self.workers)

    def _learn_from(self, source: AnyCorpus, progress: Progress) -> None:
        """Learn from a corpus that is open already."""
        corpus = encode(source, self._threads, pruning=Pruning(self.min_count))
        words = self._choose_words(corpus, source)
        self._set_vectors(words, self._make_vectors(corpus, words, progress), source)

    def _choose_words(self, corpus: Corpus, source: AnyCorpus) -> Vocabulary:
        """The vocabulary of the corpus that `source` was encoded to. Its length is noted too."""
        advise(corpus, source)
        words = choose_vocabulary(corpus, self.min_count, max_size=self.max_final_vocab)
        self._check_keys(words.keys)
        self.corpus_total_words = len(corpus.tokens)
        return words

    def _make_vectors(self, corpus: Corpus, words: Vocabulary, progress: Progress) -> np.ndarray:
        """A row for each of the words."""
        raise NotImplementedError

    def _set_vectors(self, words: Vocabulary, vectors: np.ndarray, source: AnyCorpus) -> None:
        """Make `wv`, which remembers how the source was prepared."""
        self.wv = KeyedVectors.from_arrays(words.keys, np.ascontiguousarray(vectors, np.float32), words.counts)
        self.wv.preparation = preparation_of(source)
        self.vector_size = self.wv.vector_size


def ignore_progress(_epochs: float, _tokens: int) -> None:
    """The progress function of a caller who gave none."""
