"""Finding the sentences that a corpus has more than once, such as those of reprints and of boilerplate."""

import numpy as np

from w2v.corpus.encoded import BATCH_TOKENS, Corpus

SHORTEST_REPEAT = 5
"""Shorter sentences, such as "Good night, my lord", recur without having been copied."""
MIXING_FACTORS = (np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB))
HALF_OF_THE_BITS = np.uint64(32)


def _sentence_hashes(corpus: Corpus) -> np.ndarray:
    """A 64-bit hash of each sentence: the sum of a hash of each token together with its place."""
    bounds = corpus.bounds()
    hashes = [np.zeros(0, np.uint64)]
    offset = 0
    for tokens in corpus.parts(BATCH_TOKENS):
        first, last = bounds.searchsorted([offset, offset + len(tokens)])
        own_bounds = bounds[first : last + 1] - offset
        places = np.arange(len(tokens), dtype=np.int64) - np.repeat(own_bounds[:-1], np.diff(own_bounds))
        mixed = (tokens.astype(np.uint64) << HALF_OF_THE_BITS) | places.astype(np.uint64)
        for factor in MIXING_FACTORS:
            mixed ^= mixed >> HALF_OF_THE_BITS
            mixed *= factor
        mixed ^= mixed >> HALF_OF_THE_BITS
        hashes.append(np.add.reduceat(mixed, own_bounds[:-1]))
        offset += len(tokens)
    return np.concatenate(hashes)


def find_repeats(corpus: Corpus) -> np.ndarray:
    """Return for each sentence whether it is a copy of an earlier one."""
    hashes = _sentence_hashes(corpus)
    _, first_places = np.unique(hashes, return_index=True)
    is_repeat: np.ndarray = np.diff(corpus.bounds()) >= SHORTEST_REPEAT
    is_repeat[first_places] = False
    return is_repeat
