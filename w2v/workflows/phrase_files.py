"""Rewriting the text of files with their phrases joined."""

import os
from collections.abc import Iterable, Iterator, Sequence

from w2v.corpus.collecting import Pruning
from w2v.corpus.scanning import scan
from w2v.records import Reading, read_corpus_blocks
from w2v.text.baskets import refuse_baskets
from w2v.threads import available_cores
from w2v.workflows.phrase_finding import PhraseOptions, find_phrases


def join_phrases(files: Sequence[str], reading: Reading, options: PhraseOptions) -> tuple[Iterable[bytes], list[int]]:
    """Find the phrases of some files, and return their text with those joined, a line for each record.

    Parameters
    ----------
    files : sequence of str
        The files. They are read twice, or kept in memory if one is a pipe.
    reading : Reading
        How to read them.
    options : PhraseOptions
        How to find the phrases.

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

    joiners = find_phrases(encoded, options)
    for joiner in joiners:
        text = joiner.text(text)
    return text, [len(joiner.scores) for joiner in joiners]


def _blocks(files: Sequence[str], reading: Reading) -> Iterator[bytes]:
    for file in files:
        yield from read_corpus_blocks(file, reading)
