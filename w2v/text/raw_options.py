"""`prepare`: checking the options for raw text, and making of them a corpus that is prepared as it is read."""

from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from typing import cast

from w2v.corpus.aliases import AnyCorpus, CorpusFiles
from w2v.corpus.text_files import files_of
from w2v.files import names_files
from w2v.formats.saveable import Fields
from w2v.records import LineEnds, Reading, format_of, is_frame
from w2v.text.own_tokenizer import Tokenizer
from w2v.text.preparation import Preparation
from w2v.text.prepared import STEP_OPTIONS, PreparedText
from w2v.text.raw_documents import is_raw_text

READING_OPTIONS = frozenset(option.name for option in fields(Reading)) - {"label_column"}


def _prepared(files: list[str], texts: AnyCorpus, preparation: Preparation | None, options: Fields) -> PreparedText:
    unknown = sorted(options.keys() - READING_OPTIONS - STEP_OPTIONS)
    if unknown:
        known = ", ".join(sorted(READING_OPTIONS | STEP_OPTIONS))
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}; the options for text are {known}")
    chosen = {name: value for name, value in options.items() if name in STEP_OPTIONS}
    if options.get("id_column") is not None and chosen.setdefault("sentences", False):
        raise ValueError("id_column names whole documents, which cannot be split into sentences; leave one of them out")
    steps = replace(preparation or Preparation(), **chosen)
    if not steps.tokenize:
        raise ValueError("this preparation only joins phrases; give the text to the model as it is")

    how_to_read = {name: value for name, value in options.items() if name in READING_OPTIONS}
    how_to_read.setdefault("line_ends", "auto")
    reading = Reading(**how_to_read)
    if steps.item_separator is not None and _are_lines_of_items(files, reading):
        reading = replace(reading, input_format="text")
    fixed = set(chosen)
    if preparation is not None:
        fixed |= STEP_OPTIONS - {"rules"}  # the rules of an older model still take the place of the default ones
    source = PreparedText(steps, files, reading, fixed, texts)
    if preparation is None:
        normalised = steps.to_fields()
        used_up = {name: normalised[name] for name, value in chosen.items() if isinstance(value, Iterator)}
        source.options = {**options, **used_up}
    return source


def _are_lines_of_items(files: list[str], reading: Reading) -> bool:
    """Return True for .csv and .tsv files that neither their first lines nor the options show to be tables."""
    if reading.input_format is not None or reading.describes_columns:
        return False
    return any(format_of(file) != "text" for file in files) and not is_raw_text(None, files)


def prepare_files(files: list[str], preparation: Preparation | None = None, **options: object) -> PreparedText:
    """Do what `prepare` does, for files that have been listed."""
    return _prepared(files, (), preparation, options)


def prepare_texts(texts: AnyCorpus, preparation: Preparation | None = None, **options: object) -> PreparedText:
    """Do what `prepare` does, for strings, a column or a table in memory."""
    for_files = READING_OPTIONS & options.keys()
    if is_frame(texts):
        for_files -= {"text_column", "id_column"}
    if for_files:
        raise ValueError(f"{min(for_files)} says how to read a file, but this text is in memory; leave it out")
    return _prepared([], texts, preparation, options)


def given_options(**options: object) -> dict[str, object]:
    """Return the options that are not None."""
    return {name: value for name, value in options.items() if value is not None}


def prepare(
    source: AnyCorpus,
    preparation: Preparation | None = None,
    *,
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
) -> PreparedText:
    """Make raw text a corpus, which is prepared as it is read.

    By default documents are split into sentences and words, case is folded, and punctuation is dropped. A column of
    lists is tokens already, and stays as it is.

    Parameters
    ----------
    source : path, list of Path, table, column or iterable of str
        Files or folders of text, CSV, TSV, JSON Lines or Parquet; a pandas or Arrow table or column; or the texts.
    preparation : Preparation, optional
        The steps, such as a model's `wv.preparation`. The options that are given here take the place of its own.
    item_separator : str, optional
        Split each line or cell at this string, such as "," or a tab, in place of finding sentences and words. The items
        are stripped, may hold spaces, and are otherwise not changed.
    language : str, default "en"
        The language's code, for words, sentences, stop words, stems and lemmas.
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
    PreparedText
        A corpus for any model. Iterating it gives the tokens of each sentence.

    Raises
    ------
    ValueError
        If options contradict each other, or the language lacks a step that is asked for.

    Examples
    --------
    >>> list(prepare(["The cats ran. Dogs did too!"], stem=True))
    [['the', 'cat', 'ran'], ['dog', 'did', 'too']]
    >>> list(prepare(["Whole milk, brown bread"], item_separator=","))
    [['Whole milk', 'brown bread']]
    """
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
    if names_files(source):
        return prepare_files(files_of(cast(CorpusFiles, source)), preparation, **options)
    return prepare_texts(source, preparation, **options)
