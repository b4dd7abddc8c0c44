"""Turning sentences into the ids that embedding layers take."""

from collections import Counter
from collections.abc import Callable, Iterable

import numpy as np

from w2v.text.words import split_words
from w2v.vectors.keyed import HasVectors, KeyedVectors, VectorsLike, as_vectors
from w2v.vectors.keys import Key, first_rows_by_key

PAD = "<pad>"
UNKNOWN = "<unk>"


def _check_batch(sentences: Iterable[str]) -> None:
    if isinstance(sentences, str):
        raise TypeError(f"expected a list of sentences, not the string {sentences!r:.60}")


class Tokenizer:
    """Turns sentences into ids. Calling it is the same as `padded`.

    The vocabulary keeps its order, and `<pad>` and `<unk>` follow it unless it has them. Punctuation marks are tokens
    where the vocabulary has them, and are otherwise dropped.

    Parameters
    ----------
    vocabulary : KeyedVectors, a model or a list of words
        Vectors that have a `preparation` split text with it, as they did in training.
    lower : bool, optional
        Whether to lower the case first. By default it is, unless there is a preparation, which then decides.

    Examples
    --------
    >>> Tokenizer(["oak", "elm"])(["Elm and oak", "oak"])
    array([[1, 3, 0],
           [0, 2, 2]])
    """

    preparation: Callable[[str], list[str]] | None = None

    def __init__(self, vocabulary: VectorsLike | Iterable[Key], lower: bool | None = None) -> None:
        if isinstance(vocabulary, KeyedVectors | HasVectors):
            wv = as_vectors(vocabulary).snapshot()
            self.preparation = wv.preparation
            vocabulary = wv.index_to_key
        self.words = list(vocabulary)
        for special in (PAD, UNKNOWN):
            if special not in self.words:
                self.words.append(special)
        if lower is None:
            lower = self.preparation is None
        self.lower = lower
        self.ids = first_rows_by_key(self.words)
        self.pad_id = self.ids[PAD]
        self.unknown_id = self.ids[UNKNOWN]

    @classmethod
    def from_texts(cls, sentences: Iterable[str], min_count: int = 1, lower: bool = True) -> "Tokenizer":
        """Make a tokenizer of `<pad>`, `<unk>`, and the words of some sentences from the most frequent.

        Parameters
        ----------
        sentences : iterable of str
            The sentences.
        min_count : int, default 1
            Leave out words that occur less often.
        lower : bool, default True
            Whether to lower the case first.
        """
        _check_batch(sentences)
        splitter = cls((), lower)
        counts: Counter[str] = Counter()
        for sentence in sentences:
            counts.update(splitter.tokenize(sentence))
        words = [word for word, count in counts.most_common() if count >= min_count]
        return cls([PAD, UNKNOWN, *words], lower)

    def __len__(self) -> int:
        return len(self.words)

    def tokenize(self, sentence: str) -> list[str]:
        """Return the tokens of a text, known or not.

        Parameters
        ----------
        sentence : str
            The text.
        """
        text = sentence.lower() if self.lower else sentence
        if self.preparation is not None:
            return self.preparation(text)
        return split_words(text, marks=self.ids)

    def flat(self, sentences: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return the ids of all the sentences in one array, and the offset at which each sentence's start.

        Parameters
        ----------
        sentences : iterable of str
            The sentences. One string is refused with TypeError.
        """
        _check_batch(sentences)
        ids: list[int] = []
        offsets = []
        for sentence in sentences:
            offsets.append(len(ids))
            ids += [self.ids.get(token, self.unknown_id) for token in self.tokenize(sentence)]
        return np.array(ids, np.int64), np.array(offsets, np.int64)

    def padded(self, sentences: Iterable[str]) -> np.ndarray:
        """Return a row of ids for each sentence, filled out to the longest with `pad_id`.

        Parameters
        ----------
        sentences : iterable of str
            The sentences. One string is refused with TypeError.
        """
        ids, offsets = self.flat(sentences)
        lengths = np.diff(offsets, append=len(ids))
        longest = lengths.max(initial=0)
        rectangle = np.full((len(offsets), longest), self.pad_id)
        is_token = np.arange(longest) < lengths[:, None]
        rectangle[is_token] = ids
        return rectangle

    __call__ = padded
