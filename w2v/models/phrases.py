"""Phrases and FrozenPhrases, with gensim 4's interface."""

import inspect
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from itertools import islice
from types import MappingProxyType
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar, cast, overload

import numpy as np

from w2v.corpus.aliases import AnyCorpus, Key
from w2v.corpus.encoded import Corpus
from w2v.corpus.joining import Joiner
from w2v.corpus.phrase_counts import PairCounts, spellings
from w2v.corpus.protocol import Source
from w2v.corpus.sources import encode
from w2v.formats.saveable import Fields, Saveable, named_function
from w2v.gensim_names import explains_old_arguments
from w2v.text.phrased import Phrased
from w2v.threads import available_cores

ENGLISH_CONNECTOR_WORDS = frozenset(
    ["a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with", "without"]
)
SCORER_ARGUMENTS = ("worda_count", "wordb_count", "bigram_count", "len_vocab", "min_count", "corpus_word_count")

Counts = TypeVar("Counts", float, np.ndarray)
Scorer = Callable[..., float | np.ndarray]
Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def plain_scorer(
    worda_count: Counts,
    wordb_count: Counts,
    bigram_count: Counts,
    len_vocab: int,
    min_count: int,
    corpus_word_count: int,
) -> Counts:
    """Return the score of Mikolov et al. (2013), (ab - min_count) / (a b), for one pair or for arrays.

    Parameters
    ----------
    worda_count, wordb_count, bigram_count : float or ndarray
        How often the first word, the last word and the pair occur.
    len_vocab : int
        The number of distinct words and pairs.
    min_count : int
        The minimum count of a pair.
    corpus_word_count : int
        The number of tokens in the corpus.
    """
    product = np.multiply(worda_count, wordb_count, dtype=float)
    scores = (bigram_count - min_count) / np.maximum(product, 1)
    return cast(Counts, np.where(product > 0, scores, -math.inf)[()])


def original_scorer(
    worda_count: Counts,
    wordb_count: Counts,
    bigram_count: Counts,
    len_vocab: int,
    min_count: int,
    corpus_word_count: int,
) -> Counts:
    """Return the plain score times the number of distinct words and pairs, which is gensim's default.

    Parameters
    ----------
    worda_count, wordb_count, bigram_count : float or ndarray
        How often the first word, the last word and the pair occur.
    len_vocab : int
        The number of distinct words and pairs.
    min_count : int
        The minimum count of a pair.
    corpus_word_count : int
        The number of tokens in the corpus.
    """
    return plain_scorer(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count) * len_vocab


def npmi_scorer(
    worda_count: Counts,
    wordb_count: Counts,
    bigram_count: Counts,
    len_vocab: int,
    min_count: int,
    corpus_word_count: int,
) -> Counts:
    """Return the normalised pointwise mutual information (Bouma 2009), from -1 to 1, or -inf for a rare pair.

    Parameters
    ----------
    worda_count, wordb_count, bigram_count : float or ndarray
        How often the first word, the last word and the pair occur.
    len_vocab : int
        The number of distinct words and pairs.
    min_count : int
        The minimum count of a pair.
    corpus_word_count : int
        The number of tokens in the corpus.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        first = np.divide(worda_count, corpus_word_count)
        last = np.divide(wordb_count, corpus_word_count)
        both = np.divide(bigram_count, corpus_word_count)
        scores = np.log(both / (first * last)) / -np.log(both)
    return cast(Counts, np.where(np.greater_equal(bigram_count, min_count), scores, -math.inf)[()])


SCORERS: dict[str, Scorer] = {"default": original_scorer, "npmi": npmi_scorer, "plain": plain_scorer}


def _scorer(scoring: object) -> Scorer:
    if isinstance(scoring, str) and scoring in SCORERS:
        return SCORERS[scoring]
    if not callable(scoring) or not set(SCORER_ARGUMENTS) <= inspect.signature(scoring).parameters.keys():
        raise ValueError(f"scoring is one of {list(SCORERS)} or a function of {SCORER_ARGUMENTS}, not {scoring!r}")
    return scoring


class PhrasedCorpus(Phrased):
    """A corpus with a model's phrases joined, as it is read. It follows later changes to the model.

    Parameters
    ----------
    phrases : Phrases or FrozenPhrases
        The model, which is kept as `obj`.
    corpus : corpus
        The sentences.
    """

    def __init__(self, phrases: "_PhraseModel", corpus: AnyCorpus) -> None:
        self.obj = phrases
        self.corpus = corpus

    def joiners(self) -> tuple[Joiner, ...]:
        return (self.obj.joiner(),)

    def __len__(self) -> int:
        return len(cast(Sized, self.corpus))

    def __getitem__(self, index: int) -> list[str]:
        return self.obj[cast(Sequence[list[str]], self.corpus)[index]]


class _Peeked(Iterator[Key]):
    """An iterator whose first item has been looked at. It starts afresh if the original does."""

    def __init__(self, original: Iterator[Key]) -> None:
        self.original = original
        self.rest = iter(original)
        try:
            self.first = [next(self.rest)]
        except StopIteration:
            self.first = []

    def __iter__(self) -> Iterator[Key]:
        if not self.first:
            self.rest = iter(self.original)
        return self

    def __next__(self) -> Key:
        return self.first.pop() if self.first else next(self.rest)


class _PhraseModel(Saveable):
    """What Phrases and FrozenPhrases have in common: joining."""

    threshold: float
    min_count: int
    delimiter: str
    connector_words: frozenset[str]
    scoring: Scorer | str
    """The function, or its name if it was not found when the model was loaded."""

    unsaved_attributes = ("_latest_joiner",)
    _latest_joiner: tuple[object, Joiner] | None = None

    def _stamp(self) -> object:
        """Return a value that changes when the phrases might."""
        raise NotImplementedError

    def _phrases(self) -> tuple[list[tuple[str, ...]], list[float]]:
        """Return the words and the score of every phrase over the threshold."""
        raise NotImplementedError

    def joiner(self) -> Joiner:
        """Return what joins the phrases as they are now. It does not follow later changes to the model."""
        stamp = self._stamp(), self.threshold, self.delimiter, self.connector_words
        latest = self._latest_joiner
        if latest is None or latest[0] != stamp:
            phrases, scores = self._phrases()
            latest = stamp, Joiner(phrases, scores, self.delimiter, frozenset(self.connector_words))
            self._latest_joiner = latest
        return latest[1]

    @overload
    def __getitem__(self, sentence: Iterable[str]) -> list[str]: ...  # type: ignore[overload-overlap]

    @overload
    def __getitem__(self, sentence: Iterable[Iterable[str]]) -> PhrasedCorpus: ...

    def __getitem__(self, sentence: Iterable[Key]) -> list[str] | PhrasedCorpus:
        """Return a sentence with its phrases joined or, for a corpus of sentences, a corpus of those."""
        if type(sentence) is list:
            first = sentence[:1]
        elif isinstance(sentence, Source | Corpus):
            return PhrasedCorpus(self, sentence)
        elif isinstance(sentence, str):
            raise TypeError(f"{sentence!r:.60} is a string, not a list of tokens; tokenise it first")
        elif isinstance(sentence, Iterator):
            sentence = _Peeked(sentence)
            first = list(sentence.first)
        else:
            first = list(islice(sentence, 1))
        if first and not isinstance(first[0], str):
            return PhrasedCorpus(self, sentence)
        return self.joiner().matcher.join(sentence)

    def analyze_sentence(self, sentence: Iterable[str]) -> Iterator[tuple[str, float | None]]:
        """Join the phrases of a sentence, and yield each token with its score, or with None if it is no phrase.

        Parameters
        ----------
        sentence : iterable of str
            The tokens.
        """
        return iter(self.joiner().scored(sentence))

    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> tuple[str | None, float | None]:
        """Return the phrase that some words make and its score, or (None, None) if they make none.

        Parameters
        ----------
        word_a, word_b : str
            The first word and the last.
        in_between : list of str
            The connector words between them.
        """
        scored = self.joiner().scored([word_a, *in_between, word_b])
        return scored[0] if len(scored) == 1 else (None, None)

    def find_phrases(self, sentences: Iterable[Iterable[str]]) -> dict[str, float]:
        """Return the phrases that occur in some sentences, with their scores.

        Parameters
        ----------
        sentences : iterable of token lists
            The sentences to search.
        """
        joiner = self.joiner()
        phrases: dict[str, float] = {}
        for number, sentence in enumerate(sentences, 1):
            found: list[tuple[int, int]] = []
            joiner.matcher.join(sentence, number, found)
            for _, phrase_id in found:
                phrases[joiner.matcher.names[phrase_id]] = joiner.scores[phrase_id]
        return phrases

    def to_fields(self) -> Fields:
        fields = super().to_fields()
        for name, scorer in SCORERS.items():
            if scorer is self.scoring:
                fields["scoring"] = name
        return fields

    def set_fields(self, fields: Fields) -> None:
        super().set_fields(fields)
        scoring = fields["scoring"]
        if isinstance(scoring, str) and ":" in scoring:
            found = named_function(scoring)
            if callable(found):
                self.scoring = _scorer(found)
        else:
            self.scoring = _scorer(scoring)


class Phrases(_PhraseModel, kind="Phrases"):
    """Counts pairs of words, and joins those whose score is over a threshold, as in `new_york`.

    `phrases[sentence]` is a token list with its phrases joined, and `phrases[corpus]` is a corpus of such lists.

    Parameters
    ----------
    sentences : corpus, optional
        Token lists, or a source such as `LineSentence`, to count now. `add_vocab` counts more.
    min_count : int, default 5
        Pairs that are rarer than this are never joined.
    threshold : float, default 10.0
        The score that a pair must exceed. A higher one gives fewer phrases. With "npmi" it is from -1 to 1.
    max_vocab_size : int, default 40000000
        The most words and pairs to keep counts of. Past this, the rarest pairs are forgotten.
    delimiter : str, default "_"
        What joins the words of a phrase.
    progress_per : int, default 10000
        Accepted for programs written for gensim; it has no effect.
    scoring : {"default", "npmi", "plain"} or callable, default "default"
        How a pair is scored. A function takes the six arguments of `original_scorer` by name.
    connector_words : iterable of str, default ()
        Words that may stand inside a phrase but not at its ends, such as `ENGLISH_CONNECTOR_WORDS`.

    Raises
    ------
    ValueError
        If `min_count`, `threshold` or `scoring` is out of range.

    Examples
    --------
    >>> phrases = Phrases([["new", "york"], ["in", "new", "york"]], min_count=1, threshold=1)
    >>> phrases[["to", "new", "york"]]
    ['to', 'new_york']
    """

    unsaved_attributes = ("_vocab",)
    _vocab: dict[str, int] | None = None

    @explains_old_arguments
    def __init__(
        self,
        sentences: AnyCorpus | None = None,
        min_count: int = 5,
        threshold: float = 10.0,
        max_vocab_size: int = 40_000_000,
        delimiter: str = "_",
        progress_per: int = 10_000,
        scoring: str | Scorer = "default",
        connector_words: Iterable[str] = frozenset(),
    ) -> None:
        if not isinstance(delimiter, str):
            raise TypeError(f"since gensim 4 the delimiter is a string, not {delimiter!r}")
        if min_count <= 0:
            raise ValueError(f"min_count must be at least 1, not {min_count}")
        if scoring == "npmi":
            if not -1 <= threshold <= 1:
                raise ValueError(f"threshold must be from -1 to 1, not {threshold}")
        elif not callable(scoring) and not threshold > 0:
            raise ValueError(f"threshold must be over 0, not {threshold}")
        self.min_count = min_count
        self.threshold = threshold
        self.max_vocab_size = max_vocab_size
        self.delimiter = delimiter
        self.progress_per = progress_per
        self.scoring = _scorer(scoring)
        self.connector_words = frozenset(connector_words)
        self.corpus_word_count = 0
        self.counts = PairCounts(self.connector_words)
        if sentences is not None:
            self.add_vocab(sentences)

    def __repr__(self) -> str:
        return f"Phrases<{len(self.counts)} vocab, min_count={self.min_count}, threshold={self.threshold}>"

    def add_vocab(self, sentences: AnyCorpus) -> None:
        """Count more sentences.

        Parameters
        ----------
        sentences : corpus
            Token lists, or a source such as `LineSentence`.

        Raises
        ------
        TypeError
            If a token is not a string.
        """
        corpus = encode(sentences, available_cores())
        corpus.check_floor(self.min_count)
        self.counts.add(corpus, self.max_vocab_size)
        if corpus.weights is None:
            self.corpus_word_count += len(corpus.tokens)
        else:
            self.corpus_word_count += corpus.counts.sum().item()
        self._vocab = None

    @property
    def vocab(self) -> Mapping[str, int]:
        """The count of each word and joined pair. It is read-only, but a whole new table may be assigned."""
        if self._vocab is None:
            self._vocab = self.counts.as_dict(self.delimiter)
        return MappingProxyType(self._vocab)

    @vocab.setter
    def vocab(self, table: Mapping[str, int]) -> None:
        self.counts = PairCounts.from_dict(table, self.connector_words)
        self._vocab = None

    def _stamp(self) -> object:
        return self.counts, self.corpus_word_count, self.min_count, self.scoring

    def _phrases(self) -> tuple[list[tuple[str, ...]], list[float]]:
        if isinstance(self.scoring, str) and self.scoring not in SCORERS:
            raise ValueError(f"the scorer {self.scoring} was not found; assign the function to this model's .scoring")
        scorer = _scorer(self.scoring)
        is_built_in = scorer in SCORERS.values()
        pairs, vocabulary_size = self.counts.merged(self.delimiter, self.connector_words)

        # The built-in scorers give a pair under the minimum count a negative score, so it need not be scored.
        can_skip_rare = is_built_in and (self.threshold >= 0 or scorer is npmi_scorer)
        is_candidate = pairs.counts >= (self.min_count if can_skip_rare else 0)
        codes = pairs.codes[is_candidate]
        columns = *pairs.word_counts(codes), pairs.counts[is_candidate]
        totals = vocabulary_size, self.min_count, self.corpus_word_count
        if is_built_in:
            scores = np.asarray(scorer(*columns, *totals))
        else:
            scores = np.empty(len(codes))
            rows = zip(*(column.tolist() for column in columns), strict=True)
            for index, counts in enumerate(rows):
                arguments = dict(zip(SCORER_ARGUMENTS, counts + totals, strict=True))
                scores[index] = scorer(**arguments)
        is_phrase = scores > self.threshold
        return pairs.spell(codes[is_phrase]), scores[is_phrase].tolist()

    def export_phrases(self) -> dict[str, float]:
        """Return every phrase over the threshold with its score: the best, if it can be split in several ways."""
        joiner = self.joiner()
        lowest_first = sorted(joiner.scores, key=joiner.scores.__getitem__)
        return {joiner.matcher.names[phrase_id]: joiner.scores[phrase_id] for phrase_id in lowest_first}

    def freeze(self) -> "FrozenPhrases":
        """Return just the phrases, which join sentences in the same way and take far less memory."""
        return FrozenPhrases(self)

    def describe(self) -> dict[str, object]:
        return super().describe() | {"min_count": self.min_count, "threshold": self.threshold}

    def to_fields(self) -> Fields:
        return super().to_fields() | {"counts": self.counts.to_state()}

    def set_fields(self, fields: Fields) -> None:
        super().set_fields(fields)
        if "vocab" in fields:  # gensim's form
            self.vocab = fields["vocab"]
        else:
            self.counts = PairCounts.from_state(**fields["counts"])


def _noting_change(
    method: Callable[Concatenate["_WatchedDict", Parameters], Result],
) -> Callable[Concatenate["_WatchedDict", Parameters], Result]:
    def change(self: "_WatchedDict", /, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        self.version = object()
        return method(self, *args, **kwargs)

    return change


class _WatchedDict(dict[str, float]):
    """A dict that shows when it was changed, since users add and delete phrases by hand."""

    version: object = None

    if not TYPE_CHECKING:  # the signatures stay those of dict
        __setitem__ = _noting_change(dict.__setitem__)
        __delitem__ = _noting_change(dict.__delitem__)
        __ior__ = _noting_change(dict.__ior__)
        clear = _noting_change(dict.clear)
        pop = _noting_change(dict.pop)
        popitem = _noting_change(dict.popitem)
        setdefault = _noting_change(dict.setdefault)
        update = _noting_change(dict.update)


class FrozenPhrases(_PhraseModel, kind="FrozenPhrases"):
    """Just the phrases of a `Phrases` model, without its counts. It joins sentences and corpora in the same way.

    Parameters
    ----------
    phrases_model : Phrases
        The model whose phrases to keep. Later changes to it have no effect here.
    """

    unsaved_attributes = ("_phrasegrams",)

    def __init__(self, phrases_model: Phrases) -> None:
        self.threshold = phrases_model.threshold
        self.min_count = phrases_model.min_count
        self.delimiter = phrases_model.delimiter
        self.scoring = phrases_model.scoring
        self.connector_words = phrases_model.connector_words
        self.phrasegrams = phrases_model.export_phrases()

    def __repr__(self) -> str:
        return f"FrozenPhrases<{len(self.phrasegrams)} phrases, min_count={self.min_count}, threshold={self.threshold}>"

    @property
    def phrasegrams(self) -> dict[str, float]:
        """Each phrase's score. Edits take effect."""
        return self._phrasegrams

    @phrasegrams.setter
    def phrasegrams(self, scores: Mapping[str, float]) -> None:
        self._phrasegrams = _WatchedDict(scores)
        self._phrasegrams.version = object()

    def _stamp(self) -> object:
        return self._phrasegrams.version

    def _phrases(self) -> tuple[list[tuple[str, ...]], list[float]]:
        phrases = []
        scores = []
        for name, score in self.phrasegrams.items():
            if score > self.threshold:
                for words in spellings(name, self.delimiter, self.connector_words):
                    phrases.append(words)
                    scores.append(score)
        return phrases, scores

    def describe(self) -> dict[str, object]:
        facts = {"phrases": len(self.phrasegrams), "min_count": self.min_count, "threshold": self.threshold}
        return super().describe() | facts

    def to_fields(self) -> Fields:
        return super().to_fields() | {"phrasegrams": dict(self.phrasegrams)}


Phraser = FrozenPhrases
