"""`w2v.resample`: training on a corpus and on random halves of it, for confidence intervals."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from w2v import __version__
from w2v.corpus.aliases import AnyCorpus
from w2v.corpus.blocks import Blocks, cut_into_blocks, joined
from w2v.corpus.encoded import Corpus
from w2v.corpus.vocabulary import NothingToLearnError, choose_vocabulary
from w2v.evaluation.resamples import ResampledPair, Resamples
from w2v.progress import count_bar
from w2v.settings import RESAMPLING
from w2v.text.advice import without_advice
from w2v.text.encoded_corpus import EncodedCorpus
from w2v.threads import map_in_order
from w2v.vectors import Key, KeyedVectors
from w2v.workflows.block_training import Training, report_blocks, shuffled_corpus, warn_of_dependence
from w2v.workflows.keywords import TrainingKeywords
from w2v.workflows.named_models import GivenSettings
from w2v.workflows.phrase_finding import PhraseChoice
from w2v.workflows.pooled_text import NEW, OLD, PooledText, read_pooled
from w2v.workflows.reporting import say
from w2v.workflows.training_input import split_text_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

ONLY = "the corpus"
SIZE_TOLERANCE = 1.05
"""A corpus that is more than this many times as large as the other is cut down to its size."""
FEWEST_BLOCKS = 4
SEEDS = 2**32


class _Choices(NamedTuple):
    """The arguments that `resample` and `resample_pair` have in common."""

    words: Iterable[Key] | None
    resplits: int
    blocks: int
    keep_repeats: bool
    independent: bool
    model: str
    phrases: PhraseChoice
    verbose: bool
    settings: GivenSettings


def resample(
    corpus: AnyCorpus,
    words: Iterable[Key] | None = None,
    *,
    resplits: int = 10,
    blocks: int = 24,
    keep_repeats: bool = False,
    independent: bool = False,
    model: str = "auto",
    phrases: PhraseChoice = False,
    verbose: bool = True,
    **settings: Unpack[TrainingKeywords],
) -> Resamples:
    """Train on a corpus and on random halves of it, so that any measure of its vectors gets a confidence interval.

    Parameters
    ----------
    corpus : path or corpus
        Anything that `w2v.train` takes as text. Keep each file in its natural order, since blocks of consecutive lines
        stand in for long documents.
    words : iterable of str, optional
        Check before training that these words are frequent enough, and keep only their vectors, which saves memory.
    resplits : int, default 10
        How often to split the blocks into two halves. Each re-split takes as long as training once on the corpus.
    blocks : int, default 24
        The most blocks to cut the corpus into.
    keep_repeats : bool, default False
        Keep the sentences that repeat an earlier one, though a copy is no new evidence.
    independent : bool, default False
        Vouch that the files, lines or rows that make up the blocks are separate texts, such as reviews. Otherwise, if a
        corpus seems to be a few long texts, or the shuffled lines of long texts, a warning and the `method` say so.
    model : str, default "auto"
        "skipgram", "cbow", "structured", "glove" or "ppmi-svd". "auto" chooses as `w2v.train` does, without subwords.
    phrases : bool or dict, default False
        Join phrases first, as `w2v.train` does.
    verbose : bool, default True
        Show how the corpus was read and cut, and the progress, on standard error.
    **settings
        The model's settings and the options for text, as for `w2v.train`. The same `seed` gives the same results.

    Returns
    -------
    Resamples
        Its `interval` takes any function of the vectors.

    Raises
    ------
    SettingError
        If a setting is out of range, or does not apply.
    ValueError
        If the corpus is too small, or one of the `words` is too rare in it.

    Examples
    --------
    >>> resamples = w2v.resample("novels/")  # doctest: +SKIP
    >>> resamples.interval(lambda wv: wv.similarity("king", "queen"))  # doctest: +SKIP
    """
    choices = _Choices(words, resplits, blocks, keep_repeats, independent, model, phrases, verbose, settings)
    return _resample_each({ONLY: corpus}, choices)[0]


def resample_pair(
    old: AnyCorpus,
    new: AnyCorpus,
    words: Iterable[Key] | None = None,
    *,
    resplits: int = 10,
    blocks: int = 24,
    keep_repeats: bool = False,
    independent: bool = False,
    model: str = "auto",
    phrases: PhraseChoice = False,
    verbose: bool = True,
    **settings: Unpack[TrainingKeywords],
) -> ResampledPair:
    """Resample two corpora alike, so that the difference in any measure of their vectors gets a confidence interval.

    Both get the same preparation and settings. Cosines depend on the amount of text, so the larger corpus is cut down
    to the size of the smaller, by keeping the start of each of its blocks.

    Parameters
    ----------
    old, new : path or corpus
        Anything that `w2v.train` takes as text.
    words, resplits, blocks, keep_repeats, independent, model, phrases, verbose, **settings
        As for `w2v.resample`, for each corpus.

    Returns
    -------
    ResampledPair
        Its `difference` takes any function of the vectors, and so do `old.interval` and `new.interval`.

    Raises
    ------
    SettingError
        If a setting is out of range, or does not apply.
    ValueError
        If a corpus is too small, one of the `words` is too rare in it, or the two cannot be prepared alike.

    Examples
    --------
    >>> pair = w2v.resample_pair("1950s/", "2000s/")  # doctest: +SKIP
    >>> pair.difference(lambda wv: w2v.axis_score(wv, "nurse", ["she"], ["he"]))  # doctest: +SKIP
    """
    choices = _Choices(words, resplits, blocks, keep_repeats, independent, model, phrases, verbose, settings)
    return ResampledPair(*_resample_each({OLD: old, NEW: new}, choices))


def _resample_each(corpora: Mapping[str, AnyCorpus], choices: _Choices) -> list[Resamples]:
    n_resplits = RESAMPLING["resplits"].checked(choices.resplits)
    n_blocks = RESAMPLING["blocks"].checked(choices.blocks)
    verbose = choices.verbose
    given, text_options = split_text_options(choices.settings)
    training = Training.of(choices.model, given)
    random = np.random.default_rng(training.seed)
    text = read_pooled(
        corpora,
        text_options,
        phrases=choices.phrases,
        keep_repeats=choices.keep_repeats,
        threads=training.threads,
        verbose=verbose,
    )
    named = None if choices.words is None else text.keys_of(choices.words)

    samplers = []
    blocks_of = {}
    for name in text.texts:
        blocks, share = _cut_to_size(text, name, n_blocks)
        part = name
        if share < 1:
            say(verbose, f"Using {share:.0%} of each block of {name}, since cosines depend on the amount of text.")
            part = f"the first {share:.0%} of each block of {name}"
        report_blocks(name, blocks, verbose)
        blocks_of[name] = blocks
        samplers.append(_Sampler(part, blocks, text, training, named))
    caveats = [] if choices.independent else warn_of_dependence(blocks_of, text)
    training = training.suited_to(shuffled_corpus(samplers[0].blocks.tokens, text, random))

    parts = " and on ".join(f"{sampler.name} ({sampler.blocks})" for sampler in samplers)
    repeats = "" if choices.keep_repeats else ", less repeated sentences"
    method = (
        f"Using w2v {__version__}, we trained {training} on {parts}{repeats}. We took standard errors from models of "
        f"both halves of {n_resplits} random splits of the blocks."
    )
    results = []
    for sampler in samplers:
        say(verbose, f"Training {training} on {sampler.name} and on {2 * n_resplits} random halves of it.")
        whole, *halves = sampler.train_all(training, n_resplits, random, verbose)
        results.append(Resamples(whole, halves, len(sampler.blocks), " ".join([method, *caveats])))
    return results


def _cut_to_size(text: PooledText, name: str, n_blocks: int) -> tuple[Blocks, float]:
    """A corpus's blocks, shortened if it is much larger than another corpus, and the share of each that remains."""
    blocks = cut_into_blocks(text.texts[name], n_blocks)
    if len(blocks) < FEWEST_BLOCKS:
        raise NothingToLearnError(f"{name} is too small to be split: it has {blocks.n_tokens} tokens")
    least_tokens = min(len(each.tokens) for each in text.texts.values())
    if blocks.n_tokens <= SIZE_TOLERANCE * least_tokens:
        return blocks, 1
    share = least_tokens / blocks.n_tokens
    starts = [tokens[: math.ceil(share * len(tokens))] for tokens in blocks.tokens]
    return replace(blocks, tokens=starts, unit="tokens"), share


class _Sampler:
    """Trains on selections of one corpus's blocks, always with the vocabulary of the whole."""

    def __init__(
        self, name: str, blocks: Blocks, text: PooledText, training: Training, named: list[Key] | None
    ) -> None:
        self.name = name
        self.blocks = blocks
        self._text = text
        self._named = named

        settings = training.untrained.settings()
        whole = Corpus.of(joined(blocks.tokens), text.encoder)
        most_words = cast(int | None, settings["max_final_vocab"])
        words = choose_vocabulary(whole, cast(int, settings["min_count"]), max_size=most_words)
        self._is_word = np.zeros(len(whole.counts), bool)
        self._is_word[text.encoder.find(words.keys)] = True

        too_rare = []
        for word, word_id in zip(named or [], text.encoder.find(named or []), strict=True):
            if word_id < 0 or not self._is_word[word_id]:
                count = 0 if word_id < 0 else whole.counts[word_id]
                too_rare.append(f"{word!r} has {count}")
        if too_rare:
            raise ValueError(
                f"a word needs {words.min_count:g} uses in {name} to get a vector, but {', '.join(too_rare)}; check "
                "the spelling, or choose other words"
            )

    def train_all(
        self, training: Training, n_resplits: int, random: np.random.Generator, verbose: bool
    ) -> list[KeyedVectors]:
        """Return the vectors of the whole, and then of each half. Each run has one thread, and so can be repeated."""
        selections = [np.arange(len(self.blocks))]
        for _ in range(n_resplits):
            selections += np.array_split(random.permutation(len(self.blocks)), 2)
        seeds = random.integers(SEEDS, size=len(selections), dtype=np.int64).tolist()

        def train(number: int) -> KeyedVectors:
            return self._train(training, selections[number], seeds[number])

        runs = map_in_order(train, range(len(selections)), training.threads)
        return list(count_bar(runs, len(selections), "models", verbose))

    def _train(self, training: Training, selection: np.ndarray, seed: int) -> KeyedVectors:
        blocks = [self.blocks.tokens[number] for number in selection]
        corpus = shuffled_corpus(blocks, self._text, np.random.default_rng(seed)).corpus
        # A word that this half lacks keeps its random vector, which rightly widens its intervals.
        counts = np.where(self._is_word, np.maximum(corpus.counts, 1), 0)
        model = training.new_model(seed=seed, workers=1, min_count=1)
        with without_advice():
            model.learn(EncodedCorpus(replace(corpus, counts=counts), self._text.preparation))
        kept = model.wv.index_to_key if self._named is None else self._named
        return model.wv.vectors_for_all(kept, copy_vecattrs=True)
