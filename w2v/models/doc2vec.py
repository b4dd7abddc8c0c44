"""Doc2Vec, with gensim 4's interface."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from w2v.corpus.aliases import AnyCorpus, CorpusFiles, Key
from w2v.corpus.readers import MAX_WORDS_IN_BATCH
from w2v.corpus.tagged import TaggedDocument
from w2v.corpus.tagged_lines import TaggedLineDocument
from w2v.corpus.vocabulary import TrimRule
from w2v.files import PathLike
from w2v.formats.saveable import Fields
from w2v.formats.word2vec import check_keys
from w2v.gensim_names import explains_old_arguments
from w2v.models.base import TrainingReport
from w2v.models.callbacks import CallbackAny2Vec
from w2v.models.document_model import DocumentModel
from w2v.models.word2vec import BYTES_PER_NUMBER, BYTES_PER_WORD
from w2v.settings import SettingError, checked
from w2v.training.tag_rows import are_documents
from w2v.vectors import KeyedVectors, VectorsLike

__all__ = ["Doc2Vec", "TaggedDocument", "TaggedLineDocument"]


class Doc2Vec(DocumentModel, kind="Doc2Vec"):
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
    def trains_words(self) -> bool:
        """False for PV-DBOW without `dbow_words`, whose `wv` keeps its first vectors."""
        return self.dm or bool(self.dbow_words)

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
        if self.trains_words:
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
        return super().describe() | {"model": f"doc2vec ({self._variant()})", "documents": self.report().documents}

    def report(self) -> TrainingReport:
        """Return the numbers of words, epochs and documents that the model has learnt from."""
        return replace(super().report(), documents=int(are_documents(self.dv).sum()))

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
        if doctag_vec:  # so that a tag which the format cannot hold is refused before any file is replaced
            tags = [f"{prefix}{tag}" for tag in self.dv.index_to_key]
            check_keys(tags, binary=binary, first_line_gives_dimension=False)
        if word_vec:
            total = len(self.wv) + len(self.dv) if doctag_vec else None
            self.wv.save_word2vec_format(fname, fvocab, binary, total)
        if doctag_vec:
            self.dv.save_word2vec_format(
                fname, fvocab, binary, write_header=not word_vec, prefix=prefix, append=word_vec, sort_attr="doc_count"
            )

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
