"""The part of the `fasttext` package's model that answers questions about words."""

from typing import Literal, overload

import numpy as np

from w2v.corpus._ngrams import hash_pieces
from w2v.corpus.fasttext_lines import as_bytes, as_text
from w2v.corpus.subwords import character_ngrams
from w2v.fasttext.holder import ModelHolder
from w2v.fasttext.tokens import Text, decoded
from w2v.models import Classifier
from w2v.vectors import search

Counted = tuple[list[str], np.ndarray]
ScoredWords = list[tuple[float, str]]


class WordMethods(ModelHolder):
    """The dictionary, word vectors and neighbours."""

    @property
    def words(self) -> list[str]:
        """The words, from the most frequent. Bytes that are not UTF-8 are surrogate escapes."""
        return self.layout.words

    @property
    def labels(self) -> list[str]:
        """A classifier's labels with their prefix, from the most frequent. For word vectors, the words."""
        return self.layout.labels or self.layout.words

    def __getitem__(self, word: Text) -> np.ndarray:
        return self.get_word_vector(word)

    def __contains__(self, word: Text) -> bool:
        return as_text(word) in self.inner.wv.key_to_index

    @overload
    def get_words(self, include_freq: Literal[False] = False, on_unicode_error: str = "strict") -> list[str]: ...
    @overload
    def get_words(self, include_freq: Literal[True], on_unicode_error: str = "strict") -> Counted: ...
    @overload
    def get_words(self, include_freq: bool, on_unicode_error: str = "strict") -> list[str] | Counted: ...
    def get_words(self, include_freq: bool = False, on_unicode_error: str = "strict") -> list[str] | Counted:
        """Return the words, from the most frequent.

        Parameters
        ----------
        include_freq : bool, default False
            Whether to return a pair: the words, and an array of their counts.
        on_unicode_error : str, default "strict"
            What to do with bytes that are not UTF-8, as for `bytes.decode`: "strict", "replace", "ignore" and so on.
        """
        words = decoded(self.words, on_unicode_error)
        if include_freq:
            return words, self.inner.wv.expandos["count"].copy()
        return words

    @overload
    def get_labels(self, include_freq: Literal[False] = False, on_unicode_error: str = "strict") -> list[str]: ...
    @overload
    def get_labels(self, include_freq: Literal[True], on_unicode_error: str = "strict") -> Counted: ...
    @overload
    def get_labels(self, include_freq: bool, on_unicode_error: str = "strict") -> list[str] | Counted: ...
    def get_labels(self, include_freq: bool = False, on_unicode_error: str = "strict") -> list[str] | Counted:
        """Return a classifier's labels, from the most frequent. For word vectors, return the words.

        Parameters
        ----------
        include_freq : bool, default False
            Whether to return a pair: the labels, and an array of their counts.
        on_unicode_error : str, default "strict"
            What to do with bytes that are not UTF-8, as for `bytes.decode`: "strict", "replace", "ignore" and so on.
        """
        if not isinstance(self.inner, Classifier):
            return self.get_words(include_freq, on_unicode_error)
        labels = decoded(self.labels, on_unicode_error)
        if include_freq:
            return labels, self.inner.label_counts_.copy()
        return labels

    def get_word_id(self, word: Text) -> int:
        """Return a word's number in the dictionary, or -1.

        Parameters
        ----------
        word : str or bytes
            A word, or a label. Labels are numbered after the words.
        """
        word_id = self.inner.wv.key_to_index.get(as_text(word))
        if word_id is not None:
            return int(word_id)
        label_id = self.get_label_id(word)
        return -1 if label_id < 0 else len(self.words) + label_id

    def get_label_id(self, label: Text) -> int:
        """Return a label's place in `labels`, or -1.

        Parameters
        ----------
        label : str or bytes
            With its prefix.
        """
        return self.layout.label_ids.get(as_text(label), -1)

    def get_subword_id(self, subword: Text) -> int:
        """Return the input row to which a character n-gram is hashed, in a model that is not pruned.

        Parameters
        ----------
        subword : str or bytes
            The n-gram, with `<` or `>` if it starts or ends a word.

        Raises
        ------
        ValueError
            If the model has no buckets.
        """
        n_buckets = self.layout.file.args.bucket
        if not n_buckets:
            raise ValueError("this model has no subwords")
        hashes = hash_pieces([as_bytes(subword)])
        return len(self.words) + int(hashes[0] % n_buckets)

    def get_subwords(self, word: Text, on_unicode_error: str = "strict") -> tuple[list[str], np.ndarray]:
        """Return the pieces that a word's vector is the mean of.

        Parameters
        ----------
        word : str or bytes
            It need not be known.
        on_unicode_error : str, default "strict"
            What to do with bytes that are not UTF-8, as for `bytes.decode`: "strict", "replace", "ignore" and so on.

        Returns
        -------
        pieces : list of str
            The word if it is known, and then its n-grams.
        rows : ndarray
            The input rows of those that were not pruned.
        """
        word = as_text(word)
        layout = self.layout
        args = layout.file.args
        pieces = character_ngrams(word, args.minn, args.maxn) if args.bucket else []
        found = (layout.row_of_subword(self.get_subword_id(piece)) for piece in pieces)
        rows = [row for row in found if row is not None]
        if word in self:
            pieces.insert(0, word)
            rows.insert(0, self.get_word_id(word))
        return decoded(pieces, on_unicode_error), np.array(rows, np.int64)

    def get_word_vector(self, word: Text) -> np.ndarray:
        """Return a word's vector, as `model[word]` does.

        Parameters
        ----------
        word : str or bytes
            One that is out of vocabulary gets the mean of its n-grams' rows, or zeros if it has none.
        """
        wv = self.layout.model.wv
        word = as_text(word)
        if word not in wv:
            return np.zeros(wv.vector_size, np.float32)
        return np.array(wv.get_vector(word), np.float32)

    def get_nearest_neighbors(self, word: Text, k: int = 10, on_unicode_error: str = "strict") -> ScoredWords:
        """Return (cosine, word) pairs for the words that are nearest to one, from the nearest.

        Parameters
        ----------
        word : str or bytes
            It need not be known, and is not among the answers.
        k : int, default 10
            How many to return, or -1 for all.
        on_unicode_error : str, default "strict"
            What to do with bytes that are not UTF-8, as for `bytes.decode`: "strict", "replace", "ignore" and so on.
        """
        return self._nearest(self[word], k, [word], on_unicode_error)

    def get_analogies(
        self, wordA: Text, wordB: Text, wordC: Text, k: int = 10, on_unicode_error: str = "strict"
    ) -> ScoredWords:
        """Return (cosine, word) pairs for the words that are nearest to A - B + C, from the nearest.

        Parameters
        ----------
        wordA, wordB, wordC : str or bytes
            For example "berlin", "germany" and "france". They are not among the answers.
        k : int, default 10
            How many to return, or -1 for all.
        on_unicode_error : str, default "strict"
            What to do with bytes that are not UTF-8, as for `bytes.decode`: "strict", "replace", "ignore" and so on.
        """
        query = search.unit(self[wordA]) - search.unit(self[wordB]) + search.unit(self[wordC])
        return self._nearest(query, k, [wordA, wordB, wordC], on_unicode_error)

    def _nearest(self, query: np.ndarray, k: int, excluded: list[Text], on_unicode_error: str) -> ScoredWords:
        wv = self.inner.wv
        excluded_rows = [self.get_word_id(word) for word in excluded if word in self]
        cosines = search.cosines(wv.vectors, query)
        found = wv.best_keys(cosines, len(wv) if k < 0 else k, excluded_rows)
        words = decoded([word for word, _ in found], on_unicode_error)
        return [(cosine, word) for (_, cosine), word in zip(found, words, strict=True)]
