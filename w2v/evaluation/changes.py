"""What `w2v.change` returns."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import IO, Literal

from w2v.files import PathLike, writing
from w2v.formats.spreadsheets import csv_bytes
from w2v.vectors import Key, KeyedVectors

Verdict = Literal["changed", "unconfirmed", "no evidence", "too clustered", "too rare", "absent"]
SIGNIFICANT_DIGITS = 4


@dataclass(frozen=True)
class WordChange:
    """The evidence that one word's meaning has changed. The numbers are NaN if the word could not be tested.

    Attributes
    ----------
    word : key
        The word.
    old_count, new_count : int
        How often it occurs in each corpus, less any repeated sentences.
    verdict : str
        "changed" if `adjusted_p` is at most the false discovery rate, and otherwise "no evidence". It is "unconfirmed"
        instead of "changed" if a corpus seems to be a few long texts, or shuffled. A word is not tested if it is
        "absent" from a corpus, "too rare" in one, or "too clustered" in a few blocks of one.
    effect : float
        `shift` less `noise`: about 0 for the same use, and at most about 1 for unrelated uses.
    shift : float
        1 - the cosine between its mean contexts in the two corpora.
    noise : float
        The shift to expect from sampling alone.
    p : float
        The share of random re-splits that show as much of a shift as the real split.
    adjusted_p : float
        `p`, adjusted for the number of words that were tested.
    before, after : tuple of keys
        The words that are used most like it in the old corpus, and in the new.
    """

    word: Key
    old_count: int
    new_count: int
    verdict: Verdict
    effect: float = math.nan
    shift: float = math.nan
    noise: float = math.nan
    p: float = math.nan
    adjusted_p: float = math.nan
    before: tuple[Key, ...] = ()
    after: tuple[Key, ...] = ()


def _cell(value: object) -> object:
    if isinstance(value, tuple):
        return ", ".join(map(str, value))
    if isinstance(value, float):
        return None if math.isnan(value) else float(f"{value:.{SIGNIFICANT_DIGITS}g}")
    return value


@dataclass(frozen=True, eq=False)
class Changes:
    """The words that `w2v.change` compared. Iterating gives a `WordChange` for each, and `changes["mouse"]` gives one.

    Attributes
    ----------
    words : sequence of WordChange
        Named words are in the order given. Otherwise the changed or unconfirmed words come first, from the largest
        effect, and then the other tested words, from the smallest p-value.
    old, new : KeyedVectors
        The mean context of each word in each corpus. The two share one space, so they need no aligning.
    fdr : float
        The false discovery rate: the share of "changed" verdicts that may be expected to be wrong, at most.
    method : str
        Sentences that say what was done and what limits the results, for a paper's section on methods.
    """

    words: Sequence[WordChange] = field(repr=False)
    old: KeyedVectors = field(repr=False)
    new: KeyedVectors = field(repr=False)
    fdr: float
    method: str = field(repr=False)

    def __repr__(self) -> str:
        n_unconfirmed = sum(change.verdict == "unconfirmed" for change in self.words)
        unconfirmed = f", {n_unconfirmed:,} unconfirmed" if n_unconfirmed else ""
        return f"Changes<{len(self.changed):,} of {self.n_tested:,} tested words changed{unconfirmed}>"

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[WordChange]:
        return iter(self.words)

    def __getitem__(self, word: Key) -> WordChange:
        for key in (word, self.old.prepared_key(word)):
            for change in self.words:
                if change.word == key:
                    return change
        raise KeyError(f"{word!r:.80} was not compared; name it in `words` to learn why")

    def __contains__(self, word: Key) -> bool:
        keys = (word, self.old.prepared_key(word))
        return any(change.word in keys for change in self.words)

    @property
    def changed(self) -> list[WordChange]:
        """The words whose verdict is "changed"."""
        return [change for change in self.words if change.verdict == "changed"]

    @property
    def n_tested(self) -> int:
        """The number of words that have a p-value."""
        return sum(not math.isnan(change.p) for change in self.words)

    def records(self) -> list[dict[str, object]]:
        """Return a dict for each word, as `pandas.DataFrame` and `json.dump` take them."""
        return [asdict(change) for change in self.words]

    def to_csv(self, path: PathLike | IO[bytes]) -> None:
        """Write a table with a row for each word.

        Parameters
        ----------
        path : path or binary file
            Where to write it.
        """
        records = self.records()
        rows = [[_cell(value) for value in record.values()] for record in records]
        with writing(path) as stream:
            stream.write(csv_bytes([list(records[0]), *rows]))
