"""Raw documents as a corpus, prepared on all cores while they are read."""

import copy
import hashlib
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from itertools import chain, groupby
from typing import cast

import numpy as np

from w2v.corpus.aliases import AnyCorpus, CorpusFiles, Key
from w2v.corpus.collecting import Pruning
from w2v.corpus.encoded import Corpus
from w2v.corpus.protocol import Preparer, Source
from w2v.corpus.scanning import scan
from w2v.corpus.sources import encode
from w2v.corpus.text_files import file_stamps, files_of
from w2v.files import names_files
from w2v.formats.saveable import Fields
from w2v.records import LineEnds, Reading, RecordError, format_of, is_frame, split_lines
from w2v.text.compiled import MOST_SPLITTERS, CompiledSteps, Lines, Segmented
from w2v.text.own_tokenizer import Tokenizer
from w2v.text.preparation import TOO_SHORT, Preparation
from w2v.text.processes import prepare_batches
from w2v.text.raw_documents import DocumentBatch, RawDocuments, evened, is_raw_text
from w2v.text.same_tokens import check_same_tokens
from w2v.text.unspaced import refusing_unspaced
from w2v.text.word_rules import CURRENT_RULES
from w2v.text.word_steps import without_prefix
from w2v.threads import available_cores, map_in_order

READING_OPTIONS = frozenset(option.name for option in fields(Reading)) - {"label_column"}
STEP_OPTIONS = frozenset(option.name for option in fields(Preparation)) - {"phrases", "tokenize", "tokenizer_digest"}
DIGEST_BYTES = 12
LEFT_EMPTY = "documents without words left as empty lines"


class _Findings:
    """What the latest pass over the documents has found."""

    def __init__(self) -> None:
        self.report = Counter[str]()
        self.names: list[Key] = []
        self.sentence_counts = array("I")
        """For each document read, how many sentences it gave."""


class _Pass:
    """The bookkeeping of one pass over the documents."""

    def __init__(self, preparation: Preparation, findings: _Findings) -> None:
        self.preparation = preparation
        self.findings = findings
        findings.report = Counter({"documents read": 0})
        findings.names = []
        findings.sentence_counts = array("I")
        self._digests: set[bytes] = set()
        self._kept = Counter({"documents kept": 0, "lines kept": 0, "tokens kept": 0})

    def is_duplicate(self, text: str) -> bool:
        digest = hashlib.blake2b(text.encode(), digest_size=DIGEST_BYTES).digest()
        if digest in self._digests:
            self.findings.report["duplicate documents dropped"] += 1
            return True
        self._digests.add(digest)
        return False

    def note_document(self, name: Key, n_sentences: int) -> None:
        self.findings.sentence_counts.append(n_sentences)
        if n_sentences > 0 and not self.preparation.sentences:
            self.findings.names.append(name)

    def note_batch(self, n_read: int, n_documents: int, n_lines: int, n_tokens: int) -> None:
        self.findings.report["documents read"] += n_read
        self._kept.update({"documents kept": n_documents, "lines kept": n_lines, "tokens kept": n_tokens})

    def note_lines(self, lines: Lines) -> bytes:
        """Note a batch that no filter applies to, and return its text."""
        kept = np.flatnonzero(lines.line_counts)
        self.findings.report.update(lines.tally)
        self.findings.sentence_counts.frombytes(lines.line_counts.astype(np.uintc).tobytes())
        if not self.preparation.sentences:
            self.findings.names += [lines.batch.names[index] for index in kept.tolist()]
        self.note_batch(len(lines.line_counts), len(kept), int(lines.line_counts.sum()), lines.n_tokens)
        return lines.block

    def finish(self) -> None:
        self.findings.report.update(self._kept)


class PreparedText(Source):
    """A corpus of raw documents that are prepared as they are read. `prepare` makes one.

    After a pass, `report` counts what each step did and, with `sentences=False`, `names` lists the documents kept.

    Parameters
    ----------
    preparation : Preparation
        The steps.
    files : list of str
        The files to read.
    reading : Reading
        How to read them.
    chosen : iterable of str, default ()
        The names of the steps' options that the user gave. A model's preparation may take the place of the others.
    texts : iterable of str, column or table, default ()
        Documents in memory.
    """

    options: Mapping[str, object] | None = None
    """The options that this was made from, unless it was given a whole preparation."""

    def __init__(
        self,
        preparation: Preparation,
        files: list[str],
        reading: Reading,
        chosen: Iterable[str] = (),
        texts: AnyCorpus = (),
    ) -> None:
        preparation.check_usable()
        self._preparation = preparation
        self.documents = RawDocuments(files, reading, texts)
        self.chosen = frozenset(chosen)
        self.is_implied = False
        """True if nobody asked for a preparation, and the text is prepared only because it is in a table."""
        self.rank = 0
        self.ranks = 1
        self._findings = _Findings()  # the copies of this source read it on its behalf, and so have the same one

    def __setstate__(self, state: Fields) -> None:
        if "documents" in state:
            vars(self).update(state)
            return
        # A pickle of the first release.
        PreparedText.__init__(
            self, state["preparation"], state["files"], state["reading"], STEP_OPTIONS, state["texts"]
        )
        self._findings.report = state["report"]
        self._findings.names = state["names"]

    @property
    def files(self) -> list[str]:
        """The files that are read."""
        return self.documents.files

    @property
    def reading(self) -> Reading:
        """How the files are read."""
        return self.documents.reading

    @property
    def preparation(self) -> Preparation:
        """The steps. If the documents are stored as lists, those are tokens already, and only the filters apply."""
        if self._preparation.splits_words and self.documents.holds_lists():
            return self._preparation.for_tokens("this column holds lists, whose items stay as they are")
        return self._preparation

    @property
    def names(self) -> Sequence[Key]:
        return self._findings.names

    @property
    def report(self) -> Mapping[str, int]:
        return self._findings.report

    def following(self, preparation: Preparation) -> "PreparedText":
        """Return a new source of the same documents, under a model's preparation and the options that the user gave.

        Parameters
        ----------
        preparation : Preparation
            The model's.

        Raises
        ------
        ValueError
            If one of the user's options would spell words otherwise than the model does.
        """
        check_same_tokens(self._preparation, preparation, self.chosen)
        own = self._preparation.to_fields()
        return self._under(replace(preparation, **{name: own[name] for name in self.chosen - {"phrases"}}))

    def of_other_files(self, files: list[str]) -> "PreparedText":
        """Return a source that reads and prepares other files in the same way.

        Parameters
        ----------
        files : list of str
            The other files.
        """
        source = PreparedText(self._preparation, files, self.reading)
        source.is_implied = self.is_implied
        return source

    def with_options(self, options: Mapping[str, object], texts: Iterable[str] | None = None) -> "PreparedText":
        """Return a source that reads on behalf of this one, and has other options.

        Parameters
        ----------
        options : mapping
            All the options, as for `prepare`.
        texts : iterable of str, optional
            The documents, if the files cannot be read again.
        """
        if texts is None:
            source = prepare_files(self.files, None, **options)
        else:
            source = prepare_texts(texts, None, **{name: options[name] for name in options.keys() & STEP_OPTIONS})
        source._findings = self._findings
        return source

    def _under(self, preparation: Preparation) -> "PreparedText":
        source = copy.copy(self)
        source._preparation = preparation
        return source

    def prepared_by(self, preparer: Preparer) -> AnyCorpus:
        wanted = cast(Preparation | None, preparer.preparation)
        if self.documents.holds_lists():
            return preparer.prepare_tokens(self)
        if wanted is not None and wanted.tokenize:
            return self.following(wanted)
        if self.is_implied:
            # The model's words were split at white space, and folding the case of these would make twins of them.
            unprepared = Preparation(sentences=self._preparation.sentences, tokenize=False)
            return preparer.prepare_tokens(self._under(unprepared))
        return preparer.prepare_tokens(self)

    def shard(self, rank: int, ranks: int) -> "PreparedText":
        part = copy.copy(self)
        part.rank = rank
        part.ranks = ranks
        return part

    def fingerprint(self) -> object:
        if self.files:
            return file_stamps(self.files), self.preparation, self.reading, self.rank, self.ranks
        if isinstance(self.documents.texts, Iterator):
            return self.documents.texts, self.preparation, self.rank, self.ranks
        return None

    def encode(self, threads: int, pruning: Pruning | None = None) -> Corpus:
        if self.preparation.splits_words:
            return scan(self.blocks(threads), 1, pruning)
        return encode(iter(self), threads, pruning=pruning)

    def encode_records(self, threads: int) -> tuple[Corpus, np.ndarray]:
        corpus = self.encode(threads)
        return corpus, np.asarray(self._findings.sentence_counts, np.int64)

    def __iter__(self) -> Iterator[list[Key]]:
        if self.preparation.splits_words:
            lines = chain.from_iterable(map(split_lines, self.blocks()))
            return (line.split(" ") for line in lines)
        documents = chain.from_iterable(self._token_batches())
        return (tokens for _, tokens in documents if tokens)

    def blocks(self, threads: int | None = None, keep_empty: bool = False) -> Iterator[bytes]:
        """Yield the tokens as lines of UTF-8 text, in blocks. White space inside an item becomes an underscore.

        Parameters
        ----------
        threads : int, optional
            How many threads or processes may prepare the text. By default there is one for each core.
        keep_empty : bool, default False
            Whether a document that has no words gives an empty line.
        """
        if not self.preparation.splits_words:
            return (self._as_lines(batch, keep_empty) for batch in self._token_batches())
        blocks = self._word_blocks(threads or available_cores(), keep_empty)
        for joiner in self.preparation.joiners:
            blocks = joiner.text(blocks)
        return blocks

    def _word_blocks(self, threads: int, keep_empty: bool) -> Iterator[bytes]:
        """Yield the lines of a preparation that splits words, before phrases are joined."""
        preparation = self.preparation.word_steps
        current = _Pass(preparation, self._findings)
        batches: Iterator[DocumentBatch] = map(_without_lists, self.documents.batches())
        # A model's language stands whatever it is asked about, and "en" also serves for text in many languages.
        named_language = (self.options or {}).get("language", "en")
        may_be_mistaken = "language" not in self.chosen or named_language != "en"
        if may_be_mistaken and preparation.rules == CURRENT_RULES and preparation.splits_at_spaces:
            batches = refusing_unspaced(batches)
        if self.ranks > 1:
            yield from self._python_blocks(batches, current, threads, keep_empty)
        else:
            steps = CompiledSteps(preparation, keep_empty)
            for kind, run in groupby(map(steps.segment, batches), type):
                if kind is Segmented:
                    lines = map_in_order(steps.lines, cast(Iterator[Segmented], run), min(threads, MOST_SPLITTERS))
                    yield from map(current.note_lines, lines)
                else:
                    yield from self._python_blocks(cast(Iterator[DocumentBatch], run), current, threads, keep_empty)
        report = self._findings.report
        if keep_empty and preparation.min_words <= 1 and TOO_SHORT in report:  # then only empty ones count as short
            report[LEFT_EMPTY] = report.pop(TOO_SHORT)
        current.finish()

    def _python_blocks(
        self, batches: Iterator[DocumentBatch], current: _Pass, processes: int, keep_empty: bool
    ) -> Iterator[bytes]:
        preparation = current.preparation
        if preparation.tokenizer is not None:
            processes = 1  # many tokenisers cannot be sent to another process
        for names, texts, tally in prepare_batches(preparation, evened(batches), processes):
            self._findings.report.update(tally)
            kept = []
            for name, text in zip(names, texts, strict=True):
                if text and preparation.unique and current.is_duplicate(text):
                    text = None
                current.note_document(name, text.count("\n") if text else 0)
                if text:
                    kept.append(text)
                elif keep_empty and text is not None:
                    kept.append("\n")
            block = "".join(kept[self.rank :: self.ranks]).encode()
            n_empty = kept.count("\n")
            n_lines = block.count(b"\n") - n_empty
            current.note_batch(len(names), len(kept) - n_empty, n_lines, n_lines + block.count(b" "))
            yield block

    def _token_batches(self) -> Iterator[list[tuple[str | None, list[Key]]]]:
        """Yield the labels and tokens of each document that no filter drops, for a preparation that keeps tokens."""
        preparation = self.preparation
        current = _Pass(preparation, self._findings)
        needs_lists = self.documents.holds_lists() and preparation.item_separator is None
        for batch in self.documents.batches():
            kept = []
            for index, text in enumerate(batch.texts):
                tokens = batch.token_lists.get(index)
                if tokens is None:
                    if needs_lists and text.strip():
                        raise _mixed_column(batch.names[index])
                    tokens = preparation.words(text)
                reason = preparation.reason_to_drop(text, len(tokens))
                if reason is not None:
                    self._findings.report[reason] += 1
                if reason is not None or (tokens and preparation.unique and current.is_duplicate(repr(tokens))):
                    current.note_document(batch.names[index], 0)
                    continue
                current.note_document(batch.names[index], min(len(tokens), 1))
                labels = None if batch.labels is None else batch.labels[index]
                kept.append((labels, preparation.join(tokens) if preparation.phrases else tokens))
            kept = kept[self.rank :: self.ranks]
            lengths = [len(tokens) for _, tokens in kept if tokens]
            current.note_batch(len(batch.texts), len(lengths), len(lengths), sum(lengths))
            yield kept
        current.finish()

    def _as_lines(self, documents: list[tuple[str | None, list[Key]]], keep_empty: bool) -> bytes:
        lines = []
        for labels, tokens in documents:
            words = ["_".join(str(token).split()) for token in tokens]
            if labels is not None:
                words = labels.split() + [without_prefix(word, self._preparation.label_prefix) for word in words]
            if words or keep_empty:
                lines.append(" ".join(filter(None, words)) + "\n")
        return "".join(lines).encode()


def _mixed_column(name: Key) -> RecordError:
    return RecordError(
        f"document {name!r}: the column holds both lists, which are tokens already, and texts, which need splitting; "
        "store all of its cells in one way"
    )


def _without_lists(batch: DocumentBatch) -> DocumentBatch:
    for index, tokens in batch.token_lists.items():
        if tokens:
            raise _mixed_column(batch.names[index])
    return batch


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
