"""What "auto" measures on a sample of a corpus: whether its tokens are words, and how many epochs it can bear.

Each trial has one thread and a fixed seed. So a corpus always gets the same answer, and a run can be resumed.
"""

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np

from w2v.models.word2vec import Word2Vec
from w2v.training.run import UntrainedWarning
from w2v.training.sample import Sample
from w2v.vectors import search
from w2v.workflows.named_models import new_model

SEED = 0

FIRST_PASS = {"vector_size": 32, "window": 5, "alpha": 0.05, "ns_exponent": 0.5, "min_count": 4}
FIRST_PASS_TOKENS = 2e6  # in all its epochs
FIRST_PASS_EPOCHS = (4, 12)
FIRST_PASS_SAMPLE = 1e-4
SPARED_USES = 100  # subsampling spares a token with about this many
FEWEST_TOKENS_COMPARED = 200
MOST_TOKENS_COMPARED = 5000
CHANCE = 0.05
"""Two tokens count as used alike if only this share of arbitrary pairs have a higher cosine."""
ARBITRARY_PAIRS_PER_TOKEN = 10
LIKE_FREQUENCY = 20
"""An arbitrary pair stands in for a real one with a token that is at most this many ranks from the real one."""
STANDARD_ERRORS = 3
"""By which spelling must beat chance. A play of 30,000 words does; random names do in a few corpora of a thousand."""

HELD_OUT_SHARE = 0.1
PAIR_DISTANCES = (1, 2)
FREQUENT = 4
"""A token with more than this many times the average count has no more held-out pairs than one with just that."""
FEWEST_PAIRS = 300
MOST_PAIRS = 8000
NEIGHBOURS = 20
TOKENS_PER_NEIGHBOUR = 10  # a small vocabulary gets shorter lists
EPOCH_FACTOR = 1.25
CLEARLY_WORSE = 0.9
NOISE_IN_HITS = 2  # standard deviations


class Spelling(NamedTuple):
    """How well the spelling of tokens predicts their use."""

    share_alike: float
    """The share of tokens that are used like the next in the alphabet, which by chance is `CHANCE`."""
    n_pairs: int

    @property
    def predicts_use(self) -> bool:
        """Whether that is more than chance can explain."""
        standard_error = math.sqrt(CHANCE * (1 - CHANCE) / self.n_pairs)
        return self.share_alike > CHANCE + STANDARD_ERRORS * standard_error


def measure_spelling(sample: Sample, keys: Sequence[str]) -> Spelling | None:
    """Train a small model that knows no spelling, and see whether it puts tokens that are spelt alike together.

    The tokens are sorted by their beginnings and by their ends, since languages differ in where a word's stem is, and
    the better result counts. Returns None if too few tokens recur to tell.
    """
    if np.count_nonzero(np.bincount(sample.rows) >= FIRST_PASS["min_count"]) < FEWEST_TOKENS_COMPARED:
        return None
    rows, vectors = _first_pass(sample)
    spellings = [keys[row] for row in rows]
    backwards = [spelling[::-1] for spelling in spellings]
    share_alike = max(_share_alike(vectors, spellings), _share_alike(vectors, backwards))
    return Spelling(share_alike, len(rows) - 1)


def _first_pass(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the most frequent tokens in the order of their counts, and their vectors, of length 1."""
    n_tokens = len(sample.rows)
    epochs = int(np.clip(FIRST_PASS_TOKENS / n_tokens, *FIRST_PASS_EPOCHS))
    threshold = max(FIRST_PASS_SAMPLE, SPARED_USES / n_tokens)
    model = new_model("skipgram", **FIRST_PASS, epochs=epochs, sample=threshold, workers=1, seed=SEED)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UntrainedWarning)  # the real run reports it
        model.learn(sample.unweighted())

    # Equal counts are otherwise in the order of appearance, in which tokens that are used together are close.
    counts = model.wv.expandos["count"][: len(model.wv)]
    tie_breakers = np.random.default_rng(SEED).random(len(counts))
    frequent = np.lexsort((tie_breakers, -counts))[:MOST_TOKENS_COMPARED]
    rows = np.array(model.wv.index_to_key)[frequent]
    return rows, search.unit(_centred(model.wv.vectors[frequent]))


def _centred(vectors: np.ndarray) -> np.ndarray:
    return vectors - vectors.mean(axis=0)


def _share_alike(vectors: np.ndarray, spellings: list[str]) -> float:
    """Frequency shapes vectors too, and ids may be numbered by it. So chance is measured among like frequencies."""
    in_order = np.array(sorted(range(len(spellings)), key=spellings.__getitem__))
    cosines = _cosines(vectors, in_order[:-1], in_order[1:])

    tokens = in_order[:-1].repeat(ARBITRARY_PAIRS_PER_TOKEN)
    partners = in_order[1:].repeat(ARBITRARY_PAIRS_PER_TOKEN)
    shifts = np.random.default_rng(SEED).integers(-LIKE_FREQUENCY, LIKE_FREQUENCY + 1, len(partners))
    stand_ins = (partners + shifts) % len(vectors)
    is_arbitrary = (stand_ins != tokens) & (stand_ins != partners)
    by_chance = _cosines(vectors, tokens[is_arbitrary], stand_ins[is_arbitrary])
    return float(np.mean(cosines > np.quantile(by_chance, 1 - CHANCE)))


def _cosines(unit_vectors: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    cosines: np.ndarray = np.einsum("ij,ij->i", unit_vectors[first], unit_vectors[second])
    return cosines


def measure_word_order(sample: Sample, keys: Sequence[str]) -> float:
    """Return how firmly two tokens that stand side by side keep their order, from about 0 for not at all, to 1.

    This is Cohen's kappa between any two meetings of the same tokens. Lines that are merely sorted score 0.
    """
    first, second = _pairs(sample, 1).T
    present = np.flatnonzero(np.bincount(sample.rows))
    in_order = sorted(present.tolist(), key=keys.__getitem__)
    places = np.zeros(len(keys), np.int64)
    places[in_order] = np.arange(len(in_order))
    ascends = places[first] < places[second]

    pair_ids = np.minimum(first, second) * len(keys) + np.maximum(first, second)
    _, pair_numbers, meetings = np.unique(pair_ids, return_inverse=True, return_counts=True)
    recurs = meetings > 1
    if not recurs.any():
        return 0.0
    ascents = np.bincount(pair_numbers, ascends)[recurs]
    meetings = meetings[recurs]
    descents = meetings - ascents

    disagreement = np.sum(2 * ascents * descents / (meetings - 1)) / meetings.sum()
    share_ascending = ascents.sum() / meetings.sum()
    by_chance = 2 * share_ascending * (1 - share_ascending)
    if by_chance == 0:
        return 0.0
    return float(1 - disagreement / by_chance)


def _pairs(sample: Sample, distance: int) -> np.ndarray:
    """A row for each two different tokens that are this far apart in a sentence."""
    sentences = np.arange(len(sample.lengths)).repeat(sample.lengths)
    first = sample.rows[:-distance]
    second = sample.rows[distance:]
    is_pair = (sentences[:-distance] == sentences[distance:]) & (first != second)
    return np.column_stack([first[is_pair], second[is_pair]])


def measure_epochs(
    sample: Sample, name: str, settings: Mapping[str, object], fewest: int, most: int, good_enough: float
) -> int | None:
    """Train without some sentences, and return the most epochs after which their tokens are still near neighbours.

    The held-out loss would be a worse guide: on text it rises long before the neighbours suffer. Returns None if too
    little can be held out to tell.

    Parameters
    ----------
    sample : Sample
        The whole corpus.
    name : str
        The model's name.
    settings : mapping
        Its settings, with `alpha` and without `epochs`.
    fewest, most : int
        The range of epochs to try.
    good_enough : float
        The share of the best count of such neighbours that the answer must reach.
    """
    random = np.random.default_rng(SEED)
    is_held_out = random.random(len(sample.lengths)) < HELD_OUT_SHARE
    rest = sample.only(~is_held_out)
    pairs = _held_out_pairs(sample.only(is_held_out), rest, random)
    if len(pairs) < FEWEST_PAIRS:
        return None

    # At a steady rate, the mean of the real run's falling one, one trial stands for runs of every length.
    rate = cast(float, settings["alpha"]) / 2
    steady = {**settings, "alpha": rate, "min_alpha": rate}
    model = new_model(name, **steady, min_count=0, workers=1, seed=SEED)
    assert isinstance(model, Word2Vec)
    corpus = rest.weighted()
    model.build_vocab(corpus)
    pairs = np.reshape(model.wv.rows_of(pairs.ravel().tolist()), (-1, 2))

    hits: dict[int, int] = {}
    for epochs in _epochs_to_try(fewest, most):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UntrainedWarning)
            model.train(corpus, total_examples=corpus.n_sentences, epochs=epochs - model.epochs_done)
        hits[epochs] = _count_neighbours(model.wv.vectors, pairs)
        best = max(hits.values())
        if hits[epochs] < min(CLEARLY_WORSE * best, best - NOISE_IN_HITS * math.sqrt(best)):
            break
    return max(epochs for epochs, n_hits in hits.items() if n_hits >= good_enough * best)


def _held_out_pairs(held_out: Sample, rest: Sample, random: np.random.Generator) -> np.ndarray:
    """Pairs of close tokens that the rest has too. The most frequent tokens, which meet all others, have fewer."""
    pairs = np.concatenate([_pairs(held_out, distance) for distance in PAIR_DISTANCES])
    pairs = pairs[np.isin(pairs, rest.rows).all(axis=1)]
    if not len(pairs):
        return pairs
    counts = np.bincount(rest.rows)
    mean_count = counts.sum() / np.count_nonzero(counts)
    chances = np.minimum(FREQUENT * mean_count / counts[pairs], 1).prod(axis=1)
    kept = pairs[random.random(len(pairs)) < chances]
    return random.permutation(kept)[:MOST_PAIRS]


def _epochs_to_try(fewest: int, most: int) -> list[int]:
    n_steps = round(math.log(most / fewest, EPOCH_FACTOR))
    return sorted({round(epochs) for epochs in np.geomspace(fewest, most, n_steps + 1)})


def _count_neighbours(vectors: np.ndarray, pairs: np.ndarray) -> int:
    """The number of pairs whose second row is among the nearest to the first."""
    vectors = _centred(vectors)
    n_neighbours = min(NEIGHBOURS, len(vectors) // TOKENS_PER_NEIGHBOUR + 1)
    asked, places = np.unique(pairs[:, 0], return_inverse=True)
    nearest, _ = search.nearest(vectors, vectors[asked], n_neighbours + 1)  # the first is the row itself
    return int(np.count_nonzero(nearest[places] == pairs[:, 1:]))
