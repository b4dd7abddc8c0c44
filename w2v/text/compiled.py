"""Preparing documents with the compiled splitter, which gives just what `Preparation.apply` does."""

from collections import Counter
from dataclasses import dataclass
from typing import cast

import numpy as np

from w2v.text._splitter import FALLBACK, SEGMENTING, SETTLING, SPACING_AND_SEGMENTING, Splitter
from w2v.text.characters import word_splitter
from w2v.text.preparation import LABEL_PREFIX, TOO_SHORT, Preparation
from w2v.text.raw_documents import DocumentBatch
from w2v.text.sentences import mended, split_sentences, split_spaced
from w2v.text.word_rules import FIRST_RULES
from w2v.text.word_steps import CASE_FOLDED, MARK_REMOVED

MOST_SPLITTERS = 2
"""The thread that hands out the text keeps no more threads than this busy splitting it."""
SENTENCE_BREAK = "\0"  # a text that holds one of its own is left to Python
MOST_FALLBACKS = 0.25
"""A batch with a larger fraction of documents that need Python is better sent to a process."""


def only_splits_and_folds(preparation: Preparation) -> bool:
    """Return whether the compiled splitter can spell this preparation's words."""
    if not (preparation.splits_words and preparation.splits_at_spaces):
        return False
    return not (preparation.stop_words or preparation.stem or preparation.lemmatize)


def splitter_of_texts(preparation: Preparation) -> Splitter:
    """Return the splitter for texts that are each one sentence, if the preparation only splits and folds."""
    rules = preparation.word_rules
    return word_splitter(rules, sentences=False, fold_case=preparation.fold_case, punctuation=preparation.punctuation)


@dataclass
class Segmented:
    """Documents that are ready for the splitter: each is its sentences, or finished lines as bytes."""

    batch: DocumentBatch
    documents: list[str | bytes]
    tally: Counter[str]


@dataclass
class Lines:
    """A batch of documents as lines of tokens."""

    batch: DocumentBatch
    block: bytes
    line_counts: np.ndarray
    """For each document, its number of lines with tokens."""
    n_tokens: int
    tally: Counter[str]


class CompiledSteps:
    """The steps of a preparation, in two stages: `segment` holds the GIL, and `lines` hardly does."""

    def __init__(self, preparation: Preparation, keep_empty: bool) -> None:
        self.preparation = preparation
        self.keep_empty = keep_empty
        self.splitter = word_splitter(
            preparation.word_rules,
            sentences=preparation.sentences,
            fold_case=preparation.fold_case,
            punctuation=preparation.punctuation,
        )

    def segment(self, batch: DocumentBatch) -> Segmented | DocumentBatch:
        """Find the sentences. A batch that is better left to Python is returned as it is."""
        preparation = self.preparation
        if not self._can_prepare(batch):
            return batch
        needs = self.splitter.needs(batch.texts, preparation.label_prefix)
        undecided = np.flatnonzero(needs == FALLBACK).tolist()
        if len(undecided) > MOST_FALLBACKS * len(needs):
            return batch

        documents: list[str | bytes] = list(batch.texts)
        irregular = np.flatnonzero(needs >= SETTLING).tolist()
        to_mend = set() if preparation.rules == FIRST_RULES else set(irregular)
        self._break_sentences(documents, needs % SETTLING, to_mend)

        labels = None if batch.labels is None else [batch.labels[index] for index in undecided]
        texts, tally = preparation.apply([batch.texts[index] for index in undecided], labels)
        for index, lines in zip(undecided, texts, strict=True):
            documents[index] = (lines or "").encode()
        del tally[TOO_SHORT]  # `lines` counts those of the whole batch
        return Segmented(batch, documents, tally + self._settle(documents, irregular))

    def _break_sentences(self, documents: list[str | bytes], needs: np.ndarray, to_mend: set[int]) -> None:
        """Put a break between the sentences of each text that may have several. `to_mend` may hold web tokens."""
        texts = cast(list[str], documents)
        language = self.preparation.language
        places = np.flatnonzero(needs == SEGMENTING).tolist()
        uneven = np.flatnonzero(needs == SPACING_AND_SEGMENTING).tolist()
        stripped = [texts[index].strip() for index in uneven]  # most are only indented
        for index, text, need in zip(uneven, stripped, self.splitter.needs(stripped).tolist(), strict=True):
            if "\n" in texts[index]:
                texts[index] = SENTENCE_BREAK.join(split_sentences(texts[index], language, index in to_mend))
            else:
                texts[index] = text if need == SEGMENTING else " ".join(text.split())
                places.append(index)
        segmented = split_spaced(list(map(texts.__getitem__, places)), language)
        join = SENTENCE_BREAK.join
        for index, sentences in zip(places, segmented, strict=True):
            texts[index] = join(mended(sentences) if index in to_mend else sentences)

    def _settle(self, documents: list[str | bytes], irregular: list[int]) -> Counter[str]:
        """Put finished lines in the place of the documents that have irregular chunks, and return their tally."""
        cache = self.preparation.chunk_cache()
        texts = cast(list[str], [documents[index] for index in irregular])
        settled, chunks, folded, removed = self.splitter.settle(texts, cache)
        for index, lines in zip(irregular, settled, strict=True):
            documents[index] = lines
        return cache.tally(Counter(chunks)) + Counter({MARK_REMOVED: removed, CASE_FOLDED: folded})

    def _can_prepare(self, batch: DocumentBatch) -> bool:
        preparation = self.preparation
        has_filters = preparation.scripts or preparation.unique or preparation.min_words > 1 or preparation.max_words
        if has_filters or not only_splits_and_folds(preparation):
            return False
        # A table's words must lose the label prefix, but no word can start with the usual one.
        return batch.labels is None or (preparation.label_prefix == LABEL_PREFIX and not any(batch.labels))

    def lines(self, segmented: Segmented) -> Lines:
        """Split the sentences into words."""
        block, line_counts, token_counts, folded, removed = self.splitter.lines(segmented.documents, self.keep_empty)
        n_empty = int(np.count_nonzero(line_counts == 0))
        tally = Counter({TOO_SHORT: n_empty, MARK_REMOVED: removed, CASE_FOLDED: folded}) + segmented.tally
        return Lines(segmented.batch, block, line_counts, int(token_counts.sum()), tally)
