"""FastText, with gensim 4's interface, and its way in and out of fastText's own files."""

import copy
import logging
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import IO, Literal, cast

import numpy as np

from w2v.corpus.aliases import AnyCorpus, CorpusFiles
from w2v.corpus.readers import MAX_WORDS_IN_BATCH
from w2v.corpus.subwords import Splitter, ngram_buckets
from w2v.corpus.vocabulary import TrimRule
from w2v.files import PathLike, name_of
from w2v.formats import facebook
from w2v.formats.models import read_content
from w2v.formats.native import Saved
from w2v.formats.saveable import Fields, restore
from w2v.formats.storable import to_saved
from w2v.gensim_names import explains_old_arguments
from w2v.models.callbacks import CallbackAny2Vec
from w2v.models.classifier.classifier import Classifier
from w2v.models.word2vec import BYTES_PER_NUMBER, Word2Vec
from w2v.settings import checked, greatest
from w2v.training import huffman
from w2v.training.input_rows import InputLayer, lend_subword_rows, lend_whole_words
from w2v.training.output_rows import OutputLayer
from w2v.training.starting import open_init
from w2v.training.touches import EARLIER_COUNT, all_counts
from w2v.vectors import FastTextKeyedVectors, KeyedVectors, VectorsLike, vectors_in
from w2v.vectors.edits import take_rows
from w2v.vectors.fasttext_layout import vectors_as_file
from w2v.vectors.quantized import Quantized

logger = logging.getLogger(__name__)


class _Default(int):
    """A default value, which gives way to that of the model given as `init`. The same number from a caller does not."""


_MIN_N = _Default(3)
_MAX_N = _Default(6)
_BUCKET = _Default(2_000_000)


class FastText(Word2Vec, kind="FastText"):
    """Learns word vectors that are made of character n-grams (Bojanowski et al. 2017), so unseen words have one too.

    The vectors are in `wv`. Tokens must be strings.

    Parameters
    ----------
    sentences : corpus, optional
        Token lists to build the vocabulary from and train on. A generator, an integer array of walks, a table or
        column of texts, or a source such as `LineSentence` will do too. Without a corpus, call `build_vocab` and
        `train` later.
    corpus_file : path or list of paths, optional
        Files to read instead: text with a sentence on each line, tables, JSON Lines or an encoded corpus.
    sg : {0, 1}, default 0
        1 for skip-gram, and 0 for CBOW.
    vector_size : int, default 100
        The number of dimensions.
    window : int or "all", default 5
        How far from a word its context reaches. "all" is the whole sentence.
    shrink_windows : bool, default True
        Draw each word's reach from 1 to `window`, so that near words count for more.
    context : {"both", "left", "right"}, default "both"
        The sides of a word on which its context lies.
    cbow_mean : {0, 1}, default 1
        Whether CBOW takes the mean of the context's vectors, and not their sum.
    position_weights : bool, default False
        CBOW multiplies each offset in the window by a learnt vector (Mikolov et al. 2018).
    structured : bool, default False
        Skip-gram has output vectors for each offset in the window (Ling et al. 2015).
    negative : int, default 5
        The noise words drawn for each prediction. 0 turns negative sampling off.
    ns_exponent : float, default 0.75
        Noise words are drawn in proportion to their counts to this power.
    hs : {0, 1}, default 0
        1 for hierarchical softmax, beside any negative sampling.
    min_n, max_n : int, default 3 and 6
        The lengths of the shortest and the longest n-grams. With `max_n=0` there are none.
    bucket : int, default 2,000,000
        How many rows the n-grams are hashed into. Only those in use take memory.
    splitter : callable, optional
        A function from a word to its pieces, in place of its n-grams. If this or one of the three settings above is
        left out, it is taken from `init`.
    affixes : bool, default False
        Train whole words, and at the end of each run tie the forms of a word together, by the affixes and compounds
        that their vectors bear out. The n-grams are then fitted to the result, and serve only unseen words.
    word_ngrams : int, default 1
        Must be 1. Word n-grams belong to `Classifier`.
    min_count : float, default 5
        Rarer words are left out of the vocabulary.
    max_final_vocab, max_vocab_size : int, optional
        Either raises the minimum count until at most this many words are left.
    trim_rule : callable, optional
        Given a word, its count and the minimum count, returns RULE_KEEP, RULE_DISCARD or RULE_DEFAULT of
        `w2v.utils`. It serves the first vocabulary only.
    sorted_vocab : {0, 1}, default 1
        Whether the most frequent words come first. Otherwise they are in the order in which they appeared.
    null_word : {0, 1}, default 0
        Whether to add the padding word "\\0".
    sample : float, default 0.001
        Words that make up more than about this share of the corpus are dropped at random. 0 keeps them all.
    epochs : int, default 5
        The passes over the corpus.
    alpha, min_alpha : float, default 0.025 and 0.0001
        The learning rate falls linearly from the one to the other.
    polish : bool, default False
        At the end of each run, remove the mean vector and add some of each word's output vector, which gives better
        neighbours. The next run goes on from the vectors as they were before that.
    shuffle : bool, default False
        Take the sentences in a new order in each epoch.
    workers : int, default 3
        The number of threads. -1 is all cores, -2 all but one, and so on.
    seed : int or None, default 1
        With one worker, the same seed gives the same vectors. None draws a seed.
    reproducible : bool, default False
        Give the same vectors with several workers too, as long as their number is the same.
    mpi : bool, default False
        Share the work among the ranks of an MPI job.
    init : path, KeyedVectors or model, optional
        Pretrained vectors. All their words join the first vocabulary and start from them, and their preparation is
        applied to the corpus. A model brings its output vectors too.
    freeze : iterable of words, or bool, default False
        Words whose vectors training leaves as they are. True is all the words of `init`.
    validation : path or corpus, optional
        Held-out text, whose loss goes into `history` after each epoch.
    patience : int, optional
        Stop after this many epochs without a lower held-out loss, and keep the best weights.
    checkpoint : path, optional
        Where to save the state of the first run as it goes.
    resume : bool, default False
        Go on from the checkpoint, if there is one.
    compute_loss : bool, default False
        Add up the loss of every prediction, for `get_latest_training_loss`.
    callbacks : sequence of CallbackAny2Vec, optional
        Told when each run and each epoch begins and ends.
    comment : object, optional
        Plain data of your own, which is saved with the model.
    hashfxn, batch_words
        Accepted for programs written for gensim, and without effect: the first weights depend on the seed alone,
        and w2v chooses how much text a thread takes at a time.

    Raises
    ------
    SettingError
        If a setting is out of range, or contradicts another.
    NothingToLearnError
        If the corpus is empty, or none of its words is frequent enough.

    Examples
    --------
    >>> sentences = [["the", "cat", "sat", "down"], ["the", "dog", "sat", "up"]] * 100
    >>> model = w2v.FastText(sentences, vector_size=20)
    >>> model.wv["cats"].shape
    (20,)
    """

    wv: FastTextKeyedVectors
    _has_subwords = True

    @explains_old_arguments
    def __init__(
        self,
        sentences: AnyCorpus | None = None,
        corpus_file: CorpusFiles | None = None,
        sg: int = 0,
        hs: int = 0,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int | Literal["all"] = 5,
        min_count: float = 5,
        max_vocab_size: int | None = None,
        word_ngrams: int = 1,
        sample: float = 1e-3,
        seed: int | None = 1,
        workers: int = 3,
        min_alpha: float = 1e-4,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Callable[[str], int] = hash,
        epochs: int = 5,
        null_word: int = 0,
        min_n: int = _MIN_N,
        max_n: int = _MAX_N,
        sorted_vocab: int = 1,
        bucket: int = _BUCKET,
        trim_rule: TrimRule | None = None,
        batch_words: int = MAX_WORDS_IN_BATCH,
        callbacks: Sequence[CallbackAny2Vec] = (),
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        *,
        splitter: Splitter | None = None,
        affixes: bool = False,
        compute_loss: bool = False,
        comment: object = None,
        init: PathLike | VectorsLike | None = None,
        freeze: Iterable[Hashable] | bool = False,
        context: str = "both",
        position_weights: bool = False,
        structured: bool = False,
        polish: bool = False,
        shuffle: bool = False,
        reproducible: bool = False,
        mpi: bool = False,
        validation: AnyCorpus | None = None,
        patience: int | None = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
    ) -> None:
        if word_ngrams != 1:
            raise NotImplementedError("word_ngrams must be 1: word n-grams belong to w2v.Classifier")
        self.word_ngrams = word_ngrams
        self.affixes = bool(checked("affixes", affixes))
        init = open_init(init)
        # The n-gram settings live in `wv`, so they wait in these vectors until `_new_vectors` makes the real ones.
        self.wv = _vectors_with_ngrams(min_n, max_n, bucket, splitter, vectors_in(init))
        super().__init__(
            sentences=sentences,
            corpus_file=corpus_file,
            vector_size=vector_size,
            alpha=alpha,
            window=window,
            min_count=min_count,
            max_vocab_size=max_vocab_size,
            sample=sample,
            seed=seed,
            workers=workers,
            min_alpha=min_alpha,
            sg=sg,
            hs=hs,
            negative=negative,
            ns_exponent=ns_exponent,
            cbow_mean=cbow_mean,
            hashfxn=hashfxn,
            epochs=epochs,
            null_word=null_word,
            trim_rule=trim_rule,
            sorted_vocab=sorted_vocab,
            batch_words=batch_words,
            compute_loss=compute_loss,
            callbacks=callbacks,
            comment=comment,
            max_final_vocab=max_final_vocab,
            shrink_windows=shrink_windows,
            init=init,
            freeze=freeze,
            context=context,
            position_weights=position_weights,
            structured=structured,
            polish=polish,
            shuffle=shuffle,
            reproducible=reproducible,
            mpi=mpi,
            validation=validation,
            patience=patience,
            checkpoint=checkpoint,
            resume=resume,
        )

    def _new_vectors(self) -> FastTextKeyedVectors:
        vectors = FastTextKeyedVectors(self.vector_size, self.wv.min_n, self.wv.max_n, self.wv.bucket)
        vectors.splitter = self.wv.splitter
        vectors.pruned = False
        return vectors

    def _lend_inputs(self, wv: KeyedVectors, writing: bool) -> AbstractContextManager[InputLayer]:
        assert isinstance(wv, FastTextKeyedVectors)
        if self.affixes:
            return lend_whole_words(wv, writing)
        return lend_subword_rows(wv, writing)

    def _uses_affixes(self) -> bool:
        return self.affixes

    def _add_words(self, keys: Sequence[Hashable], counts: np.ndarray) -> None:
        n_old_words = len(self.wv)
        super()._add_words(keys, counts)
        if self.affixes and n_old_words:
            # Fitted n-grams would start "alice" on top of "police", and a few uses would never part the two.
            self._start_afresh(np.arange(n_old_words, len(self.wv)))

    def _apply_start(self) -> None:
        init = self._start.init
        initial = self._start.vectors()
        super()._apply_start()
        if not self.affixes or initial is None:
            return
        rows = np.array([initial.key_to_index.get(key, -1) for key in self.wv.index_to_key], np.int64)
        self._start_afresh(np.flatnonzero(rows < 0))
        if isinstance(init, Word2Vec) and "count" in initial.expandos:
            self.wv.set_vecattrs(EARLIER_COUNT, take_rows(all_counts(initial), rows))

    def _start_afresh(self, rows: np.ndarray) -> None:
        """Give new words just their own random rows as vectors, without their n-grams."""
        if len(rows):
            self.wv.set_rows(rows, np.asarray(self.wv.vectors_vocab)[rows])

    def _finish_vectors(self, frozen: dict[Hashable, np.ndarray]) -> None:
        super()._finish_vectors(frozen)
        if self.affixes:
            self.wv.fit_ngrams()

    def to_fields(self) -> Fields:
        """Return the values that files and pickles hold. In the middle of a run, n-grams are fitted for them."""
        fields = super().to_fields()
        is_unfinished = self.affixes and len(self.wv) > 0 and self._layer.touches is None
        if is_unfinished and not isinstance(self.wv.splitter, str):  # a loaded splitter is only a name
            fields["wv"] = copy.copy(fields["wv"])
            fields["wv"].fit_ngrams()
        return fields

    def _setting(self, name: str) -> object:
        if name in ("min_n", "max_n", "bucket", "splitter"):
            return getattr(self.wv, name)
        return super()._setting(name)

    def estimate_memory(self, vocab_size: int | None = None, report: dict[str, int] | None = None) -> dict[str, int]:
        """Return the bytes that each part of the model takes, and their "total". Only stored n-grams count.

        Parameters
        ----------
        vocab_size : int, optional
            The number of words to reckon with. By default, those that the model has.
        report : dict, optional
            Other parts to list and add up.
        """
        parts = dict(report or {})
        parts["vectors_vocab"] = BYTES_PER_NUMBER * (vocab_size or len(self.wv)) * self.vector_size
        parts["ngrams"] = self.wv.stored_ngrams.nbytes
        return super().estimate_memory(vocab_size, parts)

    def as_fasttext_file(self) -> facebook.File:
        """Return what fastText's file of this model holds. A model with both losses gets hierarchical softmax.

        Raises
        ------
        ValueError
            If the model splits words with a `splitter`, which fastText could not do.
        """
        wv, layer = self._current()
        if not isinstance(wv, FastTextKeyedVectors):
            raise _cannot_be_written(wv)
        file = vectors_as_file(wv)
        file.outputs = self._fasttext_outputs(layer, file.counts)
        file.n_tokens = int(self.corpus_total_words or file.n_tokens)
        # Not from `training_settings`: a model from a fastText file may have 0 epochs, and must be written again.
        file.args = file.args._replace(
            ws=greatest("window") if self.window == "all" else int(self.window),
            epoch=int(self.epochs),
            minCount=int(self.min_count),
            neg=int(self.negative or file.args.neg),
            loss="hs" if self.hs else "ns",
            model="sg" if self.sg else "cbow",
            t=float(self.sample),
        )
        return file

    def _fasttext_outputs(self, layer: OutputLayer, counts: np.ndarray) -> np.ndarray | Saved:
        if self.position_weights or self.structured:
            logger.warning("fastText's files have no place for weights by position; the word vectors are unaffected")
        rows = layer.nodes if self.hs else layer.outputs
        if self.hs and not _is_tree_of(layer.tree, counts):
            logger.warning(
                "fastText would rebuild another tree from these counts, so the tree's weights are written as 0"
            )
            rows = None
        if rows is None or self.structured:
            return np.zeros((len(counts), self.vector_size), np.float32)
        outputs = to_saved(rows) if isinstance(rows, Quantized) else rows
        return facebook.reverse_nodes(outputs) if self.hs else outputs

    @classmethod
    def load_fasttext_format(cls, model_file: PathLike, encoding: str = "utf8") -> "FastText":
        """Open a model that fastText saved. This is gensim 3's name for `load_facebook_model`.

        Parameters
        ----------
        model_file : path
            A `.bin` or `.ftz` file.
        encoding : str, default "utf8"
            Of its words.
        """
        return load_facebook_model(model_file, encoding)


def _vectors_with_ngrams(
    min_n: int, max_n: int, bucket: int, splitter: Splitter | None, initial: KeyedVectors | None
) -> FastTextKeyedVectors:
    """Empty vectors with these settings. Those that the caller left out are taken from the initial vectors."""
    inherited_splitter = None
    if isinstance(initial, FastTextKeyedVectors) and initial.bucket:
        if min_n is _MIN_N:
            min_n = initial.min_n
        if max_n is _MAX_N:
            max_n = initial.max_n
        if bucket is _BUCKET:
            bucket = initial.bucket
        inherited_splitter = initial.splitter

    vectors = FastTextKeyedVectors(1, min_n, max_n, bucket)
    if splitter is not None and not (callable(splitter) and vectors.bucket):
        raise ValueError("splitter is a function from a word to its pieces, and needs buckets and a max_n over 0")
    if splitter is None and isinstance(inherited_splitter, str):
        raise ValueError(f"the model given as init splits words with {inherited_splitter}; pass that as splitter")
    vectors.splitter = splitter or inherited_splitter
    return vectors


def _is_tree_of(tree: np.ndarray | None, counts: np.ndarray) -> bool:
    """Whether this is the tree that fastText builds from the counts, which it takes to be in falling order."""
    if tree is None or (np.diff(counts) > 0).any():
        return False
    return np.array_equal(tree, huffman.build_tree(counts))


def _cannot_be_written(model: object) -> TypeError:
    return TypeError(f"fastText's files hold subword vectors or a classifier, not {type(model).__name__}")


def ft_ngram_hashes(word: str, minn: int, maxn: int, num_buckets: int) -> list[int]:
    """Return the bucket of each of a word's character n-grams, as fastText finds them.

    Parameters
    ----------
    word : str
        It is put between "<" and ">" first.
    minn, maxn : int
        The lengths of the shortest and the longest n-grams.
    num_buckets : int
        How many buckets they are hashed into.
    """
    buckets, _ = ngram_buckets([word], minn, maxn, num_buckets)
    return [int(bucket) for bucket in buckets]


def load_facebook_model(path: PathLike, encoding: str = "utf-8", mmap: str | None = None) -> FastText:
    """Open a model that fastText saved, ready to be queried or trained on.

    Parameters
    ----------
    path : path
        A `.bin` or `.ftz` file, which may be compressed.
    encoding : str, default "utf-8"
        Of its words.
    mmap : {None, "r", "r+", "c"}
        How to map the matrices, in place of reading them.

    Returns
    -------
    FastText
        Or a `Classifier`, if the file has labels.

    Raises
    ------
    FormatError
        If the file is not one of fastText's, or is damaged.
    """
    file = facebook.parse(read_content(path, mmap), name_of(path), encoding)
    saved = facebook.model_state(file)
    saved.state["negative"] = file.args.neg  # compatibility quirk: gensim reports it even if the loss is hs
    return cast(FastText, restore(saved, name_of(path)))


def load_facebook_vectors(path: PathLike, encoding: str = "utf-8", mmap: str | None = None) -> FastTextKeyedVectors:
    """Open the vectors of a model that fastText saved, with their n-grams.

    Parameters
    ----------
    path : path
        A `.bin` or `.ftz` file, which may be compressed.
    encoding : str, default "utf-8"
        Of its words.
    mmap : {None, "r", "r+", "c"}
        How to map the matrices, in place of reading them.

    Raises
    ------
    FormatError
        If the file is not one of fastText's, or is damaged.
    """
    return load_facebook_model(path, encoding, mmap).wv


def save_facebook_model(
    model: FastText | FastTextKeyedVectors | Classifier,
    path: PathLike | IO[bytes],
    encoding: str = "utf-8",
    lr_update_rate: int = 100,
    word_ngrams: int = 1,
) -> None:
    """Write a file that fastText can open: a `.bin`, or if the rows are quantised an `.ftz`.

    Parameters
    ----------
    model : FastText, FastTextKeyedVectors or Classifier
        Vectors without a model get output rows of zeros.
    path : path or binary stream
        Where to write.
    encoding : str, default "utf-8"
        It must give the words the bytes that their n-grams were made of.
    lr_update_rate : int, default 100
        Recorded in the file, for fastText's own training.
    word_ngrams : int, default 1
        Recorded in the file, unless the model's own is greater.

    Raises
    ------
    TypeError
        If the model is of another kind, such as `Word2Vec`.
    ValueError
        If fastText would split its words into other n-grams.
    """
    if isinstance(model, FastTextKeyedVectors):
        file = vectors_as_file(model)
    elif isinstance(model, FastText | Classifier):
        file = model.as_fasttext_file()
    else:
        raise _cannot_be_written(model)
    for word in file.words:
        if word.encode(encoding, "surrogateescape") != word.encode(file.encoding, "surrogateescape"):
            raise ValueError(f"in {encoding} the words would have other n-grams; pass encoding={file.encoding!r}")
    file.args = file.args._replace(lrUpdateRate=lr_update_rate, wordNgrams=max(word_ngrams, file.args.wordNgrams))
    facebook.write(path, file)
