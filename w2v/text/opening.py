"""Opening whatever a user names as a corpus."""

from collections.abc import Iterable, Mapping
from typing import cast

from w2v.corpus.aliases import AnyCorpus, CorpusFiles
from w2v.corpus.collecting import Pruning
from w2v.corpus.protocol import Source
from w2v.corpus.sessions import refuse_sessions
from w2v.corpus.text_files import TextFiles, files_of
from w2v.files import FormatError, is_plain_file, names_files
from w2v.formats import native
from w2v.formats.saveable import Saveable
from w2v.records import LineEnds, column_values, format_of, is_column
from w2v.text.baskets import refusing_baskets
from w2v.text.encoded_corpus import EncodedCorpus
from w2v.text.own_tokenizer import Tokenizer
from w2v.text.prepared import STEP_OPTIONS, PreparedText
from w2v.text.raw_documents import is_raw_text, require_one_kind
from w2v.text.raw_options import given_options, prepare_files, prepare_texts
from w2v.text.raw_prose import prepare_if_prose
from w2v.threads import available_cores

SIGNATURE_BYTES = 16


def open_corpus(
    paths: CorpusFiles | Source,
    encoding: str = "utf-8",
    *,
    prepare: bool = False,
    keep_documents: bool = False,
    **options: object,
) -> Source:
    """Open files as a corpus, as every command and function does.

    Text files are lines of tokens, unless preparation is asked for. Tables and JSON Lines hold raw text, which is
    prepared, or lists of tokens. One file may also be a saved `EncodedCorpus`.

    Parameters
    ----------
    paths : path, iterable of paths or Source
        Files or folders. A source is returned as it is.
    encoding : str, default "utf-8"
        The encoding of the files.
    prepare : bool, default False
        Whether text files are raw. Any of the `options` implies it, except `input_format="text"`.
    keep_documents : bool, default False
        Whether prepared documents stay whole if the `options` do not say, as models of documents need.
    **options
        Those of `w2v.text.prepare`.

    Raises
    ------
    RecordError
        If there are both text files and files of records, and nothing says how to treat them.
    """
    if isinstance(paths, Source):
        return paths
    return _open_files(files_of(paths), {"encoding": encoding, **options}, prepare, keep_documents)


def _open_files(files: list[str], options: Mapping[str, object], prepare: bool, keep_documents: bool) -> Source:
    encoding = str(options.get("encoding", "utf-8"))
    choices = options.keys() - {"encoding"}
    saved = _saved_corpus(files)
    if saved is not None:
        if prepare or choices:
            raise ValueError(f"{files[0]} is encoded already; give the options for its text to `w2v encode`")
        return saved
    if not prepare and choices == {"input_format"} and options["input_format"] == "text":
        return TextFiles(files, encoding, "text")
    if not prepare and not choices:
        if not is_raw_text(None, files):
            return TextFiles(files, encoding)
        require_one_kind(files)

    source = prepare_files(files, None, **_keeping_documents(options, keep_documents))
    if not prepare and not choices & STEP_OPTIONS:
        source.is_implied = all(format_of(file, source.reading) != "text" for file in files)
    return source


def _keeping_documents(options: Mapping[str, object], keep_documents: bool) -> dict[str, object]:
    return {"sentences": False, **options} if keep_documents else dict(options)


def _saved_corpus(files: list[str]) -> EncodedCorpus | None:
    if len(files) != 1 or not is_plain_file(files[0]):
        return None
    with open(files[0], "rb") as file:
        if not native.recognises(file.read(SIGNATURE_BYTES)):
            return None
    saved = Saveable.load(files[0], mmap="r")
    if not isinstance(saved, EncodedCorpus):
        raise FormatError(f"{files[0]} holds a {type(saved).__name__}, not a corpus")
    return saved


def open_held_out(paths: CorpusFiles, corpus: object, encoding: str = "utf-8") -> Source:
    """Open validation files under those of the training corpus's options for reading that suit their format."""
    files = files_of(paths)
    saved = _saved_corpus(files)
    if saved is not None:
        return saved
    if isinstance(corpus, TextFiles) and _formats(files) == _formats(corpus.files):
        return TextFiles(files, encoding, corpus.input_format)
    if not isinstance(corpus, PreparedText):
        return open_corpus(files, encoding)
    if _formats(files) == _formats(corpus.files):
        return corpus.of_other_files(files)
    if is_raw_text(None, files):
        return open_corpus(files, encoding, text_column=corpus.reading.text_column)
    return TextFiles(files, encoding)


def _formats(files: list[str]) -> set[str]:
    return set(map(format_of, files))


def as_corpus(corpus: AnyCorpus, keep_documents: bool = False) -> AnyCorpus:
    """Return a pandas or Arrow table, or a column of strings, as prepared text, and a column of lists as token lists.

    Any other corpus is returned as it is. With `keep_documents`, texts are not split into sentences.
    """
    if is_raw_text(corpus):
        source = prepare_texts(corpus, None, **_keeping_documents({}, keep_documents))
        source.is_implied = True
        return source
    if is_column(corpus):
        return [() if value is None else value for value in column_values(corpus)]
    return corpus


def as_source(
    corpus: AnyCorpus | None,
    corpus_file: AnyCorpus | None = None,
    *,
    prepare: bool = False,
    keep_documents: bool = False,
    **options: object,
) -> AnyCorpus:
    """Open whatever a user gives as a corpus. The keywords are those of `open_corpus`."""
    given = corpus_file if corpus is None else corpus
    if given is None or (corpus is not None and corpus_file is not None):
        raise TypeError("give the corpus either as the first argument or as corpus_file")
    if not isinstance(given, Source) and (corpus is None or names_files(corpus)):
        return _open_files(files_of(cast(CorpusFiles, given)), options, prepare, keep_documents)
    if not prepare and not options:
        return as_corpus(given, keep_documents)
    if isinstance(given, Source):
        name = next(iter(options), "prepare")
        raise ValueError(f"{name} applies to files and raw texts, not to a {type(given).__name__}; give the path")
    source = prepare_texts(given, None, **_keeping_documents(options, keep_documents))
    source.is_implied = not prepare and not options.keys() & STEP_OPTIONS
    return source


def encode(
    corpus: AnyCorpus,
    min_count: int = 0,
    *,
    prepare: bool | None = None,
    item_separator: str | None = None,
    language: str | None = None,
    tokenizer: Tokenizer | None = None,
    sentences: bool | None = None,
    fold_case: bool | None = None,
    punctuation: bool | None = None,
    stop_words: bool | Iterable[str] | None = None,
    stem: bool | None = None,
    lemmatize: bool | None = None,
    min_words: int | None = None,
    max_words: int | None = None,
    unique: bool | None = None,
    scripts: str | Iterable[str] | None = None,
    label_prefix: str | None = None,
    rules: int | None = None,
    documents: str | None = None,
    text_column: str | int | None = None,
    id_column: str | int | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    quoted: bool | None = None,
    input_format: str | None = None,
    encoding: str | None = None,
    line_ends: LineEnds | None = None,
) -> EncodedCorpus:
    """Read a corpus now, so that any number of models can train on it without reading it again.

    Parameters
    ----------
    corpus : path or corpus
        Anything that `w2v.train` takes, except `Sessions`, which have been read already.
    min_count : int, default 0
        Rarer tokens may be dropped, if the distinct ones outgrow the memory budget.
    prepare : bool, optional
        Whether text files are raw, and need splitting into sentences and words. Any option below implies it, except
        `encoding` and `input_format="text"`. By default plain prose is recognised, as by `w2v.train`; False takes the
        corpus as it is, without looking for prose, its language or its paragraphs.
    item_separator : str, optional
        Split each line or cell at this string, such as "," or a tab, in place of finding sentences and words. The items
        are stripped, may hold spaces, and are otherwise not changed.
    language : str, optional
        The language's code, for words, sentences, stop words, stems and lemmas. By default it is recognised.
    tokenizer : callable, optional
        Your own function from a sentence to a list of its words, to which the other steps then apply.
    sentences : bool, default True
        Split documents into sentences. False keeps each document as one sentence.
    fold_case : bool, default True
        Put words in lower case.
    punctuation : bool, default False
        Keep punctuation marks and symbols, as tokens of their own.
    stop_words : bool or iterable of str, optional
        The words to remove, or True for the language's list.
    stem : bool, default False
        Reduce each word to its Snowball stem.
    lemmatize : bool, default False
        Reduce each word to its dictionary form.
    min_words : int, default 1
        Drop documents that have fewer tokens left.
    max_words : int, optional
        Drop documents that have more tokens left.
    unique : bool, default False
        Drop a document whose tokens an earlier one had.
    scripts : str or iterable of str, optional
        Drop documents with letters of other scripts than these, such as "Latin", or with control characters.
    label_prefix : str, default "__label__"
        In a line of text, a token that starts with this is a classifier's label, and stays as it is.
    rules : int, default 2
        The version of the rules for words. 1 gives the tokens of w2v 0.1.
    documents : {"line", "paragraph", "file"}, default "line"
        What one document of a text file is.
    text_column : str or int, default "text"
        The name of the column that holds the text, or its number from 1.
    id_column : str or int, optional
        The column that names the documents, which then are not split into sentences.
    delimiter : str, optional
        The character between a table's cells. By default it is worked out.
    header : bool, optional
        Whether a table has a row of column names.
    quoted : bool, optional
        Whether double quotes around a cell are syntax, as in CSV, or just text.
    input_format : {"text", "csv", "tsv", "jsonl", "parquet", "arrow"}, optional
        The format of the files. By default their suffixes or their content say.
    encoding : str, default "utf-8"
        The encoding of the files.
    line_ends : {"auto", "any", "lf"}, default "auto"
        What ends a line of a text file: "any" of LF, CRLF and CR, or just "lf". With "auto", CR does if there is no LF.

    Returns
    -------
    EncodedCorpus
        A corpus for any model, which can also be saved.

    Raises
    ------
    RecordError
        If the input is malformed or ambiguous, as lists of items are without an `item_separator`.

    Examples
    --------
    >>> encode([["a", "b"], ["a"]])
    EncodedCorpus<3 tokens, 2 distinct>
    """
    refuse_sessions(corpus, "w2v.encode")
    options = given_options(
        item_separator=item_separator,
        language=language,
        tokenizer=tokenizer,
        sentences=sentences,
        fold_case=fold_case,
        punctuation=punctuation,
        stop_words=stop_words,
        stem=stem,
        lemmatize=lemmatize,
        min_words=min_words,
        max_words=max_words,
        unique=unique,
        scripts=scripts,
        label_prefix=label_prefix,
        rules=rules,
        documents=documents,
        text_column=text_column,
        id_column=id_column,
        delimiter=delimiter,
        header=header,
        quoted=quoted,
        input_format=input_format,
        encoding=encoding,
        line_ends=line_ends,
    )
    source = as_source(corpus, None, prepare=bool(prepare), keep_documents=False, **options)
    if prepare is not False:
        source = prepare_if_prose(source).source
    return EncodedCorpus.of(refusing_baskets(source), available_cores(), Pruning(min_count))
