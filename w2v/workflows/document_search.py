"""Finding the documents that are nearest to one of them, or to new text."""

from __future__ import annotations

import logging
import os
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import compress
from typing import TypeAlias, cast

import numpy as np

from w2v.corpus.aliases import AnyCorpus, CorpusFiles, Key
from w2v.corpus.text_files import files_of
from w2v.files import PathLike, names_files
from w2v.models import load
from w2v.models.doc2vec import Doc2Vec
from w2v.models.lsa import LSA
from w2v.records import Reading, is_frame
from w2v.settings import SettingError
from w2v.text.pipeline import as_documents
from w2v.text.raw_documents import RawDocuments
from w2v.text.raw_options import given_options
from w2v.training.tag_rows import are_documents
from w2v.vectors import KeyedVectors, Neighbours, VectorsLike
from w2v.vectors.graph_index import GraphIndex
from w2v.vectors.search import unit
from w2v.vectors.spelling import MAX_DIGITS
from w2v.workflows.document_input import has_a_document_in_each_file
from w2v.workflows.sentence_lists import Sentences, as_sentences
from w2v.workflows.sentence_vectors import SentenceVectors

Text: TypeAlias = str | Sequence[Key]
Embedder: TypeAlias = Callable[[Sentences], np.ndarray]

logger = logging.getLogger(__name__)


class Documents:
    """Documents with a vector for each, among which to find the nearest to one of them or to new text.

    Parameters
    ----------
    model : path, model or KeyedVectors
        An `LSA` or a `Doc2Vec`, which has its own documents, or any word vectors, which need a `corpus`.
    corpus : path, table, column, dict or list, optional
        The documents to search, in place of the model's own: files, a folder with a document in each file, a pandas or
        Arrow table or column, a dict from ids to texts, or a list of texts or token lists. Those that are empty, or
        have no word that the model knows, are left out.
    id_column : str or int, optional
        The column that names the documents of a table. By default a file's are named by the file and the line, as in
        "reviews:12", and those in memory by their positions from 0.
    weighting : {"auto", "mean", "tfidf", "sif"}, default "auto"
        With "auto", LSA and Doc2Vec embed a text in their own ways. Otherwise it gets the weighted mean of its words'
        vectors, as from `SentenceVectors`, with the statistics of the `corpus`.
    documents, text_column, delimiter, header, quoted, input_format, encoding
        How to read the corpus, as for `w2v.text.prepare`.

    Raises
    ------
    RecordError
        If the corpus cannot be read, or a document has no id or that of another.
    SettingError
        If there is no corpus, and the model has no documents or an argument describes one.
    ValueError
        If no document has a word that the model knows.

    Examples
    --------
    >>> model = w2v.train("reviews.csv", "lsa", id_column="id")  # doctest: +SKIP
    >>> Documents(model).similar("r-17")  # doctest: +SKIP
    >>> Documents("words.w2v", "reviews.csv", id_column="id").similar_to_text("A slow western.")  # doctest: +SKIP
    """

    dv: KeyedVectors
    """The documents' vectors, under their ids."""
    texts: dict[Key, Text]
    """The text of each document of the `corpus`, by its id. Models do not keep the texts of their own."""

    def __init__(
        self,
        model: PathLike | VectorsLike,
        corpus: AnyCorpus | Mapping[Key, str] | None = None,
        *,
        id_column: str | int | None = None,
        weighting: str = "auto",
        documents: str | None = None,
        text_column: str | int | None = None,
        delimiter: str | None = None,
        header: bool | None = None,
        quoted: bool | None = None,
        input_format: str | None = None,
        encoding: str | None = None,
    ) -> None:
        options = given_options(
            id_column=id_column,
            documents=documents,
            text_column=text_column,
            delimiter=delimiter,
            header=header,
            quoted=quoted,
            input_format=input_format,
            encoding=encoding,
        )
        opened: VectorsLike = load(model) if isinstance(model, str | os.PathLike) else model
        self.texts = {}
        if corpus is None:
            if options or weighting != "auto":
                raise SettingError(next(iter(options), "weighting"), "is for a corpus to search, but there is none")
            dv = own_documents(opened)
            if dv is None:
                raise SettingError("corpus", "must give the documents; only a trained LSA or Doc2Vec has its own")
            self.dv = dv
            self._embed = embedder_of(opened, weighting, [])
            return

        ids, texts = _read_documents(corpus, options)
        self._embed = embedder_of(opened, weighting, texts)
        vectors = self._embed(texts)
        has_vector = are_nonzero(vectors)
        if not has_vector.any():
            raise ValueError("no document of the corpus has a word that the model knows")
        self.texts = dict(compress(zip(ids, texts, strict=True), has_vector))
        self.dv = KeyedVectors.from_arrays(list(self.texts), vectors[has_vector])

    def __len__(self) -> int:
        return len(self.dv)

    def __contains__(self, document: Key) -> bool:
        return self._key(document) is not None

    def __repr__(self) -> str:
        return f"Documents<{len(self.dv)} documents, vector_size={self.dv.vector_size}>"

    def similar(
        self, document: Key, topn: int = 10, *, only: Iterable[Key] | None = None, exclude: Iterable[Key] | None = None
    ) -> Neighbours:
        """Return the ids of the documents that are nearest to one of them, with their cosines, best first.

        Parameters
        ----------
        document : str or int
            Its id, which is never taken for a word or a position. 7 finds "7" too, but neither finds "007".
        topn : int, default 10
            How many others to return.
        only, exclude : iterable of ids, optional
            Return only these documents, or none of these.

        Raises
        ------
        KeyError
            If no document has this id, or that document has no word that the model knows.
        """
        return self.similar_batch([document], topn, only=only, exclude=exclude)[0]

    def similar_to_text(
        self, text: Text, topn: int = 10, *, only: Iterable[Key] | None = None, exclude: Iterable[Key] | None = None
    ) -> Neighbours:
        """Return the ids of the documents that are nearest to new text, with their cosines, best first.

        Parameters
        ----------
        text : str or list of tokens
            A string is prepared as the model's corpus was. If it has no word that the model knows, nothing is found.
        topn, only, exclude
            As for `similar`.
        """
        return self.similar_to_texts([text], topn, only=only, exclude=exclude)[0]

    def similar_batch(
        self,
        documents: Iterable[Key],
        topn: int = 10,
        *,
        only: Iterable[Key] | None = None,
        exclude: Iterable[Key] | None = None,
        indexer: GraphIndex | None = None,
    ) -> list[Neighbours]:
        """Return what `similar` gives for each of many documents, far sooner than a loop.

        Parameters
        ----------
        documents : iterable of ids
            The documents.
        topn, only, exclude
            As for `similar`.
        indexer : ApproximateIndex, optional
            An index of `dv`, to search instead of all its rows.
        """
        queries = [[(self.id_of(document), 1.0)] for document in _listed(documents)]
        return self._nearest(queries, topn, only, exclude, indexer)

    def similar_to_texts(
        self,
        texts: Iterable[Text],
        topn: int = 10,
        *,
        only: Iterable[Key] | None = None,
        exclude: Iterable[Key] | None = None,
        indexer: GraphIndex | None = None,
    ) -> list[Neighbours]:
        """Return what `similar_to_text` gives for each of many texts, far sooner than a loop.

        Parameters
        ----------
        texts : iterable of str, or of lists of tokens
            A list, or one column of NumPy, pandas or Arrow.
        topn, only, exclude, indexer
            As for `similar_batch`.
        """
        vectors = self._embed(as_sentences(texts))
        has_vector = are_nonzero(vectors)
        answers = iter(self._nearest(list(vectors[has_vector]), topn, only, exclude, indexer))
        return [next(answers) if is_asked else [] for is_asked in has_vector]

    def id_of(self, document: Key) -> Key:
        """Return a document's id as `dv` has it, which may be 7 where "7" was given, or the reverse.

        Parameters
        ----------
        document : str or int
            The id.

        Raises
        ------
        KeyError
            If no document has this id, or that document has no word that the model knows.
        """
        key = self._key(document)
        if key is None:
            example = f"the first is {self.dv.index_to_key[0]!r:.80}"
            raise KeyError(f"no document has the id {document!r:.80} ({example}, and empty ones are left out)")
        if not self.dv.get_vector(key).any():
            raise KeyError(f"the document {key!r:.80} has no word that the model knows, and so has no neighbours")
        return key

    def _key(self, document: Key) -> Key | None:
        known = self.dv.key_to_index
        if document in known:
            return document
        if isinstance(document, int | np.integer) and str(document) in known:
            return str(document)
        if isinstance(document, str) and _spells_integer(document) and int(document) in known:
            return int(document)
        if isinstance(document, str) and unicodedata.normalize("NFC", document) in known:  # a file's name on macOS
            return unicodedata.normalize("NFC", document)
        return None

    def _mask(self, documents: Iterable[Key]) -> np.ndarray:
        """Which rows belong to these ids. Those that no document has are passed over."""
        keys = map(self._key, _listed(documents))
        mask = np.zeros(len(self.dv), bool)
        mask[[self.dv.key_to_index[key] for key in keys if key is not None]] = True
        return mask

    def _nearest(
        self,
        queries: Sequence[list[tuple[Key, float]] | np.ndarray],
        topn: int,
        only: Iterable[Key] | None,
        exclude: Iterable[Key] | None,
        indexer: GraphIndex | None,
    ) -> list[Neighbours]:
        allowed = None if only is None else self._mask(only)
        excluded = None if exclude is None else self._mask(exclude)
        answers = self.dv.most_similar_batch(queries, topn, only=allowed, exclude=excluded, indexer=indexer)
        # A document without a known word has zeros. Finding all such takes as long as a search, and is seldom needed.
        if any(cosine == 0 for neighbours in answers for _, cosine in neighbours):
            are_zeros = ~are_nonzero(self.dv.vectors)
            excluded = are_zeros if excluded is None else excluded | are_zeros
            answers = self.dv.most_similar_batch(queries, topn, only=allowed, exclude=excluded, indexer=indexer)
        return answers


def are_nonzero(vectors: np.ndarray) -> np.ndarray:
    """Return a mask of the rows that are not all zeros, as that of a text without a known word is."""
    return np.asarray(np.any(vectors, axis=1))


def _spells_integer(text: str) -> bool:
    """True for "7" and "-7", but not for "007"."""
    return text.removeprefix("-").isdecimal() and len(text) <= MAX_DIGITS and str(int(text)) == text


def _listed(documents: Iterable[Key]) -> Iterable[Key]:
    if isinstance(documents, str | int):
        raise TypeError(f"expected a list of ids, not the one id {documents!r:.60}; put it in brackets")
    return documents


def own_documents(model: object) -> KeyedVectors | None:
    """Return the vectors of the documents that a model has learnt from, or None if it has none."""
    if not isinstance(model, LSA | Doc2Vec) or not model.report().documents:
        return None
    is_document = are_documents(model.dv)
    if is_document.all():
        return model.dv
    dv = model.dv.settled()
    return KeyedVectors.from_arrays(list(compress(dv.index_to_key, is_document)), dv.vectors[is_document])


def embedder_of(model: VectorsLike, weighting: str, corpus: Sentences, normalize: bool = False) -> Embedder:
    """Return the function that gives each text its vector, or zeros if it has no word that the model knows.

    "tfidf" and "sif" take their statistics from the `corpus`.
    """
    if weighting == "auto" and isinstance(model, LSA | Doc2Vec):
        return partial(_in_space_of_dv, model, normalize)
    return SentenceVectors(model, weighting=weighting, normalize=normalize).fit(corpus).transform


def _in_space_of_dv(model: LSA | Doc2Vec, normalize: bool, texts: Sentences) -> np.ndarray:
    """The texts in the space of the model's `dv`."""
    if not texts:
        return np.zeros((0, model.dv.vector_size), np.float32)
    vectors = model.fold_in(texts) if isinstance(model, LSA) else _inferred(model, texts)
    unknown = [texts[row] for row in np.flatnonzero(~are_nonzero(vectors)) if len(texts[row])]
    if unknown:
        logger.warning("texts without a known word get zeros, such as %.60r (%d in all)", unknown[0], len(unknown))
    return unit(vectors) if normalize else vectors


def _inferred(model: Doc2Vec, texts: Sentences) -> np.ndarray:
    """Inference leaves a text without a known word at its random start, whose neighbours would mean nothing."""
    token_lists = list(cast(Iterable[Sequence[Key]], as_documents(texts, model.wv.preparation)))
    vectors = model.infer_vectors(token_lists)
    known = model.wv.key_to_index.keys()
    vectors[[known.isdisjoint(tokens) for tokens in token_lists]] = 0
    return vectors


def _read_documents(corpus: AnyCorpus | Mapping[Key, str], options: dict[str, object]) -> tuple[list[Key], Sentences]:
    """Return the ids and the texts of a corpus that `Documents` takes."""
    if names_files(corpus):
        if has_a_document_in_each_file(corpus, options):
            options = {**options, "documents": "file"}
        reading = Reading(line_ends="auto", **options)  # type: ignore[arg-type]
        return ids_and_texts(RawDocuments(files_of(cast(CorpusFiles, corpus)), reading))

    unused = options.keys() - {"id_column", "text_column"} if is_frame(corpus) else options.keys()
    if unused:
        raise SettingError(min(unused), f"does not apply to a {type(corpus).__name__}; leave it out")
    if is_frame(corpus):
        return ids_and_texts(RawDocuments([], Reading(**options), corpus))  # type: ignore[arg-type]
    if isinstance(corpus, Mapping):
        return list(corpus), as_sentences(corpus.values())
    texts = as_sentences(corpus)
    return list(range(len(texts))), texts


def ids_and_texts(documents: RawDocuments) -> tuple[list[Key], Sentences]:
    """Return the id and the text, or the list of tokens, of each document that is not empty."""
    ids: list[Key] = []
    texts: list[Text] = []
    for batch in documents.batches():
        for index, text in enumerate(batch.texts):
            if text and not text.isspace():
                ids.append(batch.names[index])
                texts.append(batch.token_lists.get(index, text))
    return ids, as_sentences(texts)
