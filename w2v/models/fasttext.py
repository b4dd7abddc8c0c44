"""FastText, with gensim 4's interface, and its way in and out of fastText's own files."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from w2v.corpus.readers import MAX_WORDS_IN_BATCH
from w2v.corpus.subwords import Splitter, ngram_buckets
from w2v.corpus.vocabulary import TrimRule
from w2v.files import PathLike, is_path, name_of
from w2v.formats import facebook
from w2v.formats.models import read_content
from w2v.formats.saveable import function_name
from w2v.kernels.matrices import new_matrix
from w2v.models.facebook_files import as_file
from w2v.models.word2vec import Word2Vec, initial_vectors
from w2v.training.network import Network, Weights, row_locks, writable
from w2v.vectors.loading import load
from w2v.vectors.subword import FastTextKeyedVectors


class _Default(int):
    """A default value, which gives way to that of the model given as `init`. The same number from a caller does not."""


_MIN_N = _Default(3)
_MAX_N = _Default(6)
_BUCKET = _Default(2_000_000)


@dataclass
class _OwnRows:
    """The words' own rows while some words are frozen, kept apart so that readers never see them."""

    vectors_vocab: np.ndarray


def _hashing(wv: FastTextKeyedVectors) -> tuple[int, int, int, str | None]:
    """Equal for vectors whose buckets stand for the same pieces of words."""
    return wv.min_n, wv.max_n, wv.bucket, function_name(wv.splitter) if wv.splitter else None


class FastText(Word2Vec, kind="FastText"):
    """Word2Vec with character n-grams (Bojanowski et al. 2017). The arguments are described in docs/training.md."""

    wv: FastTextKeyedVectors
    _has_subwords = True

    def __init__(
        self,
        sentences: Any = None,
        corpus_file: Any = None,
        sg: int = 0,
        hs: int = 0,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int | str = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        word_ngrams: int = 1,
        sample: float = 1e-3,
        seed: int | None = 1,
        workers: int = 3,
        min_alpha: float = 1e-4,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Any = hash,
        epochs: int = 5,
        null_word: int = 0,
        min_n: int = _MIN_N,
        max_n: int = _MAX_N,
        sorted_vocab: int = 1,
        bucket: int = _BUCKET,
        trim_rule: TrimRule | None = None,
        batch_words: int = MAX_WORDS_IN_BATCH,
        callbacks: Sequence[Any] = (),
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        *,
        splitter: Splitter | None = None,
        init: Any = None,
        **more: Any,
    ) -> None:
        """`more` is any other argument of Word2Vec. N-gram settings that are left out are taken from `init`."""
        if word_ngrams != 1:
            raise NotImplementedError("word_ngrams must be 1: word n-grams belong to w2v.Classifier")
        self.word_ngrams = word_ngrams
        init = load(init) if is_path(init) else init
        start = initial_vectors(init)
        inherited_splitter = None
        if isinstance(start, FastTextKeyedVectors) and start.bucket:
            min_n = start.min_n if min_n is _MIN_N else min_n
            max_n = start.max_n if max_n is _MAX_N else max_n
            bucket = start.bucket if bucket is _BUCKET else bucket
            inherited_splitter = start.splitter
        self.wv = FastTextKeyedVectors(1, min_n, max_n, bucket)
        if splitter is not None and not (callable(splitter) and self.wv.bucket):
            raise ValueError("splitter is a function from a word to its pieces, and needs buckets and a max_n over 0")
        if splitter is None and isinstance(inherited_splitter, str):
            raise ValueError(f"the model given as init splits words with {inherited_splitter}; pass that as splitter")
        self.wv.splitter = splitter or inherited_splitter
        super().__init__(
            sentences=sentences,
            corpus_file=corpus_file,
            sg=sg,
            hs=hs,
            vector_size=vector_size,
            alpha=alpha,
            window=window,
            min_count=min_count,
            max_vocab_size=max_vocab_size,
            sample=sample,
            seed=seed,
            workers=workers,
            min_alpha=min_alpha,
            negative=negative,
            ns_exponent=ns_exponent,
            cbow_mean=cbow_mean,
            hashfxn=hashfxn,
            epochs=epochs,
            null_word=null_word,
            sorted_vocab=sorted_vocab,
            trim_rule=trim_rule,
            batch_words=batch_words,
            callbacks=callbacks,
            max_final_vocab=max_final_vocab,
            shrink_windows=shrink_windows,
            init=init,
            **more,
        )

    def _new_vectors(self) -> FastTextKeyedVectors:
        vectors = FastTextKeyedVectors(self.vector_size, self.wv.min_n, self.wv.max_n, self.wv.bucket)
        vectors.splitter, vectors.pruned = self.wv.splitter, False
        return vectors

    def _start_from(self, init: Any) -> None:
        other = initial_vectors(init)
        wv = self.wv
        if isinstance(other, FastTextKeyedVectors) and _hashing(other) == _hashing(wv):
            rows = new_matrix(len(other.stored_ngrams), self.vector_size, np.asarray(other.stored_ngrams))
            wv.set_ngrams(other.stored_buckets, rows)
            wv.ngram_seed = other.ngram_seed
            wv.ngram_encoding = other.ngram_encoding
            wv.ngram_rows(wv.index_to_key)
            wv.adjust_vectors()
        super()._start_from(init)

    @contextmanager
    def lend_network(self, writing: bool) -> Iterator[Network]:
        """A frozen word trains as one locked row, so that the n-grams it shares with other words stay free.

        Only the kernel writes into the arrays of `wv`, so a snapshot can be measured beside other readers.
        """
        self._settle()
        wv = self.wv
        rows, offsets = wv.ngram_rows(wv.index_to_key)
        own_locks = row_locks("vectors_vocab", wv.vectors_vocab_lockf, len(wv))
        shares = row_locks("vectors", vars(wv).get("vectors_lockf", 1), len(wv))
        frozen = np.zeros(0, np.int64)
        if shares is not None:
            own_locks = shares if own_locks is None else own_locks * shares
            is_free = shares != 0
            frozen = np.flatnonzero(~is_free)
            sizes = np.diff(offsets)
            rows = rows[np.repeat(is_free, sizes)]
            offsets = np.append(0, np.cumsum(sizes * is_free))
        ngram_locks = row_locks("vectors_ngrams", wv.vectors_ngrams_lockf, wv.bucket)
        if ngram_locks is not None and wv.stored_buckets is not None:
            ngram_locks = ngram_locks[wv.stored_buckets]

        if writing:
            wv.vectors_vocab = writable(wv.vectors_vocab)
            wv.stored_ngrams = writable(wv.stored_ngrams)

        with self._own_rows(frozen) as owner:
            yield self._network_of(
                Weights("vectors_vocab", owner.vectors_vocab, own_locks),
                writing,
                ngrams=Weights("stored_ngrams", wv.stored_ngrams, ngram_locks) if len(rows) else None,
                ngram_rows=rows,
                ngram_offsets=offsets,
            )

    @contextmanager
    def _own_rows(self, frozen: np.ndarray) -> Iterator[FastTextKeyedVectors | _OwnRows]:
        """What holds the words' own rows for the kernel. Afterwards, `wv.vectors` follows what it has learnt."""
        wv = self.wv
        if not len(frozen):
            try:
                yield wv
            finally:
                wv.adjust_vectors()
            return
        held = wv.vectors[frozen]  # this also computes all the means, which readers use meanwhile
        own = _OwnRows(new_matrix(len(wv), self.vector_size, np.asarray(wv.vectors_vocab)))
        own.vectors_vocab[frozen] = held
        try:
            yield own
        finally:
            trained = copy.copy(wv)
            trained.vectors_vocab = own.vectors_vocab
            trained.adjust_vectors()
            trained._set_rows(frozen, held)
            vars(wv).update(vars(trained))  # in one step, so that readers see all of it or none

    def estimate_memory(self, vocab_size: int | None = None, report: dict[str, int] | None = None) -> dict[str, int]:
        own = {"vectors_vocab": 4 * (vocab_size or len(self.wv)) * self.vector_size}
        return super().estimate_memory(vocab_size, (report or {}) | own | {"ngrams": self.wv.stored_ngrams.nbytes})

    @classmethod
    def load_fasttext_format(cls, model_file: PathLike, encoding: str = "utf8") -> Any:
        return load_facebook_model(model_file, encoding)


def ft_ngram_hashes(word: str, minn: int, maxn: int, num_buckets: int) -> list[int]:
    return ngram_buckets([word], minn, maxn, num_buckets)[0].tolist()


def load_facebook_model(path: PathLike, encoding: str = "utf-8", mmap: str | None = None) -> Any:
    """A `.bin` or `.ftz`, ready to train on: a FastText model or, if it has labels, a Classifier."""
    file = facebook.parse(read_content(path, mmap), name_of(path), encoding)
    saved = facebook.model_state(file)
    saved.state["negative"] = file.args.neg  # compatibility quirk: gensim reports it even if the loss is hs
    return FastText._restore(saved, name_of(path))


def load_facebook_vectors(path: PathLike, encoding: str = "utf-8", mmap: str | None = None) -> FastTextKeyedVectors:
    return load_facebook_model(path, encoding, mmap).wv


def save_facebook_model(
    model: Any, path: PathLike | IO[bytes], encoding: str = "utf-8", lr_update_rate: int = 100, word_ngrams: int = 1
) -> None:
    """Write a FastText model, its vectors or a Classifier for fastText to open: a `.bin`, or if quantised an `.ftz`."""
    if isinstance(model, Word2Vec):
        model = model._snapshot()
    elif isinstance(model, FastTextKeyedVectors):
        model = model.settled()
    file = as_file(model)
    if [word.encode(encoding, "surrogateescape") for word in file.words] != [
        word.encode(file.encoding, "surrogateescape") for word in file.words
    ]:
        raise ValueError(f"in {encoding} the words would have other n-grams; pass encoding={file.encoding!r}")
    file.args = file.args._replace(lrUpdateRate=lr_update_rate, wordNgrams=max(word_ngrams, file.args.wordNgrams))
    facebook.write(path, file)
