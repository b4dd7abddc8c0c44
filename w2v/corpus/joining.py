"""Joining known phrases: in sentences, in the encoded corpus, and in text."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from w2v.corpus._encoder import Encoder, from_keys
from w2v.corpus._pairs import Matcher
from w2v.corpus.collecting import Spool
from w2v.corpus.encoded import END, Corpus, covered
from w2v.corpus.phrase_counts import phrase_codes
from w2v.records.lines import whole_lines

PART_TOKENS = 1 << 20


class PhrasePass(NamedTuple):
    """What one pass joins, as plain data."""

    delimiter: str
    connectors: tuple[str, ...]
    phrases: tuple[tuple[str, ...], ...]
    """The words of each phrase."""

    def joiner(self) -> "Joiner":
        return Joiner(self.phrases, [0.0] * len(self.phrases), self.delimiter, self.connectors)


class Joiner:
    def __init__(
        self, phrases: Sequence[Sequence[str]], scores: Sequence[float], delimiter: str, connectors: Collection[str]
    ) -> None:
        table = from_keys(sorted(connectors))
        ids = table.ids(phrase_codes(table, phrases)).tolist()
        names: list[str | None] = [None] * len(table)
        for phrase, words in zip(ids, phrases, strict=True):
            names[phrase] = delimiter.join(words)
        self.matcher = Matcher(table, len(connectors), names)
        self.scores, self.delimiter = dict(zip(ids, scores, strict=True)), delimiter
        self.phrase_pass = PhrasePass(delimiter, tuple(sorted(connectors)), tuple(map(tuple, phrases)))

    def _ids(self, encoder: Encoder, start: int = 0) -> np.ndarray:
        keys = encoder.keys(np.arange(start, len(encoder)))
        return self.matcher.table.find([key if isinstance(key, str) else None for key in keys])

    def scored(self, sentence: Iterable[Any]) -> list[tuple[Any, float | None]]:
        """The joined sentence, each token with its score if it is a phrase."""
        found: list[tuple[int, int]] = []
        tokens = self.matcher.join(sentence, 1, found)
        scores = {place: self.scores[phrase] for place, phrase in found}
        return [(token, scores.get(place)) for place, token in enumerate(tokens)]

    def corpus(self, corpus: Corpus) -> Corpus:
        """What encoding the joined sentences would give."""
        ids, names = self._ids(corpus.encoder), self.matcher.names
        encoder = from_keys(corpus.encoder.keys(np.arange(len(ids))))
        spool = Spool()
        name_ids = np.zeros(len(names), np.uint32)
        name_ids[list(self.scores)] = encoder.ids([names[phrase] for phrase in self.scores])
        for part in corpus.parts(PART_TOKENS):
            tokens, (firsts, lasts, phrases) = part.copy(), self.matcher.spans(part, ids).T
            tokens[lasts] = name_ids[phrases] | tokens[lasts] & END
            spool.append(np.delete(tokens, covered(firsts, lasts)))
        joined = spool.array()
        renumbered = encoder.renumber(joined)
        return corpus.derive(joined, encoder=renumbered, n_sentences=corpus.n_sentences)

    def text(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """The text with the delimiter in place of the spaces inside phrases, and all else as it was."""
        encoder, ids, delimiter = Encoder(), np.zeros(0, np.int64), np.frombuffer(self.delimiter.encode(), np.uint8)
        for block in whole_lines(blocks):
            encoder.add_text(block)
            ids = np.concatenate([ids, self._ids(encoder, len(ids))])
            firsts, lasts, _ = self.matcher.spans(encoder.take(), ids).T
            text = np.frombuffer(block, np.uint8)
            spaces = (text == 32) | (text - np.uint8(9) < 5)
            edges = np.flatnonzero(np.diff(spaces, prepend=True))  # the start and the end of each token
            gaps = covered(firsts, lasts)
            starts, stops = edges[2 * gaps + 1], edges[2 * gaps + 2]
            places = starts - (np.cumsum(stops - starts) - (stops - starts))
            text = np.delete(text, covered(starts, stops))
            yield np.insert(text, np.repeat(places, len(delimiter)), np.tile(delimiter, len(places))).tobytes()
