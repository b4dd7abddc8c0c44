"""Word2Vec, with gensim 4's interface."""

import copy
import logging
import math
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import IO, Any

import numpy as np

from w2v.corpus._encoder import from_keys
from w2v.corpus.readers import MAX_WORDS_IN_BATCH, LineSentence, PathLineSentences, Text8Corpus
from w2v.corpus.sources import LastRead, encode, may_vary
from w2v.corpus.spool import Rare
from w2v.corpus.vocabulary import NothingToLearnError, TrimRule, Vocabulary, require_words, select_words
from w2v.files import FormatError, PathLike, is_path, name_of
from w2v.models import prediction
from w2v.models.corpora import EncodedCorpus, as_source, open_corpus, share_of, with_preparation
from w2v.models.fitting import Oversight, Run, Trainable, logged_progress
from w2v.models.loading import load
from w2v.models.passes import CorpusPasses
from w2v.text.advice import advise_preparation
from w2v.threads import thread_count
from w2v.training import huffman
from w2v.training.crew import Progress
from w2v.training.network import Matrix, Network
from w2v.training.ranks import Ranks
from w2v.training.settings import SettingError, Settings, checked
from w2v.training.weights import check_fits, new_matrix
from w2v.vectors.keyed import KeyedVectors

__all__ = ["MAX_WORDS_IN_BATCH", "LineSentence", "PathLineSentences", "Text8Corpus", "Word2Vec"]
logger = logging.getLogger(__name__)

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
    return iterable if file is None else open_corpus(file)


class Word2Vec(Trainable, kind="Word2Vec"):
    """Skip-gram or CBOW (Mikolov et al. 2013). The arguments are described in docs/training.md."""

    syn1neg: np.ndarray
    """Each word's output vector, with negative sampling."""
    syn1: np.ndarray
    """The rows of the tree's nodes, with hierarchical softmax."""

    position_vectors: np.ndarray
    """With position weights, the factors of each offset from -window to window."""

    _transient = ("_last_read", "callbacks", "hashfxn", "_init", "_freeze", "_oversight", "_ranks", "total_train_time")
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
        self._oversight = Oversight(None, validation, patience, checkpoint, resume)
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

        if sentences is not None or corpus_file is not None:
            self._learn(_one_source(sentences, corpus_file), None, trim_rule)

    def _encoded(self, source: Any, every_token: object = False) -> EncodedCorpus:
        return EncodedCorpus.of(source, thread_count(self.workers), self._rare(False, every_token))

    def _learn(self, source: Any, progress: Progress | None, trim_rule: TrimRule | None = None) -> None:
        if not may_vary(source, bool(self.callbacks)) and type(self).train is Word2Vec.train and not self._ranks:
            source = self._encoded(source, trim_rule)
        self.build_vocab(corpus_iterable=source, trim_rule=trim_rule)
        if isinstance(source, EncodedCorpus):
            require_words(len(self.wv), self.effective_min_count, source.corpus.counts)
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
        keys = list(self.wv.index_to_key)
        if self.structured:
            window = int(self.window)
            offsets = [*range(-window, 0)] * (self.context != "right") + [*range(1, window + 1)] * (
                self.context != "left"
            )
            keys = [(key, offset) for key in keys for offset in offsets]
        return KeyedVectors.from_arrays(keys, self.syn1neg)

    def _source(self, iterable: Any, file: Any) -> Any:
        source = with_preparation(_one_source(iterable, file), self.wv.preparation)
        return share_of(source, self._ranks.rank, self._ranks.size) if self._ranks else source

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
        vectors = getattr(init, "wv", init)
        if init is not None and not isinstance(vectors, KeyedVectors):
            raise SettingError("init", f"needs vectors: a path, KeyedVectors or a model; not {init!r:.60}")
        if init is not None and vectors.vector_size != self.vector_size:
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
        **overrides: Any,
    ) -> None:
        """Count the corpus and give its words fresh rows. With `update`, the words already here keep theirs.

        `min_count` and `sample` may be given again here.
        """
        self.min_count = overrides.pop("min_count", None) or self.min_count
        self.sample = overrides.pop("sample", None) or self.sample
        _refuse(overrides)
        source = self._source(corpus_iterable, corpus_file)
        preparation = getattr(source, "preparation", None) or self.wv.preparation
        self._adopt(*self._count(source, update, trim_rule or keep_raw_vocab), update, keep_raw_vocab, trim_rule)
        self.wv.preparation = preparation
        if not preparation and (not self._ranks or self._ranks.first):
            advise_preparation(self.wv.index_to_key, self.wv.expandos["count"])

    def _count(self, source: Any, update: bool = False, every_token: object = False) -> tuple[np.ndarray, Any]:
        """The counts of the whole corpus, on all ranks, and the encoder that has their keys."""
        rare = self._rare(update, every_token)
        corpus = self._last_read.read(source, thread_count(self.workers), rare)
        corpus.check_floor(self.min_count)
        counts, encoder, sizes = corpus.counts, corpus.encoder, np.array([corpus.n_sentences, len(corpus.tokens)])
        if self._ranks:
            keys, counts = self._ranks.count(corpus, 0 if every_token else self.min_count, rare.keep)
            encoder, sizes = from_keys(keys), self._ranks.add_up(sizes)
        self.corpus_count, self.corpus_total_words = sizes.tolist()
        return counts, encoder

    def _survey(self, source: Any) -> Vocabulary:
        """The words that `build_vocab` would keep, without giving them rows."""
        counts, encoder = self._count(self._source(source, None))
        words = select_words(counts, encoder.keys, self.min_count, self._size_cap())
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
        counts = np.array(list(word_freq.values()), np.float64)
        if not (np.isfinite(counts) & (counts >= 0)).all():
            raise ValueError("word_freq must map each word to a count of 0 or more")
        counts = counts if (counts % 1).any() else counts.astype(np.int64)
        self._adopt(counts, encode([word_freq], 1).encoder, update, keep_raw_vocab, trim_rule)
        self.corpus_count = corpus_count or 0

    def _adopt(self, counts: np.ndarray, encoder: Any, update: bool, keep_raw: bool, rule: TrimRule | None) -> None:
        """Make counted tokens the vocabulary, or add them to it."""
        if update and not len(self.wv):
            raise RuntimeError("there is no vocabulary to update; call build_vocab without update=True first")
        start = getattr(self._init, "wv", self._init)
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
        if self.null_word and not update:
            unseen.append("\0")
        self._add_words(chosen.keys + unseen, np.pad(chosen.counts, (0, len(unseen))), update)
        self.effective_min_count = chosen.min_count
        self.raw_vocab = (
            dict(zip(encoder.keys(np.arange(len(counts))), counts.tolist(), strict=True)) if keep_raw else {}
        )
        logger.info("kept %d of %d distinct tokens, at min_count=%s", len(chosen.keys), len(counts), chosen.min_count)
        if given:
            self._start_from(self._init)
        if self._freeze is not False:
            frozen = given if self._freeze is True else self._freeze
            if missing := [key for key in frozen if key not in self.wv.key_to_index]:
                raise ValueError(f"cannot freeze {missing[0]!r}, which is not in the vocabulary")
            self.wv.freeze(frozen)
        self._init, self._freeze = None, False

    def _add_words(self, keys: list[Any], more_counts: np.ndarray, update: bool) -> None:
        settings, wv = Settings.of(self), self.wv
        known = len(wv) if update else 0
        new = [key for key in keys if key not in wv.key_to_index] if update else keys
        check_fits((known + len(new)) * (1 + settings.hs + bool(settings.negative) * settings.spread), self.vector_size)
        if not update:
            self._clear()
        wv._append_keys(new)
        old_counts = wv.expandos.get("count", np.zeros(len(wv), np.int64))
        counts = wv.expandos["count"] = old_counts.astype(np.result_type(old_counts, more_counts))
        counts[[wv.key_to_index[key] for key in keys] if update else slice(None)] += more_counts
        for name in "vectors_lockf", "vectors_vocab_lockf":
            if len(locks := getattr(wv, name, ())) == known > 1:
                setattr(wv, name, np.pad(locks, (0, len(new)), constant_values=1))
        wv.resize_vectors(settings.seed)
        if self.hs and len(wv):
            self.tree = huffman.build_tree(counts) if self.tree is None else huffman.grow_tree(self.tree, counts)
        for name in ["syn1"] * settings.hs + ["syn1neg"] * bool(settings.negative):
            setattr(self, name, new_matrix(len(wv) * settings.spread, self.vector_size, getattr(self, name, None)))
        if settings.position_weights and not update:
            self.position_vectors = np.ones((2 * settings.window + 1, self.vector_size), np.float32)

    def _clear(self) -> None:
        if len(self.wv):
            fresh = vars(self._new_vectors())
            vars(self.wv).update(fresh, vectors_lockf=np.ones(1, np.float32))
        self.tree, self.epochs_done, self.history = None, 0, []
        for name in "syn1", "syn1neg":
            vars(self).pop(name, None)

    def _start_from(self, init: Any) -> None:
        vectors = getattr(init, "wv", init)
        keys = [key for key in vectors.index_to_key if key in self.wv.key_to_index]
        self.wv.add_vectors(keys, vectors[keys], replace=True)
        if hasattr(init, "syn1neg") and self.negative and not (self.structured or getattr(init, "structured", False)):
            self.syn1neg[self.wv._rows_of(keys)] = init.syn1neg[vectors._rows_of(keys)]

    def reset_from(self, other_model: "Word2Vec") -> None:
        """Take another model's vocabulary, and start again with fresh weights."""
        self._add_words(list(other_model.wv.index_to_key), other_model.wv.expandos["count"], update=False)
        self.corpus_count, self.corpus_total_words = other_model.corpus_count, other_model.corpus_total_words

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
        """Returns the tokens trained on and the tokens read. The rate falls in step with the real corpus."""
        _refuse(unknown)
        source = self._source(corpus_iterable, corpus_file)
        if not len(self.wv):
            raise NothingToLearnError(
                f"the vocabulary is empty; call build_vocab first, on a corpus with words that occur at least "
                f"{self.effective_min_count} times, or lower min_count"
            )
        if epochs is None or (total_examples is None and total_words is None):
            raise ValueError("pass total_examples=model.corpus_count (or total_words) and epochs=model.epochs")
        given = {"epochs": epochs, "alpha": start_alpha, "min_alpha": end_alpha, "compute_loss": compute_loss}
        vars(self).update({name: checked(name, value) for name, value in given.items() if value is not None})
        callbacks, settings = list(self.callbacks if callbacks is None else callbacks), Settings.of(self)
        asked = {"validation": validation, "patience": patience, "checkpoint": checkpoint, "resume": resume or None}
        options = vars(self._oversight) | {name: value for name, value in asked.items() if value is not None}
        options["progress"] = progress or logged_progress(report_delay)
        if options["validation"] is not None:
            options["validation"] = self._held_out(options["validation"])
        self._oversight = replace(self._oversight, checkpoint=None, resume=False)  # a checkpoint belongs to one run
        passes = CorpusPasses(source, settings, self._last_read, Rare(math.inf, self.wv.index_to_key), bool(callbacks))
        totals = Run(self, passes, Oversight(**options), callbacks, self._ranks)()
        self.train_count, self.min_alpha_yet_reached = self.train_count + 1, self.history[-1]["rate"]
        return totals

    def _held_out(self, corpus: Any) -> Any:
        return encode(with_preparation(as_source(corpus), self.wv.preparation), thread_count(self.workers))

    def held_out_loss(self, corpus: Any) -> float:
        """The mean loss of a prediction on a path or any other corpus. The model does not change."""
        view = copy.copy(self)
        view.wv = copy.copy(self.wv)  # the kernel needs rows that are neither mapped nor quantised
        return view._mean_loss(self._held_out(corpus))

    def quantize(self, dsub: int = 2, cutoff: int = 0, norms: bool = True, retrain: Any = None) -> KeyedVectors:
        """The model's vectors, quantised. Given a corpus to `retrain` on, what the cutoff keeps trains again."""
        if retrain is None:
            return self.wv.quantize(dsub, cutoff, norms)
        small = copy.copy(self)
        small.wv, small.history, small._oversight = self.wv.prune(cutoff), [], Oversight()
        rows, spread = np.array(self.wv._rows_of(small.wv.index_to_key)), Settings.of(self).spread
        if self.negative:
            small.syn1neg = self.syn1neg[(rows[:, None] * spread + np.arange(spread)).ravel()]
        if self.hs:
            small.tree, small.syn1 = (
                huffman.build_tree(small.wv.expandos["count"]),
                new_matrix(len(rows), self.vector_size),
            )
        if self.position_weights:
            small.position_vectors = self.position_vectors.copy()
        small.train(self._held_out(retrain), total_words=0, epochs=self.epochs, callbacks=())
        return small.wv.quantize(dsub, 0, norms)

    def _network_of(self, words: Matrix, **subwords: Any) -> Network:
        if "count" not in self.wv.expandos:
            raise ValueError("the vectors have no counts; to train on from pretrained vectors, pass them as init=")
        return Network(
            len(self.wv),
            self.wv.expandos["count"],
            words,
            outputs=Matrix(self, "syn1neg") if self.negative else None,
            nodes=Matrix(self, "syn1") if self.hs else None,
            tree=self.tree if self.hs else None,
            keys=self.wv.index_to_key,
            positions=Matrix(self, "position_vectors") if self.position_weights else None,
            **subwords,
        )

    @contextmanager
    def _network(self) -> Iterator[Network]:
        yield self._network_of(Matrix(self.wv, "vectors", getattr(self.wv, "vectors_lockf", 1)))

    def get_latest_training_loss(self) -> float:
        """The total so far in the latest call of `train`, if `compute_loss` was set."""
        return self.running_training_loss

    def _refuse_offsets(self, method: str) -> None:
        if self.structured or self.position_weights or (method == "score" and self.context != "both"):
            raise RuntimeError(f"{method} ignores where a word stands in the window, which this model does not")

    def predict_output_word(self, context_words_list: Iterable[Any], topn: int = 10) -> list[tuple[Any, float]] | None:
        """The likeliest centre words with their probabilities; None if no word of the context is known."""
        if not self.negative or not hasattr(self, "syn1neg"):
            raise RuntimeError("predict_output_word needs a whole model that was trained with negative sampling")
        self._refuse_offsets("predict_output_word")
        rows = [row for row in self.wv._rows_of(context_words_list) if row >= 0]
        if not rows:
            logger.warning("no word of the context is in the vocabulary")
            return None
        return self.wv._ranked(prediction.centre_words(self.wv.vectors[rows], self.syn1neg, self.cbow_mean), topn, [])

    def score(self, sentences: Any, total_sentences: int = 1_000_000, *_: Any, **__: Any) -> np.ndarray:
        """Each sentence's log-likelihood under hierarchical softmax (Taddy 2015). Every sentence is scored."""
        if not self.hs or self.tree is None:
            raise RuntimeError("score needs a model that was trained with hs=1")
        self._refuse_offsets("score")
        return prediction.score(sentences, self.wv, self.syn1, self.tree, Settings.of(self))

    def estimate_memory(self, vocab_size: int | None = None, report: dict[str, int] | None = None) -> dict[str, int]:
        """Bytes for each part of the model. A word costs about 150 in its string, list entry and dict entry."""
        n = vocab_size or len(self.wv)
        matrices = ["vectors"] + ["syn1"] * bool(self.hs) + ["syn1neg"] * bool(self.negative)
        report = (report or {}) | {"vocab": 150 * n} | dict.fromkeys(matrices, 4 * n * self.vector_size)
        return report | {"total": sum(report.values())}

    def init_sims(self, replace: bool = False) -> None:
        self.wv.init_sims(replace)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"callbacks": (), "_oversight": Oversight(), "_ranks": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def _to_state(self) -> dict[str, Any]:
        if self._init is not None or self._freeze:
            raise ValueError("init and freeze take effect in build_vocab; call that before saving")
        return super()._to_state()

    def _from_state(self, state: dict[str, Any]) -> None:
        """Files of other programs lack some attributes, which then have their defaults."""
        vars(self).update(vars(Word2Vec(vector_size=state["vector_size"])) | {"wv": state["wv"]} | state)
        self.seed = secrets.randbits(32) if self.seed is None else self.seed
        self.sample = self.sample or 0
        vars(self.wv).setdefault("vectors_lockf", np.ones(1, np.float32))
        if self.hs and self.tree is None and len(self.wv):
            self.tree = huffman.build_tree(self.wv.expandos["count"])
        if self.negative and "syn1neg" not in state:
            self.syn1neg = np.zeros((len(self.wv), self.vector_size), np.float32)

    @classmethod
    def load(cls, fname: PathLike | IO[bytes], mmap: str | None = None) -> Any:
        model: Any = super().load(fname, mmap)
        if not isinstance(model, Word2Vec):
            raise FormatError(f"{name_of(fname)} holds {type(model).__name__}, not a whole model; use w2v.load")
        return model
