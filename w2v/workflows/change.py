"""`w2v.change`: which words are used differently in two corpora, beyond what sampling explains."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np

from w2v import __version__
from w2v.corpus.aliases import AnyCorpus
from w2v.corpus.blocks import Blocks, cut_into_blocks
from w2v.corpus.vocabulary import NothingToLearnError
from w2v.evaluation.block_contexts import context_table
from w2v.evaluation.changes import Changes, Verdict, WordChange
from w2v.evaluation.comparison import Comparison
from w2v.evaluation.resplits import FEWEST_BLOCKS
from w2v.models.base import Model
from w2v.settings import CHANGE, WHOLE_SENTENCE
from w2v.text.advice import without_advice
from w2v.vectors import Key, KeyedVectors, search
from w2v.vectors.spelling import near_spellings
from w2v.workflows.block_training import Training, report_blocks, shuffled_corpus, warn_of_dependence
from w2v.workflows.keywords import TrainingKeywords
from w2v.workflows.phrase_finding import PhraseChoice
from w2v.workflows.pooled_text import NEW, OLD, PooledText, read_pooled
from w2v.workflows.reporting import reporting, say
from w2v.workflows.training_input import split_text_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

CONTEXT_WINDOW = 5
LEAST_SHARE_OF_BLOCKS = 0.25
"""Otherwise the two corpora share the blocks by their sizes, so that all blocks are alike."""

logger = logging.getLogger(__name__)


def change(
    old: AnyCorpus,
    new: AnyCorpus,
    words: Iterable[Key] | None = None,
    *,
    fdr: float = 0.05,
    min_uses: int = 10,
    neighbours: int = 5,
    blocks: int = 48,
    keep_repeats: bool = False,
    independent: bool = False,
    model: str = "auto",
    phrases: PhraseChoice = False,
    verbose: bool = True,
    **settings: Unpack[TrainingKeywords],
) -> Changes:
    """Find the words whose meaning differs between two corpora, as the command `w2v change` does.

    One model is trained on both corpora. A word's meaning in each is the mean of the vectors of the words around it.
    The corpora are cut into blocks, and the word's shift is compared with those between random re-splits of the blocks.

    Parameters
    ----------
    old, new : path or corpus
        Anything that `w2v.train` takes as text. Both are prepared in the same way. Keep each file in its natural order,
        since blocks of consecutive lines stand in for long documents.
    words : iterable of str, optional
        Test only these words, which should be chosen before any results are seen. By default all are tested.
    fdr : float, default 0.05
        The false discovery rate: the share of "changed" verdicts that may be expected to be wrong.
    min_uses : int, default 10
        How often a word must occur in each corpus to be tested, or to be listed as a neighbour there.
    neighbours : int, default 5
        How many neighbours to list for each word in each corpus.
    blocks : int, default 48
        The most blocks to cut the two corpora into, together. More find more changes, but are less independent.
    keep_repeats : bool, default False
        Keep the sentences that repeat an earlier one of the same corpus, though a copy is no new evidence.
    independent : bool, default False
        Vouch that the files, lines or rows that make up the blocks are separate texts, such as reviews. Otherwise, if a
        corpus seems to be a few long texts, or the shuffled lines of long texts, the verdict is "unconfirmed" instead
        of "changed".
    model : str, default "auto"
        "skipgram", "cbow", "structured", "glove" or "ppmi-svd". "auto" chooses as `w2v.train` does, without subwords.
    phrases : bool or dict, default False
        Join phrases first, as `w2v.train` does.
    verbose : bool, default True
        Show how the corpora were read and cut, and the progress, on standard error.
    **settings
        The model's settings and the options for text, as for `w2v.train`. The same `seed` and `workers` give the same
        results. A `window` also sets the reach of a word's context, which otherwise is 5 words to each side.

    Returns
    -------
    Changes
        A `WordChange` for each named word, or else for each word that could be tested.

    Raises
    ------
    SettingError
        If a setting is out of range, or does not apply.
    NothingToLearnError
        If a corpus is empty, or no words are named and none can be tested.
    ValueError
        If the two corpora cannot be prepared alike.

    Examples
    --------
    >>> changes = w2v.change("1950s/", "2000s/")  # doctest: +SKIP
    >>> [each.word for each in changes.changed]  # doctest: +SKIP
    >>> changes["mouse"].after  # doctest: +SKIP
    """
    fdr = CHANGE["fdr"].checked(fdr)
    min_uses = CHANGE["min_uses"].checked(min_uses)
    neighbours = CHANGE["neighbours"].checked(neighbours)
    blocks = CHANGE["blocks"].checked(blocks)
    given, text_options = split_text_options(settings)
    training = Training.of(model, given)
    threads = training.threads
    random = np.random.default_rng(training.seed)

    corpora = {OLD: old, NEW: new}
    text = read_pooled(
        corpora, text_options, phrases=phrases, keep_repeats=keep_repeats, threads=threads, verbose=verbose
    )
    named = None if words is None else text.keys_of(words)
    old_blocks, new_blocks = _cut(text, blocks)
    report_blocks(OLD, old_blocks, verbose)
    report_blocks(NEW, new_blocks, verbose)
    caveats = [] if independent else warn_of_dependence({OLD: old_blocks, NEW: new_blocks}, text)

    pooled = shuffled_corpus([*old_blocks.tokens, *new_blocks.tokens], text, random)
    training = training.suited_to(pooled)
    trained = training.new_model(reproducible=True)
    with without_advice(), reporting(trained, verbose) as progress:
        trained.learn(pooled, progress)
    keys = trained.wv.index_to_key
    counts = pooled.corpus.counts[text.encoder.find(keys)]
    window = _window_of(trained) if "window" in given else CONTEXT_WINDOW
    table = context_table(keys, np.asarray(trained.wv.vectors), counts, window)

    candidates = keys if named is None else named
    comparison = Comparison(old_blocks, new_blocks, text.encoder, table, candidates, min_uses, threads)
    say(verbose, "Comparing each word's shift with those between random re-splits of the blocks.")
    verdict_if_found: Verdict = "unconfirmed" if caveats else "changed"
    tested = comparison.test(fdr, random, verdict_if_found)
    if named is None:
        listed = _most_changed_first(tested.values(), min_uses)
    else:
        listed = [tested.get(word) or _explained(comparison.untested(word), trained.wv, min_uses) for word in named]

    old_contexts, new_contexts = comparison.mean_contexts(text.preparation)
    before = _neighbours(old_contexts, [each.word for each in listed], neighbours)
    after = _neighbours(new_contexts, [each.word for each in listed], neighbours)
    listed = [replace(each, before=before.get(each.word, ()), after=after.get(each.word, ())) for each in listed]
    repeats = "" if keep_repeats else ", less repeated sentences,"
    method = (
        f"Using w2v {__version__}, we trained {training} on both corpora{repeats} and represented each word in "
        f"each corpus by the mean vector of the words within {window} places of it. The old corpus had {old_blocks}, "
        f"and the new one {new_blocks}. We compared the shifts of {len(tested):,} words with those between random "
        f"re-splits of the blocks, and held the false discovery rate to {100 * fdr:g}% (Benjamini-Hochberg)."
    )
    n_found = len([each for each in listed if each.verdict == verdict_if_found])
    outcome = "differ, but are unconfirmed" if caveats and n_found else "changed"
    say(verbose, f"{n_found:,} of {len(tested):,} tested words {outcome}, at a false discovery rate of {100 * fdr:g}%.")
    return Changes(listed, old_contexts, new_contexts, fdr, " ".join([method, *caveats]))


def _window_of(model: Model) -> int:
    window = model.settings()["window"]
    return WHOLE_SENTENCE if window == "all" else cast(int, window)


def _cut(text: PooledText, n_blocks: int) -> tuple[Blocks, Blocks]:
    n_old_tokens = len(text.texts[OLD].tokens)
    old_share = n_old_tokens / (n_old_tokens + len(text.texts[NEW].tokens))
    old_share = min(max(old_share, LEAST_SHARE_OF_BLOCKS), 1 - LEAST_SHARE_OF_BLOCKS)
    n_old_blocks = round(old_share * n_blocks)
    return cut_into_blocks(text.texts[OLD], n_old_blocks), cut_into_blocks(text.texts[NEW], n_blocks - n_old_blocks)


def _most_changed_first(tested: Collection[WordChange], min_uses: int) -> list[WordChange]:
    if not tested:
        raise NothingToLearnError(
            f"no word can be tested, since none occurs {min_uses} times in each corpus and in {FEWEST_BLOCKS} blocks "
            "of each; the corpora are too small, share too few words, or are mostly repeated sentences"
        )
    found = [each for each in tested if each.verdict != "no evidence"]
    others = [each for each in tested if each.verdict == "no evidence"]
    return sorted(found, key=lambda each: -each.effect) + sorted(others, key=lambda each: each.p)


def _explained(untested: WordChange, wv: KeyedVectors, min_uses: int) -> WordChange:
    """Warn that a named word was not tested, and say why."""
    word = untested.word
    if untested.old_count == 0 and untested.new_count == 0:
        reason = "it is in neither corpus"
        suggestions = near_spellings(wv, str(word))
        if " " in str(word).strip():
            reason += "; a phrase is one word only if --phrases (in Python, phrases=True) joins it"
        elif suggestions:
            reason += f"; did you mean {' or '.join(map(repr, suggestions))}?"
    elif untested.verdict == "absent":
        reason = f"it is not in {OLD if untested.old_count == 0 else NEW}"
    elif untested.verdict == "too clustered":
        reason = f"each corpus must have it in {FEWEST_BLOCKS} blocks, and not all in one stretch or file"
    elif min(untested.old_count, untested.new_count) < min_uses:
        reason = f"it needs {min_uses} uses in each corpus, and has {untested.old_count:,} and {untested.new_count:,}"
    else:
        reason = "it is too rare for the model's vocabulary"
    logger.warning("%r was not tested: %s", word, reason)
    return untested


def _neighbours(contexts: KeyedVectors, words: list[Key], k: int) -> dict[Key, tuple[Key, ...]]:
    """The k nearest other words of each word that has a vector."""
    known = [word for word in words if word in contexts.key_to_index]
    own_rows = [contexts.key_to_index[word] for word in known]
    nearest_rows, _ = search.nearest(contexts.vectors, np.asarray(contexts.vectors)[own_rows], k + 1)
    keys = contexts.index_to_key
    found = {}
    for word, own_row, rows in zip(known, own_rows, nearest_rows.tolist(), strict=True):
        others = [keys[row] for row in rows if row not in (own_row, -1)]
        found[word] = tuple(others[:k])
    return found
