"""Doc2Vec, with gensim 4's interface."""

import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from itertools import chain
from typing import Literal, NamedTuple, cast

import numpy as np

from w2v.corpus.aliases import AnyCorpus, CorpusFiles, Indexable, Key
from w2v.corpus.readers import MAX_WORDS_IN_BATCH
from w2v.corpus.tagged import Tagged, TaggedCorpus, TaggedDocument, Tagging, may_have_tags, words_of
from w2v.corpus.tagged_lines import EveryLine, TaggedLineDocument
from w2v.corpus.text_files import TextFiles
from w2v.corpus.vocabulary import TokenCounts, TrimRule
from w2v.files import PathLike
from w2v.formats.saveable import Fields
from w2v.gensim_names import explains_old_arguments
from w2v.models.base import TrainingReport
from w2v.models.callbacks import CallbackAny2Vec
from w2v.models.growing_model import NULL_WORD, GrowingModel
from w2v.models.word2vec import BYTES_PER_NUMBER, BYTES_PER_WORD, Word2Vec
from w2v.records import is_column, is_frame
from w2v.settings import DocumentSettings, SettingError, Settings, checked
from w2v.text.encoded_corpus import EncodedCorpus
from w2v.text.opening import as_source
from w2v.text.pipeline import as_documents, with_preparation
from w2v.threads import thread_count
from w2v.training.counted_corpus import CountedCorpus
from w2v.training.inference import Inference
from w2v.training.input_rows import lend_word_rows
from w2v.training.network import Network
from w2v.training.tag_rows import add_tags, with_tags
from w2v.vectors import KeyedVectors, VectorsLike

__all__ = ["Doc2Vec", "TaggedDocument", "TaggedLineDocument"]

_settings_of_inference = operator.attrgetter(
    "sg", "dm_concat", "cbow_mean", "window", "shrink_windows", "negative", "ns_exponent", "hs", "sample"
)


class _KeptInference(NamedTuple):
    """An `Inference`, and what it was made from."""

    inference: Inference
    parts: tuple[object, ...]
    settings: tuple[object, ...]


class Doc2Vec(Word2Vec, kind="Doc2Vec"):
    """Learns a vector for each document's tag (Le and Mikolov 2014). They are in `dv`, and the words' in `wv`.

    Parameters
    ----------
    documents : corpus, optional
        `TaggedDocument`s to learn from, of any length. Token lists and the rows of a table will do too, and get their
        numbers from 0 as tags. Without a corpus, call `build_vocab` and `train` later.
    corpus_file : path or list of paths, optional
        Files to read instead. In a text file, each line is a document, whose tag is its number from 0.
    vector_size : int, default 100
        The number of dimensions.
    dm : {0, 1}, default 1
        1 for PV-DM, where the tags and a word's window together predict the word. 0 for PV-DBOW, where a tag alone
        does, which is quicker and often better.
    dbow_words : {0, 1}, default 0
        Whether PV-DBOW also trains the words, by skip-gram. If not, `wv` keeps its random vectors.
    dm_mean, cbow_mean : {0, 1}, optional
        Two names for whether PV-DM takes the mean of its vectors, as it does by default, and not their sum.
    dm_concat : {0, 1}, default 0
        Whether PV-DM puts its vectors side by side instead, which makes a far larger model.
    dm_tag_count : int, default 1
        With `dm_concat`, the number of tags that each document must have.
    epochs : int, default 10
        The passes over the corpus, and over a document whose vector is inferred.
    window, shrink_windows, negative, ns_exponent, hs, sample, alpha, min_alpha, shuffle
        How to train, as for `Word2Vec`.
    min_count, max_final_vocab, max_vocab_size, trim_rule, sorted_vocab, init, freeze
        The words and their first vectors, as for `Word2Vec`.
    workers, seed, reproducible, checkpoint, resume, compute_loss, callbacks, patience, comment
        How to run, as for `Word2Vec`.
    validation : iterable of TaggedDocument, optional
        Held-out text with the tags of the corpus, whose loss goes into `history` after each epoch.
    dv : None
        gensim's place for vectors of your own. Assign them to `dv` after `build_vocab` instead.
    dv_mapfile, hashfxn, batch_words
        Accepted for programs written for gensim, and without effect.

    Raises
    ------
    SettingError
        If a setting is out of range, or contradicts another.
    NothingToLearnError
        If the corpus is empty, or none of its words is frequent enough.

    Examples
    --------
    >>> texts = {"pets": "the cat and the dog", "food": "the bread and the cheese"}
    >>> model = Doc2Vec([TaggedDocument(text.split() * 50, [name]) for name, text in texts.items()], dm=0, sample=0)
    >>> model.dv.most_similar([model.infer_vector(["cat", "dog"] * 10)])[0][0]
    'pets'
    """

    dv: KeyedVectors
    """The tags and their vectors. Each has the attributes `doc_count` and `word_count`."""

    keeps_documents = True
    unsaved_attributes = ("_counted_tags", "_kept_inference")
    _counted_tags: Tagging | None = None
    _kept_inference: _KeptInference | None = None

    @explains_old_arguments
    def __init__(
        self,
        documents: AnyCorpus | None = None,
        corpus_file: CorpusFiles | None = None,
        vector_size: int = 100,
        dm_mean: int | None = None,
        dm: int = 1,
        dbow_words: int = 0,
        dm_concat: int = 0,
        dm_tag_count: int = 1,
        dv: None = None,
        dv_mapfile: object = None,
        comment: object = None,
        trim_rule: TrimRule | None = None,
        callbacks: Sequence[CallbackAny2Vec] = (),
        window: int | Literal["all"] = 5,
        epochs: int = 10,
        shrink_windows: bool = True,
        *,
        alpha: float = 0.025,
        min_alpha: float = 1e-4,
        min_count: float = 5,
        max_vocab_size: int | None = None,
        max_final_vocab: int | None = None,
        sorted_vocab: int = 1,
        sample: float = 1e-3,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        seed: int | None = 1,
        workers: int = 3,
        compute_loss: bool = False,
        hashfxn: Callable[[str], int] = hash,
        batch_words: int = MAX_WORDS_IN_BATCH,
        init: PathLike | VectorsLike | None = None,
        freeze: Iterable[Hashable] | bool = False,
        shuffle: bool = False,
        reproducible: bool = False,
        validation: AnyCorpus | None = None,
        patience: int | None = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
    ) -> None:
        if dv is not None:
            raise SettingError("dv", "cannot be given; call build_vocab, and then assign your vectors to model.dv")
        self.dbow_words = checked("dbow_words", dbow_words)
        self.dm_concat = checked("dm_concat", dm_concat)
        self.dm_tag_count = checked("dm_tag_count", dm_tag_count)
        self.dv = KeyedVectors(checked("vector_size", vector_size))
        super().__init__(
            documents,
            corpus_file,
            vector_size=vector_size,
            sg=1 - checked("dm", dm),
            cbow_mean=cbow_mean if dm_mean is None else checked("dm_mean", dm_mean),
            null_word=int(dm and dm_concat),
            window=window,
            shrink_windows=shrink_windows,
            epochs=epochs,
            alpha=alpha,
            min_alpha=min_alpha,
            min_count=min_count,
            max_vocab_size=max_vocab_size,
            max_final_vocab=max_final_vocab,
            sorted_vocab=sorted_vocab,
            trim_rule=trim_rule,
            sample=sample,
            hs=hs,
            negative=negative,
            ns_exponent=ns_exponent,
            seed=seed,
            workers=workers,
            compute_loss=compute_loss,
            callbacks=callbacks,
            comment=comment,
            hashfxn=hashfxn,
            batch_words=batch_words,
            init=init,
            freeze=freeze,
            shuffle=shuffle,
            reproducible=reproducible,
            validation=validation,
            patience=patience,
            checkpoint=checkpoint,
            resume=resume,
        )

    # Settings.

    @classmethod
    def argument_names(cls) -> frozenset[str]:
        """Return the names of the constructor's arguments, less those that give the corpus or have no effect."""
        return super().argument_names() - {"documents", "dv"}

    @property
    def dm(self) -> bool:
        """Whether the model is PV-DM."""
        return not self.sg

    @property
    def dbow(self) -> bool:
        """Whether the model is PV-DBOW."""
        return bool(self.sg)

    @property
    def dm_mean(self) -> int:
        """The other name of `cbow_mean`."""
        return self.cbow_mean

    @property
    def layer1_size(self) -> int:
        """The width of the output rows, which with `dm_concat` is several times `vector_size`."""
        return self.training_settings().hidden_size

    @property
    def docvecs(self) -> KeyedVectors:
        """gensim 3's name for `dv`, which gensim 4 still has."""
        return self.dv

    @docvecs.setter
    def docvecs(self, vectors: KeyedVectors) -> None:
        self.dv = vectors

    def training_settings(self) -> DocumentSettings:
        """Return the settings that a run would have now, once they are checked."""
        return DocumentSettings(
            **asdict(Settings.of(self)),
            dbow_words=self.dbow_words if self.dbow else 0,
            dm_concat=self.dm_concat if self.dm else 0,
            dm_tag_count=self.dm_tag_count,
        )

    def _variant(self) -> str:
        if self.dbow:
            return "dbow+w" if self.dbow_words else "dbow"
        if self.dm_concat:
            return "dm/c"
        return "dm/m" if self.cbow_mean else "dm/s"

    def __repr__(self) -> str:
        """gensim's summary, which programs use as the name of a model."""
        parts = [f'"{self.comment}"'] if self.comment else []
        parts += [self._variant(), f"d{self.vector_size}"]
        if self.negative:
            parts.append(f"n{self.negative}")
        if self.hs:
            parts.append("hs")
        if self.dm or self.dbow_words:
            parts.append(f"w{self.window}")
        if self.min_count > 1:
            parts.append(f"mc{self.min_count}")
        if self.sample:
            parts.append(f"s{self.sample:g}")
        if self.workers > 1:
            parts.append(f"t{self.workers}")
        return f"{type(self).__name__}<{','.join(parts)}>"

    def describe(self) -> dict[str, object]:
        """Return the facts that `w2v info` and notebooks show, with the number of documents."""
        return super().describe() | {"model": f"doc2vec ({self._variant()})", "documents": len(self.dv)}

    def report(self) -> TrainingReport:
        """Return the numbers of words, epochs and documents that the model has learnt from."""
        return replace(super().report(), documents=len(self.dv))

    def estimate_memory(self, vocab_size: int | None = None, report: dict[str, int] | None = None) -> dict[str, int]:
        """Return the bytes that each part of the model takes, and their "total".

        Parameters
        ----------
        vocab_size : int, optional
            The number of words to reckon with. By default, those that the model has.
        report : dict, optional
            Other parts to list and add up.
        """
        parts = dict(report or {})
        parts["doctag_lookup"] = BYTES_PER_WORD * len(self.dv)
        parts["doctag_syn0"] = BYTES_PER_NUMBER * len(self.dv) * self.vector_size
        return super().estimate_memory(vocab_size, parts)

    # Reading documents, and giving their tags rows.

    def _given_source(self, iterable: AnyCorpus | None, files: CorpusFiles | None) -> AnyCorpus:
        source = super()._given_source(iterable, files)
        if not isinstance(source, Iterable | Indexable):
            raise TypeError(f"the corpus must be an iterable of TaggedDocuments, not {source!r:.60}")
        if files is not None and isinstance(source, TextFiles):
            return EveryLine(source.blocks, source.fingerprint)
        return source

    def _as_read(self, source: AnyCorpus, fresh: bool = False) -> Tagged:
        if type(source) is TaggedLineDocument:  # a subclass may give other documents
            source = source.lines()
        return Tagged(source, partial(with_preparation, preparation=self.wv.preparation, fresh=fresh))

    def _note_corpus(self, counted: CountedCorpus) -> None:
        if not isinstance(counted.corpus, TaggedCorpus):
            raise TypeError("this corpus was counted without tags; count it with a Doc2Vec model")
        super()._note_corpus(counted)
        self._counted_tags = counted.corpus.tagging

    def _take_words(self, tokens: TokenCounts, trim_rule: TrimRule | None, update: bool, keep_raw_vocab: bool) -> None:
        super()._take_words(tokens, trim_rule, update, keep_raw_vocab)
        if not update:
            self.dv = KeyedVectors(self.vector_size)
        if self._counted_tags is not None:
            self.dv = with_tags(self.dv, self._counted_tags, self.seed)
            self._counted_tags = None

    def reset_from(self, other_model: GrowingModel) -> None:
        """Take another model's words, tags and preparation, and start again with fresh weights.

        Parameters
        ----------
        other_model : Doc2Vec
            It does not change, and shares nothing with this model afterwards.
        """
        if not isinstance(other_model, Doc2Vec):
            raise TypeError(f"{type(other_model).__name__} has no tags to take; pass a Doc2Vec model")
        other = other_model.dv.settled()
        dv = KeyedVectors(self.vector_size)
        add_tags(dv, list(other.index_to_key), self.seed)
        for name, values in other.expandos.items():
            dv.set_vecattrs(name, np.array(values))
        super().reset_from(other_model)
        if self.null_word and NULL_WORD not in self.wv.key_to_index:
            self._add_words([NULL_WORD], np.zeros(1, np.int64))
        self.dv = dv

    def _copy_outputs(self, other: GrowingModel, keys: Sequence[Hashable]) -> None:
        if not self.training_settings().dm_concat:  # a part of such a row serves one place in this model's window
            super()._copy_outputs(other, keys)

    def _encode_whole(self, corpus: AnyCorpus) -> EncodedCorpus:
        if isinstance(corpus, EncodedCorpus) and isinstance(corpus.corpus, TaggedCorpus):
            tagged = corpus.corpus
        else:
            tagged = self._as_read(as_source(corpus, keep_documents=True)).encode(thread_count(self.workers))
        known = self.dv.settled().key_to_index
        if not tagged.tagging.is_explicit or not all(tag in known for tag in tagged.tagging.keys):
            raise ValueError(
                "Doc2Vec has no vector for a new document, and so no loss on it; "
                "hold out some text of the corpus's own documents, as TaggedDocuments with their tags"
            )
        return EncodedCorpus(tagged, self.wv.preparation)

    @contextmanager
    def lend_network(self, writing: bool) -> Iterator[Network]:
        """Lend the model's arrays to the trainer for the length of a `with` statement.

        Parameters
        ----------
        writing : bool
            Whether they will be changed. If not, the model does not change at all.
        """
        if writing:
            self.dv.settle()
        dv = self.dv.settled()
        with super().lend_network(writing) as network, lend_word_rows(dv, writing) as tags:
            padding_row = (network.key_rows or {}).get(NULL_WORD, -1)
            if self.training_settings().dm_concat and not 0 <= padding_row < network.n_inputs:
                raise ValueError(f"dm_concat pads windows with the word {NULL_WORD!r}, which wv no longer has")
            documents = replace(tags.words, name="dv.vectors")
            yield replace(network, documents=documents, tag_rows=dv.key_to_index, padding_row=padding_row)

    # New documents.

    def infer_vector(
        self,
        doc_words: Iterable[Key],
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
        *,
        seed: int | None = None,
    ) -> np.ndarray:
        """Return a vector for a new document, in the space of `dv`. The model does not change.

        The same words and seed always give the same vector. Words outside the vocabulary are dropped, and a document
        that has no others keeps the short random vector that each starts from.

        Parameters
        ----------
        doc_words : list of words
            Its tokens. A model that prepared its own text also takes a string, which it prepares in the same way.
        alpha, min_alpha : float, optional
            The learning rates of the first and the last epoch. By default, the model's.
        epochs : int, optional
            The passes over the document. By default, the model's. Short documents gain from more.
        seed : int, optional
            Decides the random choices. By default, the model's.

        Raises
        ------
        TypeError
            If it is a string, and the model does not know how its corpus was split into words.
        NothingToLearnError
            If the model has no vocabulary.
        """
        preparation = self.wv.preparation
        if isinstance(doc_words, str):
            if preparation is None or not preparation.tokenize:
                raise TypeError("infer_vector takes a list of words, not a string; split it as the corpus was split")
            words = preparation(doc_words)
        elif preparation is None:
            words = list(doc_words)
        else:
            words = preparation.join(list(doc_words))
        return self._inference(alpha, min_alpha, epochs).vectors([words], self._seed_of_inference(seed))[0]

    def infer_vectors(
        self,
        documents: AnyCorpus,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
        *,
        seed: int | None = None,
        workers: int = -1,
    ) -> np.ndarray:
        """Return what `infer_vector` gives for each of many documents, as the rows of a matrix.

        Parameters
        ----------
        documents : path, or iterable of token lists, strings or TaggedDocuments
            The documents, or a table, or a file with one on each line. Text is prepared as the corpus was.
        alpha, min_alpha, epochs, seed
            As for `infer_vector`.
        workers : int, default -1
            The number of threads; -1 is all cores. The result does not depend on it.
        """
        threads = thread_count(checked("workers", workers))
        inference = self._inference(alpha, min_alpha, epochs)
        is_table = is_frame(documents) or is_column(documents)
        if may_have_tags(documents) and not is_table:
            documents = words_of(cast(Iterable[object], documents))
        token_lists = cast(Iterable[Iterable[Key]], as_documents(documents, self.wv.preparation))
        return inference.vectors_on_threads(map(list, token_lists), self._seed_of_inference(seed), threads)

    def similarity_unseen_docs(
        self,
        doc_words1: Iterable[Key],
        doc_words2: Iterable[Key],
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> float:
        """Return the cosine between the inferred vectors of two documents.

        Parameters
        ----------
        doc_words1, doc_words2 : list of words
            Their tokens.
        alpha, min_alpha, epochs
            As for `infer_vector`.
        """
        first = self.infer_vector(doc_words1, alpha, min_alpha, epochs)
        second = self.infer_vector(doc_words2, alpha, min_alpha, epochs)
        return float(self.dv.cosine_similarities(first, second[np.newaxis])[0])

    def _seed_of_inference(self, seed: int | None) -> int:
        return self.seed if seed is None else checked("seed", seed)

    def _inference(self, alpha: float | None, min_alpha: float | None, epochs: int | None) -> Inference:
        """The one from the last call, unless the model or the arguments have changed. As in gensim, 0 is not given."""
        alpha = alpha or self.alpha
        min_alpha = min_alpha or self.min_alpha
        epochs = epochs or self.epochs
        wv = self.wv
        parts = wv, wv.revision, wv.vectors, wv.index_to_key, wv.expandos.get("count"), self._layer
        values = alpha, min_alpha, epochs, len(wv), *_settings_of_inference(self)
        kept = self._kept_inference
        if kept is not None and kept.settings == values and all(map(operator.is_, kept.parts, parts)):
            return kept.inference

        self._require_vocabulary()
        settings = replace(self.training_settings(), alpha=alpha, min_alpha=min_alpha, epochs=epochs)
        with self.lend_network(writing=False) as network:
            inference = Inference(network, settings)
        self._kept_inference = _KeptInference(inference, parts, values)
        return inference

    # Vectors.

    def __getitem__(self, tag: Key) -> np.ndarray:
        """Return the vector of a word or else of a tag, or a row for each of a list of them."""
        if isinstance(tag, list | np.ndarray | range):
            return np.vstack([self[each] for each in tag])
        if tag in self.wv.key_to_index:
            return self.wv[tag]
        return self.dv[tag]

    def init_sims(self, replace: bool = False) -> None:
        """Warn that this call of gensim 3 is not needed.

        Parameters
        ----------
        replace : bool, default False
            Give the tags' vectors the length 1, as `dv.unit_normalize_all()` does.
        """
        self.dv.init_sims(replace)

    def save_word2vec_format(
        self,
        fname: PathLike,
        doctag_vec: bool = False,
        word_vec: bool = True,
        prefix: str = "*dt_",
        fvocab: PathLike | None = None,
        binary: bool = False,
    ) -> None:
        """Write the vectors of the words, the tags or both in word2vec's format.

        Parameters
        ----------
        fname : path
            The file.
        doctag_vec, word_vec : bool, default False and True
            Whether to write the tags, and the words. Words come first.
        prefix : str, default "*dt_"
            Put before each tag, to tell it from a word.
        fvocab : path, optional
            Where to write each key with its count, which for a tag is that of its documents.
        binary : bool, default False
            Write the binary format in place of text.
        """
        if not word_vec and not doctag_vec:
            raise ValueError("there is nothing to write; set word_vec, doctag_vec or both")
        chosen = []
        if word_vec:
            wv = self.wv.settled()
            chosen.append((wv.index_to_key, wv.vectors, wv.expandos["count"]))
        if doctag_vec:
            dv = self.dv.settled()
            counts = dv.expandos.get("doc_count", np.ones(len(dv), np.int64))
            chosen.append(([f"{prefix}{tag}" for tag in dv.index_to_key], dv.vectors, counts))
        keys, vectors, all_counts = zip(*chosen, strict=True)
        joined = KeyedVectors.from_arrays(list(chain(*keys)), np.vstack(vectors), np.concatenate(all_counts))
        joined.save_word2vec_format(fname, fvocab, binary)

    def set_fields(self, fields: Fields) -> None:
        """Make a whole model of one whose constructor has not run.

        Parameters
        ----------
        fields : dict
            What `to_fields` returned, or what gensim's file holds of that.
        """
        super().set_fields(fields)
        if len(self.dv) and self.dv.vector_size != self.vector_size:
            raise ValueError(f"dv has {self.dv.vector_size} dimensions, and the model {self.vector_size}")

    def _prune_and_retrain(self, cutoff: int, corpus: AnyCorpus) -> None:
        raise ValueError("Doc2Vec cannot retrain its words apart from its documents; quantize without retrain")
