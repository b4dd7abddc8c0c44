"""What a short update trains on, and how fast.

A model that trains only on the new day forgets the year before: whatever the rate, it ends far below a full run. So an
update replays earlier sessions among the new ones. Night after night that would overfit them, so the weights first
shrink a little (Ash and Adams 2020), which leaves them about as long as after a full run.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from w2v.corpus._encoder import from_keys
from w2v.corpus.encoded import END, Corpus, covered
from w2v.corpus.weighted import arranged
from w2v.training.network import Network
from w2v.vectors import Key

LEAST_MEMORY = 1_000_000
MEMORY_PER_KEY = 200
"""In tokens, which take as much room as a key's two vectors of 100 dimensions."""
MOST_RARE_KEYS = 1_000_000
REPLAYED_SHARE = 0.05
"""Of the tokens that a full run would train on."""
NEW_SHARE_OF_EPOCHS = 1 / 3
SHRINKAGE = 0.9
RATE_WITHOUT_REPLAY = 1 / 8
"""As a share of the rate of a full run."""


class Update(NamedTuple):
    """One pass over a corpus that has the repeats in it."""

    corpus: Corpus
    rate: float
    """The learning rate at its start."""
    shrinkage: float
    """The factor on the rows of its keys before that."""


def keys_of(corpus: Corpus) -> list[Key]:
    """Return the key of each of the corpus's ids."""
    return corpus.encoder.keys(np.arange(len(corpus.counts)))


def respelt(corpus: Corpus, keys: Sequence[Hashable], before: Sequence[Hashable] = ()) -> Corpus:
    """Return the corpus with a new key for each id. The keys `before` get the first ids, and equal keys share one."""
    encoder = from_keys(dict.fromkeys([*before, *keys]))
    new_ids = encoder.find(keys).astype(np.uint32)
    return corpus.derive(new_ids[corpus.tokens & ~END] | (corpus.tokens & END), encoder=encoder)


def joined(earlier: Corpus, later: Corpus) -> Corpus:
    """Return the sentences of both, without weights."""
    later = respelt(later, keys_of(later), keys_of(earlier))
    return Corpus.of(np.concatenate([earlier.tokens, later.tokens]), later.encoder)


def remembered(corpus: Corpus, n_keys: int, seed: Sequence[int]) -> Corpus:
    """Return as many sessions as a model may keep, drawn at random and in no order."""
    bounds = corpus.bounds()
    order = np.random.default_rng(seed).permutation(len(bounds) - 1)
    lengths = np.diff(bounds)[order]
    room = max(LEAST_MEMORY, MEMORY_PER_KEY * n_keys)
    kept = order[np.cumsum(lengths) - lengths < room]
    sample = Corpus.of(corpus.tokens[covered(bounds[kept], bounds[kept + 1])], corpus.encoder)
    if sample.counts.all():
        return sample
    is_used = sample.counts > 0
    new_ids = (np.cumsum(is_used) - 1).astype(np.uint32)
    tokens = new_ids[sample.tokens & ~END] | (sample.tokens & END)
    return Corpus.of(tokens, from_keys(corpus.encoder.keys(np.flatnonzero(is_used))))


def counts_by_key(corpus: Corpus) -> dict[Key, float]:
    """Return how often each key of the corpus occurs."""
    return {key: count for key, count in zip(keys_of(corpus), corpus.counts.tolist(), strict=True) if count}


def rare_among(counts: Mapping[Key, float], vocabulary: Mapping[Key, int]) -> dict[Key, float]:
    """Return the counts of the keys that are not in the vocabulary; of very many, the highest."""
    rare = {key: count for key, count in counts.items() if key not in vocabulary}
    if len(rare) <= MOST_RARE_KEYS:
        return rare
    return {key: rare[key] for key in sorted(rare, key=rare.__getitem__, reverse=True)[:MOST_RARE_KEYS]}


def plan_update(
    new: Corpus, memory: Corpus | None, n_earlier: float, epochs: int, alpha: float, seed: Sequence[int]
) -> Update:
    """Plan the update of a model that has learnt from `n_earlier` tokens, with these settings for a full run.

    The larger the new corpus is beside the earlier, the nearer its epochs and its rate come to those of a full run.
    """
    novelty = len(new.tokens) / (len(new.tokens) + n_earlier)
    repeats = max(epochs * max(NEW_SHARE_OF_EPOCHS, novelty), 1.0)
    weights = np.full(len(new.bounds()) - 1, repeats)
    if new.weights is not None:
        weights *= new.weights
    if memory is None or not len(memory.tokens):
        corpus = new
        rate = alpha * max(RATE_WITHOUT_REPLAY, novelty)
        shrinkage = 1.0
    else:
        corpus = joined(memory, new)
        replays = epochs * max(REPLAYED_SHARE, novelty)
        weights = np.append(np.full(len(memory.bounds()) - 1, replays), weights)
        rate = alpha
        shrinkage = SHRINKAGE
    mixed = arranged(replace(corpus, weights=weights), seed)
    return Update(Corpus.of(mixed.tokens, mixed.encoder), rate, shrinkage)


def shrink(network: Network, update: Update, with_shared_rows: bool) -> None:
    """Shrink the rows that the update will train again. Locked rows stay as they are."""
    assert network.key_rows is not None
    trained_rows = [row for row in map(network.key_rows.get, counts_by_key(update.corpus)) if row is not None]
    factors = np.ones(network.n_inputs, np.float32)
    factors[trained_rows] = update.shrinkage
    input_factors = factors if network.words.locks is None else np.where(network.words.locks >= 1, factors, 1)
    network.words.rows[...] *= input_factors[:, None]
    if network.outputs is not None:
        rows_per_key = len(network.outputs.rows) // len(factors)
        network.outputs.rows[...] *= np.repeat(factors, rows_per_key)[:, None]
    if network.ngrams is not None and with_shared_rows:
        network.ngrams.rows[...] *= update.shrinkage
