"""Time `train()` on a few new sentences in a model with a large vocabulary, against gensim.

Each round makes a new model in both libraries, which is not timed. Its first call has a row of its own, since it pays
for whatever a library keeps between calls. The result is the number of words that a call trained on.
"""

import argparse
import logging
from collections.abc import Iterator
from functools import partial
from types import ModuleType

import gensim.models
import numpy as np
from timing import Duel, add_rounds_option, positive_integer, report

import w2v.models

TARGET = 2
WORKERS = 2
SENTENCE_LENGTH = 20
LATER_CALLS = 5
RAREST_COUNT = 5
ARCHITECTURES = {"Skip-gram": 1, "CBOW": 0}

Sentences = list[list[str]]


class UpdatedModel:
    """A model of `w2v.models` or `gensim.models`, and the batches of sentences that it is yet to be trained on."""

    def __init__(
        self, library: ModuleType, counts: dict[str, int], batches: list[Sentences], epochs: int, sg: int, seed: int
    ) -> None:
        self._model = library.Word2Vec(sg=sg, workers=WORKERS, seed=seed)
        self._model.build_vocab_from_freq(dict(counts))
        self._batches = iter(batches)
        self._epochs = epochs

    def train_on_next_batch(self) -> int:
        """Call `train` once, and return how many words subsampling kept."""
        sentences = next(self._batches)
        kept_words, _ = self._model.train(sentences, total_examples=len(sentences), epochs=self._epochs)
        return kept_words


def zipf_counts(n_words: int) -> dict[str, int]:
    """Return a vocabulary whose counts follow Zipf's law."""
    return {f"word{rank}": RAREST_COUNT * n_words // rank for rank in range(1, n_words + 1)}


def random_batches(counts: dict[str, int], n_batches: int, n_sentences: int, seed: int) -> list[Sentences]:
    """Draw batches of sentences in which the words have these frequencies."""
    frequencies = np.array(list(counts.values()))
    shape = (n_batches, n_sentences, SENTENCE_LENGTH)
    return np.random.default_rng(seed).choice(list(counts), shape, p=frequencies / frequencies.sum()).tolist()


def duels(options: argparse.Namespace) -> Iterator[Duel]:
    """Time the first call and the later ones, for each architecture and number of epochs."""
    counts = zipf_counts(options.words)
    for name, sg in ARCHITECTURES.items():
        for epochs in options.epochs:
            work = f"{name}, {options.sentences:,} sentences, {options.words:,} words, `epochs={epochs}`"
            first = Duel(f"{work}: the first call", "gensim", target=None)
            later = Duel(f"{work}: a later call", "gensim", TARGET)
            for seed in range(1, options.rounds + 1):
                batches = random_batches(counts, 1 + LATER_CALLS, options.sentences, seed)
                new_model = partial(UpdatedModel, counts=counts, batches=batches, epochs=epochs, sg=sg, seed=seed)
                ours = new_model(w2v.models)
                theirs = new_model(gensim.models)
                first.run(ours.train_on_next_batch, theirs.train_on_next_batch, 1, float)
                later.run(ours.train_on_next_batch, theirs.train_on_next_batch, LATER_CALLS, float)
            yield first
            yield later


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--words", type=positive_integer, default=300_000, help="in the model (default: %(default)s)")
    parser.add_argument("--sentences", type=positive_integer, default=500, help="in a call (default: %(default)s)")
    parser.add_argument(
        "--epochs", nargs="+", type=positive_integer, default=[1, 5], help="of a call; each has its rows (default: 1 5)"
    )
    add_rounds_option(parser)
    options = parser.parse_args()
    logging.getLogger("gensim").setLevel(logging.ERROR)  # it warns in every call that the learning rate rose again
    report(duels(options))


if __name__ == "__main__":
    main()
