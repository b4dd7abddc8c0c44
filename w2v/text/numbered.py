"""Many short texts as numbered tokens, so that whatever follows is done once for each distinct token."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import cast

import numpy as np

from w2v.corpus._encoder import Encoder
from w2v.corpus.documents import encode_documents
from w2v.corpus.encoded import END, Corpus
from w2v.text._splitter import FALLBACK, NOTHING, SETTLING, Splitter, expand
from w2v.text.characters import chunk_splitter, word_splitter
from w2v.text.compiled import MOST_SPLITTERS, only_splits_and_folds, splitter_of_texts
from w2v.text.preparation import Preparation
from w2v.text.word_rules import FIRST_RULES, WordRules
from w2v.text.words import split_words
from w2v.threads import available_cores, map_in_order

TEXTS_AT_ONCE = 4096


@dataclass(frozen=True)
class Numbered:
    """The tokens of some texts."""

    keys: list[Hashable]
    """The distinct tokens."""
    ids: np.ndarray
    """All the texts' tokens in order, as int32 positions in `keys`."""
    bounds: np.ndarray
    """Text i has the ids from `bounds[i]` up to `bounds[i + 1]`."""

    def expanded(self, parts: "Numbered") -> "Numbered":
        """Return the texts with each token replaced by its parts. `parts` has a text for each of `keys`."""
        ids, bounds = expand(self.ids, self.bounds, parts.ids, parts.bounds)
        return Numbered(parts.keys, ids, bounds)

    def only(self, is_kept: np.ndarray) -> "Numbered":
        """Return the texts without some tokens. `is_kept` has a Boolean for each of `keys`."""
        if is_kept.all():
            return self
        keys = list(compress(self.keys, is_kept.tolist()))
        return self.expanded(Numbered(keys, np.arange(len(keys), dtype=np.int32), offsets_of(is_kept)))


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Return where each of some consecutive stretches starts, and then where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def _numbered(encoder: Encoder, tokens: np.ndarray, bounds: np.ndarray) -> Numbered:
    return Numbered(encoder.keys(np.arange(len(encoder))), (tokens & ~END).view(np.int32), bounds)


def number_tokens(sentences: Iterable[Sequence[Hashable]]) -> Numbered:
    """Number the tokens of token lists."""
    corpus, bounds = encode_documents(sentences, 1)
    return _numbered(corpus.encoder, corpus.tokens, bounds)


def number_chunks(texts: list[str]) -> Numbered:
    """Number what `str.split` makes of each text."""
    return _numbered(*_encode(texts, chunk_splitter(), str.split))


def number_words_and_marks(texts: list[str]) -> Numbered:
    """Number what `split_words` makes of each text, with all marks kept."""
    splitter = word_splitter(WordRules("en", FIRST_RULES), sentences=False, fold_case=False, punctuation=True)
    return _numbered(*_encode(texts, splitter, lambda text: split_words(text, marks=True)))


def number_prepared(texts: list[str], preparation: Preparation) -> Numbered:
    """Number what calling the preparation makes of each text."""
    if not (preparation.splits_words and preparation.splits_at_spaces):
        return number_tokens(map(preparation, texts))
    if only_splits_and_folds(preparation):
        encoder, tokens, bounds = _encode(texts, splitter_of_texts(preparation), preparation.words, preparation)
    else:
        encoder, tokens, bounds = _encode_by_chunks(texts, preparation)
    if not preparation.phrases:
        return _numbered(encoder, tokens, bounds)

    corpus = Corpus.of(tokens, encoder, len(texts))
    sentences_before = corpus.bounds().searchsorted(bounds)
    for joiner in preparation.joiners:
        corpus = joiner.corpus(corpus)
    return _numbered(corpus.encoder, corpus.tokens, corpus.bounds()[sentences_before])


def _encode(
    texts: list[str], splitter: Splitter, split: Callable[[str], list[str]], preparation: Preparation | None = None
) -> tuple[Encoder, np.ndarray, np.ndarray]:
    """Return an encoder, its tokens and the texts' bounds. `split` takes the texts that the splitter cannot."""
    documents: list[str | bytes] = list(texts)
    needs = splitter.needs(texts, None if preparation is None else preparation.label_prefix)
    if preparation is not None:
        irregular = np.flatnonzero(needs == SETTLING).tolist()
        settled, _, _, _ = splitter.settle([texts[index] for index in irregular], preparation.chunk_cache())
        for index, line in zip(irregular, settled, strict=True):
            documents[index] = line
        needs[irregular] = NOTHING
    try:
        for index in np.flatnonzero(needs >= FALLBACK).tolist():
            words = split(texts[index])
            documents[index] = f"{' '.join(words)}\n".encode() if words else b""
    except UnicodeEncodeError:  # a token holds a surrogate
        corpus, bounds = encode_documents(map(split, texts), 1)
        return corpus.encoder, corpus.tokens, bounds

    encoder = Encoder()
    lengths = [np.zeros(0, np.int64)]
    batches = (documents[start : start + TEXTS_AT_ONCE] for start in range(0, len(texts), TEXTS_AT_ONCE))
    for block, _, token_counts, _, _ in map_in_order(splitter.lines, batches, min(available_cores(), MOST_SPLITTERS)):
        encoder.add_text(block)
        lengths.append(token_counts)
    return encoder, encoder.take(), offsets_of(np.concatenate(lengths))


def _encode_by_chunks(texts: list[str], preparation: Preparation) -> tuple[Encoder, np.ndarray, np.ndarray]:
    """Do as `_encode`, for steps such as stemming: Python prepares each distinct chunk once."""
    chunks = number_chunks(texts)
    corpus, bounds = encode_documents(preparation.words_of_chunks(cast(list[str], chunks.keys)), 1)
    words = chunks.expanded(_numbered(corpus.encoder, corpus.tokens, bounds))
    tokens = words.ids.astype(np.uint32)
    tokens[words.bounds[words.bounds > 0] - 1] |= END
    return corpus.encoder, tokens, words.bounds
