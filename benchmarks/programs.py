"""The peers' sides of a race, and w2v's on token lists: programs.py NAME CORPUS OUT SETTINGS_AS_JSON

Each program reads a text file, trains, and writes word2vec text. It imports only its own library, because the whole
process is timed. The settings have gensim's names. glove-python needs this file to run on Python 3.8.
"""

from __future__ import annotations

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from os import PathLike

    import numpy as np

GENSIM_LONGEST_SENTENCE = 10_000
GLOVE_MIN_COUNT = 5


def read_sentences(corpus: str | PathLike[str]) -> Iterator[list[str]]:
    """Yield the tokens of each line. A very long line is split, since gensim would skip the rest of its list."""
    with open(corpus, encoding="utf-8") as lines:
        for line in lines:
            tokens = line.split()
            if len(tokens) <= GENSIM_LONGEST_SENTENCE:
                yield tokens
                continue
            for start in range(0, len(tokens), GENSIM_LONGEST_SENTENCE):
                yield tokens[start : start + GENSIM_LONGEST_SENTENCE]


def write_vectors(out: str, words: Sequence[str], vectors: Iterable[np.ndarray], dim: int) -> None:
    """Write word2vec text with five digits, as fastText's own program does."""
    number_format = " %.5g" * dim
    remaining_words = iter(words)
    with open(out, "w", encoding="utf-8") as file:
        print(len(words), dim, file=file)
        for vector in vectors:
            print(next(remaining_words) + number_format % tuple(vector.tolist()), file=file)


def gensim_corpus_file(corpus: str, out: str, settings: dict[str, float]) -> None:
    """Train gensim's Word2Vec, which reads the file itself."""
    from gensim.models import Word2Vec

    model = Word2Vec(corpus_file=corpus, **settings)
    model.wv.save_word2vec_format(out)


def gensim_lists(corpus: str, out: str, settings: dict[str, float]) -> None:
    """Read the file into token lists, and train gensim's Word2Vec on them."""
    from gensim.models import Word2Vec

    model = Word2Vec(list(read_sentences(corpus)), **settings)
    model.wv.save_word2vec_format(out)


def w2v_lists(corpus: str, out: str, settings: dict[str, float]) -> None:
    """Read the file into token lists, and train w2v's Word2Vec on them."""
    from w2v import Word2Vec

    model = Word2Vec(list(read_sentences(corpus)), **settings)
    model.wv.save_word2vec_format(out)


def fasttext_skipgram(corpus: str, out: str, settings: dict[str, float]) -> None:
    """Train fastText's skip-gram with subwords."""
    import fasttext

    model = fasttext.train_unsupervised(
        corpus,
        "skipgram",
        dim=settings["vector_size"],
        ws=settings["window"],
        neg=settings["negative"],
        epoch=settings["epochs"],
        lr=settings["alpha"],
        t=settings["sample"],
        thread=settings["workers"],
        verbose=0,
    )
    write_vectors(out, model.words, map(model.get_word_vector, model.words), model.get_dimension())


def glove_python(corpus: str, out: str, settings: dict[str, float]) -> None:
    """Train glove-python with the settings that are w2v's defaults for GloVe."""
    from glove import Corpus, Glove

    frequencies = Counter(chain.from_iterable(read_sentences(corpus)))
    words = [word for word, count in frequencies.most_common() if count >= GLOVE_MIN_COUNT]
    cooccurrences = Corpus({word: word_id for word_id, word in enumerate(words)})
    cooccurrences.fit(read_sentences(corpus), window=15, ignore_missing=True)
    model = Glove(no_components=100, learning_rate=0.05, max_count=10)
    model.fit(cooccurrences.matrix, epochs=15, no_threads=settings["workers"])
    write_vectors(out, words, model.word_vectors, model.no_components)


PROGRAMS = {
    "gensim_corpus_file": gensim_corpus_file,
    "gensim_lists": gensim_lists,
    "w2v_lists": w2v_lists,
    "fasttext_skipgram": fasttext_skipgram,
    "glove_python": glove_python,
}


def main() -> None:
    """Run the program that the command line names."""
    name, corpus, out, settings = sys.argv[1:]
    PROGRAMS[name](corpus, out, json.loads(settings))


if __name__ == "__main__":
    main()
