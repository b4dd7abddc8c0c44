"""Cutting a corpus into blocks: the stretches of text that resampling keeps whole.

The lines of one novel share its names, subject and style, so they are not independent evidence about a word. Long runs
of consecutive text come much closer to that, and whole files closer still.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from w2v.corpus.cohesion import find_stretches
from w2v.corpus.encoded import END

FEWEST_WHOLE_PIECES = 9
"""Fewer files or documents than this have too few re-splits to give a small p-value, so they are divided."""
FEWEST_SEPARATE_PIECES = 1.5
"""Under this, one file or document is nearly all of the corpus."""
NEAR_SHARE = 1 / 6
"""Two blocks may be parts of one long document if they are no further apart than this share of their corpus."""
FEWEST_STRETCHES = 4
"""Fewer are so long that many parts of one are not near each other, and so would pass for separate evidence."""
LONG_STRETCH = 4
"""In blocks. Shorter stretches arise by chance."""

Unit = Literal["files", "documents", "tokens"]


class OutlinedText(NamedTuple):
    """The tokens of a corpus, with the offsets at which its pieces start and at which the last one ends."""

    tokens: np.ndarray
    file_bounds: np.ndarray
    document_bounds: np.ndarray
    """Those of its lines, paragraphs, rows or token lists."""


@dataclass(frozen=True, eq=False)
class Blocks:
    """The blocks of one corpus, in the order of its text."""

    tokens: list[np.ndarray]
    """The tokens of each block. The last of them need not end a sentence."""
    unit: Unit
    """What a block has a whole number of."""
    are_near: np.ndarray
    """For each two blocks, whether they may be parts of one document. A block is near itself."""
    n_long_texts: int
    """If the corpus is mostly a few files, documents or stretches on one subject, their number. Otherwise 0."""

    def __len__(self) -> int:
        return len(self.tokens)

    def __str__(self) -> str:
        content = "consecutive text" if self.unit == "tokens" else f"whole, consecutive {self.unit}"
        return f"{self.n_tokens:,} tokens in {len(self)} blocks of {content}"

    @property
    def n_tokens(self) -> int:
        """The number of tokens in all the blocks."""
        return sum(map(len, self.tokens))


def joined(blocks: list[np.ndarray]) -> np.ndarray:
    """Return a copy of some blocks' tokens, one after another. The end of a block ends a sentence."""
    tokens = np.concatenate(blocks)
    ends = np.cumsum([len(block) for block in blocks], dtype=np.int64)
    tokens[ends - 1] |= END
    return tokens


def _effective_count(bounds: np.ndarray) -> float:
    """The number of equal pieces that would hold as much evidence as these unequal ones."""
    shares = np.diff(bounds) / bounds[-1]
    return float(1 / np.sum(shares**2))


def _even_cuts(bounds: np.ndarray, n_blocks: int) -> np.ndarray:
    """Choose among the bounds those that give blocks of about equal size."""
    last = len(bounds) - 1
    places = [0]
    for n_left in range(min(n_blocks, last), 1, -1):
        start = bounds[places[-1]]
        wanted = start + (bounds[last] - start) / n_left
        place = int(bounds.searchsorted(math.ceil(wanted)))
        if wanted - bounds[place - 1] < bounds[place] - wanted:
            place -= 1
        latest = last - n_left + 1  # which leaves a piece for each later block
        places.append(min(max(place, places[-1] + 1), latest))
    cuts: np.ndarray = bounds[[*places, last]]
    return cuts


def _share_a_piece(cuts: np.ndarray, piece_bounds: np.ndarray) -> np.ndarray:
    """For each two blocks, whether their middles lie in the same piece."""
    middles = (cuts[:-1] + cuts[1:]) // 2
    pieces = piece_bounds.searchsorted(middles, side="right")
    are_same: np.ndarray = pieces[:, None] == pieces
    return are_same


def _count_long_stretches(blocks: list[np.ndarray]) -> int:
    """The number of runs of blocks that have a vocabulary of their own, if they are few and long. Otherwise 0."""
    bounds = find_stretches(blocks)
    if _effective_count(bounds) < min(FEWEST_STRETCHES, len(blocks) / LONG_STRETCH):
        return len(bounds) - 1
    return 0


def cut_into_blocks(text: OutlinedText, n_blocks: int) -> Blocks:
    """Cut a corpus that is not empty into at most `n_blocks` blocks.

    Files stay whole if there are enough of them, and otherwise documents do if there are enough of those.
    """
    file_bounds = np.unique(text.file_bounds)
    document_bounds = np.unique(text.document_bounds)
    unit: Unit
    if _effective_count(file_bounds) >= FEWEST_WHOLE_PIECES:
        unit = "files"
        cuts = _even_cuts(file_bounds, n_blocks)
        divided_levels = []
    elif _effective_count(document_bounds) >= FEWEST_WHOLE_PIECES:
        unit = "documents"
        cuts = _even_cuts(document_bounds, n_blocks)
        divided_levels = [file_bounds]
    else:
        unit = "tokens"
        cuts = np.unique(np.linspace(0, len(text.tokens), n_blocks + 1).astype(np.int64))
        divided_levels = [file_bounds, document_bounds]

    tokens = [text.tokens[start:stop] for start, stop in pairwise(cuts)]
    numbers = np.arange(len(tokens))
    are_near = np.abs(numbers[:, None] - numbers) <= round(NEAR_SHARE * len(numbers))
    for bounds in divided_levels:
        if _effective_count(bounds) >= FEWEST_SEPARATE_PIECES:
            return Blocks(tokens, unit, are_near | _share_a_piece(cuts, bounds), len(bounds) - 1)
    return Blocks(tokens, unit, are_near, _count_long_stretches(tokens))
