"""Preparing text files that plainly hold raw prose, and finding the language of any text that is to be prepared."""

import copy
import logging
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from w2v.corpus.aliases import AnyCorpus
from w2v.corpus.text_files import TextFiles
from w2v.files import is_local_file, is_remote
from w2v.records import Batch, RecordError, Remedy, format_of, read_records, split_lines, whole_lines
from w2v.records.plain import text_batches
from w2v.text.guessing import (
    SAMPLE_CHARACTERS,
    Language,
    language_of,
    spaced_language,
    twins_of_prose,
    unspaced_language,
)
from w2v.text.prepared import STEP_OPTIONS, PreparedText
from w2v.text.raw_options import prepare_files, prepare_texts
from w2v.text.word_rules import CURRENT_RULES
from w2v.text.words import pattern

SAMPLED_FILES = 8
SAMPLE_BYTES = 2 * SAMPLE_CHARACTERS
WIDEST_WRAPPED_LINE = 100
LONGEST_PARAGRAPH = 50
"""In lines, on average. Text with fewer blank lines than that does not mark its paragraphs with them."""
UNFINISHED_SHARE = 0.4
"""More than this share of wrapped lines stop in the middle of a sentence, and go on in the next."""
UNFINISHED_SHARE_WITHOUT_SPACES = 0.2
"""Less is enough where a wrap may cut a word in two."""
_UNFINISHED_LINE = r"[\p{L}\p{M},;、，；][ \t]*+\r?\n[^\S\n]*+\S"
PARAGRAPHS_JOINED = "the lines of each paragraph joined"
FEWEST_WORDS_TO_RECOGNISE = 200
"""A shorter text may be English without showing it."""

logger = logging.getLogger(__name__)


class Inspected(NamedTuple):
    """A corpus that has been looked at."""

    source: AnyCorpus
    """What to read from now on, since the start of a pipe cannot be read again."""
    how_prepared: str | None
    """Why and how it is now prepared, as a clause. None if its tokens stay as they are."""


def prepare_if_prose(
    source: AnyCorpus, *, keep_documents: bool = False, keep_lines: bool = False, keep_language: bool = False
) -> Inspected:
    """Look at the start of text files, and prepare them if they plainly are raw prose.

    Text that is to be prepared anyway gets its language in the same way, and text files their paragraphs too, unless
    an option names those.

    Parameters
    ----------
    source : corpus
        An open corpus. Only text files whose format nobody named can be raw.
    keep_documents : bool, default False
        Whether each line stays whole, as models of documents need.
    keep_lines : bool, default False
        Whether each line is a document even if lines are wrapped, as weights need.
    keep_language : bool, default False
        Whether text that is to be prepared anyway keeps the language that it has.

    Raises
    ------
    ImportError, ValueError
        If the text has no spaces between its words, and its segmenter is not installed or does not exist.
    """
    keep_lines = keep_lines or keep_documents
    if isinstance(source, PreparedText):
        return _completed(source, keep_lines, keep_language)
    if type(source) is not TextFiles or source.input_format is not None or source.ranks > 1:
        return Inspected(source, None)
    source, sample = _sampled(source)
    options: dict[str, object] = {"sentences": False} if keep_documents else {}

    language = unspaced_language(sample)
    if language is not None:
        how_prepared = f"the text is raw {language.name}, so it is segmented into words"
    else:
        twins = twins_of_prose(sample)
        if twins is None:
            return Inspected(source, None)
        language = spaced_language(sample)
        kind = "prose" if language is None else f"{language.name} prose"
        evidence = f"{twins[0]!r} and {twins[1]!r} both occur"
        how_prepared = f"the text is raw {kind} ({evidence}), so it is split into words and put in lower case"
    if not keep_lines and _is_wrapped(sample):
        options["documents"] = "paragraph"
        how_prepared += f", with {PARAGRAPHS_JOINED}"
    if language is not None:
        options["language"] = language.code
    return Inspected(_prepared(source, options), how_prepared)


def find_language(source: AnyCorpus) -> Inspected:
    """Give text that is to be prepared the language that its start shows, unless an option names one.

    Any other corpus stays as it is, and is not read.

    Raises
    ------
    ImportError, ValueError
        If the language lacks a step that is asked for, or its segmenter is not installed or does not exist.
    """
    if not isinstance(source, PreparedText) or not _can_be_completed(source) or "language" in source.chosen:
        return Inspected(source, None)
    language = _language_for(source, _sample_of(source))
    if language is None or language.code == source.preparation.language:
        return Inspected(source, None)
    return Inspected(source.in_language(language.code), f"the text is read as {language.name}")


def warn_of_other_language(source: PreparedText) -> None:
    """Warn if files in another language are about to get the stop words, stems or lemmas of English by default.

    This is for text whose language must not be guessed, since other files have to be prepared in just the same way.
    """
    if not _can_be_completed(source) or "language" in source.chosen or not _can_be_read_again(source.files):
        return
    if not _needs_its_language(source):
        return
    language = _language_for(source, _sample_of(source))
    if language is not None and language.code != source.preparation.language:
        logger.warning(
            "the text seems to be %s, but it gets the stop words, stems or lemmas of English; "
            "give --language %s for this and every other text of the same classifier",
            language.name,
            language.code,
        )


def _sample_of(source: PreparedText) -> str:
    if _is_text_files(source) and _can_be_read_again(source.files):
        _, sample = _sampled(TextFiles(source.files, source.reading.encoding, "text"))
        return sample
    return source.documents.start(SAMPLE_BYTES)


def _needs_its_language(source: PreparedText) -> bool:
    """Return whether a step takes its words or its rules from the language, as a stop list of the user's does not."""
    has_usual_stop_words = (source.options or {}).get("stop_words") is True
    return has_usual_stop_words or source.preparation.stem or source.preparation.lemmatize


def _language_for(source: PreparedText, sample: str) -> Language | None:
    """Return the language of the source's sample, and warn if none is recognised though a step depends on it."""
    language = language_of(sample)
    if language is None and _needs_its_language(source) and len(sample.split()) >= FEWEST_WORDS_TO_RECOGNISE:
        logger.warning(
            "the text's language was not recognised, so it gets the stop words, stems or lemmas of English; "
            "name it with --language or language="
        )
    return language


def _can_be_completed(source: PreparedText) -> bool:
    """Return whether the source was made from options, and splits words by rules that depend on the language."""
    if source.options is None or source.ranks > 1:
        return False
    return source.preparation.splits_words and source.preparation.rules == CURRENT_RULES


def _is_text_files(source: PreparedText) -> bool:
    return bool(source.files) and all(format_of(file, source.reading) == "text" for file in source.files)


def _completed(source: PreparedText, keep_lines: bool, keep_language: bool) -> Inspected:
    """Return the source with the language and the documents that its text shows, where its options name none."""
    if not _is_text_files(source):
        return Inspected(source, None) if keep_language else find_language(source)
    if not _can_be_completed(source):
        return Inspected(source, None)
    given = source.options or {}
    preparation = source.preparation

    piped = None
    if _can_be_read_again(source.files):
        _, sample = _sampled(TextFiles(source.files, source.reading.encoding, "text"))
    else:
        piped, sample = _sampled_records(source)

    options = dict(given)
    clauses = []
    language = None if keep_language or "language" in given else _language_for(source, sample)
    if language is not None and language.code != preparation.language:
        options["language"] = language.code
        clauses.append(f"as {language.name}")
    documents = "line"
    keep_lines = keep_lines or not preparation.sentences or preparation.label_prefix in sample
    if "documents" not in given and not keep_lines and _is_wrapped(sample):
        documents = "paragraph"
        options["documents"] = documents
        clauses.append(f"with {PARAGRAPHS_JOINED}")

    if piped is None and not clauses:
        return Inspected(source, None)
    if piped is None:
        completed = prepare_files(source.files, None, **options)
    else:
        steps = {name: options[name] for name in options.keys() & STEP_OPTIONS}
        completed = prepare_texts(_documents(piped, documents), None, **steps)
    completed.read_on_behalf_of(source)
    return Inspected(completed, f"the text is read {', '.join(clauses)}" if clauses else None)


def _can_be_read_again(files: list[str]) -> bool:
    return all(is_local_file(file) or is_remote(file) for file in files)


def _sampled_records(source: PreparedText) -> tuple[Iterator[list[str]], str]:
    """Return all the records of a pipe, in blocks, and the text of the first ones."""
    batches = chain.from_iterable(read_records(file, source.reading) for file in source.files)
    blocks = map(_texts_of, batches)
    start: list[str] = []
    for block in blocks:
        start += block
        if sum(map(len, start)) >= SAMPLE_BYTES:
            break
    return chain([start], blocks), "\n".join(start)[:SAMPLE_BYTES]


def _texts_of(batch: Batch) -> list[str]:
    if batch.token_lists:
        raise RecordError("the pipe holds lists of tokens", Remedy("to read them", "input_format", "jsonl"))
    return batch.texts


def _sampled(source: TextFiles) -> tuple[TextFiles, str]:
    """Return the source to go on with, and text from the start of a pipe, or of files from all over the list."""
    if not _can_be_read_again(source.files):
        blocks = source.blocks()
        start = _start_of(blocks, SAMPLE_BYTES)
        source = copy.copy(source)
        source.started = chain([start], blocks)
        return source, _text_of(start, SAMPLE_BYTES)

    # A licence or a README is no sample of the corpus beside it, so each file has a share by its size.
    step = max(len(source.files) // SAMPLED_FILES, 1)
    sizes = {file: os.path.getsize(file) if os.path.isfile(file) else SAMPLE_BYTES for file in source.files[::step]}
    texts = []
    for file, size in sizes.items():
        n_bytes = SAMPLE_BYTES * size // max(sum(sizes.values()), 1)
        texts.append(_text_of(_start_of(TextFiles(file, source.encoding).blocks(), n_bytes), n_bytes))
    return source, "\n".join(texts)


def _start_of(blocks: Iterator[bytes], n_bytes: int) -> bytes:
    """Return whole blocks that hold at least so many bytes, or all that there are."""
    start = b""
    for block in blocks:
        start += block
        if len(start) >= n_bytes:
            break
    return start


def _text_of(start: bytes, n_bytes: int) -> str:
    return start[:n_bytes].decode(errors="ignore")


def _marks_paragraphs(sample: str) -> bool:
    """Return whether the lines are short, and blank lines stand between runs of them."""
    lines = sample.splitlines()
    lengths = [len(line) for line in lines if line.strip()]
    n_blank = len(lines) - len(lengths)
    return sum(lengths) <= WIDEST_WRAPPED_LINE * len(lengths) and len(lengths) <= LONGEST_PARAGRAPH * n_blank


def marks_paragraphs(files: list[str], encoding: str) -> bool:
    """Return whether text files could be read by paragraphs, even if their sentences seldom run on over lines."""
    _, sample = _sampled(TextFiles(files, encoding, "text"))
    return _marks_paragraphs(sample)


def _is_wrapped(sample: str) -> bool:
    """Return whether sentences run on over short lines, and blank lines stand between paragraphs."""
    if not _marks_paragraphs(sample):
        return False
    n_lines = sum(1 for line in sample.splitlines() if line.strip())
    least_share = UNFINISHED_SHARE if unspaced_language(sample) is None else UNFINISHED_SHARE_WITHOUT_SPACES
    return len(pattern(_UNFINISHED_LINE).findall(sample)) > least_share * n_lines


def _prepared(source: TextFiles, options: dict[str, object]) -> PreparedText:
    if source.started is None:
        return prepare_files(source.files, None, encoding=source.encoding, input_format="text", **options)
    documents = str(options.pop("documents", "line"))
    return prepare_texts(_documents(map(split_lines, whole_lines(source.started)), documents), None, **options)


def _documents(blocks: Iterable[list[str]], documents: str) -> Iterator[str]:
    """Yield the lines or the paragraphs of a pipe, less the blank ones."""
    for batch in text_batches(blocks, "the pipe", documents):
        yield from filter(str.strip, batch.texts)
