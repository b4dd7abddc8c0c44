"""Warning about text that was split at white space, but needed more."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from w2v.corpus.encoded import Corpus
from w2v.records import RecordError
from w2v.text.baskets import find_baskets
from w2v.text.preparation import Preparation, preparation_of
from w2v.text.unspaced import find_unspaced
from w2v.text.word_rules import CURRENT_RULES

WORDS_LOOKED_AT = 5000
MARKS = tuple(",.;:!?")
FEWEST_MARKED_WORDS = 5
MARKED_FRACTION = 0.01

logger = logging.getLogger(__name__)
_is_silenced = ContextVar("advice_is_silenced", default=False)


@contextmanager
def without_advice() -> Iterator[None]:
    """Within a `with` block, give no warnings about raw prose or lists of items."""
    previous = _is_silenced.set(True)
    try:
        yield
    finally:
        _is_silenced.reset(previous)


def advise(corpus: Corpus, source: object) -> None:
    """Log a warning if a corpus that was not prepared looks like lists of items or like raw prose.

    Parameters
    ----------
    corpus : Corpus
        The tokens.
    source : corpus
        What they were read from.

    Raises
    ------
    RecordError
        If it was prepared, but in a language that left its clauses whole.
    """
    preparation = preparation_of(source)
    if preparation is not None:
        _refuse_clauses(corpus, preparation)
    if _is_silenced.get() or corpus.keeps_all or (preparation is not None and preparation.tokenize):
        return
    language = find_unspaced(corpus)
    if language is not None:
        logger.warning(
            "this looks like raw %s, so its clauses count as words; w2v.text.prepare(text, language=%r) segments it",
            language.name,
            language.code,
        )
        return
    baskets = find_baskets(corpus)
    if baskets is None:
        _advise_on_prose(corpus)
    else:
        option = f"item_separator={baskets.separator!r}"
        remedy = f"to split them there, give {option} to w2v.train or w2v.text.prepare, or use --item-separator"
        logger.warning("%s; %s", baskets.problem, remedy)


def _refuse_clauses(corpus: Corpus, preparation: Preparation) -> None:
    if not (preparation.splits_words and preparation.rules == CURRENT_RULES and preparation.splits_at_spaces):
        return
    language = find_unspaced(corpus)
    if language is not None:
        raise RecordError(
            f"the text seems to be raw {language.name}, but the language {preparation.language!r} splits it only at "
            f"spaces and marks; train a new model with the language {language.code!r}, since one that trains on from "
            "another keeps that one's language"
        )


def _advise_on_prose(corpus: Corpus) -> None:
    """In raw prose, many tokens are another frequent word with a mark attached."""
    ids = np.arange(len(corpus.counts))
    if len(ids) > WORDS_LOOKED_AT:
        ids = np.argpartition(corpus.counts, -WORDS_LOOKED_AT)[-WORDS_LOOKED_AT:]
    counts = dict(zip(corpus.encoder.keys(ids), corpus.counts[ids].tolist(), strict=True))

    with_marks = [key for key in counts if isinstance(key, str) and key.endswith(MARKS)]
    twins = [key for key in with_marks if key[:-1] in counts and key[:-1].isalpha()]
    occurrences = sum(counts[key] for key in twins)
    if len(twins) < FEWEST_MARKED_WORDS or occurrences <= MARKED_FRACTION * sum(counts.values()):
        return
    example = max(twins, key=counts.__getitem__)
    logger.warning(
        "this looks like unprepared prose: %r and %r are different words. `w2v train --prepare`, `w2v prepare` "
        "and w2v.text.prepare split sentences and words and fold case; see also --stop-words, --stem, --lemmatize",
        example[:-1],
        example,
    )
