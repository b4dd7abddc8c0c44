"""Splitting a document into sentences."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise, repeat
from types import ModuleType

from w2v.text.web_tokens import WEB_TOKEN
from w2v.text.words import pattern

SEGMENTED_CHARACTERS = 20_000
FIRST_ARMENIAN = "\u0530"  # before it are Latin, Greek and Cyrillic
_OUTSIDE_WEB_TOKENS = ' "«»“”。．！？」'
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")


@cache
def _sentencex() -> ModuleType:
    try:
        import sentencex  # optional where it has no wheel
    except ModuleNotFoundError:
        raise ImportError(
            "splitting text into sentences needs sentencex, which has no wheel for Python 3.10 on macOS. Use Python "
            "3.11 or later, or install Rust and run `pip install sentencex`, or keep each document whole with "
            "--keep-documents or sentences=False"
        ) from None
    return sentencex


def split_sentences(document: str, language: str, keep_web_tokens: bool = False) -> list[str]:
    """Return the document's sentences. A blank line ends one, and a single line break does not.

    With `keep_web_tokens`, none ends inside a URL or the like.
    """
    paragraphs = _PARAGRAPH_BREAK.split(document) if "\n" in document else [document]
    sentences: list[str] = []
    for paragraph in paragraphs:
        found = list(_segment(" ".join(paragraph.split()), language))
        sentences += mended(found) if keep_web_tokens else found
    return sentences


def mended(sentences: list[str]) -> list[str]:
    """Return a paragraph's sentences, with those joined again that were parted inside a web token."""
    if len(sentences) < 2:
        return sentences
    text = "".join(sentences)
    ends = list(accumulate(map(len, sentences)))
    searched = 0
    for end in ends[:-1]:
        if end <= searched or text[end - 1] in _OUTSIDE_WEB_TOKENS:
            continue
        start = text.rfind(" ", 0, end) + 1
        stop = text.find(" ", end)
        searched = len(text) if stop < 0 else stop
        for match in pattern(WEB_TOKEN).finditer(text, start, searched):
            del ends[bisect_right(ends, match.start()) : bisect_left(ends, match.end())]
    if len(ends) == len(sentences):
        return sentences
    return [text[start:end] for start, end in pairwise([0, *ends])]


def split_spaced(texts: list[str], language: str) -> Iterator[list[str]]:
    """Yield the sentences of each text. Their only white space is single spaces between other characters."""
    if not texts or max(map(len, texts)) > SEGMENTED_CHARACTERS:
        return (list(_segment(text, language)) for text in texts)
    return map(_sentencex().segment, repeat(language), texts)


def may_end_sentence(character: str, language: str) -> bool:
    """Return False only if no sentence ends at this character, so that a text of such needs no segmenter."""
    if character in "\n….)":  # a blank line, an ellipsis, and the ends of a list's markers, such as "1." and "a)"
        return True
    if character.isalnum():
        return character >= FIRST_ARMENIAN  # other scripts may have rules about words
    trials = [
        f"Some words{character} More words",
        f"Some words {character} More words {character} And more",
        f"Some words{character} {character}More words",
        f"Some words{character}{character}{character} More words",
    ]
    return any(len(split_sentences(trial, language)) > 1 for trial in trials)


def _segment(text: str, language: str) -> Iterator[str]:
    """Yield the sentences of a text whose only white space is single spaces.

    The segmenter's time grows with the square of the length, so it sees a long text in windows. Each window starts
    with the last sentence of the one before, which may go on.
    """
    start = 0
    unfinished: list[str] = []  # the beginning of a sentence that fills whole windows
    while True:
        stop = text.find(" ", start + SEGMENTED_CHARACTERS)
        is_last_window = stop < 0
        sentences = _sentencex().segment(language, text[start:] if is_last_window else text[start:stop])
        if not is_last_window and len(sentences) < 2:
            cut = text.find(" ", start + SEGMENTED_CHARACTERS // 2) + 1
            unfinished.append(text[start:cut])
            start = cut
            continue
        if unfinished:
            sentences[0] = "".join([*unfinished, sentences[0]])
            unfinished.clear()
        if is_last_window:
            yield from sentences
            return
        yield from sentences[:-1]
        start_of_last = text.rfind(sentences[-1].strip(), start, stop)
        start = max(start_of_last, start + 1)
