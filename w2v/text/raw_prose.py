"""Preparing text files that nobody asked to prepare, because they plainly hold raw prose."""

import copy
import os
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import NamedTuple

from w2v.corpus.aliases import AnyCorpus
from w2v.corpus.text_files import TextFiles
from w2v.files import is_local_file, is_remote
from w2v.records import split_lines, whole_lines
from w2v.text.guessing import SAMPLE_CHARACTERS, spaced_language, twins_of_prose, unspaced_language
from w2v.text.prepared import PreparedText, prepare_files, prepare_texts
from w2v.text.words import pattern

SAMPLED_FILES = 8
SAMPLE_BYTES = 2 * SAMPLE_CHARACTERS
WIDEST_WRAPPED_LINE = 100
LONGEST_PARAGRAPH = 50
"""In lines, on average. Text with fewer blank lines than that does not mark its paragraphs with them."""
UNFINISHED_SHARE = 0.4
"""More than this share of wrapped lines stop in the middle of a sentence, and go on in the next."""
_UNFINISHED_LINE = r"[\p{L}\p{M},;][ \t]*+\r?\n[ \t]*+\S"


class Inspected(NamedTuple):
    """A corpus that has been looked at."""

    source: AnyCorpus
    """What to read from now on, since the start of a pipe cannot be read again."""
    finding: str | None
    """Why and how it is now prepared, as a clause. None if its tokens stay as they are."""


def prepare_if_prose(source: AnyCorpus, *, keep_documents: bool = False, keep_lines: bool = False) -> Inspected:
    """Look at the start of text files, and prepare them if they plainly are raw prose.

    Parameters
    ----------
    source : corpus
        An open corpus. Only text files whose format nobody named can be raw.
    keep_documents : bool, default False
        Whether each line stays whole, as models of documents need.
    keep_lines : bool, default False
        Whether each line is a document even if lines are wrapped, as weights need.

    Raises
    ------
    ImportError, ValueError
        If the text has no spaces between its words, and its segmenter is not installed or does not exist.
    """
    if type(source) is not TextFiles or source.input_format is not None or source.ranks > 1:
        return Inspected(source, None)
    source, sample = _sampled(source)
    options: dict[str, object] = {"sentences": False} if keep_documents else {}

    language = unspaced_language(sample)
    if language is not None:
        finding = f"the text is raw {language.name}, so it is segmented into words"
    else:
        twins = twins_of_prose(sample)
        if twins is None:
            return Inspected(source, None)
        language = spaced_language(sample)
        kind = "prose" if language is None else f"{language.name} prose"
        evidence = f"{twins[0]!r} and {twins[1]!r} both occur"
        finding = f"the text is raw {kind} ({evidence}), so it is split into words and put in lower case"
        if not (keep_documents or keep_lines) and _is_wrapped(sample):
            options["documents"] = "paragraph"
            finding += ", with the lines of each paragraph joined"
    if language is not None:
        options["language"] = language.code
    return Inspected(_prepared(source, options), finding)


def _sampled(source: TextFiles) -> tuple[TextFiles, str]:
    """Return the source to go on with, and text from the start of a pipe, or of files from all over the list."""
    if not all(is_local_file(file) or is_remote(file) for file in source.files):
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


def _is_wrapped(sample: str) -> bool:
    """Return whether sentences run on over short lines, and blank lines stand between paragraphs."""
    lines = sample.splitlines()
    lengths = [len(line) for line in lines if line.strip()]
    n_blank = len(lines) - len(lengths)
    if sum(lengths) > WIDEST_WRAPPED_LINE * len(lengths) or len(lengths) > LONGEST_PARAGRAPH * n_blank:
        return False
    return len(pattern(_UNFINISHED_LINE).findall(sample)) > UNFINISHED_SHARE * len(lengths)


def _prepared(source: TextFiles, options: dict[str, object]) -> PreparedText:
    if source.started is None:
        return prepare_files(source.files, None, encoding=source.encoding, input_format="text", **options)
    lines = chain.from_iterable(map(split_lines, whole_lines(source.started)))
    if options.pop("documents", None):
        return prepare_texts(_paragraphs(lines), None, **options)
    return prepare_texts((line for line in lines if line.strip()), None, **options)


def _paragraphs(lines: Iterable[str]) -> Iterator[str]:
    for is_blank, run in groupby(lines, lambda line: not line.strip()):
        if not is_blank:
            yield "\n".join(run)
