"""Training the same model, repeatably, on any selection of a corpus's blocks."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from w2v.corpus.blocks import Blocks, joined
from w2v.corpus.encoded import Corpus
from w2v.models.base import Model
from w2v.models.word2vec import Word2Vec
from w2v.settings import RESAMPLED_MODELS, SettingError
from w2v.text.advice import without_advice
from w2v.text.encoded_corpus import EncodedCorpus
from w2v.threads import thread_count
from w2v.workflows import defaults
from w2v.workflows.named_models import GivenSettings, asks_for_subwords, new_model, reusable_settings, untrained_model
from w2v.workflows.pooled_text import PooledText
from w2v.workflows.reporting import say

FOR_ONE_RUN_ONLY = ("checkpoint", "resume", "mpi", "callbacks", "validation", "patience", "init", "freeze")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Training:
    """A model's name and the settings that were given or chosen for it."""

    name: str
    settings: Mapping[str, object]
    untrained: Model
    """A model that has checked the settings, and knows the defaults of the others."""

    @classmethod
    def of(cls, name: str, given: GivenSettings) -> "Training":
        """Check a user's choices. Unless they ask for subwords, a word's vector rests on its own uses alone."""
        if name not in RESAMPLED_MODELS:
            raise SettingError("model", f"must be one of {', '.join(RESAMPLED_MODELS)}; not {name!r}")
        for setting in FOR_ONE_RUN_ONLY:
            if given.get(setting):
                raise SettingError(setting, "is for a single run of training, and does not apply to resampling")
        settings = reusable_settings(given)
        if name == "auto":
            settings.setdefault("subwords", asks_for_subwords(settings))
        _, untrained = untrained_model(name, settings)
        return cls(name, settings, untrained)

    @property
    def threads(self) -> int:
        """How many threads all the work may use."""
        return thread_count(cast(int, self.untrained.settings()["workers"]))

    @property
    def seed(self) -> int:
        """The seed of all the random numbers."""
        return cast(int, self.untrained.settings()["seed"])

    def suited_to(self, corpus: EncodedCorpus) -> "Training":
        """Return the training that "auto" chooses for a corpus, or this one if it names a model."""
        if self.name != "auto":
            return self
        assert isinstance(self.untrained, Word2Vec)
        with without_advice():
            recipe = defaults.choose(self.untrained.count(corpus), self.untrained, self.settings)
        return replace(self, name=recipe.model, settings=recipe.settings)

    def new_model(self, **overrides: object) -> Model:
        """Return an untrained model, with some settings replaced."""
        return new_model(self.name, **{**self.settings, **overrides})

    def __str__(self) -> str:
        settings = self.new_model().settings()
        shown = [name for name in ("vector_size", "window", "min_count", "epochs", "seed") if name in settings]
        return f"{self.name} ({', '.join(f'{name}={settings[name]}' for name in shown)})"


def shuffled_corpus(blocks: list[np.ndarray], text: PooledText, random: np.random.Generator) -> EncodedCorpus:
    """Return a corpus of some blocks in a random order. A model remembers best what it has read last."""
    tokens = joined([blocks[number] for number in random.permutation(len(blocks))])
    return EncodedCorpus(Corpus.of(tokens, text.encoder), text.preparation)


def report_blocks(name: str, blocks: Blocks, verbose: bool) -> None:
    """Say how a corpus was cut."""
    say(verbose, f"{name.capitalize()} has {blocks}.")


def warn_of_dependence(corpora: Mapping[str, Blocks], text: PooledText) -> list[str]:
    """Warn of each sign that a corpus's blocks are not separate pieces of evidence.

    Returns
    -------
    list of str
        The same in sentences that can follow the account of the method. It is empty if there is no sign.
    """
    signs = []
    for name, blocks in corpora.items():
        if blocks.n_long_texts:
            signs.append(f"{name} is mostly a few long texts, or stretches on one subject ({blocks.n_long_texts})")
        if name in text.shuffled:
            signs.append(f"the lines of {name} are in no natural order, and may be the shuffled parts of long texts")
    if not signs:
        return []
    consequence = "the results may hold for these texts only, and not for others of their kind"
    logger.warning(
        "%s, so %s. Use many texts, each in its natural order. If each file, line or row is in fact a separate text, "
        "such as a review, give --independent (in Python, independent=True)",
        ", and ".join(signs),
        consequence,
    )
    return [*(f"{sign.capitalize()}." for sign in signs), f"So {consequence}."]
