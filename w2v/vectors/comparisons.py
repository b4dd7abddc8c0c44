"""Comparing given keys with each other, and judging vectors on benchmarks."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from w2v.files import PathLike, name_of
from w2v.vectors import search, word_benchmarks
from w2v.vectors.keys import Key
from w2v.vectors.movers_distance import movers_distance
from w2v.vectors.queries import Queries, searchable
from w2v.vectors.spelling import typed_words
from w2v.vectors.word_benchmarks import Correlation, SectionReport

logger = logging.getLogger(__name__)


class Comparisons(Queries):
    """The part of `KeyedVectors` that measures similarities and distances."""

    @staticmethod
    def cosine_similarities(vector_1: ArrayLike, vectors_all: ArrayLike) -> np.ndarray:
        """Return the cosine between one vector and each of several.

        Parameters
        ----------
        vector_1 : array_like
            The one vector.
        vectors_all : array_like
            A matrix with the others as its rows.
        """
        return search.unit(np.asarray(vectors_all)) @ search.unit(np.asarray(vector_1))

    def similarity(self, w1: Key, w2: Key) -> float:
        """Return the cosine between two keys' vectors.

        Parameters
        ----------
        w1, w2 : hashable
            The keys.

        Raises
        ------
        KeyError
            If either is out of the vocabulary.
        """
        return np.dot(search.unit(self[w1]), search.unit(self[w2]))

    def n_similarity(self, ws1: Sequence[Key], ws2: Sequence[Key]) -> float:
        """Return the cosine between the mean vectors of two lists of keys.

        Parameters
        ----------
        ws1, ws2 : sequence
            The keys. Those that have no vector are left out.

        Raises
        ------
        ZeroDivisionError
            If either list is empty, as in gensim.
        """
        if not len(ws1) or not len(ws2):
            raise ZeroDivisionError("At least one of the passed list is empty.")
        first = self.get_mean_vector(ws1, pre_normalize=False, post_normalize=True)
        second = self.get_mean_vector(ws2, pre_normalize=False, post_normalize=True)
        return np.dot(first, second)

    def distance(self, w1: Key, w2: Key) -> float:
        """Return 1 minus the cosine between two keys' vectors.

        Parameters
        ----------
        w1, w2 : hashable
            The keys.

        Raises
        ------
        KeyError
            If either is out of the vocabulary.
        """
        first = search.unit(self[w1])
        second = search.unit(self[w2])
        if not first.any() or not second.any():
            return first.dtype.type(1)
        # For unit vectors this is 1 - cosine, and exactly 0 from a word to itself.
        difference = first - second
        return np.dot(difference, difference) / 2

    def distances(self, word_or_vector: Key | ArrayLike, other_words: Iterable[Key] = ()) -> np.ndarray:
        """Return 1 minus the cosine between a query and each of several keys.

        Parameters
        ----------
        word_or_vector : hashable or array_like
            The query.
        other_words : iterable, optional
            The keys; by default all, in the order of `index_to_key`.

        Raises
        ------
        KeyError
            If a key is out of the vocabulary.
        """
        is_key = self.is_one_key(word_or_vector)
        query = self.get_vector(word_or_vector) if is_key else np.asarray(word_or_vector)
        others = list(other_words)
        vectors = self[others] if others else searchable(self).vectors
        return 1 - search.cosines(vectors, query)

    def closer_than(self, key1: Key, key2: Key) -> list[Key]:
        """Return the keys that are closer to `key1` than `key2` is, in the order of `index_to_key`.

        Parameters
        ----------
        key1 : hashable
            The key from which distances are measured. It is left out.
        key2 : hashable
            The key whose distance is the limit.

        Raises
        ------
        KeyError
            If either is out of the vocabulary.
        """
        wv = searchable(self)
        own_row = wv.get_index(key1)
        other_row = wv.get_index(key2)
        distances = wv.distances(key1)[: len(wv)]
        closer = np.flatnonzero(distances < distances[other_row])
        return [wv.index_to_key[row] for row in closer.tolist() if row != own_row]

    words_closer_than = closer_than

    def rank(self, key1: Key, key2: Key) -> int:
        """Return the place of `key2` among the neighbours of `key1`, which is 1 for the nearest.

        Parameters
        ----------
        key1, key2 : hashable
            The keys.
        """
        return len(self.closer_than(key1, key2)) + 1

    def most_similar_to_given(self, key1: Key, keys_list: Sequence[Key]) -> Key:
        """Return the key of a list that is nearest to `key1`.

        Parameters
        ----------
        key1 : hashable
            The query.
        keys_list : sequence
            The keys to choose from.
        """
        cosines = search.cosines(self[list(keys_list)], self[key1])
        return keys_list[int(cosines.argmax())]

    def _known(self, words: Iterable[Key]) -> list[Key]:
        known = []
        unknown = []
        for word in words:
            if word in self:
                known.append(word)
            else:
                unknown.append(word)
        if unknown:
            logger.warning("ignoring %d words that have no vector, such as %r", len(unknown), unknown[0])
        return known

    def rank_by_centrality(self, words: Iterable[Key], use_norm: bool = True) -> list[tuple[float, Key]]:
        """Return (closeness to the words' mean, word) pairs, the most central first.

        Parameters
        ----------
        words : iterable
            The words. Those that have no vector are left out, with a warning.
        use_norm : bool, default True
            Scale the vectors to length 1 first.

        Raises
        ------
        ValueError
            If no word is known.
        """
        known = self._known(words)
        if not known:
            raise ValueError("cannot select a word from an empty list")
        vectors = search.unit(self[known]) if use_norm else self[known]
        closeness = vectors @ search.unit(vectors.mean(axis=0))
        return sorted(zip(closeness, known, strict=True), reverse=True)

    def doesnt_match(self, words: Iterable[Key]) -> Key:
        """Return the word that is farthest from the mean of the words.

        Parameters
        ----------
        words : iterable
            The words. Those that have no vector are left out, with a warning.

        Raises
        ------
        ValueError
            If no word is known.
        """
        _, word = self.rank_by_centrality(words)[-1]
        return word

    def relative_cosine_similarity(self, wa: Key, wb: Key, topn: int = 10) -> float:
        """Return the cosine of two keys, divided by the sum of the first key's cosines with its neighbours.

        Parameters
        ----------
        wa, wb : hashable
            The keys.
        topn : int, default 10
            How many neighbours of `wa` to sum over.

        Raises
        ------
        ValueError
            If `wa` has no neighbours.
        """
        neighbours = self.similar_by_key(wa, topn)
        if not neighbours:
            raise ValueError("cannot calculate relative cosine similarity without any similar words")
        return float(self.similarity(wa, wb)) / sum(score for _, score in neighbours)

    def wmdistance(self, document1: Iterable[Key], document2: Iterable[Key], norm: bool = True) -> float:
        """Return the Word Mover's Distance between two documents, or infinity if either has no known word.

        Parameters
        ----------
        document1, document2 : iterable
            Their words. Those that have no vector are left out, with a warning.
        norm : bool, default True
            Scale the vectors to length 1 first.
        """
        source_counts = Counter(self._known(document1))
        target_counts = Counter(self._known(document2))
        if not source_counts or not target_counts:
            return math.inf
        sources = self[list(source_counts)]
        targets = self[list(target_counts)]
        if norm:
            sources = search.unit(sources)
            targets = search.unit(targets)
        return movers_distance(sources, list(source_counts.values()), targets, list(target_counts.values()))

    def evaluate_word_analogies(
        self,
        analogies: PathLike,
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
    ) -> tuple[float, list[SectionReport]]:
        """Score the vectors on questions of the form "a is to b as c is to d".

        Parameters
        ----------
        analogies : path
            A file in Google's format: a line ": name" starts a section, and each other line has four words.
        restrict_vocab : int, default 300000
            Use only this many first keys.
        case_insensitive : bool, default True
            Compare words in upper case. Of keys that differ only in case, the first is used.
        dummy4unknown : bool, default False
            Count a question with an unknown word as wrong, instead of leaving it out.
        similarity_function : {"most_similar", "most_similar_cosmul"}
            How questions are answered.

        Returns
        -------
        accuracy : float
            The fraction of the questions that were answered rightly.
        sections : list of dict
            For each section and then for all, its name as "section" and its "correct" and "incorrect" questions.

        Raises
        ------
        FormatError
            If a line is neither a section's name nor a question.
        """
        if similarity_function not in ("most_similar", "most_similar_cosmul"):
            raise ValueError(f"similarity_function is most_similar or most_similar_cosmul, not {similarity_function!r}")
        wv = searchable(self)
        keys = wv.index_to_key[:restrict_vocab]
        by_cosmul = similarity_function == "most_similar_cosmul"
        sections = word_benchmarks.analogy_sections(
            keys,
            wv.vectors[: len(keys)],
            analogies,
            case_insensitive,
            by_cosmul,
            prepare=wv.prepared_key,
            split=partial(typed_words, wv),
        )
        return word_benchmarks.analogy_report(sections, dummy4unknown, name_of(analogies))

    def evaluate_word_pairs(
        self,
        pairs: PathLike,
        delimiter: str = "\t",
        encoding: str = "utf8",
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Correlation, Correlation, float]:
        """Correlate the vectors' cosines with people's ratings of pairs of words.

        Parameters
        ----------
        pairs : path
            A file with two words and a rating on each line.
        delimiter : str, default tab
            What separates them.
        encoding : str, default "utf8"
            The file's encoding.
        restrict_vocab : int, default 300000
            Use only this many first keys.
        case_insensitive : bool, default True
            Compare words in upper case. Of keys that differ only in case, the first is used.
        dummy4unknown : bool, default False
            Give a pair with an unknown word the cosine 0, instead of leaving it out.

        Returns
        -------
        pearson, spearman : (statistic, pvalue)
            The two correlations.
        unknown : float
            The percentage of the pairs that have an unknown word.

        Raises
        ------
        ValueError
            If fewer than two pairs can be scored.
        """
        wv = searchable(self)
        keys = wv.index_to_key[:restrict_vocab]
        rated = word_benchmarks.rated_pairs(
            keys, wv.vectors, pairs, delimiter, encoding, case_insensitive, prepare=wv.prepared_key
        )
        return word_benchmarks.word_pair_report(rated, dummy4unknown, name_of(pairs))
