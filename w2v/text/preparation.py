"""The steps that turn a raw document into sentences of tokens."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import cast

from w2v.corpus.aliases import Key
from w2v.corpus.joining import Joiner, PhrasePass
from w2v.corpus.sources import steps_of
from w2v.formats.saveable import Fields
from w2v.formats.storable import Storable
from w2v.text.option_checks import checked_pass, checked_scripts, checked_stop_words
from w2v.text.own_tokenizer import Tokenizer, checked_digest, tokenizer_of_saved, tokens_of
from w2v.text.segmenters import Segmenter, segmenter, unwrapped, with_spaces
from w2v.text.sentences import SEGMENTED_CHARACTERS, split_sentences
from w2v.text.word_rules import CURRENT_RULES, FIRST_RULES, WordRules, whole_piece
from w2v.text.word_steps import ChunkCache, lemmatizer, stemmer
from w2v.text.words import pattern

LABEL_PREFIX = "__label__"
TOO_SHORT = "short documents dropped"
TOO_LONG = "long documents dropped"
UNEXPECTED_CHARACTERS = "documents with unexpected characters dropped"
_UNSPACED_SENTENCE_END = re.compile(r"(?<=[。．！？])(?=[^\W\d])")
_TOKEN = re.compile(r"\S+", re.ASCII)


@dataclass(frozen=True)
class Preparation(Storable, kind="Preparation"):
    """The pipeline from text to a model's tokens. Calling it gives the tokens of any text.

    Parameters
    ----------
    language : str, default "en"
        The language's code, for words, sentences, stop words, stems and lemmas.
    sentences : bool, default True
        Split a corpus's documents into sentences. A document with a label is never split.
    fold_case : bool, default True
        Put words in lower case.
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
        In a line of text, a token that starts with this is a classifier's label, and stays as it is.
    tokenize : bool, default True
        If False, the text is tokens with white space between them already, and only the phrases apply.
    phrases : sequence, default ()
        For each pass that joins phrases: its delimiter, its connector words, and the words of each phrase.
        Training fills this in.
    item_separator : str, optional
        Split each line or cell at this string, in place of finding sentences and words. The items are stripped, may
        hold spaces, and are otherwise not changed. A backslash and a `t` stand for a tab.
    tokenizer : callable, optional
        Your own function from a sentence to a list of its words, to which the other steps then apply. A file holds
        only its name, so a loaded preparation needs `with_tokenizer`.
    tokenizer_digest : str, optional
        A digest of what the tokeniser makes of some fixed texts. This is filled in.
    rules : int, default 2
        The version of the rules for splitting words and folding case. A model keeps the one that it was trained with.

    Raises
    ------
    ValueError
        If an option is out of range, or contradicts another.

    Examples
    --------
    >>> Preparation(stem=True)("The cats, running!")
    ['the', 'cat', 'run']
    """

    language: str = "en"
    sentences: bool = True
    fold_case: bool = True
    punctuation: bool = False
    stop_words: bool | Iterable[str] = ()
    stem: bool = False
    lemmatize: bool = False
    min_words: int = 1
    max_words: int | None = None
    unique: bool = False
    scripts: str | Iterable[str] = ()
    label_prefix: str = LABEL_PREFIX
    tokenize: bool = True
    phrases: tuple[PhrasePass, ...] = ()
    item_separator: str | None = None
    tokenizer: Tokenizer | str | None = field(default=None, compare=False)
    tokenizer_digest: str | None = None
    rules: int = CURRENT_RULES

    unsaved_attributes = ("word_steps", "word_rules", "joiners", "_segmenter", "_unexpected_characters")

    def __post_init__(self) -> None:
        if not re.fullmatch("[a-z]{2,3}|zh-hant", self.language):
            raise ValueError(f"the language is a code such as en or de, not {self.language!r}")
        if self.stem and self.lemmatize:
            raise ValueError("choose between stemming and lemmatising")
        if self.max_words is not None and self.max_words < max(self.min_words, 1):
            raise ValueError(f"no document has at least {self.min_words} words and at most {self.max_words}")
        if self.label_prefix.split() != [self.label_prefix]:
            raise ValueError(f"the label prefix must be text without white space, not {self.label_prefix!r}")
        if self.rules not in (FIRST_RULES, CURRENT_RULES):
            raise ValueError(f"this w2v knows versions 1 to {CURRENT_RULES} of the rules for words, not {self.rules!r}")
        self._check_tokenizer()
        self._normalise("stop_words", checked_stop_words(self.stop_words, self.word_rules))
        self._normalise("scripts", checked_scripts(self.scripts))
        self._normalise("phrases", tuple(map(checked_pass, self.phrases)))
        if self.item_separator is not None:
            if not isinstance(self.item_separator, str) or not self.item_separator:
                raise ValueError(f"the item separator is one or more characters, not {self.item_separator!r}")
            self._refuse_word_steps("with an item separator the items stay as they are")
            self._normalise("fold_case", False)
            if self.item_separator == r"\t":  # a tab is hard to type in a shell
                self._normalise("item_separator", "\t")

    def _normalise(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _check_tokenizer(self) -> None:
        if callable(self.tokenizer):
            self._normalise("tokenizer_digest", checked_digest(self.tokenizer, self.tokenizer_digest))
        elif self.tokenizer is None:
            self._normalise("tokenizer_digest", None)
        elif self.tokenizer_digest is None:  # a loaded one is a name with a digest
            raise TypeError(f"the tokeniser is a function from a text to its tokens, not {self.tokenizer!r:.60}")

    def _refuse_word_steps(self, reason: str) -> None:
        steps = {
            "tokenizer": self.tokenizer is not None,
            "punctuation": self.punctuation,
            "stop_words": self.stop_words,
            "stem": self.stem,
            "lemmatize": self.lemmatize,
        }
        asked = [name for name, value in steps.items() if value]
        if asked:
            raise ValueError(f"{reason}, so {asked[0]} would have no effect; leave it out")

    def to_fields(self) -> Fields:
        return super().to_fields() | {"phrases": tuple(map(tuple, self.phrases))}

    def set_fields(self, fields: Fields) -> None:
        super().set_fields(fields)
        self.__post_init__()

    def __repr__(self) -> str:
        shown = [f"{name}={value!r}" for name, value in self.to_fields().items() if name != "phrases"]
        n_phrases = sum(len(phrase_pass.phrases) for phrase_pass in self.phrases)
        return f"Preparation({', '.join(shown)}, phrases=<{n_phrases:,}>)"

    @property
    def splits_words(self) -> bool:
        """Whether text is split into sentences and words, and not just at white space or an item separator."""
        return self.tokenize and self.item_separator is None

    @property
    def splits_at_spaces(self) -> bool:
        """Whether the tokens of a text are those of its chunks between white space, each taken alone."""
        return self.tokenizer is None and self._segmenter is None

    @cached_property
    def word_rules(self) -> WordRules:
        """The rules for splitting words and folding case."""
        return WordRules(self.language, self.rules)

    @cached_property
    def _segmenter(self) -> Segmenter | None:
        return None if self.rules == FIRST_RULES else segmenter(self.language)

    @cached_property
    def word_steps(self) -> "Preparation":
        """This preparation without its phrases."""
        return replace(self, phrases=())

    @cached_property
    def joiners(self) -> tuple[Joiner, ...]:
        """What joins the phrases of each pass."""
        return tuple(phrase_pass.joiner() for phrase_pass in self.phrases)

    @cached_property
    def _unexpected_characters(self) -> re.Pattern[str]:
        """Letters of other scripts, control characters, private ones, and the mark of a failed decoding."""
        allowed = "".join(rf"\p{{Script={name}}}" for name in (*self.scripts, "Common", "Inherited"))
        return pattern(rf"[^{allowed}]|[\ufffd\x00-\x08\x0e-\x1f\x7f-\x9f]")

    def for_tokens(self, reason: str) -> "Preparation":
        """Return this preparation for documents that are tokens already: just its filters and its phrases.

        Parameters
        ----------
        reason : str
            Why they are tokens, for the message.

        Raises
        ------
        ValueError
            If it has a step, such as stemming, that would then be passed over.
        """
        self._refuse_word_steps(reason)
        return replace(self, tokenize=False)

    def with_tokenizer(self, tokenizer: Tokenizer) -> "Preparation":
        """Return a loaded preparation with its tokeniser again.

        Parameters
        ----------
        tokenizer : callable
            The function that the model was trained with.

        Raises
        ------
        ValueError
            If it had no tokeniser of the user's, or had one that split text otherwise.
        """
        if self.tokenizer is None:
            raise ValueError("this model's words were made by w2v's own rules, so it takes no tokeniser")
        return replace(self, tokenizer=tokenizer)

    def check_usable(self) -> None:
        """Raise now what preparing a text would, for want of a stemmer, a lemmatiser, a segmenter or a tokeniser."""
        self.reducer()
        if self.splits_words and not self.splits_at_spaces:
            self._chunks("")

    def starts_with_phrases_of(self, other: "Preparation") -> bool:
        """Return whether this preparation's first passes of phrases are all those of another.

        Parameters
        ----------
        other : Preparation
            The other.
        """
        return self.phrases[: len(other.phrases)] == other.phrases

    def fold(self, word: str) -> str:
        """Return a word after the language's case folding.

        Parameters
        ----------
        word : str
            The word.
        """
        return self.word_rules.fold(word)

    def reducer(self) -> Callable[[str], str]:
        """Return the stemmer or the lemmatiser, or a function that changes nothing.

        Raises
        ------
        ValueError
            If the language has none.
        """
        if self.stem:
            return stemmer(self.language)
        if self.lemmatize:
            return lemmatizer(self.language)
        return str

    def __call__(self, text: str) -> list[str]:
        """Return the tokens of a text, with its phrases joined.

        Parameters
        ----------
        text : str
            The text, which is taken as one sentence.
        """
        return self.join(self.words(text))

    def words(self, text: str) -> list[str]:
        """Return the tokens of a text, before phrases are joined.

        Parameters
        ----------
        text : str
            The text, which is taken as one sentence.
        """
        if self.item_separator is not None:
            items = map(str.strip, text.split(self.item_separator))
            return [item for item in items if item]
        if not self.tokenize:
            return _TOKEN.findall(text)
        return self.chunk_cache().join(self._chunks(text)).split()

    def _chunks(self, text: str, keeps_labels: bool = True) -> list[str]:
        """Return the parts of a text that are each prepared alone. Labels are neither segmented nor tokenised."""
        if self.splits_at_spaces:
            return text.split()
        labels = []
        if keeps_labels and self.label_prefix in text:
            labels = [chunk for chunk in text.split() if chunk.startswith(self.label_prefix)]
            text = " ".join(chunk for chunk in text.split() if not chunk.startswith(self.label_prefix))
        if self.tokenizer is None:
            return labels + with_spaces(text, cast(Segmenter, self._segmenter)).split()
        tokenizer = self.tokenizer
        if isinstance(tokenizer, str):
            tokenizer = tokenizer_of_saved(tokenizer, self.tokenizer_digest)
        return labels + (tokens_of(tokenizer, text) if text else [])

    def chunk_cache(self) -> ChunkCache:
        """Return the mapping from any chunk of text between white space to its tokens, each followed by a space."""
        return _chunk_cache(self.word_steps, True)

    def words_of_chunks(self, chunks: Iterable[str]) -> Iterator[list[str]]:
        """Yield what `words` makes of each of many chunks, for a preparation that splits words.

        Parameters
        ----------
        chunks : iterable of str
            Texts without white space.
        """
        return map(str.split, map(self.chunk_cache().__getitem__, chunks))

    def join(self, tokens: list[Key]) -> list[Key]:
        """Return the tokens of one sentence, with the phrases among them joined.

        Parameters
        ----------
        tokens : list
            The tokens, which are not changed.
        """
        for joiner in self.joiners:
            tokens = joiner.matcher.join(tokens)
        return tokens

    def split(self, document: str) -> list[str]:
        """Return a document's sentences, still raw.

        Parameters
        ----------
        document : str
            The text. A blank line ends a sentence, and a single line break does not.
        """
        if not self.sentences or self.item_separator is not None:
            return [document]
        if self.rules == FIRST_RULES:
            return split_sentences(document, self.language)
        if not self.splits_at_spaces:
            document = unwrapped(document)
        if len(document) > SEGMENTED_CHARACTERS and not self.splits_at_spaces:
            document = _UNSPACED_SENTENCE_END.sub(" ", document)  # a long text is taken in windows that end at spaces
        return split_sentences(document, self.language, keep_web_tokens=True)

    def reason_to_drop(self, document: str, n_tokens: int | None = None) -> str | None:
        """Return why a filter drops a document, as the report words it, or None if none does.

        Parameters
        ----------
        document : str
            Its raw text.
        n_tokens : int, optional
            How many tokens it has. Without this, only its characters are judged.
        """
        if self.scripts and self._unexpected_characters.search(document):
            return UNEXPECTED_CHARACTERS
        return None if n_tokens is None else self._size_problem(n_tokens)

    def _size_problem(self, n_tokens: int) -> str | None:
        if self.min_words > 1 and n_tokens < self.min_words:
            return TOO_SHORT
        if self.max_words is not None and n_tokens > self.max_words:
            return TOO_LONG
        return None

    def apply(
        self, documents: Iterable[str], labels: Sequence[str] | None = None
    ) -> tuple[list[str | None], Counter[str]]:
        """Split documents into sentences and words, and put them through every step but the phrases.

        Parameters
        ----------
        documents : iterable of str
            The raw texts.
        labels : sequence of str, optional
            What to put before each document: its labels, each followed by a space. If this is given, no word of a
            document is taken for a label.

        Returns
        -------
        texts : list of str or None
            Each document as lines of tokens. It is None if a filter drops it, and "" if it just has no words.
        tally : Counter
            How often each step acted.

        Raises
        ------
        ValueError
            If the preparation has an item separator, since a line of tokens cannot hold items with spaces.
        """
        if self.item_separator is not None:
            raise ValueError("items may hold spaces, so they cannot be lines of tokens; call the preparation itself")
        cache = _chunk_cache(self.word_steps, labels is None)
        texts: list[str | None] = []
        tally = Counter[str]()
        chunk_counts = Counter[str]()
        for index, document in enumerate(documents):
            text = None
            reason = self.reason_to_drop(document)
            if reason is None:
                text, n_tokens = self._lines(document, None if labels is None else labels[index], cache, chunk_counts)
                reason = self._size_problem(n_tokens)
            if reason is not None:
                text = None
            if not text:
                tally[reason or TOO_SHORT] += 1
            texts.append(text)
        return texts, tally + cache.tally(chunk_counts)

    def _lines(
        self, document: str, labels: str | None, cache: ChunkCache, chunk_counts: Counter[str]
    ) -> tuple[str, int]:
        """Return a document as lines of tokens, and how many of those are not labels."""
        if labels is not None:
            n_labels = labels.count(" ")
        elif self.label_prefix in document:
            n_labels = sum(chunk.startswith(self.label_prefix) for chunk in document.split())
        else:
            n_labels = 0
        sentences = [document] if n_labels > 0 else self.split(document)

        text = ""
        for sentence in sentences:
            chunks = self._chunks(sentence, labels is None)
            chunk_counts.update(chunks)
            line = (labels or "") + cache.join(chunks)
            if line:
                text += line[:-1] + "\n"
        return text, text.count(" ") + text.count("\n") - n_labels


def preparation_of(corpus: object) -> Preparation | None:
    """Return the steps that made the tokens of any corpus, or None if they are unknown or changed no token."""
    steps = cast(Preparation | None, steps_of(corpus))
    if steps is None or not (steps.tokenize or steps.phrases):
        return None
    return steps


@lru_cache(maxsize=2)
def _latest_chunk_cache(preparation: Preparation, keeps_labels: bool) -> ChunkCache:
    return ChunkCache(
        rules=preparation.word_rules,
        split=preparation.word_rules.pieces if preparation.tokenizer is None else lambda token: [whole_piece(token)],
        fold_case=preparation.fold_case,
        punctuation=preparation.punctuation,
        stop_words=cast(tuple[str, ...], preparation.stop_words),
        reduce=preparation.reducer(),
        lemmatize=preparation.lemmatize,
        label_prefix=preparation.label_prefix,
        keeps_labels=keeps_labels,
    )


def _chunk_cache(preparation: Preparation, keeps_labels: bool) -> ChunkCache:
    cache = _latest_chunk_cache(preparation, keeps_labels)
    if not cache.is_full:
        return cache
    _latest_chunk_cache.cache_clear()
    return _latest_chunk_cache(preparation, keeps_labels)
