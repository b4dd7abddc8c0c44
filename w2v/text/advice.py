"""Noticing prose that nobody has split into words."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

WORDS_LOOKED_AT = 5000
logger = logging.getLogger(__name__)


def advise_preparation(keys: Sequence[Any], counts: np.ndarray) -> None:
    """In raw prose, many tokens are another frequent word with a mark attached."""
    common = dict(zip(keys[:WORDS_LOOKED_AT], counts[:WORDS_LOOKED_AT].tolist(), strict=True))
    glued = [key for key in common if isinstance(key, str) and key.endswith(tuple(",.;:!?")) and key[:-1] in common]
    glued = [key for key in glued if key[:-1].isalpha()]
    if len(glued) >= 5 and sum(map(common.__getitem__, glued)) > 0.01 * sum(common.values()):
        logger.warning(
            "this looks like unprepared prose: %r and %r are different words. `w2v train --prepare`, `w2v prepare` "
            "and w2v.text.prepare split sentences and words and fold case; see also --stop-words, --stem, --lemmatize",
            *(glued[0][:-1], glued[0]),
        )
