"""Finding the phrases of a corpus, for `w2v phrases` and for training with `phrases`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from itertools import compress
from typing import TypeAlias

import numpy as np

from w2v.corpus.aliases import AnyCorpus
from w2v.corpus.encoded import Corpus
from w2v.corpus.function_words import generality
from w2v.corpus.joining import Joiner
from w2v.corpus.labelled_texts import LABEL_PREFIX
from w2v.corpus.rereading import may_vary
from w2v.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases, npmi_scorer, original_scorer
from w2v.settings import SettingError
from w2v.text.encoded_corpus import EncodedCorpus
from w2v.text.phrased import Phrased

SCORINGS = "content", "default", "npmi", "plain"
THRESHOLDS = {"content": 0.5, "default": 10.0, "npmi": 0.5}
FUNCTION_WORD = 1.5e-3
"""A word of more `generality` than this, such as "not" or "been", is at neither end of a phrase."""
COMMON_WORD = 6e-4
"""One of more than this, such as "new" or "his", is there only beside a word that is bound to it, such as "york"."""
MOST_FUNCTION_WORDS = 50
"""In a small corpus, or one on a few subjects, words such as "minister" are everywhere too. So only so many count."""
LEAST_PMI_OF_NAMES = 0.3
WORD_OF_NAMES = 3e-4
"""By default, words of less generality than this are also joined at a lower PMI, if gensim's score would join them.
Names of two frequent words, such as "washington post", need that."""
BOUND_SHARE = 0.5
"""A word is bound to another if it stands beside it at least so often."""
INSEPARABLE = 0.85
"""Words with a higher normalised PMI hardly occur apart, and are a phrase however frequent they are."""


@dataclass(frozen=True)
class PhraseOptions:
    """How to find phrases.

    Parameters
    ----------
    scoring : {"content", "default", "npmi", "plain"}, optional
        "content" is normalised PMI without the pairs that start or end with a function word, and the others are those
        of `Phrases`. By default it is "content", or "default" with a threshold of 1 or more, which no PMI exceeds.
    threshold : float, optional
        The score that a pair must exceed. By default it is 0.5, or 10 for the scoring "default".
    min_count : int, default 5
        Rarer pairs are never joined.
    delimiter : str, default "_"
        What stands between the words of a phrase.
    connectors : str or iterable of str, default ()
        Words that may stand inside a phrase: a list, a string with commas between them, or "english".
    passes : int, default 1
        Each pass can double a phrase's length.

    Raises
    ------
    ValueError
        If an option is out of range.
    """

    scoring: str | None = None
    threshold: float | None = None
    min_count: int = 5
    delimiter: str = "_"
    connectors: str | Iterable[str] = ()
    passes: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "connectors", _connector_words(self.connectors))
        if self.scoring is None:
            is_beyond_pmi = self.threshold is not None and self.threshold >= 1
            object.__setattr__(self, "scoring", "default" if is_beyond_pmi else "content")
        if self.scoring not in SCORINGS:
            raise ValueError(f"the scoring of phrases is one of {', '.join(SCORINGS)}, not {self.scoring!r}")
        if self.threshold is None and self.scoring not in THRESHOLDS:
            raise ValueError("the scoring plain needs a threshold, which depends on the corpus's size; try 1e-6")
        if not isinstance(self.passes, int) or self.passes < 1:
            raise ValueError(f"phrases are found in 1 or more passes, not {self.passes!r}")
        self.new_model()  # it checks the rest
        if any(map(str.isspace, self.delimiter)):
            raise ValueError("the delimiter cannot hold white space, or phrases would still be separate words")

    def new_model(self) -> Phrases:
        """Return a model for one pass, which has counted nothing."""
        assert self.scoring is not None
        threshold = THRESHOLDS[self.scoring] if self.threshold is None else self.threshold
        if self.scoring == "content" and self.threshold is None:
            threshold = LEAST_PMI_OF_NAMES  # `find_phrases` chooses among these
        return Phrases(
            min_count=self.min_count,
            threshold=threshold,
            delimiter=self.delimiter,
            scoring="npmi" if self.scoring == "content" else self.scoring,
            connector_words=self.connectors,
        )


PhraseChoice: TypeAlias = bool | Mapping[str, object] | PhraseOptions


def _connector_words(given: str | Iterable[str]) -> frozenset[str]:
    if given == "english":
        return ENGLISH_CONNECTOR_WORDS
    if isinstance(given, str):
        return frozenset(given.replace(",", " ").split())
    return frozenset(given)


def phrase_options(phrases: PhraseChoice) -> PhraseOptions | None:
    """Return the options that the argument `phrases` of `w2v.train` stands for, or None if it asks for no phrases."""
    if isinstance(phrases, PhraseOptions):
        return phrases
    if isinstance(phrases, Mapping):
        names = [option.name for option in fields(PhraseOptions)]
        unknown = [name for name in phrases if name not in names]
        if unknown:
            raise SettingError("phrases", f"has no option {unknown[0]!r}; its options are {', '.join(names)}")
        return PhraseOptions(**phrases)  # type: ignore[arg-type]
    if phrases not in (True, False):
        advice = "to use your own Phrases, pass phrases[corpus] as the corpus"
        raise SettingError("phrases", f"is True or False, or a dict of options; {advice}")
    return PhraseOptions() if phrases else None


def find_phrases(corpus: Corpus, options: PhraseOptions) -> list[Joiner]:
    """Return what joins the phrases of each pass. Each pass counts what those before it have joined."""
    joiners: list[Joiner] = []
    for _ in range(options.passes):
        if joiners:
            corpus = joiners[-1].corpus(corpus)
        model = options.new_model()
        model.add_vocab(corpus)
        found = model.joiner().phrase_pass
        # Joining would turn a classifier's label into another label.
        phrases = [words for words in found.phrases if not any(word.startswith(LABEL_PREFIX) for word in words)]
        if options.scoring == "content" and phrases:
            phrases = list(compress(phrases, _have_content(phrases, model, corpus, options.threshold)))
        joiners.append(found._replace(phrases=tuple(phrases)).joiner())
    return joiners


def _have_content(
    phrases: list[tuple[str, ...]], model: Phrases, corpus: Corpus, threshold: float | None
) -> np.ndarray:
    """Return which of the phrases that a model found in a corpus are more than a turn of grammar."""
    pairs, _ = model.counts.merged(model.delimiter, model.connector_words)
    first_counts, last_counts, counts = pairs.of_phrases(phrases)
    evidence = (first_counts, last_counts, counts, len(pairs), model.min_count, model.corpus_word_count)
    scores = npmi_scorer(*evidence)
    is_bound = counts >= BOUND_SHARE * np.minimum(first_counts, last_counts)

    of_word = generality(corpus)
    of_ends = np.array([max(of_word.get(words[0], 0.0), of_word.get(words[-1], 0.0)) for words in phrases])
    less_general = sorted(of_word.values(), reverse=True)[MOST_FUNCTION_WORDS:]
    function_word = max([FUNCTION_WORD, *less_general])
    have_content = (of_ends <= np.where(is_bound, function_word, COMMON_WORD)) | (scores > INSEPARABLE)
    if threshold is not None:
        return have_content
    are_names = (of_ends <= WORD_OF_NAMES) & (original_scorer(*evidence) > THRESHOLDS["default"])
    return (have_content & (scores > THRESHOLDS["content"])) | are_names


def with_phrases(source: AnyCorpus, options: PhraseOptions, threads: int, has_callbacks: bool) -> AnyCorpus:
    """Read a corpus, find its phrases, and return it with those joined. A model trained on it remembers them."""
    encoded = EncodedCorpus.of(source, threads)
    joiners = find_phrases(encoded.corpus, options)
    is_read_each_epoch = may_vary(source, has_callbacks) and not isinstance(source, Iterator)
    if is_read_each_epoch:
        return Phrased(source, joiners)
    return EncodedCorpus.of(Phrased(encoded, joiners), threads)
