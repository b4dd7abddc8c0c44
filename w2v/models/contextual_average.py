"""Static word vectors from a pretrained transformer."""

import math
import os
from collections.abc import Iterator, Sequence
from itertools import tee

import numpy as np

from w2v.corpus.aliases import AnyCorpus, CorpusFiles
from w2v.corpus.encoded import Corpus
from w2v.corpus.vocabulary import Vocabulary
from w2v.files import PathLike
from w2v.models.base import VectorModel
from w2v.progress import Progress
from w2v.settings import SettingError, checked
from w2v.vectors.contextual import Contextual, Pooling, checked_pooling


class ContextualAverage(VectorModel, kind="ContextualAverage"):
    """Each word's mean vector over its uses in a corpus, as a pretrained transformer reads it (Bommasani et al. 2020).

    This needs the `transformers` extra, and is slow on a CPU.

    Parameters
    ----------
    corpus : path or corpus, optional
        What to learn from now: a file or folder, token lists or a table. Without it, call `learn` later.
    pretrained : str or path
        The transformer's name on the Hugging Face hub, or its folder. It must be given.
    layers : sequence of int, default (-1,)
        The layers to average. 0 is the input, and -1 the last.
    pooling : {"mean", "max", "first"}, default "mean"
        How the vectors of a word's pieces become one.
    occurrences : int, optional
        Skip a sentence once all its words have been seen this often. By default every sentence is read.
    device : str, default "cpu"
        Where PyTorch runs the transformer, such as "cuda".
    corpus_file : path or list of paths, optional
        Files to read instead of `corpus`.
    min_count : int, default 5
        Rarer words get no vector.
    max_final_vocab : int, optional
        Raise the minimum count until at most this many words are left.
    workers : int, default -1
        The number of threads; -1 is all cores. The result does not depend on it.
    seed : int, default 1
        Has no effect, since nothing here is random.

    Raises
    ------
    SettingError
        If `pretrained` is missing, or a setting is out of range.

    Examples
    --------
    >>> model = ContextualAverage("corpus.txt", pretrained="distilbert/distilbert-base-uncased")  # doctest: +SKIP
    """

    def __init__(
        self,
        corpus: AnyCorpus | None = None,
        *,
        pretrained: PathLike | None = None,
        layers: Sequence[int] = (-1,),
        pooling: Pooling = "mean",
        occurrences: int | None = None,
        device: str = "cpu",
        corpus_file: CorpusFiles | None = None,
        min_count: int = 5,
        max_final_vocab: int | None = None,
        workers: int = -1,
        seed: int = 1,
    ) -> None:
        if not pretrained:
            raise SettingError("pretrained", "must name a model on the Hugging Face hub, or its folder")
        self.vector_size = None
        self.pretrained = os.fspath(pretrained)
        self.layers = list(layers)
        self.pooling = checked_pooling(pooling)
        self.occurrences = None if occurrences is None else checked("occurrences", occurrences)
        self.device = device
        super().__init__(
            corpus,
            corpus_file=corpus_file,
            min_count=min_count,
            max_final_vocab=max_final_vocab,
            workers=workers,
            seed=seed,
        )

    def _make_vectors(self, corpus: Corpus, words: Vocabulary, progress: Progress) -> np.ndarray:
        reader = Contextual(self.pretrained, self.layers, self.pooling, device=self.device)
        n_words = len(words.keys)
        row_of_word = {key: row for row, key in enumerate(words.keys)}
        other_row = n_words  # takes the tokens that are not words of the vocabulary
        sums = np.zeros((n_words + 1, reader.vector_size))
        uses = np.zeros(n_words + 1)
        enough_uses = self.occurrences or math.inf

        def wanted_sentences() -> Iterator[tuple[list[str], np.ndarray]]:
            tokens_done = 0
            for sentence in corpus:
                tokens_done += len(sentence)
                progress(tokens_done / len(corpus.tokens), len(corpus.tokens))
                rows = np.array([row_of_word.get(token, other_row) for token in sentence])
                word_rows = rows[rows != other_row]
                if (uses[word_rows] < enough_uses).any():
                    np.add.at(uses, rows, 1)
                    yield sentence, rows

        # The reader takes a batch of sentences ahead of the results that it yields.
        for_reader, for_sums = tee(wanted_sentences())
        embedded = reader.embed(sentence for sentence, _ in for_reader)
        for vectors, (_, rows) in zip(embedded, for_sums, strict=True):
            np.add.at(sums, rows, vectors)
        return sums[:n_words] / uses[:n_words, np.newaxis]
