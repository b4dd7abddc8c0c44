"""Rewriting the text of files with their phrases joined."""

import os
from collections.abc import Iterable, Iterator, Sequence

from w2v.corpus.collecting import Pruning
from w2v.corpus.joining import Joiner
from w2v.corpus.labelled_texts import LABEL_PREFIX
from w2v.corpus.scanning import scan
from w2v.models.phrases import Phrases
from w2v.records import Reading, read_corpus_blocks
from w2v.text.baskets import refuse_baskets
from w2v.threads import available_cores


def join_phrases(
    files: Sequence[str], reading: Reading, passes: Sequence[Phrases]
) -> tuple[Iterable[bytes], list[int]]:
    """Find the phrases of some files, and return their text with those joined, a line for each record.

    Parameters
    ----------
    files : sequence of str
        The files. They are read twice, or kept in memory if one is a pipe.
    reading : Reading
        How to read them.
    passes : sequence of Phrases
        A model that has counted nothing for each pass. Each counts what those before it have joined.

    Returns
    -------
    text : iterable of bytes
        Blocks of UTF-8, which are made as they are asked for.
    found : list of int
        The number of phrases that each pass found.

    Raises
    ------
    ValueError
        If the files have no words, or seem to be baskets with commas between their items.
    """
    text: Iterable[bytes]
    if all(map(os.path.isfile, files)):
        encoded = scan(_blocks(files, reading), available_cores(), Pruning(0))
        text = _blocks(files, reading)
    else:
        text = list(_blocks(files, reading))
        encoded = scan(text, available_cores(), Pruning(0))
    if len(encoded.tokens) == 0:
        raise ValueError(f"the corpus is empty: there are no words in {', '.join(files)}")
    if reading.input_format is None:
        refuse_baskets(encoded, can_split=False)

    found = []
    for model in passes:
        model.add_vocab(encoded)
        joiner = _sparing_labels(model.joiner())
        found.append(len(joiner.scores))
        text = joiner.text(text)
        if model is not passes[-1]:
            encoded = joiner.corpus(encoded)
    return text, found


def _blocks(files: Sequence[str], reading: Reading) -> Iterator[bytes]:
    for file in files:
        yield from read_corpus_blocks(file, reading)


def _sparing_labels(joiner: Joiner) -> Joiner:
    """Return the joiner less its phrases that hold a label, which joining would turn into another label."""
    found = joiner.phrase_pass
    kept = [words for words in found.phrases if not any(word.startswith(LABEL_PREFIX) for word in words)]
    if len(kept) == len(found.phrases):
        return joiner
    return found._replace(phrases=tuple(kept)).joiner()
