"""A corpus that is encoded once, and can be saved."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from w2v.corpus._encoder import from_keys
from w2v.corpus.aliases import AnyCorpus, Key
from w2v.corpus.collecting import Pruning
from w2v.corpus.encoded import END, Corpus
from w2v.corpus.protocol import Source
from w2v.corpus.sources import encode, names_of
from w2v.formats.saveable import Fields, Saveable
from w2v.text.preparation import Preparation, preparation_of


class EncodedCorpus(Source, Saveable, kind="Corpus"):
    """A corpus at four bytes a token, which serves any model, any number of times, without being read again.

    `w2v.encode` makes one, and `save` and `load` keep it in a file.

    Parameters
    ----------
    corpus : Corpus
        The tokens, their keys and their counts.
    preparation : Preparation, optional
        The steps that made the tokens.
    names : sequence, default ()
        The name of each document, if they have names.

    Examples
    --------
    >>> w2v.encode("corpus.txt").save("corpus.w2v")  # doctest: +SKIP
    >>> model = w2v.train(EncodedCorpus.load("corpus.w2v", mmap="r"))  # doctest: +SKIP
    """

    unsaved_attributes = ("corpus",)
    preparation: Preparation | None = None
    names: Sequence[Key] = ()

    def __init__(self, corpus: Corpus, preparation: Preparation | None = None, names: Sequence[Key] = ()) -> None:
        self.corpus = corpus
        self.preparation = preparation
        self.names = names

    @classmethod
    def of(cls, source: AnyCorpus, threads: int, pruning: Pruning | None = None) -> "EncodedCorpus":
        """Read a corpus now, and return it with its preparation and its names.

        Parameters
        ----------
        source : corpus
            Any corpus but a path or a table, which `w2v.encode` takes.
        threads : int
            How many threads may work on it.
        pruning : Pruning, optional
            Which tokens may be dropped if the distinct ones outgrow the memory budget.
        """
        corpus = encode(source, threads, pruning=pruning)
        return cls(corpus, preparation_of(source), names_of(source))

    def __repr__(self) -> str:
        return f"EncodedCorpus<{len(self.corpus.tokens)} tokens, {len(self.corpus.counts)} distinct>"

    def __iter__(self) -> Iterator[list[Key]]:
        return iter(self.corpus)

    def encode(self, threads: int, pruning: Pruning | None = None) -> Corpus:
        return self.corpus

    def shard(self, rank: int, ranks: int) -> "EncodedCorpus":
        return EncodedCorpus(self.corpus.shard(rank, ranks), self.preparation)

    def describe(self) -> dict[str, object]:
        return super().describe() | {
            "tokens": len(self.corpus.tokens),
            "distinct tokens": len(self.corpus.counts),
            "sentences": self.corpus.n_sentences,
        }

    def to_fields(self) -> Fields:
        corpus = self.corpus
        return {
            "tokens": corpus.tokens,
            "counts": corpus.counts,
            "n_sentences": corpus.n_sentences,
            "floor": corpus.floor,
            "keeps_all": corpus.keeps_all,
            "weights": corpus.weights,
            "keys": corpus.encoder.keys(np.arange(len(corpus.counts))),
            "preparation": self.preparation,
            "names": self.names,
        }

    def set_fields(self, fields: Fields) -> None:
        # The kernel trusts a corpus, so the tokens are gone through once.
        tokens = np.asarray(fields["tokens"])
        counted = Corpus.of(tokens, from_keys(fields["keys"]), fields["n_sentences"])
        is_ended = len(tokens) == 0 or tokens[-1] >= END
        if counted.counts.shape != fields["counts"].shape or not is_ended:
            raise ValueError("the tokens, their keys and their counts do not agree")
        weights = fields["weights"]
        if weights is not None and weights.shape != (len(counted.bounds()) - 1,):
            raise ValueError("the weights do not fit the sentences")
        self.corpus = replace(
            counted,
            counts=np.array(fields["counts"]),
            floor=fields["floor"],
            weights=weights,
            keeps_all=fields["keeps_all"],
        )
        self.preparation = fields["preparation"]
        self.names = fields["names"]
