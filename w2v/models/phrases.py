"""Phrases and FrozenPhrases, with gensim 4's interface."""

import inspect
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from types import MappingProxyType
from typing import Any

import numpy as np

from w2v.corpus.encoded import Corpus
from w2v.corpus.joining import Joiner
from w2v.corpus.phrase_counts import LOW_BITS, PairCounts, spellings
from w2v.corpus.sources import Source, encode
from w2v.formats.saveable import Saveable, function_name, named_function
from w2v.text.phrased import Phrased
from w2v.threads import available_cores

ENGLISH_CONNECTOR_WORDS = frozenset(
    ["a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with", "without"]
)
SCORER_ARGUMENTS = ("worda_count", "wordb_count", "bigram_count", "len_vocab", "min_count", "corpus_word_count")


# The built-in scorers take numbers or whole arrays.
def plain_scorer(
    worda_count: Any, wordb_count: Any, bigram_count: Any, len_vocab: int, min_count: int, corpus_word_count: int
) -> Any:
    """The score of Mikolov et al. (2013), with `min_count` as its discount."""
    denominator = np.multiply(worda_count, wordb_count, dtype=float)
    return np.where(denominator > 0, (bigram_count - min_count) / np.maximum(denominator, 1), -math.inf)[()]


def original_scorer(
    worda_count: Any, wordb_count: Any, bigram_count: Any, len_vocab: int, min_count: int, corpus_word_count: int
) -> Any:
    """The plain score times the number of distinct words and pairs."""
    return plain_scorer(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count) * len_vocab


def npmi_scorer(
    worda_count: Any, wordb_count: Any, bigram_count: Any, len_vocab: int, min_count: int, corpus_word_count: int
) -> Any:
    """Normalised pointwise mutual information (Bouma 2009), from -1 to 1."""
    with np.errstate(divide="ignore", invalid="ignore"):
        a, b, ab = (np.divide(n, corpus_word_count) for n in (worda_count, wordb_count, bigram_count))
        return np.where(np.greater_equal(bigram_count, min_count), np.log(ab / (a * b)) / -np.log(ab), -math.inf)[()]


SCORERS: dict[str, Callable[..., Any]] = {"default": original_scorer, "npmi": npmi_scorer, "plain": plain_scorer}


def _scorer(scoring: Any) -> Callable[..., Any]:
    if isinstance(scoring, str) and scoring in SCORERS:
        return SCORERS[scoring]
    if not callable(scoring) or not set(SCORER_ARGUMENTS) <= inspect.signature(scoring).parameters.keys():
        raise ValueError(f"scoring is one of {list(SCORERS)} or a function of {SCORER_ARGUMENTS}, not {scoring!r}")
    return scoring


class PhrasedCorpus(Phrased):
    """A corpus with a model's phrases joined, as it is read. It follows later changes to the model."""

    def __init__(self, phrases: "_Transformation", corpus: Any) -> None:
        self.obj = phrases
        self.corpus = corpus

    def joiners(self) -> tuple[Joiner, ...]:
        return (self.obj.joiner(),)

    def __len__(self) -> int:
        return len(self.corpus)

    def __getitem__(self, index: Any) -> Any:
        return self.obj[self.corpus[index]]


class _Peeked(Iterator[Any]):
    """An iterator whose first item has been looked at. It starts afresh if the original does."""

    def __init__(self, original: Iterator[Any]) -> None:
        self.original = original
        self.rest = iter(original)
        try:
            self.first = [next(self.rest)]
        except StopIteration:
            self.first = []

    def __iter__(self) -> Iterator[Any]:
        if not self.first:
            self.rest = iter(self.original)
        return self

    def __next__(self) -> Any:
        return self.first.pop() if self.first else next(self.rest)


class _Transformation(Saveable):
    threshold: float
    min_count: int
    delimiter: str
    connector_words: frozenset[str]
    scoring: Any

    _transient = ("_cache", "_vocab")
    _renamed = MappingProxyType({"common_terms": "connector_words"})
    _unused_hooks = ("_apply", "_learn_vocab")

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if hooks := sorted({"score_candidate", "analyze_sentence"} & vars(cls).keys()):
            raise TypeError(f"{cls.__name__} overrides {hooks[0]}, which w2v never calls; pass a scoring function")

    def _stamp(self) -> object:
        """Changes when the phrases might."""
        raise NotImplementedError

    def _phrases(self) -> tuple[list[tuple[str, ...]], list[float]]:
        """The words and the score of every phrase over the threshold."""
        raise NotImplementedError

    def joiner(self) -> Joiner:
        stamp = self._stamp(), self.threshold, self.delimiter, self.connector_words
        if vars(self).get("_cache", (None,))[0] != stamp:
            self._cache = stamp, Joiner(*self._phrases(), self.delimiter, frozenset(self.connector_words))
        return self._cache[1]

    def __getitem__(self, sentence: Any) -> Any:
        """A sentence with its phrases joined, or for a corpus of sentences, a corpus of those."""
        if isinstance(sentence, Source | Corpus):
            return PhrasedCorpus(self, sentence)
        if isinstance(sentence, str):
            raise TypeError(f"{sentence!r:.60} is a string, not a list of tokens; tokenise it first")
        if isinstance(sentence, Iterator):
            sentence = _Peeked(sentence)
            first = list(sentence.first)
        else:
            first = sentence[:1] if type(sentence) is list else list(islice(sentence, 1))
        if first and not isinstance(first[0], str):
            return PhrasedCorpus(self, sentence)
        return self.joiner().matcher.join(sentence)

    def analyze_sentence(self, sentence: Iterable[str]) -> Iterator[tuple[str, float | None]]:
        return iter(self.joiner().scored(sentence))

    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> tuple[str | None, float | None]:
        scored = self.joiner().scored([word_a, *in_between, word_b])
        return scored[0] if len(scored) == 1 else (None, None)

    def find_phrases(self, sentences: Iterable[Iterable[str]]) -> dict[str, float]:
        """The phrases that occur in these sentences, with their scores."""
        joiner, found = self.joiner(), list[tuple[int, int]]()
        phrases: dict[str, float] = {}
        for number, sentence in enumerate(sentences, 1):
            joiner.matcher.join(sentence, number, found)
            phrases.update((joiner.matcher.names[phrase], joiner.scores[phrase]) for _, phrase in found)
            found.clear()
        return phrases

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in self._transient}

    def _to_state(self) -> dict[str, Any]:
        """A custom scorer is saved by name."""
        names = [name for name, scorer in SCORERS.items() if scorer is self.scoring]
        return super()._to_state() | {"scoring": names[0] if names else function_name(self.scoring)}

    def _from_state(self, state: dict[str, Any]) -> None:
        scoring = named_function(state["scoring"])
        found = callable(scoring) or ":" not in scoring
        super()._from_state(state | {"scoring": _scorer(scoring) if found else scoring})


class Phrases(_Transformation, kind="Phrases"):
    """Counts pairs of words, and joins those whose score is over the threshold."""

    def __init__(
        self,
        sentences: Any = None,
        min_count: int = 5,
        threshold: float = 10.0,
        max_vocab_size: int = 40_000_000,
        delimiter: str = "_",
        progress_per: int = 10_000,
        scoring: str | Callable[..., float] = "default",
        connector_words: Iterable[str] = frozenset(),
        **unknown: Any,
    ) -> None:
        for name in unknown:
            advice = f"; since gensim 4 it is called {self._renamed[name]!r}" if name in self._renamed else ""
            raise TypeError(f"unexpected keyword argument {name!r}{advice}")
        if not isinstance(delimiter, str):
            raise TypeError(f"since gensim 4 the delimiter is a string, not {delimiter!r}")
        if min_count <= 0:
            raise ValueError(f"min_count must be at least 1, not {min_count}")
        if not (-1 <= threshold <= 1 if scoring == "npmi" else threshold > 0 or callable(scoring)):
            raise ValueError(f"threshold must be {'from -1 to 1' if scoring == 'npmi' else 'over 0'}, not {threshold}")
        self.min_count, self.threshold, self.max_vocab_size = min_count, threshold, max_vocab_size
        self.delimiter, self.progress_per, self.scoring = delimiter, progress_per, _scorer(scoring)
        self.connector_words = frozenset(connector_words)
        self.corpus_word_count = 0
        self.counts = PairCounts(self.connector_words)
        if sentences is not None:
            self.add_vocab(sentences)

    def __repr__(self) -> str:
        return f"Phrases<{len(self.counts)} vocab, min_count={self.min_count}, threshold={self.threshold}>"

    def add_vocab(self, sentences: Any) -> None:
        """Count more sentences."""
        corpus = encode(sentences, available_cores())
        corpus.check_floor(self.min_count)
        self.counts.add(corpus, self.max_vocab_size)
        self.corpus_word_count += len(corpus.tokens) if corpus.weights is None else corpus.counts.sum().item()
        vars(self).pop("_vocab", None)

    @property
    def vocab(self) -> Mapping[str, int]:
        """The count of each word and joined pair. Read-only, but a whole new table may be assigned."""
        if "_vocab" not in vars(self):
            self._vocab = self.counts.as_dict(self.delimiter)
        return MappingProxyType(self._vocab)

    @vocab.setter
    def vocab(self, table: Mapping[str, int]) -> None:
        self.counts = PairCounts.from_dict(table, self.connector_words)
        vars(self).pop("_vocab", None)

    def _stamp(self) -> object:
        return self.counts, self.corpus_word_count, self.min_count, self.scoring

    def _phrases(self) -> tuple[list[tuple[str, ...]], list[float]]:
        if isinstance(self.scoring, str) and self.scoring not in SCORERS:
            raise ValueError(f"the scorer {self.scoring} was not found; assign the function to this model's .scoring")
        scorer, (pairs, size) = _scorer(self.scoring), self.counts.merged(self.delimiter, self.connector_words)
        built_in = scorer in SCORERS.values()
        hopeful = pairs.counts >= (self.min_count if built_in and (self.threshold >= 0 or scorer is npmi_scorer) else 0)
        codes = pairs.codes[hopeful]
        columns = pairs.words[pairs.first_words(codes)], pairs.words[codes & LOW_BITS], pairs.counts[hopeful]
        totals = size, self.min_count, self.corpus_word_count
        if built_in:
            scores = scorer(*columns, *totals)
        else:
            rows = zip(*(column.tolist() for column in columns), strict=True)
            scores = np.array([scorer(**dict(zip(SCORER_ARGUMENTS, row + totals, strict=True))) for row in rows], float)
        return pairs.spell(codes[scores > self.threshold]), scores[scores > self.threshold].tolist()

    def export_phrases(self) -> dict[str, float]:
        """Every phrase over the threshold, with its score: the best, if it can be split in several ways."""
        joiner = self.joiner()
        return {joiner.matcher.names[i]: score for i, score in sorted(joiner.scores.items(), key=lambda item: item[1])}

    def freeze(self) -> "FrozenPhrases":
        return FrozenPhrases(self)

    def _to_state(self) -> dict[str, Any]:
        return super()._to_state() | {"counts": self.counts.to_state()}

    def _from_state(self, state: dict[str, Any]) -> None:
        table = state.pop("vocab", None)  # gensim's form
        super()._from_state(state)
        if table is None:
            self.counts = PairCounts.from_state(state["counts"])
        else:
            self.vocab = table
        self._stamp(), self.threshold, self.delimiter, self.connector_words  # a missing one raises


def _counting_changes(method: Any) -> Any:
    def change(self: "_WatchedDict", *args: Any, **kwargs: Any) -> Any:
        self.version = object()
        return method(self, *args, **kwargs)

    return change


class _WatchedDict(dict[str, float]):
    """A dict that shows when it was changed, since users add and delete phrases by hand."""

    version: object = None
    __setitem__, __delitem__, __ior__, clear, pop, popitem, setdefault, update = (
        _counting_changes(getattr(dict, name))
        for name in ("__setitem__", "__delitem__", "__ior__", "clear", "pop", "popitem", "setdefault", "update")
    )


class FrozenPhrases(_Transformation, kind="FrozenPhrases"):
    """Just the phrases of a Phrases model, without its counts."""

    def __init__(self, phrases_model: Phrases) -> None:
        for name in "threshold", "min_count", "delimiter", "scoring", "connector_words":
            setattr(self, name, getattr(phrases_model, name))
        self.phrasegrams = phrases_model.export_phrases()

    def __repr__(self) -> str:
        return f"FrozenPhrases<{len(self.phrasegrams)} phrases, min_count={self.min_count}, threshold={self.threshold}>"

    @property
    def phrasegrams(self) -> dict[str, float]:
        """Each phrase's score. Edits take effect."""
        return vars(self)["phrasegrams"]

    @phrasegrams.setter
    def phrasegrams(self, scores: Mapping[str, float]) -> None:
        vars(self)["phrasegrams"] = watched = _WatchedDict(scores)
        watched.version = object()

    def _stamp(self) -> object:
        return vars(self)["phrasegrams"].version

    def _phrases(self) -> tuple[list[tuple[str, ...]], list[float]]:
        found = [
            (words, score)
            for name, score in self.phrasegrams.items()
            if score > self.threshold
            for words in spellings(name, self.delimiter, self.connector_words)
        ]
        return [words for words, _ in found], [score for _, score in found]

    def _from_state(self, state: dict[str, Any]) -> None:
        super()._from_state(state)
        self.phrasegrams = state["phrasegrams"]


Phraser = FrozenPhrases
