"""Two corpora side by side: each word's counts, mean contexts and verdict."""

from collections.abc import Sequence

import numpy as np

from w2v.corpus._encoder import Encoder
from w2v.corpus.blocks import Blocks, joined
from w2v.corpus.encoded import END, Corpus
from w2v.evaluation import resplits
from w2v.evaluation.block_contexts import ContextTable, context_sums, mean_contexts
from w2v.evaluation.changes import Verdict, WordChange
from w2v.text.preparation import Preparation
from w2v.vectors import Key, KeyedVectors


def _counts(blocks: Blocks, n_ids: int) -> np.ndarray:
    counts = np.zeros(n_ids, np.int64)
    for tokens in blocks.tokens:
        counts += np.bincount((tokens & ~END).astype(np.int64), minlength=n_ids)
    return counts


class Comparison:
    """The contexts of words in the blocks of two corpora.

    Parameters
    ----------
    old, new : Blocks
        The corpora.
    encoder : Encoder
        What their tokens' ids stand for.
    table : ContextTable
        The vectors of which contexts are made.
    candidates : sequence of keys
        The words to test, if they are frequent enough.
    min_uses : int
        How often a word must occur in a corpus to have a mean context there.
    threads : int
        How many may count.
    """

    def __init__(
        self,
        old: Blocks,
        new: Blocks,
        encoder: Encoder,
        table: ContextTable,
        candidates: Sequence[Key],
        min_uses: int,
        threads: int,
    ) -> None:
        self._encoder = encoder
        self._keys = table.keys
        self._min_uses = min_uses
        self._counts_of_ids = np.array([_counts(old, len(encoder)), _counts(new, len(encoder))])
        self._counts = self._counts_of_ids[:, encoder.find(table.keys)]

        wanted = set(candidates)
        is_candidate = np.array([key in wanted for key in table.keys])
        self._rows = np.flatnonzero(is_candidate & (self._counts.min(axis=0) >= min_uses))

        n_blocks = len(old) + len(new)
        is_old = np.arange(n_blocks) < len(old)
        self._block_sums = np.empty((len(self._rows), n_blocks, table.rows.shape[1]), np.float32)
        self._corpus_sums = np.zeros((2, *table.rows.shape))
        old_sums, new_sums = self._corpus_sums
        for number, tokens in enumerate([*old.tokens, *new.tokens]):
            sums = context_sums(Corpus.of(joined([tokens]), encoder), table, threads)
            self._block_sums[:, number] = sums[self._rows]
            corpus_sums = old_sums if is_old[number] else new_sums
            corpus_sums += sums

        are_near = np.zeros((n_blocks, n_blocks), bool)
        are_near[np.ix_(is_old, is_old)] = old.are_near
        are_near[np.ix_(~is_old, ~is_old)] = new.are_near
        drift = mean_contexts(new_sums.sum(axis=0)) - mean_contexts(old_sums.sum(axis=0))
        self._design = resplits.Design(is_old, are_near, drift)

    def test(self, fdr: float, random: np.random.Generator, if_found: Verdict) -> dict[Key, WordChange]:
        """Test the candidates that can be tested, and return their results, still without neighbours.

        A word gets the verdict `if_found` if its adjusted p-value is at most `fdr`.
        """
        evidence = {}
        for row, sums in zip(self._rows.tolist(), self._block_sums, strict=True):
            found = resplits.weigh_evidence(sums, self._design)
            if found is not None:
                evidence[row] = found
        p_values = resplits.p_values(list(evidence.values()), fdr, random)
        adjusted = resplits.adjusted(p_values)

        results = {}
        for (row, own), p, adjusted_p in zip(evidence.items(), p_values.tolist(), adjusted.tolist(), strict=True):
            word = self._keys[row]
            old_count, new_count = self._counts[:, row].tolist()
            verdict: Verdict = if_found if adjusted_p <= fdr else "no evidence"
            effect = own.shift - own.noise
            results[word] = WordChange(word, old_count, new_count, verdict, effect, own.shift, own.noise, p, adjusted_p)
        return results

    def untested(self, word: Key) -> WordChange:
        """Return the counts of a candidate that could not be tested, and the reason as its verdict."""
        word_id = self._encoder.find([word])[0]
        if word_id < 0:
            return WordChange(word, 0, 0, "absent")
        old_count, new_count = self._counts_of_ids[:, word_id].tolist()
        if min(old_count, new_count) == 0:
            return WordChange(word, old_count, new_count, "absent")
        if min(old_count, new_count) < self._min_uses or word not in self._keys:
            return WordChange(word, old_count, new_count, "too rare")
        return WordChange(word, old_count, new_count, "too clustered")

    def mean_contexts(self, preparation: Preparation | None) -> list[KeyedVectors]:
        """Return for each corpus the mean contexts of the words that are frequent enough in it."""
        both = []
        for sums, counts in zip(self._corpus_sums, self._counts, strict=True):
            rows = np.flatnonzero((counts >= self._min_uses) & (sums[:, -1] > 0))
            rows = rows[np.argsort(-counts[rows], kind="stable")]
            means = mean_contexts(sums[rows]).astype(np.float32)
            contexts = KeyedVectors.from_arrays([self._keys[row] for row in rows.tolist()], means, counts[rows])
            contexts.preparation = preparation
            both.append(contexts)
        return both
