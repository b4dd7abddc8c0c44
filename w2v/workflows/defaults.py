"""The model and the settings that "auto" chooses for a corpus. docs/reference/models.md gives the evidence."""

import logging
import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple, cast

from w2v.corpus.sessions import Sessions
from w2v.corpus.vocabulary import Vocabulary, choose_vocabulary
from w2v.files import PathLike
from w2v.models.word2vec import Word2Vec
from w2v.text.guessing import ENGLISH, has_english_function_words
from w2v.text.preparation import Preparation, preparation_of
from w2v.training.checkpoints import read_checkpoint
from w2v.training.counted_corpus import CountedCorpus
from w2v.training.sample import Sample, take_sample
from w2v.vectors import FastTextKeyedVectors
from w2v.workflows import trials
from w2v.workflows.named_models import (
    USUAL_NGRAMS,
    GivenSettings,
    implied_name,
    initial_vectors,
    subword_settings,
    uses_only_hierarchical_softmax,
)
from w2v.workflows.reporting import in_epochs

FOR_ALL = {"vector_size": 100, "ns_exponent": 0.5}
FOR_WORDS = {"window": 10, "negative": 10, "alpha": 0.08, "sample": 1e-4}
FOR_ITEMS = {"window": 5, "negative": 5, "alpha": 0.04, "sample": 1e-3}
FOR_SESSIONS = {"window": 3, "negative": 15, "ns_exponent": -0.2, "alpha": 0.04, "sample": 0, "min_count": 1}
SHORT_NGRAMS = (1, 2)
SHORT_KEY = 3
"""Keys of up to this length, such as most Chinese words, would have no usual n-gram that another key has too."""
KEYS_LOOKED_AT = 5000
SHOWN_SETTINGS = ("vector_size", "window", "negative", "ns_exponent", "alpha", "sample", "epochs", "min_n", "max_n")

USUAL_EPOCHS = 8
MOST_EPOCHS = 100
EXTRA_TOKENS = 4e6  # about a second's work, which gives a small corpus more epochs
LARGE_CORPUS_TOKENS = 1e8
LARGE_CORPUS_EPOCHS = 5
SAMPLE_TOKENS = 500_000
"""The most that trials train on. A longer corpus gets at most twice the usual epochs, which is too few to overfit."""
GOOD_ENOUGH_FOR_ITEMS = 0.99
"""Training goes on while the held-out score is at least this share of its best."""
GOOD_ENOUGH_FOR_WORDS = 0.9
"""Words go on learning which are similar after they have best learnt which occur together."""

# Subsampling spares a word with a few thousand uses or less, and an item of about average frequency.
LEAST_THRESHOLD_USES = 1000
LEAST_THRESHOLD_IN_AVERAGE_ITEMS = 4

LEAST_WORD_ORDER = 0.3
"""English, German and Chinese have 0.5 to 0.8, a shop's invoices 0.15 to 0.25, and walks on a graph 0."""

logger = logging.getLogger(__name__)


class Verdict(NamedTuple):
    """Whether the tokens of a corpus are words, and a clause that says how that is known."""

    are_words: bool
    reason: str


@dataclass(frozen=True)
class Recipe:
    """A model's name and its settings, with the reasons for them. As a string, it says all that to a user."""

    model: str
    settings: Mapping[str, object]
    verdict: Verdict
    reason_for_epochs: str
    """A clause that starts with their number."""

    def __str__(self) -> str:
        model = self.model
        if self.settings.get("affixes"):
            model += " with affixes"
        elif self.settings.get("subwords"):
            model += " with subwords"
        tokens = "words" if self.verdict.are_words else "items"
        listed = ", ".join(f"{name}={self.settings[name]}" for name in SHOWN_SETTINGS if name in self.settings)
        return (
            f"Chose {model} for a corpus of {tokens}, since {self.verdict.reason}.\n"
            f"Training for {self.reason_for_epochs}: {listed}."
        )


def choose(counted: CountedCorpus, untrained: Word2Vec, given: GivenSettings, is_prose: bool = False) -> Recipe:
    """Choose a model and its settings for a corpus.

    The choice is made as if nothing were given, and then each given setting takes the place of its own.

    Parameters
    ----------
    counted : CountedCorpus
        What `untrained.count` returned. It can still be learnt from afterwards.
    untrained : Word2Vec
        An untrained model with the given settings, which decides the vocabulary.
    given : mapping
        The user's settings.
    is_prose : bool, default False
        Whether the raw text was recognised as prose, in whatever language.
    """
    if isinstance(counted.source, Sessions):
        return _recipe_for_sessions(choose_vocabulary(counted.tokens, 1), given)
    words = untrained.choose_words(counted)
    ranks = untrained.mpi_ranks
    logger.info("training small models on a sample of the corpus, to choose the settings")
    sample = take_sample(counted.corpus, words.keys, SAMPLE_TOKENS, ranks)
    verdict = _verdict_of_init(given) or _judge_tokens(counted, words.keys, sample, is_prose)
    name, settings = _plain_model(words, verdict.are_words)
    if "epochs" in given:
        epochs = cast(int, given["epochs"])
        reason_for_epochs = f"{in_epochs(epochs)}, as given"
    else:
        whole = sample if counted.n_tokens <= SAMPLE_TOKENS else None
        epochs, reason_for_epochs = _choose_epochs(words, whole, name, settings, verdict.are_words)
    if ranks is not None:  # other processors may round otherwise, and all must train alike
        first_choice = ranks.gather([(verdict, name, settings, epochs, reason_for_epochs)])[0]
        verdict, name, settings, epochs, reason_for_epochs = first_choice

    settings = _overridden({**settings, "epochs": epochs}, given, verdict.are_words, words.keys)
    return Recipe(implied_name(given) or name, settings, verdict, reason_for_epochs)


def _recipe_for_sessions(words: Vocabulary, given: GivenSettings) -> Recipe:
    """CBOW learns what `recommend` asks of it: the item that goes with several others."""
    if "epochs" in given:
        epochs = cast(int, given["epochs"])
        reason_for_epochs = f"{in_epochs(epochs)}, as given"
    else:
        epochs, reason_for_epochs = _choose_epochs(words, None, "cbow", FOR_SESSIONS, are_words=False)
    settings = _overridden({**FOR_ALL, **FOR_SESSIONS, "epochs": epochs}, given, False, words.keys)
    return Recipe(implied_name(given) or "cbow", settings, Verdict(False, "they come from a log"), reason_for_epochs)


def _verdict_of_init(given: GivenSettings) -> Verdict | None:
    """What the model to start from was trained as, if that shows. The new corpus may be too small to tell."""
    init = given.get("init")
    is_skipgram = isinstance(init, Word2Vec) and bool(init.sg)
    is_finished = isinstance(init, Word2Vec) and init.polish
    has_subwords = isinstance(initial_vectors(given), FastTextKeyedVectors)
    if is_finished or (has_subwords and not is_skipgram):
        return Verdict(True, "the model to start from is one of words")
    if isinstance(init, Word2Vec) and is_skipgram and not has_subwords and init.ns_exponent == FOR_ALL["ns_exponent"]:
        return Verdict(False, "the model to start from is one of items")
    return None


def _judge_tokens(counted: CountedCorpus, keys: Sequence[Hashable], sample: Sample, is_prose: bool) -> Verdict:
    """Text in a language is words even if it fails the tests, as a short one or one without stop words may."""
    preparation = preparation_of(counted.source)
    if preparation is not None and preparation.item_separator is not None:
        return Verdict(False, "they are split at a separator")
    if not all(isinstance(key, str) for key in keys):
        return Verdict(False, "the tokens are not all strings")
    measured = _test_tokens(cast(Sequence[str], keys), sample)
    if not measured.are_words and (is_prose or _has_a_language(preparation, keys)):
        return Verdict(True, "the text was split into the words of a language")
    return measured


def _has_a_language(preparation: Preparation | None, keys: Sequence[Hashable]) -> bool:
    """Whether the text is known to be in a language. English is also the default, under which ids are prepared."""
    if preparation is None or not preparation.splits_words:
        return False
    if preparation.language != ENGLISH.code or preparation.stem or preparation.lemmatize:
        return True
    return has_english_function_words({*keys[:KEYS_LOOKED_AT], *cast(Sequence[str], preparation.stop_words)})


def _test_tokens(spellings: Sequence[str], sample: Sample) -> Verdict:
    """Words have two marks. Product codes may have the first, and the pages of a visit the second."""
    spelling = trials.measure_spelling(sample, spellings)
    if spelling is None:
        return Verdict(False, "too few tokens recur to show that their spelling predicts their use")
    shares = (
        f"{spelling.share_alike:.0%} are used like their neighbour in a sorted list, as 'walked' is like 'walk'; "
        f"chance gives {trials.CHANCE:.0%}"
    )
    if not spelling.predicts_use:
        return Verdict(False, f"the tokens' spelling does not clearly predict their use ({shares})")
    if 2 * sum("://" in key or key.startswith(("/", "www.")) for key in spellings) > len(spellings):
        return Verdict(False, "most of the tokens are URLs or paths")  # numbered pages may pass both tests
    if trials.measure_word_order(sample, spellings) < LEAST_WORD_ORDER:
        return Verdict(False, "the tokens do not keep an order as the words of a language do")
    return Verdict(True, f"the tokens keep an order, and their spelling predicts their use ({shares})")


def _plain_model(words: Vocabulary, are_words: bool) -> tuple[str, dict[str, object]]:
    """A model's name and its settings, less the epochs and all that concerns spelling."""
    least_sample = LEAST_THRESHOLD_USES / max(float(words.counts.sum()), 1)
    if are_words:
        name = "cbow"
        of_kind = FOR_WORDS
    else:
        name = "skipgram"
        of_kind = FOR_ITEMS
        least_sample = max(least_sample, LEAST_THRESHOLD_IN_AVERAGE_ITEMS / len(words.keys))
    return name, {**FOR_ALL, **of_kind, "sample": _tidy_sample(max(of_kind["sample"], least_sample))}


def _tidy_sample(sample: float) -> float:
    """One significant digit; or no subsampling, since a threshold of 1 or more would be read as a count."""
    rounded = float(f"{sample:.1g}")
    return rounded if rounded < 1 else 0


def _choose_epochs(
    words: Vocabulary, whole: Sample | None, name: str, settings: GivenSettings, are_words: bool
) -> tuple[int, str]:
    """The epochs, and a clause that explains them. `whole` is the corpus, if it is small."""
    n_tokens = max(float(words.counts.sum()), 1)  # with its weights
    most = min(round(USUAL_EPOCHS + EXTRA_TOKENS / n_tokens), MOST_EPOCHS)
    if n_tokens >= LARGE_CORPUS_TOKENS:
        most = LARGE_CORPUS_EPOCHS
    if whole is None or n_tokens > SAMPLE_TOKENS:
        return most, f"{most} epochs, as usual for a corpus of this size"

    good_enough = GOOD_ENOUGH_FOR_WORDS if are_words else GOOD_ENOUGH_FOR_ITEMS
    epochs = trials.measure_epochs(whole, name, settings, USUAL_EPOCHS, most, good_enough)
    if epochs is None:
        return most, f"{most} epochs, since the corpus is too small to hold any of it out"
    if epochs == most:
        return most, f"{most} epochs, the most for a corpus of this size, since held-out sentences showed no harm"
    return epochs, f"{epochs} epochs, since more gave worse neighbours for held-out sentences"


def _overridden(
    chosen: GivenSettings, given: GivenSettings, are_words: bool, keys: Sequence[Hashable]
) -> dict[str, object]:
    """The chosen settings with the given ones in their place, less those that the given ones leave no use for."""
    settings = dict(chosen)
    start = initial_vectors(given)
    if start is not None:
        settings["vector_size"] = start.vector_size
    if uses_only_hierarchical_softmax(given):
        del settings["negative"]
        del settings["ns_exponent"]
    if are_words:
        settings["polish"] = True

    key_length = median(len(str(key)) for key in keys[:KEYS_LOOKED_AT])
    settings.update(subword_settings(given, are_words, SHORT_NGRAMS if key_length <= SHORT_KEY else USUAL_NGRAMS))
    if settings.get("subwords"):
        init = given.get("init")
        init_trained_ngrams = isinstance(init, Word2Vec) and init.settings().get("affixes") is False
        settings["affixes"] = are_words and given.get("splitter") is None and not init_trained_ngrams
    settings["alpha"] = _rate_to_resume(cast(float, settings["alpha"]), given)
    return {**settings, **given}


def _rate_to_resume(chosen: float, given: GivenSettings) -> float:
    """The chosen learning rate, or what it had been halved to in the run that is to be resumed."""
    if not given.get("resume") or not given.get("checkpoint"):
        return chosen
    saved = read_checkpoint(cast(PathLike, given["checkpoint"]))
    if not isinstance(saved, Word2Vec) or not 0 < saved.alpha < chosen:
        return chosen
    return saved.alpha if math.log2(chosen / saved.alpha).is_integer() else chosen
