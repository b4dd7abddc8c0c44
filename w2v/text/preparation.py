"""The steps that turn a raw document into sentences of tokens."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from w2v.extras import require
from w2v.text.words import pattern, split_words

CACHED_CHUNKS = 500_000
WORD_STEPS = "punctuation marks removed", "words case-folded", "stop words removed", "words stemmed or lemmatised"
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")


@dataclass(frozen=True)
class Preparation:
    """docs/text.md describes the options. Calling it gives the tokens of any text."""

    language: str = "en"
    sentences: bool = True
    fold_case: bool = True
    punctuation: bool = False
    stop_words: Any = ()
    stem: bool = False
    lemmatize: bool = False
    min_words: int = 1
    max_words: int | None = None
    unique: bool = False
    scripts: Any = ()

    def __post_init__(self) -> None:
        if not re.fullmatch("[a-z]{2,3}", self.language):
            raise ValueError(f"the language is a code such as en or de, not {self.language!r}")
        if self.stem and self.lemmatize:
            raise ValueError("choose between stemming and lemmatising")
        if self.max_words is not None and self.max_words < max(self.min_words, 1):
            raise ValueError(f"no document has at least {self.min_words} words and at most {self.max_words}")
        if isinstance(self.stop_words, str):
            raise TypeError("stop_words is True, for the language's list, or a list of words")
        # The list itself is kept, so that a saved model does not depend on a library's version.
        listed = self._usual_stop_words() if self.stop_words is True else self.stop_words or ()
        words = {self.fold(word) for entry in listed for word in split_words(unicodedata.normalize("NFC", entry))}
        object.__setattr__(self, "stop_words", tuple(sorted(words)))
        object.__setattr__(self, "scripts", (self.scripts,) if isinstance(self.scripts, str) else tuple(self.scripts))
        if unknown := [script for script in self.scripts if not _is_script(script)]:
            raise ValueError(f"{unknown[0]!r} is not one of Unicode's scripts, such as Latin, Cyrillic or Greek")

    def _usual_stop_words(self) -> list[str]:
        library = require("stopwords", "text")
        try:
            return list(library.get_stopwords(self.language))
        except library.LanguageNotAvailable:
            raise ValueError(f"there is no stop list for the language {self.language!r}; give your own") from None

    def fold(self, word: str) -> str:
        if self.language in ("tr", "az"):
            word = word.replace("I", "ı").replace("İ", "i")
        return unicodedata.normalize("NFC", word.casefold())

    def reducer(self) -> Callable[[str], str]:
        """The stemmer or lemmatiser. Raises if the language has none."""
        reduce: Callable[[str], str] = str
        try:
            if self.stem:
                reduce = require("Stemmer", "text").Stemmer(self.language).stemWord
            elif self.lemmatize:
                lemmatize = require("simplemma", "text").lemmatize
                reduce = lambda word: lemmatize(word, self.language)  # noqa: E731
            reduce("a")
        except (KeyError, ValueError):
            kind = "stemmer" if self.stem else "lemmatiser"
            raise ValueError(f"there is no {kind} for the language {self.language!r}") from None
        return reduce

    def __call__(self, text: str) -> list[str]:
        return _chunks_of(self).join(text.split()).split()

    def split(self, document: str) -> list[str]:
        """The document's sentences, still raw. A blank line ends one, and a single line break does not."""
        if not self.sentences:
            return [document]
        segment = require("sentencex", "text").segment
        paragraphs = _PARAGRAPH_BREAK.split(document) if "\n" in document else [document]
        return [sentence for text in paragraphs for sentence in segment(self.language, " ".join(text.split()))]

    def apply(self, documents: Iterable[str]) -> tuple[list[str], Counter[str]]:
        """Each document as lines of tokens, or as "" if it is dropped; and what the steps did."""
        chunks, results, tally, seen = _chunks_of(self), [], Counter[str](), Counter[str]()
        unexpected = _unexpected(self.scripts)
        for document in documents:
            if unexpected and unexpected.search(document):
                tally["documents with unexpected characters dropped"] += 1
                results.append("")
                continue
            sentences = [sentence.split() for sentence in self.split(document)]
            for sentence in sentences:
                seen.update(sentence)
            text = "".join(line[:-1] + "\n" for line in map(chunks.join, sentences) if line)
            size = text.count(" ") + text.count("\n")
            if size < max(self.min_words, 1) or size > (self.max_words or size):
                tally[f"{'short' if size < max(self.min_words, 1) else 'long'} documents dropped"] += 1
                text = ""
            results.append(text)
        for chunk in seen.keys() & chunks.changes.keys():
            for step in chunks.changes[chunk]:
                tally[step] += seen[chunk]
        return results, tally


def _is_script(name: str) -> bool:
    import regex

    try:
        return name.replace("_", "").isalpha() and bool(pattern(rf"\p{{Script={name}}}"))
    except regex.error:
        return False


def _unexpected(scripts: tuple[str, ...]) -> Any:
    """Letters of other scripts, control characters, private ones, and the mark of a failed decoding."""
    allowed = "".join(rf"\p{{Script={name}}}" for name in (*scripts, "Common", "Inherited"))
    return scripts and pattern(rf"[^{allowed}]|[\ufffd\x00-\x08\x0e-\x1f\x7f-\x9f]")


class _Chunks(dict[str, str]):
    """For each stretch between spaces: its tokens, each followed by a space. Text repeats, so each is done once."""

    def __init__(self, preparation: Preparation) -> None:
        self.preparation, self.reduce, self.stop_words = preparation, preparation.reducer(), set(preparation.stop_words)
        self.changes: dict[str, list[str]] = {}

    def join(self, chunks: list[str]) -> str:
        return "".join(map(self.__getitem__, chunks))

    def __missing__(self, chunk: str) -> str:
        options, tokens, changes = self.preparation, [], []
        for word in split_words(unicodedata.normalize("NFC", chunk), marks=True):
            folded = options.fold(word)
            if not word[0].isalnum():
                tokens += [word] * options.punctuation
                changes += [WORD_STEPS[0]] * (not options.punctuation)
            elif folded in self.stop_words:
                changes.append(WORD_STEPS[2])
            else:
                token = folded if options.fold_case else word
                reduced = self.reduce(word if options.lemmatize else token)  # capitals tell a lemmatiser much
                reduced = "_".join((options.fold(reduced) if options.fold_case else reduced).split()) or token
                tokens.append(reduced)
                changes += [WORD_STEPS[1]] * (token != word) + [WORD_STEPS[3]] * (reduced != token)
        if changes:
            self.changes[chunk] = changes
        result = self[chunk] = "".join(token + " " for token in tokens)
        return result


@lru_cache(maxsize=2)
def _cached_chunks(preparation: Preparation) -> _Chunks:
    return _Chunks(preparation)


def _chunks_of(preparation: Preparation) -> _Chunks:
    if len(_cached_chunks(preparation)) > CACHED_CHUNKS:
        _cached_chunks.cache_clear()
    return _cached_chunks(preparation)
