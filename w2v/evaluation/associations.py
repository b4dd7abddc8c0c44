"""Scores of association between lists of words: a word's place on a semantic axis, and WEAT."""

from collections.abc import Iterable

import numpy as np

from w2v.vectors import Key, VectorsLike, as_vectors, search


def _unit_rows(vectors: VectorsLike, words: Iterable[Key] | str, name: str) -> np.ndarray:
    """A vector of length 1 for each word. A string is one word."""
    listed = [words] if isinstance(words, str) else list(words)
    if not listed:
        raise ValueError(f"{name} needs at least one word")
    return search.unit(as_vectors(vectors)[listed].astype(np.float64))


def _difference_of_poles(
    vectors: VectorsLike, first: Iterable[Key] | str, second: Iterable[Key] | str, name: str
) -> np.ndarray:
    first_pole = _unit_rows(vectors, first, name).mean(axis=0)
    second_pole = _unit_rows(vectors, second, name).mean(axis=0)
    difference: np.ndarray = first_pole - second_pole
    return difference


def axis_score(vectors: VectorsLike, word: Key, positive: Iterable[Key] | str, negative: Iterable[Key] | str) -> float:
    """Place a word on a semantic axis, such as the one from "poor" to "rich".

    Parameters
    ----------
    vectors : model or KeyedVectors
        The vectors.
    word : key
        The word to place.
    positive, negative : iterable of keys
        The words at the two ends. An end is the mean of its words' vectors, each scaled to length 1.

    Returns
    -------
    float
        The cosine between the word and the direction from the negative end to the positive, from -1 to 1.

    Raises
    ------
    KeyError
        If a word has no vector.

    Examples
    --------
    >>> w2v.axis_score(model, "nurse", ["she", "her"], ["he", "him"])  # doctest: +SKIP
    """
    axis = _difference_of_poles(vectors, positive, negative, "each end of an axis")
    return float(_unit_rows(vectors, [word], "word")[0] @ search.unit(axis))


def weat(
    vectors: VectorsLike, x: Iterable[Key] | str, y: Iterable[Key] | str, a: Iterable[Key] | str, b: Iterable[Key] | str
) -> float:
    """Return the effect size of the Word Embedding Association Test (Caliskan et al. 2017).

    A word's association is its mean cosine with the words of `a`, less that with the words of `b`. The effect size is
    the mean association of `x` less that of `y`, over the sample standard deviation of the associations of both.

    Parameters
    ----------
    vectors : model or KeyedVectors
        The vectors.
    x, y : iterable of keys
        The two lists of target words, such as flowers and insects.
    a, b : iterable of keys
        The two lists of attribute words, such as pleasant and unpleasant ones.

    Returns
    -------
    float
        Positive if `x` leans towards `a` more than `y` does. It is within -2 to 2 if `x` and `y` are equally long.

    Raises
    ------
    KeyError
        If a word has no vector.

    Examples
    --------
    >>> w2v.weat(model, ["rose", "lily"], ["wasp", "flea"], ["love", "joy"], ["hate", "grief"])  # doctest: +SKIP
    """
    name = "each list of WEAT"
    attributes = _difference_of_poles(vectors, a, b, name)
    of_x = _unit_rows(vectors, x, name) @ attributes
    of_y = _unit_rows(vectors, y, name) @ attributes
    spread = np.concatenate([of_x, of_y]).std(ddof=1)
    if spread == 0:
        return 0.0
    return float((of_x.mean() - of_y.mean()) / spread)
