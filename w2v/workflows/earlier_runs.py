"""What to add to a command of w2v 0.1, whose defaults were others, so that it resumes its checkpoint."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from w2v.corpus.aliases import AnyCorpus
from w2v.models.word2vec import Word2Vec
from w2v.settings import DECLARED
from w2v.text.preparation import preparation_of
from w2v.text.word_rules import FIRST_RULES
from w2v.training.checkpoints import EarlierDefaultsError
from w2v.workflows.defaults import SHOWN_SETTINGS
from w2v.workflows.named_models import GivenSettings, new_model
from w2v.workflows.phrase_finding import PhraseChoice, phrase_options

MEANT_A_CLASSIC_MODEL = ("subwords", "hs", "init", "freeze", "position_weights", "structured", "sg")
"""With any of these settings, "auto" chose nothing, and its vectors were not polished."""


class Addition(NamedTuple):
    """One thing to add, on the command line and to a call of `w2v.train`."""

    flag: str
    keyword: str


def _for_text(asked_text: AnyCorpus | None, phrases: PhraseChoice) -> Iterator[Addition]:
    preparation = None if asked_text is None else preparation_of(asked_text)
    if preparation is not None and preparation.rules != FIRST_RULES:
        yield Addition(f"--word-rules {FIRST_RULES}", f"rules={FIRST_RULES}")
    options = phrase_options(phrases)
    if options is not None and options.scoring != "default":
        yield Addition("--phrase-scoring default", "phrases={'scoring': 'default'}")


def _for_automatic_model(saved: Word2Vec, given: GivenSettings) -> Iterator[Addition]:
    """Name the model and all that was chosen for it, since today's choices depend on the tokens, which may change."""
    name = "skipgram" if saved.sg else "cbow"
    yield Addition(f"--model {name}", f"model={name!r}")

    earlier = saved.settings()
    has_subwords = "min_n" in earlier
    if has_subwords and given.keys().isdisjoint(MEANT_A_CLASSIC_MODEL):
        yield Addition("--subwords", "subwords=True")
        yield Addition("--polish", "polish=True")
    usual = new_model(name, subwords=has_subwords).settings()
    for setting in SHOWN_SETTINGS:
        value = earlier.get(setting)
        if setting not in given and value != usual.get(setting):
            yield Addition(f"{DECLARED[setting].flag} {value}", f"{setting}={value}")


@contextmanager
def naming_earlier_defaults(
    given: GivenSettings, asked_text: AnyCorpus | None, phrases: PhraseChoice, is_automatic: bool
) -> Iterator[None]:
    """If a run within the `with` statement cannot resume a checkpoint of w2v 0.1, say what would make it do so.

    Parameters
    ----------
    given : mapping
        The user's settings.
    asked_text : corpus or None
        The corpus before its phrases, or None if only "auto" has prepared it.
    phrases : bool or dict
        As for `w2v.train`.
    is_automatic : bool
        Whether the model is "auto".
    """
    try:
        yield
    except EarlierDefaultsError as error:
        additions = list(_for_text(asked_text, phrases))
        if is_automatic and isinstance(error.saved, Word2Vec):
            additions += _for_automatic_model(error.saved, given)
        if not additions:
            raise
        flags = " ".join(addition.flag for addition in additions)
        keywords = ", ".join(addition.keyword for addition in additions)
        raise ValueError(
            f"{error.problem}; w2v 0.1 wrote it, and had other defaults. "
            f"To go on, add `{flags}` to the first run's command, or in Python `{keywords}`"
        ) from None
