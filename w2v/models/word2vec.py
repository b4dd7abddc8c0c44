"""Word2Vec, with gensim 4's interface."""

import copy
import logging
import math
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import IO, Any, TypeVar

import numpy as np

from w2v.corpus._encoder import from_keys
from w2v.corpus.collecting import Rare
from w2v.corpus.encoded import whole_if_possible
from w2v.corpus.readers import MAX_WORDS_IN_BATCH, LineSentence, PathLineSentences, Text8Corpus
from w2v.corpus.sources import LastRead, encode, is_one_shot, may_vary, preparation_of, shard_of
from w2v.corpus.vocabulary import NothingToLearnError, TrimRule, Vocabulary, require_words, select_words
from w2v.files import FormatError, PathLike, is_path, name_of
from w2v.kernels.matrices import check_fits, new_matrix
from w2v.models.base import Model
from w2v.progress import Progress
from w2v.rollback import Backup
from w2v.settings import SettingError, Settings, checked
from w2v.text.advice import advise_preparation
from w2v.text.opening import (
    EncodedCorpus,
    as_corpus,
    as_documents,
    as_source,
    open_corpus,
    prepared_keys,
    with_preparation,
)
from w2v.threads import thread_count
from w2v.training import huffman
from w2v.training import likelihood as prediction
from w2v.training.counting import CountedCorpus, count_corpus
from w2v.training.mpi import Ranks
from w2v.training.network import Network, Weights, row_locks, writable
from w2v.training.output_rows import RowOrder, take_outputs, take_tree
from w2v.training.passes import CorpusPasses
from w2v.training.run import Run, RunOptions, logged_progress
from w2v.training.trainable import Trainable, measure_loss
from w2v.vectors.keyed import KeyedVectors
from w2v.vectors.layout import source_rows
from w2v.vectors.loading import load
from w2v.vectors.subword import FastTextKeyedVectors

__all__ = ["MAX_WORDS_IN_BATCH", "LineSentence", "PathLineSentences", "Text8Corpus", "Word2Vec"]
logger = logging.getLogger(__name__)
Self = TypeVar("Self", bound="Word2Vec")

GENSIM_3_ARGUMENTS = {"size": "vector_size", "iter": "epochs", "sentences": "corpus_iterable"}
MOVED_TO_WV = (
    *("most_similar", "most_similar_cosmul", "similarity", "n_similarity", "similar_by_word", "similar_by_vector"),
    *("doesnt_match", "wmdistance", "evaluate_word_pairs", "save_word2vec_format"),
)
GENSIM_HOOKS = (
    *("_do_train_job", "_do_train_epoch", "_train_epoch", "_train_epoch_corpusfile", "_job_producer", "_worker_loop"),
    *("_worker_loop_corpusfile", "_get_next_alpha", "_get_thread_working_mem", "_raw_word_count", "_clear_post_train"),
    *("_check_corpus_sanity", "_check_training_sanity", "_log_progress", "_log_epoch_progress", "_log_epoch_end"),
    *("_log_train_end", "_scan_vocab", "scan_vocab", "prepare_vocab", "prepare_weights", "init_weights"),
    *("update_weights", "make_cum_table", "create_binary_tree", "add_null_word", "seeded_vector", "_init_post_load"),
)


def _refuse(arguments: Mapping[str, Any]) -> None:
    for name in arguments:
        advice = f"; since gensim 4 it is called {GENSIM_3_ARGUMENTS[name]!r}" if name in GENSIM_3_ARGUMENTS else ""
        raise TypeError(f"unexpected keyword argument {name!r}{advice}")


def _one_source(iterable: Any, file: Any) -> Any:
    if (iterable is None) == (file is None):
        raise TypeError("give the corpus either as an iterable of token lists or as corpus_file")
    return as_corpus(iterable) if file is None else open_corpus(file)


def initial_vectors(init: Any) -> KeyedVectors | None:
    """The vectors of what was given as `init`, once it is loaded: a model, vectors or None."""
    vectors = getattr(init, "wv", init)
    if init is not None and not isinstance(vectors, KeyedVectors):
        raise SettingError("init", f"needs vectors: a path, KeyedVectors or a model; not {init!r:.60}")
    return None if vectors is None else vectors.settled()


class Word2Vec(Model, Trainable, kind="Word2Vec"):
    """Skip-gram or CBOW (Mikolov et al. 2013). The arguments are described in docs/training.md."""

    syn1neg: np.ndarray
    """Each word's output vector, with negative sampling."""
    syn1: np.ndarray
    """The rows of the tree's nodes, with hierarchical softmax."""

    position_vectors: np.ndarray
    """With position weights, the factors of each offset from -window to window."""

    _trim_rule: TrimRule | None = None
    """The constructor's rule, until the first vocabulary is built."""
    _row_order: RowOrder
    _has_subwords = False

    _transient = (
        *("_last_read", "callbacks", "hashfxn", "_init", "_freeze", "_trim_rule", "_row_order"),
        *("_oversight", "_ranks", "total_train_time"),
    )
    _renamed = {"iter": "epochs", "vocab": "wv.key_to_index", "syn0": "wv.vectors"} | {
        name: f"wv.{name}" for name in MOVED_TO_WV
    }
    _unused_hooks = GENSIM_HOOKS

    def __init__(
        self,
        sentences: Any = None,
        corpus_file: Any = None,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int | str = 5,
        min_count: int = 5,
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
        hashfxn: Any = hash,
        epochs: int = 5,
        null_word: int = 0,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        batch_words: int = MAX_WORDS_IN_BATCH,
        compute_loss: bool = False,
        callbacks: Sequence[Any] = (),
        comment: Any = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        *,
        init: Any = None,
        freeze: Iterable[Any] | bool = False,
        context: str = "both",
        position_weights: bool = False,
        structured: bool = False,
        shuffle: bool = False,
        reproducible: bool = False,
        mpi: bool = False,
        validation: Any = None,
        patience: int | None = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
        **unknown: Any,
    ) -> None:
        _refuse(unknown)
        self.context, self.position_weights, self.structured = context, position_weights, structured
        self.shuffle, self.reproducible, self._ranks = shuffle, reproducible, Ranks() if mpi else None
        self._oversight = RunOptions(None, validation, patience, checkpoint, resume)
        self.vector_size, self.window, self.shrink_windows = checked("vector_size", vector_size), window, shrink_windows
        self.sg, self.cbow_mean, self.hs, self.negative, self.ns_exponent = sg, cbow_mean, hs, negative, ns_exponent
        self.alpha, self.min_alpha, self.epochs, self.sample = alpha, min_alpha, epochs, sample or 0
        self.min_count, self.max_vocab_size, self.max_final_vocab = min_count, max_vocab_size, max_final_vocab
        self.workers, self.seed = workers, secrets.randbits(32) if seed is None else seed
        self.sorted_vocab, self.null_word, self.compute_loss = sorted_vocab, null_word, compute_loss
        self.callbacks, self.comment, self.hashfxn, self.batch_words = callbacks or (), comment, hashfxn, batch_words
        if self._ranks:
            self.seed = self._ranks.gather([self.seed])[0]
        Settings.of(self)
        self._size_cap()

        self.wv = self._new_vectors()
        self.wv.vectors_lockf = np.ones(1, np.float32)
        self.tree: np.ndarray | None = None
        self.raw_vocab: dict[Any, int] = {}
        self.corpus_count = self.corpus_total_words = self.train_count = self.epochs_done = 0
        self.total_train_time = self.running_training_loss = 0.0
        self.effective_min_count: float = min_count
        self.min_alpha_yet_reached = alpha
        self._last_read, self.history = LastRead(), []
        self._init = self._pretrained(init, freeze)
        self._freeze = freeze if isinstance(freeze, bool) else [freeze] if isinstance(freeze, str) else list(freeze)
        if trim_rule is not None and not callable(trim_rule):
            raise SettingError("trim_rule", f"must be a function of (word, count, min_count), not {trim_rule!r:.60}")
        self._trim_rule = trim_rule
        if (start := initial_vectors(self._init)) is not None and start.preparation is not None:
            self.wv.preparation = start.preparation
        self._note_row_order()

        if sentences is not None or corpus_file is not None:
            self._learn(_one_source(sentences, corpus_file), None)

    def _encoded(self, source: Any, every_token: object = False) -> EncodedCorpus:
        source = with_preparation(source, self.wv.preparation, fresh=self._init is None)
        return EncodedCorpus.of(source, thread_count(self.workers), self._rare(False, every_token or self._trim_rule))

    @property
    def prints_progress(self) -> bool:
        return self._ranks is None or self._ranks.first

    def count(self, corpus: object) -> CountedCorpus:
        source = as_source(corpus)
        if not may_vary(source, bool(self.callbacks)) and not self._ranks:
            source = self._encoded(source)
        source = self._source(source, None, fresh=self._init is None)
        min_count = min(self.min_count, 1) if self._trim_rule else self.min_count
        rare = self._rare(False, self._trim_rule)
        return count_corpus(source, thread_count(self.workers), min_count, rare, LastRead(), self._ranks)

    def choose_words(self, counted: CountedCorpus) -> Vocabulary:
        words = select_words(counted.counts, counted.encoder.keys, self.min_count, self._size_cap(), self._trim_rule)
        require_words(len(words.keys), words.min_count, counted.counts)
        return words

    def learn(self, corpus: object, progress: Progress | None = None) -> None:
        if isinstance(corpus, CountedCorpus):
            self._last_read = corpus.last_read
            corpus = corpus.source
        self._learn(as_source(corpus), progress)

    def _learn(self, source: Any, progress: Progress | None) -> None:
        """Build the vocabulary of a new model, and train it."""
        train_is_ours = type(self).train is Word2Vec.train
        if train_is_ours and not may_vary(source, bool(self.callbacks)) and not self._ranks:
            source = self._encoded(source)
        self.build_vocab(corpus_iterable=source, trim_rule=self._trim_rule)
        if isinstance(source, EncodedCorpus):
            require_words(len(self.wv), self.effective_min_count, source.corpus.counts)
        if train_is_ours:  # a new model has nothing to lose, so it needs no backup
            self._run(self._source(source, None), list(self.callbacks), {"progress": progress or logged_progress(1.0)})
            return
        sizes = {"total_examples": self.corpus_count, "total_words": self.corpus_total_words}
        self.train(corpus_iterable=source, epochs=self.epochs, **sizes, **({"progress": progress} if progress else {}))  # type: ignore[arg-type]

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.vector_size}, alpha={self.alpha}>"

    @property
    def layer1_size(self) -> int:
        return self.vector_size

    @property
    def output_vectors(self) -> KeyedVectors:
        """Each word's vector as a context, over the rows of `syn1neg`. If structured, the keys are (word, offset)."""
        if not self.negative:
            raise ValueError("only a model that is trained with negative sampling has output vectors")
        model = self._in_order()
        keys = list(model.wv.index_to_key)
        if self.structured:
            offsets = self._offsets()
            keys = [(key, offset) for key in keys for offset in offsets]
        outputs = KeyedVectors.from_arrays(keys, model.syn1neg)
        outputs.preparation = self.wv.preparation
        return outputs

    def _note_row_order(self) -> None:
        """Record that the model's own rows are in the order of the present keys."""
        self._row_order = RowOrder(self.wv.index_to_key, vars(self).get("syn1neg"))

    def _follow_keys(self) -> None:
        """If the user has changed the keys of `wv`, give each its own output rows and its place in the tree."""
        keys = self.wv.index_to_key
        before = self._row_order
        if keys == before.keys:
            return
        rows = source_rows(before.keys, keys)
        rows_per_word = Settings.of(self).spread
        outputs = vars(self).get("syn1neg")
        if outputs is None:
            if self.negative:
                self.syn1neg = new_matrix(len(keys) * rows_per_word, self.vector_size)
        elif before.describes(outputs) or len(outputs) != len(keys) * rows_per_word:
            if len(outputs) != len(before.keys) * rows_per_word:
                raise ValueError(
                    f"syn1neg has {len(outputs):,} rows, which fit neither the {len(keys):,} words of wv nor the "
                    f"{len(before.keys):,} before; assign rows in the order of wv.index_to_key"
                )
            self.syn1neg = take_outputs(outputs, rows, rows_per_word)
        if self.hs:
            self._follow_keys_in_tree(rows, len(before.keys))
        self._note_row_order()

    def _follow_keys_in_tree(self, rows: np.ndarray, n_before: int) -> None:
        counts = np.zeros(len(rows))
        known_counts = self.wv.expandos.get("count", counts)[: len(rows)]
        counts[: len(known_counts)] = known_counts
        nodes = vars(self).get("syn1")
        has_nodes = nodes is not None and len(nodes) >= n_before - 1
        if has_nodes and self.tree is not None and huffman.is_tree(self.tree, n_before) and (rows >= 0).any():
            self.tree, self.syn1 = take_tree(self.tree, self.syn1, rows, counts)
        else:
            self.tree = huffman.build_tree(counts) if len(rows) else None
            self.syn1 = new_matrix(len(rows), self.vector_size)

    def _snapshot(self: Self) -> Self:
        """A shallow copy whose rows agree with its keys. Calls that only read use it, and leave this one alone."""
        model = object.__new__(type(self))
        vars(model).update(vars(self))
        model.wv = copy.copy(self.wv.settled())
        model.history = [dict(epoch) for epoch in self.history]
        model._follow_keys()
        return model

    def _in_order(self: Self) -> Self:
        """This model if its keys are as they were, which is quicker to tell than a snapshot is to make."""
        return self if self.wv.index_to_key == self._row_order.keys else self._snapshot()

    def _settle(self) -> None:
        """Make all rows agree with the keys, for the kernel. A `wv` of another class or width is refused."""
        if not isinstance(self.wv, KeyedVectors) or isinstance(self.wv, FastTextKeyedVectors) != self._has_subwords:
            raise ValueError(
                f"{type(self).__name__} cannot train a wv that is {type(self.wv).__name__}; "
                "to start from those vectors, pass them to a new model as init="
            )
        if not self.wv._is_unedited() or len(self.wv.key_to_index) != len(self.wv):
            self.wv.settle()  # which goes through the whole dict, too slow for every call of train
        if self.wv.vector_size != self.vector_size:
            raise ValueError(
                f"wv has {self.wv.vector_size} dimensions, but training needs the model's {self.vector_size}; "
                f"to train on, make a new model with init=model.wv and vector_size={self.wv.vector_size}"
            )
        self._follow_keys()
        self._check_offsets()

    def _check_offsets(self) -> None:
        """Rows that belong to places in the window would serve other places if the window changed."""
        settings = Settings.of(self)
        needed = {}
        if self.structured:
            needed["syn1neg"] = len(self.wv) * settings.spread
        if self.position_weights:
            needed["position_vectors"] = 2 * settings.window + 1
        for name, weights in self._own_weights().items():
            if name in needed and len(weights) != needed[name]:
                raise ValueError(
                    f"{name} has {len(weights):,} rows, but window={self.window} needs {needed[name]:,}; "
                    "this model's window cannot change once its vocabulary is built"
                )

    def _source(self, iterable: Any, file: Any, fresh: bool = False) -> Any:
        source = with_preparation(_one_source(iterable, file), self.wv.preparation, fresh=fresh)
        return shard_of(source, self._ranks.rank, self._ranks.size) if self._ranks else source

    def _rare(self, update: bool, needs_every_token: object = False) -> Rare:
        """What counting may forget."""
        start = self.wv if update else getattr(self._init, "wv", self._init)
        return Rare(0 if needs_every_token or self._ranks else self.min_count, getattr(start, "index_to_key", ()))

    def _new_vectors(self) -> KeyedVectors:
        return KeyedVectors(self.vector_size)

    def _size_cap(self) -> int | None:
        checked("min_count", self.min_count)
        names = [name for name in ("max_vocab_size", "max_final_vocab") if getattr(self, name) is not None]
        return min((checked(name, getattr(self, name)) for name in names), default=None)

    def _pretrained(self, init: Any, freeze: object) -> Any:
        if init is None and freeze is True:
            raise ValueError("freeze=True keeps the vectors given as init, but there are none")
        init = load(init) if is_path(init) else init
        vectors = initial_vectors(init)
        if vectors is not None and vectors.vector_size != self.vector_size:
            raise ValueError(f"the initial vectors have {vectors.vector_size} dimensions, not {self.vector_size}")
        return init

    def build_vocab(
        self,
        corpus_iterable: Any = None,
        corpus_file: Any = None,
        update: bool = False,
        progress_per: int = 10_000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        *,
        min_count: float | None = None,
        sample: float | None = None,
        **unknown: Any,
    ) -> None:
        """Count a corpus and give its words fresh rows. If this fails, the model is left as it was.

        Parameters
        ----------
        corpus_iterable : corpus, optional
            Token lists, or any other corpus of docs/training.md.
        corpus_file : path or list of paths, optional
            Files to read instead.
        update : bool, default False
            Add to the vocabulary. The words already here keep their rows.
        progress_per : int
            Accepted for programs written for gensim; counting logs only its result.
        keep_raw_vocab : bool, default False
            Keep the count of every token, however rare, in `raw_vocab`.
        trim_rule : callable, optional
            Given a word, its count and the minimum count, returns RULE_KEEP, RULE_DISCARD or RULE_DEFAULT.
            For the first vocabulary, the default is the constructor's rule.
        min_count, sample : float, optional
            New values for these settings of the model.
        """
        _refuse(unknown)
        with self._all_or_nothing():
            if min_count is not None:
                self.min_count = checked("min_count", min_count)
            if sample is not None:
                self.sample = checked("sample", sample)
            trim_rule = trim_rule or self._trim_rule
            source = self._source(corpus_iterable, corpus_file, fresh=not update and self._init is None)
            counts, encoder = self._count(source, update, trim_rule or keep_raw_vocab)
            self.wv.preparation = preparation_of(source) or self.wv.preparation
            self._adopt(counts, encoder, update, keep_raw_vocab, trim_rule)
            is_raw = self.wv.preparation is None or not self.wv.preparation.tokenize
            if is_raw and (not self._ranks or self._ranks.first):
                advise_preparation(self.wv.index_to_key, self.wv.expandos["count"])

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Undo a change of vocabulary that fails. Such changes make new arrays, so no weights need a backup."""
        wv = self.wv
        backup = Backup(self, wv)
        keys = wv.index_to_key
        key_to_index = wv.key_to_index
        n_keys = len(keys)
        wv.expandos = dict(wv.expandos)
        try:
            yield
        except BaseException:
            backup.restore()
            for key in keys[n_keys:]:  # new keys are appended to the very list and dict
                key_to_index.pop(key, None)
            del keys[n_keys:]
            raise

    def _count(self, source: Any, update: bool = False, every_token: object = False) -> tuple[np.ndarray, Any]:
        """The counts of the whole corpus, on all ranks, and the encoder that has their keys."""
        rare = self._rare(update, every_token)
        corpus = self._last_read.read(source, thread_count(self.workers), rare)
        corpus.check_floor(min(self.min_count, 1) if every_token else self.min_count)
        counts, encoder, sizes = corpus.counts, corpus.encoder, np.array([corpus.n_sentences, len(corpus.tokens)])
        if self._ranks:
            keys, counts = self._ranks.count(corpus, 0 if every_token else self.min_count, rare.keep)
            encoder, sizes = from_keys(keys), self._ranks.add_up(sizes)
        self.corpus_count, self.corpus_total_words = sizes.tolist()
        return counts, encoder

    def _survey(self, source: Any) -> Vocabulary:
        """The words that `build_vocab` would keep, without giving them rows."""
        counts, encoder = self._count(self._source(source, None, fresh=self._init is None), False, self._trim_rule)
        words = select_words(counts, encoder.keys, self.min_count, self._size_cap(), self._trim_rule)
        require_words(len(words.keys), words.min_count, counts)
        return words

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Any, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """Like `build_vocab`, from a mapping of each key to its count. `corpus_count` is the number of sentences."""
        counts = np.array(list(word_freq.values()), np.float64)
        if not (np.isfinite(counts) & (counts >= 0)).all():
            raise ValueError("word_freq must map each word to a count of 0 or more")
        counts = whole_if_possible(counts)
        with self._all_or_nothing():
            self._adopt(counts, encode([word_freq], 1).encoder, update, keep_raw_vocab, trim_rule or self._trim_rule)
            self.corpus_count = corpus_count or 0

    def _adopt(self, counts: np.ndarray, encoder: Any, update: bool, keep_raw: bool, rule: TrimRule | None) -> None:
        """Make counted tokens the vocabulary, or add them to it."""
        if update and not len(self.wv):
            raise RuntimeError("there is no vocabulary to update; call build_vocab without update=True first")
        if update:
            self._settle()
        start = initial_vectors(self._init)
        given = start.index_to_key if start is not None and not update else []
        ids = encoder.find(self.wv.index_to_key if update else given)
        chosen = select_words(
            counts,
            encoder.keys,
            self.min_count,
            self._size_cap(),
            rule,
            bool(self.sorted_vocab) and not update,
            ids[ids >= 0],
        )
        unseen = [key for key, number in zip(given, ids, strict=False) if number < 0]
        if self.null_word and not update and "\0" not in chosen.keys + unseen:
            unseen.append("\0")
        self._add_words(chosen.keys + unseen, np.pad(chosen.counts, (0, len(unseen))), update)
        self.effective_min_count = chosen.min_count
        self.raw_vocab = (
            dict(zip(encoder.keys(np.arange(len(counts))), counts.tolist(), strict=True)) if keep_raw else {}
        )
        logger.info("kept %d of %d distinct tokens, at min_count=%s", len(chosen.keys), len(counts), chosen.min_count)
        self._apply_init_and_freeze()

    def _apply_init_and_freeze(self) -> None:
        """These arguments of the constructor, and its `trim_rule`, serve the first vocabulary."""
        start = initial_vectors(self._init)
        known = self.wv.key_to_index
        if start is not None and len(start):
            self._start_from(self._init)
        if self._freeze is True and start is not None:
            self.wv.freeze([key for key in start.index_to_key if key in known])
        elif isinstance(self._freeze, list):
            frozen = prepared_keys(self._freeze, self.wv.preparation, known)
            if missing := [key for key in frozen if key not in known]:
                raise ValueError(f"cannot freeze {missing[0]!r}, which is not in the vocabulary")
            self.wv.freeze(frozen)
        self._init = None
        self._freeze = False
        self._trim_rule = None

    def _add_words(self, keys: list[Any], more_counts: np.ndarray, update: bool) -> None:
        settings, wv = Settings.of(self), self.wv
        known = len(wv) if update else 0
        new = [key for key in keys if key not in wv.key_to_index] if update else keys
        check_fits((known + len(new)) * (1 + settings.hs + bool(settings.negative) * settings.spread), self.vector_size)
        if not update:
            self._clear()
        wv.add_keys(new, settings.seed)
        old_counts = wv.expandos.get("count", np.zeros(len(wv), np.int64))
        counts = old_counts.astype(np.result_type(old_counts, more_counts))
        counts[[wv.key_to_index[key] for key in keys] if update else slice(None)] += more_counts
        wv.expandos["count"] = counts
        wv._note_order()
        if self.hs and len(wv):
            self.tree = huffman.build_tree(counts) if self.tree is None else huffman.grow_tree(self.tree, counts)
        for name in ["syn1"] * settings.hs + ["syn1neg"] * bool(settings.negative):
            setattr(self, name, new_matrix(len(wv) * settings.spread, self.vector_size, getattr(self, name, None)))
        if settings.position_weights and not update:
            self.position_vectors = np.ones((2 * settings.window + 1, self.vector_size), np.float32)
        self._note_row_order()

    def _clear(self) -> None:
        if len(self.wv) or self.wv.vector_size != self.vector_size:
            fresh = vars(self._new_vectors())
            vars(self.wv).update(fresh, vectors_lockf=np.ones(1, np.float32))
        self.tree, self.epochs_done, self.history = None, 0, []
        for name in "syn1", "syn1neg":
            vars(self).pop(name, None)

    def _start_from(self, init: Any) -> None:
        vectors = getattr(init, "wv", init).settled()
        keys = [key for key in vectors.index_to_key if key in self.wv.key_to_index]
        self.wv.add_vectors(keys, vectors[keys], replace=True)
        if isinstance(init, Word2Vec) and init.negative and self.negative and self._offsets() == init._offsets():
            outputs = init._snapshot().syn1neg
            if outputs.shape[1] == self.vector_size:
                shape = (-1, Settings.of(self).spread, self.vector_size)
                self.syn1neg.reshape(shape)[self.wv._rows_of(keys)] = outputs.reshape(shape)[vectors._rows_of(keys)]

    def _offsets(self) -> list[int]:
        """The places in the window that have output rows of their own: none, unless the model is structured."""
        offsets: list[int] = []
        if self.structured and self.context != "right":
            offsets += range(-int(self.window), 0)
        if self.structured and self.context != "left":
            offsets += range(1, int(self.window) + 1)
        return offsets

    def reset_from(self, other_model: "Word2Vec") -> None:
        """Take another model's vocabulary and preparation, and start again with fresh weights."""
        other = other_model._snapshot()
        with self._all_or_nothing():
            self._add_words(list(other.wv.index_to_key), other.wv.expandos["count"], update=False)
            self.wv.preparation = other.wv.preparation
            self.corpus_count = other.corpus_count
            self.corpus_total_words = other.corpus_total_words
            self._apply_init_and_freeze()

    def train(
        self,
        corpus_iterable: Any = None,
        corpus_file: Any = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool | None = None,
        callbacks: Sequence[Any] | None = None,
        *,
        progress: Progress | None = None,
        validation: Any = None,
        patience: int | None = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
        **unknown: Any,
    ) -> tuple[int, int]:
        """Train on a corpus. Words outside the vocabulary are passed over.

        A call that is refused leaves the model as it was. Once training has begun, Ctrl-C or an exception from the
        corpus or a callback keeps what has been learnt.

        Parameters
        ----------
        corpus_iterable : corpus, optional
            Token lists, or any other corpus of docs/training.md.
        corpus_file : path or list of paths, optional
            Files to read instead.
        total_examples, total_words : int, optional
            gensim requires one of them. The learning rate falls in step with the real corpus, whatever they say.
        epochs : int
            The number of passes over the corpus.
        start_alpha, end_alpha : float, optional
            New values for the first and the last learning rate, `alpha` and `min_alpha`.
        word_count, queue_factor : int
            Accepted for programs written for gensim; they tune machinery that w2v does not have.
        report_delay : float, default 1.0
            The seconds between lines of progress in the log.
        compute_loss : bool, optional
            Whether to add up the loss of every prediction, for `get_latest_training_loss`.
        callbacks : sequence of CallbackAny2Vec, optional
            Used in place of the constructor's.
        progress : callable, optional
            Called about ten times a second with the epochs done and the tokens read in this epoch.
        validation : path or corpus, optional
            Held-out text, whose loss goes into `history` after each epoch.
        patience : int, optional
            Stop after this many epochs without a lower held-out loss, and keep the best weights.
        checkpoint : path, optional
            Where to save the state of the run as it goes.
        resume : bool, default False
            Go on from the checkpoint, if there is one.

        Returns
        -------
        tuple of int
            The tokens trained on and the tokens read.
        """
        _refuse(unknown)
        source = self._source(corpus_iterable, corpus_file)
        self._require_vocabulary()
        if epochs is None or (total_examples is None and total_words is None):
            raise ValueError("pass total_examples=model.corpus_count (or total_words) and epochs=model.epochs")
        asked = {"validation": validation, "patience": patience, "checkpoint": checkpoint, "resume": resume or None}
        options = {name: value for name, value in asked.items() if value is not None}
        report = progress or logged_progress(report_delay)
        has_started = False

        def note_progress(epochs_done: float, tokens: int) -> None:
            nonlocal has_started
            has_started = True
            report(epochs_done, tokens)

        options["progress"] = note_progress
        backup = Backup(self, self.wv)
        epochs_before = self.epochs_done
        try:
            self.epochs = checked("epochs", epochs)
            if start_alpha is not None:
                self.alpha = checked("alpha", start_alpha)
            if end_alpha is not None:
                self.min_alpha = checked("min_alpha", end_alpha)
            if compute_loss is not None:
                self.compute_loss = checked("compute_loss", compute_loss)
            return self._run(source, list(self.callbacks if callbacks is None else callbacks), options)
        except Exception:
            if not has_started and self.epochs_done == epochs_before:
                backup.restore()
            raise

    def _own_weights(self) -> dict[str, np.ndarray]:
        """The trained arrays that are not part of `wv`, by their names."""
        return {name: vars(self)[name] for name in ("syn1neg", "syn1", "position_vectors") if name in vars(self)}

    def _require_vocabulary(self) -> None:
        if not len(self.wv):
            raise NothingToLearnError(
                f"the vocabulary is empty; call build_vocab first, on a corpus with words that occur at least "
                f"{self.effective_min_count} times, or lower min_count"
            )

    def _run(self, source: Any, callbacks: list[Any], options: dict[str, Any]) -> tuple[int, int]:
        """Train with the model's settings. `options` are fields of `RunOptions`, which replace the constructor's."""
        self._require_vocabulary()
        self._settle()
        settings = Settings.of(self)
        if is_one_shot(self._oversight.validation):  # it must serve later calls too
            self._oversight = replace(self._oversight, validation=self._encoded_held_out(self._oversight.validation))
        oversight = replace(self._oversight, **options)
        held_out = None if oversight.validation is None else self._held_out(oversight.validation)
        self._oversight = replace(self._oversight, checkpoint=None, resume=False)  # a checkpoint belongs to one run
        passes = CorpusPasses(source, settings, self._last_read, Rare(math.inf, self.wv.index_to_key), bool(callbacks))
        try:
            totals = Run(self, passes, oversight, held_out, callbacks, self._ranks).train()
        finally:  # a mapped matrix has given way to a copy
            self._row_order.note_outputs(vars(self).get("syn1neg"))
        self.train_count += 1
        self.min_alpha_yet_reached = self.history[-1]["rate"]
        return totals

    def _encoded_held_out(self, corpus: Any) -> EncodedCorpus:
        return EncodedCorpus.of(with_preparation(as_source(corpus), self.wv.preparation), thread_count(self.workers))

    def _held_out(self, corpus: Any) -> Any:
        return self._encoded_held_out(corpus).corpus

    def held_out_loss(self, corpus: Any) -> float:
        """The mean loss of a prediction on a path or any other corpus. The model does not change."""
        self._require_vocabulary()
        return measure_loss(self._snapshot(), self._held_out(corpus))

    def quantize(self, dsub: int = 2, cutoff: int = 0, norms: bool = True, retrain: Any = None) -> KeyedVectors:
        """A copy of the model's vectors that takes a byte for every few numbers. The model does not change.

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
        small = self._snapshot()
        if retrain is None:
            return small.wv.quantize(dsub, cutoff, norms)
        checked("dsub", dsub)
        whole = small.wv
        shares = row_locks("vectors", vars(whole).get("vectors_lockf", 1), len(whole))
        small.wv = whole.prune(cutoff)
        if shares is not None:
            small.wv.vectors_lockf = shares[whole._rows_of(small.wv.index_to_key)]
        small._follow_keys()
        for name, weights in small._own_weights().items():
            setattr(small, name, np.array(weights))
        small._oversight = RunOptions()
        small._last_read = LastRead()
        small._run(small._source(self._encoded_held_out(retrain), None), [], {})
        return small.wv.quantize(dsub, 0, norms)

    def _network_of(self, words: Weights, writing: bool, **subwords: Any) -> Network:
        if writing:
            for name, rows in self._own_weights().items():
                setattr(self, name, writable(rows))
        own = self._own_weights()
        if "count" not in self.wv.expandos:
            raise ValueError("the vectors have no counts; to train on from pretrained vectors, pass them as init=")
        return Network(
            len(self.wv),
            self.wv.expandos["count"],
            words,
            outputs=Weights("syn1neg", own.get("syn1neg")) if self.negative else None,
            nodes=Weights("syn1", own.get("syn1")) if self.hs else None,
            tree=self.tree if self.hs else None,
            keys=self.wv.index_to_key,
            positions=Weights("position_vectors", own.get("position_vectors")) if self.position_weights else None,
            **subwords,
        )

    @contextmanager
    def lend_network(self, writing: bool) -> Iterator[Network]:
        self._settle()  # a callback may have edited the vectors
        if writing:
            self.wv.vectors = writable(self.wv.vectors)
        locks = row_locks("vectors", getattr(self.wv, "vectors_lockf", 1), len(self.wv))
        try:
            yield self._network_of(Weights("vectors", self.wv.vectors, locks), writing)
        finally:
            self.wv._revision = object()  # an approximate index must compare the rows again

    def get_latest_training_loss(self) -> float:
        """The total so far in the latest call of `train`, if `compute_loss` was set."""
        return self.running_training_loss

    def _refuse_offsets(self, method: str) -> None:
        if self.structured or self.position_weights or (method == "score" and self.context != "both"):
            raise RuntimeError(f"{method} ignores where a word stands in the window, which this model does not")

    def predict_output_word(self, context_words_list: Iterable[Any], topn: int = 10) -> list[tuple[Any, float]] | None:
        """The likeliest centre words with their probabilities; None if no word of the context is known.

        Parameters
        ----------
        context_words_list : iterable of words, or str
            The words around the centre, or a text. They go through the model's preparation and phrases.
        topn : int, default 10
            How many words to return.
        """
        if not self.negative or not hasattr(self, "syn1neg"):
            raise RuntimeError("predict_output_word needs a whole model that was trained with negative sampling")
        self._refuse_offsets("predict_output_word")
        model = self._in_order()
        wv = model.wv
        if not isinstance(context_words_list, str):
            context_words_list = prepared_keys(context_words_list, wv.preparation, wv.key_to_index)
        [context] = as_documents([context_words_list], wv.preparation)
        rows = [row for row in wv._rows_of(context) if row >= 0]
        if not rows:
            logger.warning("no word of the context is in the vocabulary")
            return None
        return wv._ranked(prediction.centre_words(wv._vectors_at(rows), model.syn1neg, self.cbow_mean), topn, [])

    def score(
        self,
        sentences: Any,
        total_sentences: int = 1_000_000,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> np.ndarray:
        """Each sentence's log-likelihood under hierarchical softmax (Taddy 2015).

        Parameters
        ----------
        sentences : iterable of token lists or of strings, or a path
            They go through the model's preparation and phrases. Every sentence is scored.
        total_sentences, chunksize, queue_factor, report_delay
            Accepted for programs written for gensim; they size buffers and queues that w2v does not have.
        """
        if not self.hs:
            raise RuntimeError("score needs a model that was trained with hs=1")
        self._refuse_offsets("score")
        model = self._in_order()
        if model.tree is None:
            raise RuntimeError("score needs a vocabulary that was built with hs=1")
        documents = as_documents(sentences, self.wv.preparation)
        return prediction.score(documents, model.wv, model.syn1, model.tree, Settings.of(self))

    def estimate_memory(self, vocab_size: int | None = None, report: dict[str, int] | None = None) -> dict[str, int]:
        """Bytes for each part of the model. A word costs about 150 in its string, list entry and dict entry."""
        n = vocab_size or len(self.wv)
        matrix = 4 * n * self.vector_size
        report = (report or {}) | {"vocab": 150 * n, "vectors": matrix}
        if self.hs:
            report["syn1"] = matrix
        if self.negative:
            report["syn1neg"] = matrix * Settings.of(self).spread
        return report | {"total": sum(report.values())}

    def init_sims(self, replace: bool = False) -> None:
        self.wv.init_sims(replace)

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self._snapshot()) | {
            "wv": self.wv.settled(),
            "callbacks": (),
            "_oversight": RunOptions(),
            "_ranks": None,
        }
        del state["_row_order"]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._note_row_order()

    def _to_state(self) -> dict[str, Any]:
        if self._init is not None or self._freeze or self._trim_rule:
            raise ValueError("init, freeze and trim_rule take effect in build_vocab; call that before saving")
        if not isinstance(self.wv, KeyedVectors):
            raise TypeError(f"cannot save a model whose wv is {self.wv!r:.60}; it must be w2v's KeyedVectors")
        return super(Word2Vec, self._snapshot())._to_state()

    def _from_state(self, state: dict[str, Any]) -> None:
        """Files of other programs lack some attributes, which then have their defaults."""
        vars(self).update(vars(Word2Vec(vector_size=state["vector_size"])) | {"wv": state["wv"]} | state)
        self.seed = secrets.randbits(32) if self.seed is None else self.seed
        self.sample = self.sample or 0
        vars(self.wv).setdefault("vectors_lockf", np.ones(1, np.float32))
        if self.hs and self.tree is None and len(self.wv) and "count" in self.wv.expandos:
            self.tree = huffman.build_tree(self.wv.expandos["count"])
        if self.negative and "syn1neg" not in state:
            self.syn1neg = np.zeros((len(self.wv), self.vector_size), np.float32)
        self._note_row_order()

    @classmethod
    def load(cls, fname: PathLike | IO[bytes], mmap: str | None = None) -> Any:
        model: Any = super().load(fname, mmap)
        if not isinstance(model, Word2Vec):
            raise FormatError(f"{name_of(fname)} holds {type(model).__name__}, not a whole model; use w2v.load")
        return model
