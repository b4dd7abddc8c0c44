"""Word2Vec, with gensim 4's interface."""

import copy
import logging
import secrets
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import IO, Literal, TypeVar, cast

import numpy as np

from w2v.corpus.aliases import AnyCorpus, CorpusFiles
from w2v.corpus.readers import MAX_WORDS_IN_BATCH, LineSentence, PathLineSentences, Text8Corpus
from w2v.corpus.rereading import LastRead
from w2v.corpus.vocabulary import TrimRule
from w2v.files import FormatError, PathLike, name_of
from w2v.formats.saveable import Fields
from w2v.gensim_names import explains_old_arguments
from w2v.models.callbacks import CallbackAny2Vec
from w2v.models.recommending_model import RecommendingModel
from w2v.settings import checked
from w2v.text.pipeline import as_documents, prepared_keys
from w2v.training import huffman, likelihood
from w2v.training.input_rows import InputLayer, lend_word_rows
from w2v.training.network import row_locks
from w2v.training.output_rows import OutputLayer, output_offsets
from w2v.training.run import RunOptions
from w2v.training.starting import Start
from w2v.training.touches import Touches
from w2v.vectors import KeyedVectors, Neighbours, VectorsLike

__all__ = ["MAX_WORDS_IN_BATCH", "LineSentence", "PathLineSentences", "Text8Corpus", "Word2Vec"]

Word2VecT = TypeVar("Word2VecT", bound="Word2Vec")
Documents = Iterable[Iterable[Hashable]]
logger = logging.getLogger(__name__)

BYTES_PER_NUMBER = 4
BYTES_PER_WORD = 150  # its string, and its entries in the list and the dict


class Word2Vec(RecommendingModel, kind="Word2Vec"):
    """Learns word vectors with skip-gram or CBOW (Mikolov et al. 2013). The vectors are in `wv`.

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
    >>> model = w2v.Word2Vec(sentences, vector_size=20, sg=1)
    >>> model.wv["cat"].shape
    (20,)
    """

    @explains_old_arguments
    def __init__(
        self,
        sentences: AnyCorpus | None = None,
        corpus_file: CorpusFiles | None = None,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int | Literal["all"] = 5,
        min_count: float = 5,
        max_vocab_size: int | None = None,
        sample: float = 1e-3,
        seed: int | None = 1,
        workers: int = 3,
        min_alpha: float = 1e-4,
        sg: int = 0,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Callable[[str], int] = hash,
        epochs: int = 5,
        null_word: int = 0,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        batch_words: int = MAX_WORDS_IN_BATCH,
        compute_loss: bool = False,
        callbacks: Sequence[CallbackAny2Vec] = (),
        comment: object = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        *,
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
        self.sg = sg
        self.vector_size = checked("vector_size", vector_size)
        self.window = window
        self.shrink_windows = shrink_windows
        self.context = context
        self.cbow_mean = cbow_mean
        self.position_weights = position_weights
        self.structured = structured
        self.negative = negative
        self.ns_exponent = ns_exponent
        self.hs = hs

        self.min_count = min_count
        self.max_final_vocab = max_final_vocab
        self.max_vocab_size = max_vocab_size
        self.sorted_vocab = sorted_vocab
        self.null_word = null_word

        self.sample = sample or 0
        self.epochs = epochs
        self.alpha = alpha
        self.min_alpha = min_alpha
        self.polish = bool(checked("polish", polish))
        self.shuffle = shuffle
        self.workers = workers
        self.seed = _seed_or_random(seed)
        self.reproducible = reproducible
        self.compute_loss = compute_loss

        self.comment = comment
        self.hashfxn = hashfxn
        self.batch_words = batch_words
        super().__init__(
            sentences,
            corpus_file,
            start=Start.of(init, freeze, trim_rule, self.vector_size),
            options=RunOptions(validation=validation, patience=patience, checkpoint=checkpoint, resume=resume),
            callbacks=callbacks or (),
            mpi=mpi,
        )

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.vector_size}, alpha={self.alpha}>"

    def _new_vectors(self) -> KeyedVectors:
        return KeyedVectors(self.vector_size)

    def _lend_inputs(self, wv: KeyedVectors, writing: bool) -> AbstractContextManager[InputLayer]:
        if self._features is not None:
            return self._features.lend(wv, writing)
        return lend_word_rows(wv, writing)

    def describe(self) -> dict[str, object]:
        """Return the facts that `w2v info` and notebooks show, each under its heading."""
        if self.structured:
            name = "structured"
        elif self.sg:
            name = "skipgram"
        else:
            name = "cbow"
        return {"kind": type(self).__name__, "model": name} | super().describe()

    # The output layer, under gensim's names. As in gensim, a model lacks the attributes for which it has no use.

    @property
    def syn1neg(self) -> np.ndarray:
        """Each word's output vector, with negative sampling. After an edit of the keys, see `output_vectors`."""
        return _present("syn1neg", self._layer.outputs)

    @syn1neg.setter
    def syn1neg(self, rows: np.ndarray | None) -> None:
        if rows is not self._layer.outputs:
            self._layer = replace(self._layer, outputs=rows, outputs_were_assigned=True)

    @syn1neg.deleter
    def syn1neg(self) -> None:
        self._layer = replace(self._layer, outputs=None)

    @property
    def syn1(self) -> np.ndarray:
        """The rows of the nodes of the `tree`, with hierarchical softmax."""
        return _present("syn1", self._layer.nodes)

    @syn1.setter
    def syn1(self, rows: np.ndarray | None) -> None:
        self._layer = replace(self._layer, nodes=rows)

    @syn1.deleter
    def syn1(self) -> None:
        self._layer = replace(self._layer, nodes=None)

    @property
    def tree(self) -> np.ndarray | None:
        """With hierarchical softmax, for each word and then each node, twice its parent's number plus its branch."""
        return self._layer.tree

    @tree.setter
    def tree(self, links: np.ndarray | None) -> None:
        self._layer = replace(self._layer, tree=links)

    @property
    def position_vectors(self) -> np.ndarray:
        """With position weights, the factors of each offset from -window to window."""
        return _present("position_vectors", self._layer.positions)

    @position_vectors.setter
    def position_vectors(self, rows: np.ndarray) -> None:
        self._layer = replace(self._layer, positions=rows)

    @property
    def layer1_size(self) -> int:
        """gensim's other name for `vector_size`."""
        return self.vector_size

    @property
    def output_vectors(self) -> KeyedVectors:
        """Each word's vector as a context, over the rows of `syn1neg`. If structured, the keys are (word, offset)."""
        wv, layer = self._current(thorough=False)
        if not self.negative or layer.outputs is None:
            raise ValueError("only a model that is trained with negative sampling has output vectors")
        keys = list(wv.index_to_key)
        if self.structured:
            offsets = output_offsets(self.training_settings())
            keys = [(key, offset) for key in keys for offset in offsets]
        outputs = KeyedVectors.from_arrays(keys, layer.outputs)
        outputs.preparation = wv.preparation
        outputs.keys_are_ids = wv.keys_are_ids
        return outputs

    # Questions that need more than `wv`.

    def get_latest_training_loss(self) -> float:
        """Return the total loss so far in the latest call of `train`, or 0 unless `compute_loss` was set."""
        return self.running_training_loss

    def predict_output_word(self, context_words_list: Iterable[Hashable], topn: int = 10) -> Neighbours | None:
        """Return the words that are likeliest to stand in the middle of a context.

        Parameters
        ----------
        context_words_list : iterable of words, or str
            The words around the centre, or a text. They go through the model's preparation and phrases.
        topn : int, default 10
            How many words to return.

        Returns
        -------
        list of (word, probability), or None
            The likeliest first. None if no word of the context is in the vocabulary.

        Raises
        ------
        RuntimeError
            If the model was trained without negative sampling, or has weights for each place in the window.
        """
        if not self.negative or self._layer.outputs is None:
            raise RuntimeError("predict_output_word needs a whole model that was trained with negative sampling")
        if self.structured or self.position_weights or self.layer1_size != self.vector_size:
            raise _ignores_places("predict_output_word")
        wv, layer = self._current(thorough=False)
        assert layer.outputs is not None
        if not isinstance(context_words_list, str):
            context_words_list = prepared_keys(context_words_list, wv.preparation, wv.key_to_index)
        [context] = cast(Documents, as_documents([context_words_list], wv.preparation))
        rows = [row for row in wv.rows_of(context) if row >= 0]
        if not rows:
            logger.warning("no word of the context is in the vocabulary")
            return None
        inputs = wv.vectors_at(rows) if layer.touches is None else layer.touches.trained_vectors(wv)[rows]
        probabilities = likelihood.centre_word_probabilities(inputs, layer.outputs, bool(self.cbow_mean))
        return wv.best_keys(probabilities, topn, [])

    def score(
        self,
        sentences: AnyCorpus,
        total_sentences: int = 1_000_000,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> np.ndarray:
        """Return each sentence's log-likelihood under hierarchical softmax (Taddy 2015).

        Parameters
        ----------
        sentences : iterable of token lists or of strings, or a path
            They go through the model's preparation and phrases. Words outside the vocabulary are dropped.
        total_sentences, chunksize, queue_factor, report_delay
            Accepted for programs written for gensim; they size buffers and queues that w2v does not have.

        Returns
        -------
        ndarray of float32
            A number for every sentence.

        Raises
        ------
        RuntimeError
            If the model was trained without `hs=1`, or on contexts in which a word's place matters.
        """
        if not self.hs:
            raise RuntimeError("score needs a model that was trained with hs=1")
        if self.structured or self.position_weights or self.layer1_size != self.vector_size or self.context != "both":
            raise _ignores_places("score")
        wv, layer = self._current(thorough=False)
        if layer.tree is None or layer.nodes is None:
            raise RuntimeError("score needs a vocabulary that was built with hs=1")
        documents = cast(Documents, as_documents(sentences, wv.preparation))
        if layer.touches is not None:
            wv = KeyedVectors.from_arrays(wv.index_to_key, layer.touches.trained_vectors(wv))
        return likelihood.sentence_log_likelihoods(documents, wv, layer.nodes, layer.tree, self.training_settings())

    def quantize(
        self, dsub: int = 2, cutoff: int = 0, norms: bool = True, retrain: AnyCorpus | None = None
    ) -> KeyedVectors:
        """Return a copy of the model's vectors that takes a byte for every few numbers. The model does not change.

        Parameters
        ----------
        dsub : int, default 2
            How many numbers share a byte.
        cutoff : int, default 0
            Keep only this many rows, or for 0 all.
        norms : bool, default True
            Store each row's length apart from its direction.
        retrain : path or corpus, optional
            Text on which the rows that the cutoff keeps are trained again first.
        """
        if retrain is None:
            return self.wv.quantize(dsub, cutoff, norms)
        checked("dsub", dsub)
        small = copy.copy(self)
        small._prune_and_retrain(cutoff, retrain)  # it is of this class
        return small.wv.quantize(dsub, 0, norms)

    def _prune_and_retrain(self, cutoff: int, corpus: AnyCorpus) -> None:
        """For a shallow copy of a model. All that training changes is replaced first, so the original is safe."""
        whole, layer = self._current()
        self.wv = whole.prune(cutoff)
        kept_rows = np.array(whole.rows_of(self.wv.index_to_key), np.int64)
        locks = row_locks("vectors", whole.vectors_lockf, len(whole))
        if locks is not None:
            self.wv.vectors_lockf = locks[kept_rows]
        layer = replace(layer, outputs_were_assigned=False)
        if self.wv.index_to_key != whole.index_to_key:
            layer = layer.following(self.wv, kept_rows, self.training_settings())
        self._layer = replace(layer.copied(), order=self.wv.key_order())
        self._last_read = LastRead()
        self.history = []
        self._run(self._as_read(self._encode_whole(corpus)), RunOptions(), callbacks=())

    def estimate_memory(self, vocab_size: int | None = None, report: dict[str, int] | None = None) -> dict[str, int]:
        """Return the bytes that each part of the model takes, and their "total".

        Parameters
        ----------
        vocab_size : int, optional
            The number of words to reckon with. By default, those that the model has.
        report : dict, optional
            Other parts to list and add up.
        """
        n_words = vocab_size or len(self.wv)
        matrix_bytes = BYTES_PER_NUMBER * n_words * self.vector_size
        parts = dict(report or {})
        parts["vocab"] = BYTES_PER_WORD * n_words
        parts["vectors"] = matrix_bytes
        settings = self.training_settings()
        output_bytes = BYTES_PER_NUMBER * n_words * settings.hidden_size
        if self.hs:
            parts["syn1"] = output_bytes
        if self.negative:
            parts["syn1neg"] = output_bytes * settings.spread
        if self.polish or self._uses_affixes():
            parts["trained_vectors"] = matrix_bytes
        parts["total"] = sum(parts.values())
        return parts

    def init_sims(self, replace: bool = False) -> None:
        """Warn that this call of gensim 3 is not needed.

        Parameters
        ----------
        replace : bool, default False
            Give all vectors the length 1, as `wv.unit_normalize_all()` does.
        """
        self.wv.init_sims(replace)

    # Saving and loading.

    def check_saveable(self) -> None:
        """Check that a file can hold the model as it is now.

        Raises
        ------
        ValueError
            If `init`, `freeze` or `trim_rule` still waits for `build_vocab`.
        TypeError
            If `wv` has been replaced by something other than w2v's vectors.
        """
        if self._start.is_pending:
            raise ValueError("init, freeze and trim_rule take effect in build_vocab; call that before saving")
        if not isinstance(self.wv, KeyedVectors):
            raise TypeError(f"cannot save a model whose wv is {self.wv!r:.60}; it must be w2v's KeyedVectors")

    def to_fields(self) -> Fields:
        """Return the values that files and pickles hold, with all rows in the order of the present keys."""
        wv, layer = self._current()
        fields = super().to_fields()
        fields["wv"] = wv
        fields["tree"] = layer.tree
        if layer.outputs is not None:
            fields["syn1neg"] = layer.outputs
        if layer.nodes is not None:
            fields["syn1"] = layer.nodes
        if layer.touches is not None:
            fields["trained_vectors"] = layer.touches.trained
            fields["finished_marks"] = layer.touches.marks
            if layer.touches.ngram_mean is not None:
                fields["ngram_mean"] = layer.touches.ngram_mean
        fields["history"] = [epoch.copy() for epoch in self.history]  # another thread may be training
        fields["init"] = self._start.init
        fields["freeze"] = self._start.freeze
        fields["trim_rule"] = self._start.trim_rule
        return fields

    def set_fields(self, fields: Fields) -> None:
        """Make a whole model of one whose constructor has not run.

        Parameters
        ----------
        fields : dict
            What `to_fields` returned, or what another program's file holds of that.
        """
        self.callbacks = ()
        self.mpi_ranks = None
        self._start = Start(fields["init"], fields["freeze"], fields["trim_rule"])
        self._options = RunOptions()
        self._last_read = LastRead()
        self._layer = OutputLayer(fields["wv"].key_order())
        super().set_fields(fields)
        self._layer = replace(self._layer, outputs_were_assigned=False)
        if "trained_vectors" in fields:
            touches = Touches(fields["trained_vectors"], fields["finished_marks"], fields.get("ngram_mean"))
            touches.check(len(self.wv), self.vector_size)
            self._layer = replace(self._layer, touches=touches)

        # Files of other programs lack some of what training needs.
        self.seed = _seed_or_random(self.seed)
        self.sample = self.sample or 0
        if self.hs and self.tree is None and len(self.wv) and "count" in self.wv.expandos:
            self.tree = huffman.build_tree(self.wv.expandos["count"])
        if self.negative and "syn1neg" not in fields and len(self.wv):
            self._layer = replace(self._layer, outputs=np.zeros((len(self.wv), self.vector_size), np.float32))

    @classmethod
    def load(cls: type[Word2VecT], fname: PathLike | IO[bytes], mmap: str | None = None) -> Word2VecT:
        """Open a whole model that w2v, gensim 4 or fastText saved. No code in the file is run.

        Parameters
        ----------
        fname : path or binary stream
            The file.
        mmap : {None, "r", "r+", "c"}
            How to map the arrays, in place of reading them. With "r", processes share one copy of the weights.

        Returns
        -------
        Word2Vec or FastText
            The model, ready to be queried or trained on.

        Raises
        ------
        FormatError
            If the file is damaged, or holds something else, such as vectors alone. `w2v.load` opens those.
        """
        model = super().load(fname, mmap)
        if not isinstance(model, Word2Vec):
            raise FormatError(f"{name_of(fname)} holds {type(model).__name__}, not a whole model; use w2v.load")
        return model


def _seed_or_random(seed: int | None) -> int:
    return secrets.randbits(32) if seed is None else seed


def _present(name: str, rows: np.ndarray | None) -> np.ndarray:
    if rows is None:
        raise AttributeError(name)
    return rows


def _ignores_places(method: str) -> RuntimeError:
    return RuntimeError(f"{method} ignores where a word stands in the window, which this model does not")
