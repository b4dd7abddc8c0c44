"""The steps of a preparation that act on single words, with a cache, since text repeats."""

from collections import Counter
from collections.abc import Callable, Collection

from w2v.extras import require
from w2v.text.word_rules import Kind, Piece, WordRules

MARK_REMOVED = "punctuation marks removed"
CASE_FOLDED = "words case-folded"
STOP_WORD_REMOVED = "stop words removed"
REDUCED = "words stemmed or lemmatised"
MOST_CACHED_CHUNKS = 500_000
MOST_CACHED_CHARACTERS = 10_000_000
"""A crawl has chunks, such as encoded pictures, so long that a few of them would fill the memory."""


def usual_stop_words(language: str) -> list[str]:
    """Return the language's stop list."""
    library = require("stopwords", "text")
    try:
        return list(library.get_stopwords(language.partition("-")[0]))
    except library.LanguageNotAvailable:
        raise ValueError(f"there is no stop list for the language {language!r}; give your own") from None


def stemmer(language: str) -> Callable[[str], str]:
    """Return the language's Snowball stemmer."""
    try:
        return require("Stemmer", "text").Stemmer(language, 0).stemWord  # its own cache only costs time
    except (KeyError, ValueError):
        raise ValueError(f"there is no stemmer for the language {language!r}") from None


def lemmatizer(language: str) -> Callable[[str], str]:
    """Return a function that gives a word's dictionary form."""
    library = require("simplemma", "text")

    def lemmatize(word: str) -> str:
        return library.lemmatize(word, language)

    try:
        lemmatize("a")
    except (KeyError, ValueError):
        raise ValueError(f"there is no lemmatiser for the language {language!r}") from None
    return lemmatize


def without_prefix(token: str, label_prefix: str) -> str:
    """Return a token of a text such that no classifier can take it for a label. It may be empty."""
    while token.startswith(label_prefix):
        token = token.removeprefix(label_prefix)
    return token


class ChunkCache(dict[str, str]):
    """For each chunk of text between spaces: its tokens, each followed by a space.

    `split` gives a chunk's pieces, and most other arguments are the options of `Preparation`. With `keeps_labels`, a
    chunk that starts with the label prefix stays as it is. Without, it is a word like any other, and no token starts
    with the prefix.
    """

    def __init__(
        self,
        *,
        rules: WordRules,
        split: Callable[[str], list[Piece]],
        fold_case: bool,
        punctuation: bool,
        stop_words: Collection[str],
        reduce: Callable[[str], str],
        lemmatize: bool,
        label_prefix: str,
        keeps_labels: bool,
    ) -> None:
        self.rules = rules
        self.split = split
        self.fold_case = fold_case
        self.punctuation = punctuation
        self.stop_words = set(stop_words)
        self.reduce = reduce
        self.lemmatize = lemmatize
        self.label_prefix = label_prefix
        self.keeps_labels = keeps_labels
        self.changes: dict[str, list[str]] = {}
        """For each chunk that changed, the steps that acted on it."""
        self.is_full = False
        """Whether it is time to take a new cache in place of this one."""
        self._n_characters = 0

    def join(self, chunks: list[str]) -> str:
        """Return the tokens of all these chunks, each followed by a space."""
        return "".join(map(self.__getitem__, chunks))

    def tally(self, chunk_counts: Counter[str]) -> Counter[str]:
        """Return how often each step acted on chunks that have been looked up, each so many times."""
        tally = Counter[str]()
        for chunk in chunk_counts.keys() & self.changes.keys():
            for step in self.changes[chunk]:
                tally[step] += chunk_counts[chunk]
        return tally

    def __missing__(self, chunk: str) -> str:
        is_label = self.keeps_labels and chunk.startswith(self.label_prefix)
        tokens = [chunk] if is_label else self._tokens(chunk)
        result = "".join(token + " " for token in tokens if token)
        self[chunk] = result
        self._n_characters += len(chunk)
        if len(self) > MOST_CACHED_CHUNKS or self._n_characters > MOST_CACHED_CHARACTERS:
            self.is_full = True
        return result

    def _tokens(self, chunk: str) -> list[str]:
        tokens = []
        changes: list[str] = []
        for text, kind in self.split(chunk):
            if kind is Kind.WORD:
                tokens.append(self._spell(text, changes))
            elif kind is Kind.NAME and self.fold_case:
                tokens.append(self.rules.fold(text))
            elif kind is not Kind.MARK or self.punctuation:
                tokens.append(text)
            else:
                changes.append(MARK_REMOVED)
        if changes:
            self.changes[chunk] = changes
        if self.keeps_labels:
            return tokens
        return [without_prefix(token, self.label_prefix) for token in tokens]

    def _spell(self, word: str, changes: list[str]) -> str:
        """Return a word's token, which is empty for a stop word, and note the steps that acted."""
        folded = self.rules.fold(word)
        if folded in self.stop_words:
            changes.append(STOP_WORD_REMOVED)
            return ""
        token = folded if self.fold_case else word
        if token != word:
            changes.append(CASE_FOLDED)

        reduced = self.reduce(word if self.lemmatize else token)  # capitals tell a lemmatiser much
        if self.fold_case:
            reduced = self.rules.fold(reduced)
        reduced = "_".join(reduced.split()) or token
        if reduced != token:
            changes.append(REDUCED)
        return reduced
