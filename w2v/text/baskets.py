"""Noticing lists of items, such as `milk, brown bread`, that were split at white space by mistake."""

from dataclasses import dataclass

import numpy as np

from w2v.corpus.aliases import AnyCorpus
from w2v.corpus.collecting import Pruning
from w2v.corpus.encoded import END, RARE, Corpus
from w2v.corpus.text_files import TextFiles
from w2v.records import RecordError, Remedy
from w2v.text.unspaced import find_unspaced, unspaced_error

SEPARATORS = ",", ";", "|"
SENTENCE_ENDINGS = ".", "!", "?"
SAMPLE_TOKENS = 4096
FEWEST_SEPARATORS = 10
ATTACHED_FRACTION = 0.4
"""A comma follows under a tenth of the words of prose, and about half of those in lists of two-word items."""
AS_IT_IS = Remedy("to take the tokens as they are", "input_format", "text")


@dataclass(frozen=True)
class Baskets:
    """The evidence that a corpus is lists of items."""

    separator: str
    problem: str

    def error(self, can_split: bool) -> RecordError:
        """Return the error that refuses the corpus."""
        if not can_split:
            advice = f"split the lines first, with `w2v prepare --item-separator {self.separator!r}`"
            return RecordError(f"{self.problem}; {advice}", AS_IT_IS)
        return RecordError(self.problem, Remedy("to split the lines there", "item_separator", self.separator), AS_IT_IS)


def find_baskets(corpus: Corpus) -> Baskets | None:
    """Return the evidence if the corpus plainly is lists of items. Tokens from all over it are looked at."""
    if len(corpus.tokens) <= SAMPLE_TOKENS:
        positions = np.arange(len(corpus.tokens))
    else:
        positions = np.sort(np.random.default_rng(0).integers(len(corpus.tokens), size=SAMPLE_TOKENS))
    tokens = corpus.tokens[positions]
    ends_line = tokens >= END
    # The token before the first is the last, which ends a line too.
    starts_line = corpus.tokens[positions - 1] >= END

    inner = _strings(corpus, tokens[~ends_line])
    last = _strings(corpus, tokens[ends_line])
    alone = _strings(corpus, tokens[starts_line & ends_line])
    if 2 * sum(token.endswith(SENTENCE_ENDINGS) for token in last) > len(last):
        return None
    all_text = "".join(inner + last)
    for separator in SEPARATORS:
        if separator not in all_text:
            continue
        attached = [token for token in inner if token.endswith(separator) and token != separator]
        if len(attached) >= max(ATTACHED_FRACTION * len(inner), FEWEST_SEPARATORS):
            twins = f"{attached[0]!r:.40} and {attached[0][:-1]!r:.40} would be different words"
            return Baskets(separator, f"the lines look like lists with {separator!r} between items, so {twins}")
        lists = [token for token in inner + last if separator in token.strip(separator)]
        are_whole_lines = sum(separator in token for token in alone) >= len(last) / 2
        # Items with spaces make several tokens of a line. Tagged words such as duck|NOUN are no lists.
        are_common = len(lists) >= ATTACHED_FRACTION * (len(inner) + len(last))
        if len(lists) >= FEWEST_SEPARATORS and (are_whole_lines or (are_common and separator != "|")):
            example = f"{lists[0]!r:.40} would be one word"
            return Baskets(separator, f"the lines look like lists with {separator!r} between items, so {example}")
    return None


def _strings(corpus: Corpus, tokens: np.ndarray) -> list[str]:
    keys = corpus.encoder.keys((tokens & ~END).astype(np.int64))
    return [key for key in keys if isinstance(key, str) and key != RARE]


def refuse_baskets(corpus: Corpus, can_split: bool = True) -> None:
    """Raise RecordError if the corpus plainly is lists of items that were split at white space.

    `can_split` says whether the caller has the option `item_separator`.
    """
    baskets = find_baskets(corpus)
    if baskets is not None:
        raise baskets.error(can_split)


class _CheckedFiles(TextFiles):
    """Text files that are refused, once they have been counted, if they are lists of items or unspaced text."""

    allows_unspaced = False

    def encode(self, threads: int, pruning: Pruning | None = None) -> Corpus:
        corpus = super().encode(threads, pruning)
        language = None if self.allows_unspaced else find_unspaced(corpus)
        if language is not None:
            raise unspaced_error(language, AS_IT_IS)
        refuse_baskets(corpus)
        return corpus


def refusing_baskets(corpus: AnyCorpus, allow_unspaced: bool = False) -> AnyCorpus:
    """Return the corpus, such that reading it refuses baskets and unspaced text in files of no named format."""
    if type(corpus) is not TextFiles or corpus.input_format is not None:
        return corpus
    checked = _CheckedFiles([], corpus.encoding)
    checked.files = corpus.files
    checked.allows_unspaced = allow_unspaced
    checked.started = corpus.started
    return checked.shard(corpus.rank, corpus.ranks)
