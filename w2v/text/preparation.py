"""The steps that turn a raw document into sentences of tokens."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from w2v.corpus.joining import Joiner, PhrasePass
from w2v.corpus.sources import Source
from w2v.extras import require
from w2v.text.words import pattern, split_words

CACHED_CHUNKS = 500_000
WORD_STEPS = "punctuation marks removed", "words case-folded", "stop words removed", "words stemmed or lemmatised"
TOKEN_OPTIONS = "language", "fold_case", "punctuation", "stop_words", "stem", "lemmatize"
"""The options that decide how a word is spelt. The others choose documents and sentences."""
LABEL_PREFIX = "__label__"
SEGMENTED_CHARACTERS = 20_000
_TOKEN = re.compile(r"\S+", re.ASCII)
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")


class _Compiled:
    """Room for what a preparation builds on first use. Slots keep that out of its saved fields."""

    __slots__ = ("_joiners", "_word_steps")
    _joiners: tuple[Joiner, ...]
    _word_steps: "Preparation"


@dataclass(frozen=True)
class Preparation(_Compiled):
    """The pipeline from text to a model's tokens. Calling it gives the tokens of any text.

    Parameters
    ----------
    language : str, default "en"
        The language's code, for sentences, stop words, stems and lemmas.
    sentences : bool, default True
        Split a corpus's documents into sentences. A document with a label is never split.
    fold_case : bool, default True
        Apply Unicode's case folding.
    punctuation : bool, default False
        Keep punctuation marks and symbols, as tokens of their own.
    stop_words : bool or iterable of str, default ()
        The words to remove, or True for the language's list.
    stem, lemmatize : bool, default False
        Reduce each word to its Snowball stem, or to its dictionary form.
    min_words, max_words : int, default 1 and None
        Drop a corpus's documents that have fewer or more tokens left.
    unique : bool, default False
        Drop a document whose tokens an earlier one had.
    scripts : str or iterable of str, default ()
        Drop documents with letters of other scripts than these, or with control characters.
    label_prefix : str, default "__label__"
        A token that starts with this is a classifier's label, and stays as it is.
    tokenize : bool, default True
        If False, the text is tokens with white space between them already, and only the phrases apply.
    phrases : sequence, default ()
        For each pass that joins phrases: its delimiter, its connector words, and the words of each phrase.
        Training fills this in.

    Examples
    --------
    >>> Preparation(stem=True)("The cats, running!")
    ['the', 'cat', 'run']
    """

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
    label_prefix: str = LABEL_PREFIX
    tokenize: bool = True
    phrases: tuple[PhrasePass, ...] = ()
    item_separator: str | None = None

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
        if self.label_prefix.split() != [self.label_prefix]:
            raise ValueError(f"the label prefix must be text without white space, not {self.label_prefix!r}")
        object.__setattr__(self, "phrases", tuple(map(_checked_pass, self.phrases)))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)

    def __repr__(self) -> str:
        shown = [f"{name}={value!r}" for name, value in vars(self).items() if name != "phrases"]
        count = sum(len(phrase_pass.phrases) for phrase_pass in self.phrases)
        return f"Preparation({', '.join(shown)}, phrases=<{count:,}>)"

    @property
    def word_steps(self) -> "Preparation":
        """This preparation without its phrases."""
        if not self.phrases:
            return self
        try:
            return self._word_steps
        except AttributeError:
            object.__setattr__(self, "_word_steps", replace(self, phrases=()))
            return self._word_steps

    @property
    def joiners(self) -> tuple[Joiner, ...]:
        """What joins the phrases of each pass."""
        try:
            return self._joiners
        except AttributeError:
            object.__setattr__(self, "_joiners", tuple(phrase_pass.joiner() for phrase_pass in self.phrases))
            return self._joiners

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
        return self.join(self.words(text))

    def words(self, text: str) -> list[str]:
        """The tokens of a text, before phrases are joined."""
        if not self.tokenize:
            return _TOKEN.findall(text)
        return _chunks_of(self.word_steps).join(text.split()).split()

    def join(self, tokens: list[Any]) -> list[Any]:
        """The tokens of one sentence, with the phrases among them joined."""
        for joiner in self.joiners:
            tokens = joiner.matcher.join(tokens)
        return tokens

    def split(self, document: str) -> list[str]:
        """The document's sentences, still raw. A blank line ends one, and a single line break does not."""
        if not self.sentences:
            return [document]
        paragraphs = _PARAGRAPH_BREAK.split(document) if "\n" in document else [document]
        return [sentence for text in paragraphs for sentence in _segment(self.language, " ".join(text.split()))]

    def _count_labels(self, document: str) -> int:
        if self.label_prefix not in document:
            return 0
        return sum(chunk.startswith(self.label_prefix) for chunk in document.split())

    def apply(self, documents: Iterable[str]) -> tuple[list[str | None], Counter[str]]:
        """Each document as lines of tokens, before phrases are joined; and what the steps did.

        A document is None if a filter drops it, and "" if it just has no words.
        """
        chunks = _chunks_of(self.word_steps)
        results: list[str | None] = []
        tally = Counter[str]()
        seen = Counter[str]()
        unexpected = _unexpected(self.scripts)
        for document in documents:
            if unexpected and unexpected.search(document):
                tally["documents with unexpected characters dropped"] += 1
                results.append(None)
                continue
            labels = self._count_labels(document)
            sentences = [sentence.split() for sentence in ([document] if labels else self.split(document))]
            for sentence in sentences:
                seen.update(sentence)
            text = "".join(line[:-1] + "\n" for line in map(chunks.join, sentences) if line)
            size = text.count(" ") + text.count("\n") - labels
            if self.min_words > 1 and size < self.min_words:
                tally["short documents dropped"] += 1
                results.append(None)
            elif self.max_words is not None and size > self.max_words:
                tally["long documents dropped"] += 1
                results.append(None)
            else:
                if not text:
                    tally["short documents dropped"] += 1
                results.append(text)
        for chunk in seen.keys() & chunks.changes.keys():
            for step in chunks.changes[chunk]:
                tally[step] += seen[chunk]
        return results, tally


def _checked_pass(plain: Any) -> PhrasePass:
    """A pass of phrases, from itself or from the lists that a file holds."""
    if isinstance(plain, PhrasePass):
        return plain
    delimiter, connectors, phrases = plain
    checked = PhrasePass(delimiter, tuple(connectors), tuple(map(tuple, phrases)))
    strings = [delimiter, *connectors, *(word for words in phrases for word in words)]
    if not all(isinstance(string, str) for string in strings) or any(len(words) < 2 for words in phrases):
        raise ValueError("each phrase must be two or more words, and they and the delimiter must be strings")
    return checked


def _segment(language: str, text: str) -> Iterator[str]:
    """The sentences of a text whose only white space is single spaces.

    The segmenter's time grows with the square of the length, so it sees a long text in windows. Each window starts
    with the last sentence of the one before, which may go on.
    """
    segment = require("sentencex", "text").segment
    start = 0
    unfinished: list[str] = []  # the beginning of a sentence that fills whole windows
    while True:
        stop = text.find(" ", start + SEGMENTED_CHARACTERS)
        sentences = segment(language, text[start:stop] if stop >= 0 else text[start:])
        if stop >= 0 and len(sentences) < 2:
            cut = text.find(" ", start + SEGMENTED_CHARACTERS // 2) + 1
            unfinished.append(text[start:cut])
            start = cut
            continue
        if unfinished:
            sentences[0] = "".join([*unfinished, sentences[0]])
            unfinished.clear()
        if stop < 0:
            yield from sentences
            return
        yield from sentences[:-1]
        start = max(text.rfind(sentences[-1].strip(), start, stop), start + 1)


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
        if chunk.startswith(options.label_prefix):
            result = self[chunk] = chunk + " "
            return result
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


def preparation_of(corpus: object) -> Preparation | None:
    """Return the steps that made the tokens of any corpus, if they are known."""
    return corpus.preparation if isinstance(corpus, Source) else None
