"""Joining known phrases: in sentences, in the encoded corpus, and in text."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from w2v.corpus._encoder import Encoder, from_keys
from w2v.corpus._pairs import Matcher
from w2v.corpus.aliases import Key
from w2v.corpus.encoded import BATCH_TOKENS, END, Corpus, covered
from w2v.corpus.memory import ArrayBuilder
from w2v.corpus.phrase_counts import phrase_codes
from w2v.records import whole_lines


class PhrasePass(NamedTuple):
    """What one pass joins, as plain data."""

    delimiter: str
    connectors: tuple[str, ...]
    phrases: tuple[tuple[str, ...], ...]
    """The words of each phrase."""

    def joiner(self) -> "Joiner":
        """Return what joins these phrases. Their scores are not known, and are all 0."""
        scores = [0.0 for _ in self.phrases]
        return Joiner(self.phrases, scores, self.delimiter, self.connectors)


class Joiner:
    """Joins the phrases of one pass, greedily from the left."""

    def __init__(
        self, phrases: Sequence[Sequence[str]], scores: Sequence[float], delimiter: str, connectors: Collection[str]
    ) -> None:
        table = from_keys(sorted(connectors))
        phrase_ids = table.ids(phrase_codes(table, phrases)).tolist()
        names = ["" for _ in range(len(table))]
        for phrase_id, words in zip(phrase_ids, phrases, strict=True):
            names[phrase_id] = delimiter.join(words)
        self.matcher = Matcher(table, len(connectors), names)
        self.scores: dict[int, float] = dict(zip(phrase_ids, scores, strict=True))
        """The score of each phrase, by its id in the matcher's table."""
        self.delimiter = delimiter
        self.phrase_pass = PhrasePass(delimiter, tuple(sorted(connectors)), tuple(map(tuple, phrases)))

    def _table_ids(self, encoder: Encoder, start: int = 0) -> np.ndarray:
        """Translate an encoder's ids, from `start` on, to those of the matcher's table."""
        keys = encoder.keys(np.arange(start, len(encoder)))
        # In that table an integer is the code of a pair, so integer tokens must not be found.
        return self.matcher.table.find([key if isinstance(key, str) else None for key in keys])

    def scored(self, sentence: Iterable[Hashable]) -> list[tuple[Key, float | None]]:
        """Return the joined sentence, each token with its score if it is a phrase."""
        found: list[tuple[int, int]] = []
        tokens = self.matcher.join(sentence, 1, found)
        scores = {place: self.scores[phrase_id] for place, phrase_id in found}
        return [(token, scores.get(place)) for place, token in enumerate(tokens)]

    def corpus(self, corpus: Corpus) -> Corpus:
        """Return what encoding the joined sentences would give."""
        table_ids = self._table_ids(corpus.encoder)
        names = self.matcher.names
        encoder = from_keys(corpus.encoder.keys(np.arange(len(table_ids))))
        token_of_phrase = np.zeros(len(names), np.uint32)
        token_of_phrase[list(self.scores)] = encoder.ids([names[phrase_id] for phrase_id in self.scores])

        builder = ArrayBuilder()
        for part in corpus.parts(BATCH_TOKENS):
            firsts, lasts, phrase_ids = self.matcher.spans(part, table_ids).T
            tokens = part.copy()
            # A phrase takes the place of its last word, which knows whether the sentence ends there.
            tokens[lasts] = token_of_phrase[phrase_ids] | (tokens[lasts] & END)
            builder.append(np.delete(tokens, covered(firsts, lasts)))
        joined = builder.array()
        renumbered = encoder.renumber(joined)
        return corpus.derive(joined, encoder=renumbered, n_sentences=corpus.n_sentences)

    def text(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Yield the text with the delimiter in place of the spaces inside phrases, and all else as it was."""
        encoder = Encoder()
        table_ids = np.zeros(0, np.int64)
        for block in whole_lines(blocks):
            encoder.add_text(block)
            table_ids = np.concatenate([table_ids, self._table_ids(encoder, len(table_ids))])
            firsts, lasts, _ = self.matcher.spans(encoder.take(), table_ids).T
            yield _replace_gaps(block, covered(firsts, lasts), self.delimiter.encode())


def _replace_gaps(block: bytes, after_tokens: np.ndarray, delimiter: bytes) -> bytes:
    """Put the delimiter in place of the white space that follows the tokens with these numbers."""
    text = np.frombuffer(block, np.uint8)
    is_space = (text == ord(" ")) | ((text >= ord("\t")) & (text <= ord("\r")))
    edges = np.flatnonzero(np.diff(is_space, prepend=True))  # the start and the end of each token
    starts = edges[2 * after_tokens + 1]
    stops = edges[2 * after_tokens + 2]
    widths = stops - starts
    removed_before = np.cumsum(widths) - widths

    without_gaps = np.delete(text, covered(starts, stops))
    places = np.repeat(starts - removed_before, len(delimiter))
    delimiters = np.tile(np.frombuffer(delimiter, np.uint8), len(starts))
    return np.insert(without_gaps, places, delimiters).tobytes()
