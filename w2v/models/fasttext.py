"""FastText, with gensim 4's interface, and its way in and out of fastText's own files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

from w2v.corpus.readers import MAX_WORDS_IN_BATCH
from w2v.corpus.subwords import Splitter, ngram_buckets
from w2v.corpus.vocabulary import TrimRule
from w2v.files import PathLike, name_of
from w2v.formats import facebook
from w2v.formats.models import read_content
from w2v.models.facebook_files import as_file
from w2v.models.word2vec import Word2Vec
from w2v.training.network import Matrix, Network
from w2v.vectors.subword import FastTextKeyedVectors

_NOT_FOR_WORD2VEC = ("self", "__class__", "word_ngrams", "min_n", "max_n", "bucket", "splitter", "more")


class FastText(Word2Vec, kind="FastText"):
    """Word2Vec with character n-grams (Bojanowski et al. 2017). The arguments are described in docs/training.md."""

    wv: FastTextKeyedVectors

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
        min_n: int = 3,
        max_n: int = 6,
        sorted_vocab: int = 1,
        bucket: int = 2_000_000,
        trim_rule: TrimRule | None = None,
        batch_words: int = MAX_WORDS_IN_BATCH,
        callbacks: Sequence[Any] = (),
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        *,
        splitter: Splitter | None = None,
        **more: Any,
    ) -> None:
        """`more` is any other argument of Word2Vec."""
        shared = {name: value for name, value in locals().items() if name not in _NOT_FOR_WORD2VEC}
        if word_ngrams != 1:
            raise NotImplementedError("word_ngrams must be 1: word n-grams belong to w2v.Classifier")
        self.word_ngrams = word_ngrams
        self.wv = FastTextKeyedVectors(1, min_n, max_n, bucket)
        if splitter is not None and not (callable(splitter) and self.wv.bucket):
            raise ValueError("splitter is a function from a word to its pieces, and needs buckets and a max_n over 0")
        self.wv.splitter = splitter
        super().__init__(**shared, **more)

    def _new_vectors(self) -> FastTextKeyedVectors:
        vectors = FastTextKeyedVectors(self.vector_size, self.wv.min_n, self.wv.max_n, self.wv.bucket)
        vectors.splitter, vectors.pruned = self.wv.splitter, False
        return vectors

    def _start_from(self, init: Any) -> None:
        other, wv = getattr(init, "wv", init), self.wv
        hashing = ("min_n", "max_n", "bucket", "splitter", "pruned")
        if all(getattr(other, name, None) == getattr(wv, name) for name in hashing):
            wv.stored_buckets, wv.stored_ngrams = other.stored_buckets, np.array(other.stored_ngrams)
            wv.ngram_seed, wv.ngram_encoding = other.ngram_seed, other.ngram_encoding
            wv.adjust_vectors()
        super()._start_from(init)

    @contextmanager
    def _network(self) -> Iterator[Network]:
        """A frozen word trains as one locked row, so that the n-grams it shares with other words stay free."""
        wv = self.wv
        shares = Matrix(wv, "vectors", wv.vectors_lockf).locks(len(wv))
        frozen = np.flatnonzero([] if shares is None else shares == 0)
        held, own_locks = (
            wv._vectors_at(frozen.tolist()),
            Matrix(wv, "vectors_vocab", wv.vectors_vocab_lockf).locks(len(wv)),
        )
        rows, offsets = wv.ngram_rows(wv.index_to_key)
        if shares is not None:
            own_locks, sizes = shares if own_locks is None else own_locks * shares, np.diff(offsets)
            rows, offsets = rows[np.repeat(shares != 0, sizes)], np.append(0, np.cumsum(sizes * (shares != 0)))
            wv.vectors_vocab = np.require(wv.vectors_vocab, requirements="W")
            wv.vectors_vocab[frozen] = held
        locks = Matrix(wv, "vectors_ngrams", wv.vectors_ngrams_lockf).locks(wv.bucket)
        if locks is not None and wv.stored_buckets is not None:
            locks = locks[wv.stored_buckets]
        try:
            yield self._network_of(
                Matrix(wv, "vectors_vocab", 1 if own_locks is None else own_locks),
                ngrams=Matrix(wv, "stored_ngrams", 1 if locks is None else locks) if len(rows) else None,
                ngram_rows=rows,
                ngram_offsets=offsets,
            )
        finally:
            wv.adjust_vectors()
            if len(frozen):
                wv._set_rows(frozen, held)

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
    file = as_file(model)
    if [word.encode(encoding, "surrogateescape") for word in file.words] != [
        word.encode(file.encoding, "surrogateescape") for word in file.words
    ]:
        raise ValueError(f"in {encoding} the words would have other n-grams; pass encoding={file.encoding!r}")
    file.args = file.args._replace(lrUpdateRate=lr_update_rate, wordNgrams=max(word_ngrams, file.args.wordNgrams))
    facebook.write(path, file)
