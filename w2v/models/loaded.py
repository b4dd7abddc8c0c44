"""`w2v.load`, with a result that type checkers can check."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ParamSpec, cast

from w2v.vectors import loading

if TYPE_CHECKING:
    from w2v.models.baselines import OneHot, RandomVectors
    from w2v.models.brown import Brown
    from w2v.models.classifier.classifier import Classifier
    from w2v.models.contextual_average import ContextualAverage
    from w2v.models.doc2vec import Doc2Vec
    from w2v.models.fasttext import FastText
    from w2v.models.glove import GloVe
    from w2v.models.lsa import LSA
    from w2v.models.pair_model import DependencyModel
    from w2v.models.phrases import FrozenPhrases, Phrases
    from w2v.models.ppmi_svd import PpmiSvd
    from w2v.text.encoded_corpus import EncodedCorpus
    from w2v.vectors.approximate import ApproximateIndex
    from w2v.vectors.subword import FastTextKeyedVectors

    class Loaded(  # type: ignore[misc, override]  # it never exists, so its bases need not agree
        FastTextKeyedVectors,
        FastText,
        Doc2Vec,
        Classifier,
        DependencyModel,
        GloVe,
        LSA,
        PpmiSvd,
        Brown,
        OneHot,
        RandomVectors,
        ContextualAverage,
        Phrases,
        FrozenPhrases,
        ApproximateIndex,
        EncodedCorpus,
    ):
        """Whatever a file may hold.

        Only the file tells its class. A union would make every use an error until it is narrowed, and `Any` would let
        every slip pass. This has the attributes of all the classes, so a name that none has is caught.
        """

        # The classes mean different things by these.
        __getitem__: Any
        freeze: Any
        held_out_loss: Any
        prune: Any
        quantize: Any
        report: Any
        score: Any
        train: Any
        vectors_of: Any


Parameters = ParamSpec("Parameters")


def _returning_loaded(function: Callable[Parameters, object]) -> "Callable[Parameters, Loaded]":
    return cast("Callable[Parameters, Loaded]", function)


load = _returning_loaded(loading.load)
