"""What Doc2Vec adds to a word model: reading tagged documents, rows for their tags, and inference."""

import operator
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from w2v.corpus.aliases import AnyCorpus, CorpusFiles, Indexable, Key
from w2v.corpus.tagged import Tagged, TaggedCorpus, Tagging, may_have_tags, words_of
from w2v.corpus.tagged_lines import EveryLine, TaggedLineDocument
from w2v.corpus.text_files import TextFiles
from w2v.corpus.vocabulary import TokenCounts, TrimRule
from w2v.models.growing_model import NULL_WORD, GrowingModel
from w2v.models.word2vec import Word2Vec
from w2v.records import is_column, is_frame
from w2v.settings import DocumentSettings, Settings, checked
from w2v.text.encoded_corpus import EncodedCorpus
from w2v.text.opening import as_source
from w2v.text.pipeline import as_documents, with_preparation
from w2v.threads import thread_count
from w2v.training.counted_corpus import CountedCorpus
from w2v.training.inference import Inference
from w2v.training.input_rows import lend_word_rows
from w2v.training.network import Network
from w2v.training.passes import CorpusPasses
from w2v.training.tag_rows import add_tags, refuse_reused_numbers, with_tags
from w2v.training.unknown_words import CheckedPasses
from w2v.training.untagged_documents import OwnDocumentPasses
from w2v.vectors import KeyedVectors

_settings_of_inference = operator.attrgetter(
    "sg", "dm_concat", "cbow_mean", "window", "shrink_windows", "negative", "ns_exponent", "hs", "sample"
)


class _KeptInference(NamedTuple):
    """An `Inference`, and what it was made from."""

    inference: Inference
    parts: tuple[object, ...]
    settings: tuple[object, ...]


def _without_strings(documents: Iterable[object]) -> Iterator[object]:
    for document in documents:
        if isinstance(document, str):
            raise TypeError(
                f"infer_vectors takes a list of words for each document, not the string {document!r:.60}; "
                "split each as the corpus was split, or give one document to infer_vector"
            )
        yield document


class DocumentModel(Word2Vec):
    """A word model that also trains a vector for each tag of its documents. `Doc2Vec` adds the settings and saving."""

    dbow_words: int
    dm_concat: int
    dm_tag_count: int

    dv: KeyedVectors
    """The tags and their vectors. Each has the attributes `doc_count` and `word_count`."""

    keeps_documents = True
    unsaved_attributes = ("_counted_tags", "_kept_inference")
    _counted_tags: Tagging | None = None
    _kept_inference: _KeptInference | None = None

    def training_settings(self) -> DocumentSettings:
        """Return the settings that a run would have now, once they are checked."""
        return DocumentSettings(
            **asdict(Settings.of(self)),
            dbow_words=self.dbow_words if self.sg else 0,
            dm_concat=0 if self.sg else self.dm_concat,
            dm_tag_count=self.dm_tag_count,
        )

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
        if update and self._counted_tags is not None:
            refuse_reused_numbers(self.dv, self._counted_tags)
        super()._take_words(tokens, trim_rule, update, keep_raw_vocab)
        if not update:
            self.dv = KeyedVectors(self.vector_size)
        if self._counted_tags is not None:
            self.dv = with_tags(self.dv, self._counted_tags, self.seed)
            self._counted_tags = None

    def _with_checks(self, passes: CorpusPasses) -> CheckedPasses:
        if not self.epochs_done:  # no vector stands for a document yet
            return super()._with_checks(passes)
        return OwnDocumentPasses(passes, self.wv, self.dv)

    def reset_from(self, other_model: GrowingModel) -> None:
        """Take another model's words, tags and preparation, and start again with fresh weights.

        Parameters
        ----------
        other_model : Doc2Vec
            It does not change, and shares nothing with this model afterwards.
        """
        if not isinstance(other_model, DocumentModel):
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
        if not self.training_settings().dm_concat:  # a part of such a row serves one offset in this model's window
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
            Strings in a list need a model that prepared its own text, as for `infer_vector`.
        alpha, min_alpha, epochs, seed
            As for `infer_vector`.
        workers : int, default -1
            The number of threads; -1 is all cores. The result does not depend on it.
        """
        threads = thread_count(checked("workers", workers))
        inference = self._inference(alpha, min_alpha, epochs)
        preparation = self.wv.preparation
        is_table = is_frame(documents) or is_column(documents)
        if may_have_tags(documents) and not is_table:
            documents = words_of(cast(Iterable[object], documents))
            if preparation is None or not preparation.tokenize:
                documents = _without_strings(documents)
        token_lists = cast(Iterable[Iterable[Key]], as_documents(documents, preparation))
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
