"""A corpus that is encoded once and saved, and opening whatever a user names as a corpus."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from w2v.corpus import sources
from w2v.corpus._encoder import from_keys
from w2v.corpus.collecting import Rare
from w2v.corpus.encoded import END, Corpus
from w2v.corpus.readers import LineSentence
from w2v.corpus.sources import Source, TextFiles, encodes_itself, names_of, preparation_of
from w2v.corpus.weighted import Weighted
from w2v.files import FormatError, PathLike, is_path, is_plain_file, names_files
from w2v.formats import native
from w2v.formats.saveable import Saveable
from w2v.records import Reading, column_values, format_of, is_column, is_frame, is_structured, read_texts
from w2v.text.phrased import Phrased
from w2v.text.preparation import Preparation
from w2v.text.prepared import PreparedText, check_same_tokens, prepare_files
from w2v.text.prepared import prepare as prepare_text
from w2v.threads import available_cores

_EVERY_DOCUMENT: dict[str, Any] = {
    "sentences": False,
    "min_words": 1,
    "max_words": None,
    "unique": False,
    "scripts": (),
}
"""The options under which a preparation neither splits nor filters documents."""


class EncodedCorpus(Source, Saveable, kind="Corpus"):
    """Serves any model, any number of times, without being read again."""

    preparation: Preparation | None = None
    names: Sequence[Any] = ()

    def __init__(self, corpus: Corpus, preparation: Preparation | None = None, names: Sequence[Any] = ()) -> None:
        self.corpus = corpus
        self.preparation = preparation
        self.names = names

    @classmethod
    def of(cls, source: Any, threads: int, rare: Rare | None = None) -> "EncodedCorpus":
        corpus = sources.encode(source, threads, rare=rare)
        return cls(corpus, preparation_of(source), names_of(source))

    def shard(self, rank: int, ranks: int) -> "EncodedCorpus":
        return EncodedCorpus(self.corpus.shard(rank, ranks), self.preparation)

    def __repr__(self) -> str:
        return f"EncodedCorpus<{len(self.corpus.tokens)} tokens, {len(self.corpus.counts)} distinct>"

    def __iter__(self) -> Iterator[list[Any]]:
        return iter(self.corpus)

    def encode(self, threads: int, rare: Rare | None = None) -> Corpus:
        return self.corpus

    def _to_state(self) -> dict[str, Any]:
        state = {name: getattr(self.corpus, name) for name in ("tokens", "counts", "n_sentences", "floor", "weights")}
        return state | {
            "keys": self.corpus.encoder.keys(np.arange(len(state["counts"]))),
            "preparation": self.preparation,
            "names": self.names,
        }

    def _from_state(self, state: dict[str, Any]) -> None:
        """The kernel trusts a corpus, so the tokens are gone through once."""
        tokens, self.preparation, self.names = np.asarray(state["tokens"]), state["preparation"], state["names"]
        checked = Corpus.of(tokens, from_keys(state["keys"]), state["n_sentences"])
        if checked.counts.shape != state["counts"].shape or not (tokens[-1:] >= END).all():
            raise ValueError("the tokens, their keys and their counts do not agree")
        if state["weights"] is not None and state["weights"].shape != (len(checked.bounds()) - 1,):
            raise ValueError("the weights do not fit the sentences")
        self.corpus = replace(checked, counts=np.array(state["counts"]), floor=state["floor"], weights=state["weights"])


def open_corpus(
    paths: PathLike | Iterable[PathLike] | Source,
    encoding: str = "utf-8",
    *,
    prepare: bool = False,
    keep_documents: bool = False,
    **options: Any,
) -> Source:
    """Open files as a corpus, as every command and function does.

    Text files are lines of tokens, unless preparation is asked for. Tables and JSON Lines hold raw text, which is
    always prepared. One file may also be a saved `EncodedCorpus`.

    Parameters
    ----------
    paths : path, iterable of paths or Source
        Files or folders. A source is returned as it is.
    encoding : str, default "utf-8"
        Of the files.
    prepare : bool, default False
        Whether text files are raw. Any of the `options` implies it, except `input_format="text"`.
    keep_documents : bool, default False
        Whether prepared documents stay whole if the `options` do not say, as models of documents need.
    **options
        Those of `w2v.text.prepare`.
    """
    if isinstance(paths, Source):
        return paths
    text = TextFiles(paths, encoding)
    if options.get("input_format") == "text":
        text.input_format = "text"
        is_raw = len(options) > 1
    else:
        is_raw = bool(options) or any(map(is_structured, text.files))
    saved = _saved_corpus(text.files)
    if saved is not None and (prepare or options):
        raise ValueError(f"{text.files[0]} is encoded already; give the options for its text to `w2v encode`")
    if prepare or is_raw:
        if keep_documents:
            options.setdefault("sentences", False)
        return prepare_files(text.files, encoding=encoding, **options)
    return text if saved is None else saved


def _saved_corpus(files: list[str]) -> EncodedCorpus | None:
    if len(files) != 1 or not is_plain_file(files[0]):
        return None
    with open(files[0], "rb") as file:
        if not native.recognises(file.read(16)):
            return None
    saved = Saveable.load(files[0], mmap="r")
    if not isinstance(saved, EncodedCorpus):
        raise FormatError(f"{files[0]} holds a {type(saved).__name__}, not a corpus")
    return saved


def open_held_out(paths: PathLike | Iterable[PathLike], corpus: object, encoding: str = "utf-8") -> Source:
    """Open validation files under those of the training corpus's options for reading that suit their format."""
    files = TextFiles(paths).files
    saved = _saved_corpus(files)
    if saved is not None:
        return saved
    if isinstance(corpus, TextFiles) and _formats(files) == _formats(corpus.files):
        return TextFiles(files, encoding, corpus.input_format)
    if not isinstance(corpus, PreparedText):
        return open_corpus(files, encoding)
    if _formats(files) == _formats(corpus.files):
        return PreparedText(corpus.preparation, files, corpus.reading)
    if any(map(is_structured, files)):
        return open_corpus(files, encoding, prepare=True, text_column=corpus.reading.text_column)
    return TextFiles(files, encoding)


def _formats(files: list[str]) -> set[str]:
    return set(map(format_of, files))


def as_corpus(corpus: Any, keep_documents: bool = False) -> Any:
    """A pandas or Arrow table, or a column of strings, as prepared text; a column of lists as token lists.

    Any other corpus is returned as it is. With `keep_documents`, texts are not split into sentences.
    """
    if is_column(corpus):
        values = column_values(corpus)
        if not any(isinstance(value, str) for value in values):
            return [() if value is None else value for value in values]
    elif not is_frame(corpus):
        return corpus
    return prepare_text(corpus, sentences=False) if keep_documents else prepare_text(corpus)


def as_source(
    corpus: Any, corpus_file: Any = None, *, prepare: bool = False, keep_documents: bool = False, **options: Any
) -> Any:
    """Open whatever a user gives as a corpus. The keywords are those of `open_corpus`."""
    if (corpus is None) == (corpus_file is None):
        raise TypeError("give the corpus either as the first argument or as corpus_file")
    given = corpus_file if corpus is None else corpus
    if not isinstance(given, Source) and (corpus is None or names_files(corpus)):
        return open_corpus(given, prepare=prepare, keep_documents=keep_documents, **options)
    if not prepare and not options:
        return as_corpus(given, keep_documents)
    if isinstance(given, Source):
        name = next(iter(options), "prepare")
        raise ValueError(f"{name} applies to files and raw texts, not to a {type(given).__name__}; give the path")
    if keep_documents:
        options.setdefault("sentences", False)
    return prepare_text(given, **options)


def as_documents(documents: Any, preparation: Preparation | None) -> Any:
    """Each string, token list or line of a file as one token list, through the whole of a model's preparation."""
    if isinstance(documents, np.ndarray) and documents.dtype.kind in "iu":
        return documents
    if isinstance(documents, Source):
        return with_preparation(documents, preparation and replace(preparation, **_EVERY_DOCUMENT))
    texts = documents
    if is_path(documents) or is_frame(documents):
        is_raw = is_frame(documents) or is_structured(documents)
        texts = read_texts(documents, Reading() if is_raw else Reading(input_format="text"))
    elif is_column(documents):
        texts = ["" if value is None else value for value in column_values(documents)]
    if preparation is None:
        return (text.split() if isinstance(text, str) else text for text in texts)
    return (preparation(text) if isinstance(text, str) else preparation.join(text) for text in texts)


def with_preparation(source: Any, preparation: Preparation | None, *, fresh: bool = False) -> Any:
    """A corpus as a model with this preparation must read it. The caller's source is never changed.

    Text goes through every step. Token lists are tokens already, and only have their phrases joined. A corpus that
    has been through some of the steps goes through the rest, so a second call changes nothing.

    Parameters
    ----------
    source : corpus
        Any corpus but a path.
    preparation : Preparation or None
        The model's.
    fresh : bool, default False
        True if the model is about to forget its vocabulary, so that a corpus's own preparation may replace the model's.

    Raises
    ------
    ValueError
        If the corpus was prepared in a way that spells words otherwise.
    """
    own = preparation_of(source)
    if preparation is None or own == preparation or (fresh and own is not None):
        return source
    if isinstance(source, Weighted):
        return Weighted(with_preparation(source.sentences, preparation), source.weights)
    if isinstance(source, Phrased) and source.pipeline is None:
        # Phrases that the user joins take the place of the model's, unless they are its first passes.
        if not _starts_with(preparation, source.preparation):
            earlier = preparation_of(source.corpus)
            before = replace(preparation, phrases=earlier.phrases if earlier else ())
            inner = with_preparation(source.corpus, before)
            passes = tuple(joiner.phrase_pass for joiner in source.joiners())
            steps = preparation_of(inner) or before
            return Phrased(inner, source.joiners(), replace(steps, phrases=before.phrases + passes))
        return with_preparation(source.corpus, preparation)
    if preparation.tokenize and encodes_itself(source):
        if isinstance(source, TextFiles):
            return prepare_files(source.files, preparation, encoding=source.encoding, input_format=_format_of(source))
        if isinstance(source, PreparedText):
            return source.following(preparation)
        if isinstance(source, LineSentence):
            return _prepared_lines(source, preparation)
    return _with_remaining_phrases(source, preparation)


def _format_of(text: TextFiles) -> str | None:
    """Tokens between tabs must not be taken for a table once they are prepared."""
    if text.input_format is None and not any(map(is_structured, text.files)):
        return "text"
    return text.input_format


def _starts_with(whole: Preparation, start: Preparation) -> bool:
    return whole.phrases[: len(start.phrases)] == start.phrases


class _Lines:
    """The sentences of one of gensim's readers, as text again."""

    def __init__(self, reader: LineSentence) -> None:
        self.reader = reader

    def __iter__(self) -> Iterator[str]:
        return map(" ".join, self.reader)


def _prepared_lines(reader: LineSentence, preparation: Preparation) -> PreparedText:
    prepared = prepare_files([], preparation)
    prepared.texts = _Lines(reader)
    return prepared


def _with_remaining_phrases(source: Any, preparation: Preparation) -> Any:
    """Tokens, with the passes of phrases that they have not been through."""
    own = preparation_of(source) or Preparation(tokenize=False)
    if own.tokenize and preparation.tokenize:
        check_same_tokens(own, preparation)
    elif own.tokenize:
        preparation = replace(own, phrases=preparation.phrases)
    if not _starts_with(preparation, own):
        return Phrased(source, (), replace(preparation, phrases=own.phrases))
    if not preparation.phrases:
        return source
    return Phrased(source, preparation.joiners[len(own.phrases) :], preparation)


def prepared_keys(keys: Iterable[Any], preparation: Preparation | None, known: Container[Any]) -> list[Any]:
    """The model's key for each word that a user lists, such as `lady_grey` for "Lady Grey".

    A key in `known` stays as it is, and so does a text that the preparation does not turn into one token.
    """
    found = []
    for key in keys:
        tokens = preparation(key) if preparation and isinstance(key, str) and key not in known else []
        found.append(tokens[0] if len(tokens) == 1 else key)
    return found


def encode(corpus: Any, min_count: int = 0, **options: Any) -> EncodedCorpus:
    """Read a corpus now, so that any number of models can train on it without reading it again.

    Parameters
    ----------
    corpus : path or corpus
        Anything that `w2v.train` takes.
    min_count : int, default 0
        Rarer tokens may be dropped, if memory calls for it.
    **options
        `prepare=True`, and the options of `w2v.text.prepare`, such as `text_column` or `stem`.
    """
    source = as_source(corpus, **options)
    return EncodedCorpus.of(source, available_cores(), Rare(min_count))
