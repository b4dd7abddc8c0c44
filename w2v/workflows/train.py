"""`w2v.train`: any model by name."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, cast

from w2v.corpus.aliases import AnyCorpus
from w2v.corpus.rereading import may_vary
from w2v.corpus.sessions import Sessions
from w2v.files import PathLike
from w2v.models.base import KeyCheck, Model
from w2v.models.word2vec import Word2Vec
from w2v.text.advice import without_advice
from w2v.text.encoded_corpus import EncodedCorpus
from w2v.text.preparation import preparation_of
from w2v.text.prepared import PreparedText
from w2v.text.raw_prose import PARAGRAPHS_JOINED
from w2v.training.counted_corpus import CountedCorpus
from w2v.training.epoch import DivergenceError
from w2v.workflows import defaults, graph_input
from w2v.workflows.earlier_runs import naming_earlier_defaults
from w2v.workflows.keywords import TrainingKeywords
from w2v.workflows.named_models import GivenSettings, new_model, reusable_settings, untrained_model
from w2v.workflows.phrase_finding import PhraseChoice
from w2v.workflows.reporting import reporting, say
from w2v.workflows.training_input import Weights, open_input, split_text_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

LEAST_RATE = 1e-4
"""If even this learning rate diverges, the rate is not the cause."""
TO_LEAVE_AS_IT_IS = "To train on it as it is, give --no-prepare or prepare=False."
TO_CHOOSE_THE_LANGUAGE = "To choose otherwise, give --language or language=."
TO_CHOOSE_THE_DOCUMENTS_TOO = "To choose otherwise, give --language and --documents, or language= and documents=."

logger = logging.getLogger(__name__)


class Outcome(NamedTuple):
    """A trained model, and what was decided on the way to it."""

    model: Model
    text: AnyCorpus
    """The corpus as it was opened, whose `report` says what its preparation did."""
    how_prepared: str | None
    """What was decided about the text's preparation from a sample, if anything."""
    recipe: defaults.Recipe | None
    """What "auto" chose."""


def _accept(model: Model) -> None:
    """The check of a caller who gave none."""


def train(
    corpus: AnyCorpus,
    model: str = "auto",
    *,
    phrases: PhraseChoice = False,
    weights: Weights | None = None,
    verbose: bool = True,
    check: Callable[[Model], object] = _accept,
    check_keys: KeyCheck | None = None,
    **settings: Unpack[TrainingKeywords],
) -> Model:
    """Train the named model and return it, as the command `w2v train` does.

    Parameters
    ----------
    corpus : path or corpus
        A file or folder, a list of `Path`s, a pandas or Arrow table or column, token lists, `Sessions`, or any other
        corpus.
    model : str, default "auto"
        "skipgram", "cbow", "structured", "doc2vec", "glove", "ppmi-svd", "lsa", "brown", "pairs", "dependency",
        "contextual", "random" or "one-hot". "auto" chooses a model and its settings from measurements of the corpus,
        and each setting that is given here replaces only itself. It also prepares text files that plainly are raw
        prose.
        "node2vec" takes a graph, in any form that `Walks` does, and that class's options; so does "auto", if the
        corpus plainly is one.
    phrases : bool or dict, default False
        Join phrases first. The model remembers them in `wv.preparation`. A dict has options of `w2v phrases`:
        `scoring`, `threshold`, `min_count`, `delimiter`, `connectors` and `passes`.
    weights : sequence of float, optional
        How much each token list, row, or line that is not blank counts.
    verbose : bool, default True
        Show what was chosen, the progress and a summary on standard error.
    check : callable, optional
        Sees the model before it is trained, and may raise.
    check_keys : callable, optional
        Sees the keys as soon as they are chosen, before any training, and may raise.
    **settings
        The arguments of the model's class, such as `vector_size`, `window`, `min_count` and `epochs`; `workers` is all
        cores by default. `subwords=True` adds character n-grams, for a named model with fastText's defaults.
        `prepare=True` says that the text is raw, and so does any option of `w2v.text.prepare`, such as `text_column`,
        `stem` or `item_separator`. Without `language`, that is recognised from the text. `prepare=False` keeps "auto"
        from preparing text files.

    Returns
    -------
    Model
        A `Word2Vec`, `FastText`, `GloVe` or other model. Its `wv` holds the vectors, and `save` writes it.

    Raises
    ------
    SettingError
        If a setting is out of range, or could have no effect on the model.
    NothingToLearnError
        If the corpus is empty, or none of its words is frequent enough.

    Examples
    --------
    >>> model = w2v.train("reviews.jsonl", text_column="body", phrases=True)  # doctest: +SKIP
    >>> model.wv.most_similar("battery")  # doctest: +SKIP
    """
    outcome = run_training(
        corpus, model, settings, phrases=phrases, weights=weights, verbose=verbose, check=check, check_keys=check_keys
    )
    return outcome.model


def run_training(
    corpus: AnyCorpus,
    name: str,
    settings: GivenSettings,
    *,
    phrases: PhraseChoice,
    weights: Weights | None,
    verbose: bool,
    check: Callable[[Model], object],
    check_keys: KeyCheck | None,
) -> Outcome:
    """Do what `train` does with the same arguments, and return what was decided too."""
    walks = None
    if graph_input.is_graph(corpus, name, settings, phrases, weights):
        walks, name, settings = graph_input.graph_job(corpus, name, settings, phrases, weights)
    given, text_options = split_text_options(settings)
    given = reusable_settings(given)
    is_automatic = name == "auto"
    name, untrained = untrained_model(name, given)
    verbose = verbose and untrained.prints_progress
    if verbose and walks is not None:
        say(verbose, graph_input.describe(walks))
    if not is_automatic:
        check(untrained)
    source, given, text, how_prepared, is_prose = open_input(
        corpus if walks is None else walks,
        name,
        untrained,
        given,
        text_options,
        weights=weights,
        phrases=phrases,
        is_automatic=is_automatic,
    )
    if walks is not None:
        text = corpus  # so that the graph is let go before the model is saved
    is_table = isinstance(text, PreparedText) and text.is_implied
    was_asked = is_table or isinstance(corpus, PreparedText) or bool(text_options.keys() - {"encoding"})
    if how_prepared is not None:
        say(verbose, f"Preparing the corpus: {how_prepared}. {_how_to_choose(how_prepared, was_asked)}")

    asked_text = text if was_asked or how_prepared is None else None
    advice = without_advice() if text_options.get("prepare") is False else nullcontext()
    with advice, naming_earlier_defaults(given, asked_text, phrases, is_automatic):
        if name == "doc2vec":
            from w2v.workflows.document_training import train_doc2vec  # other models need not wait for this one

            return Outcome(train_doc2vec(source, given, check_keys, verbose), text, how_prepared, None)
        if not is_automatic:
            model = new_model(name, **given)
            with model.checking_keys(check_keys), reporting(model, verbose) as progress:
                model.learn(source, progress)
            return Outcome(model, text, how_prepared, None)

        assert isinstance(untrained, Word2Vec)
        model, recipe = _train_automatically(corpus, source, untrained, given, is_prose, check, check_keys, verbose)
        return Outcome(model, text, how_prepared, recipe)


def _how_to_choose(how_prepared: str, was_asked: bool) -> str:
    """Return the sentence that says how to overrule what was decided about the preparation."""
    if not was_asked:
        return TO_LEAVE_AS_IT_IS
    return TO_CHOOSE_THE_DOCUMENTS_TOO if PARAGRAPHS_JOINED in how_prepared else TO_CHOOSE_THE_LANGUAGE


def _train_automatically(
    corpus: AnyCorpus,
    source: AnyCorpus,
    untrained: Word2Vec,
    given: dict[str, object],
    is_prose: bool,
    check: Callable[[Model], object],
    check_keys: KeyCheck | None,
    verbose: bool,
) -> tuple[Model, defaults.Recipe]:
    """Count `source`, the opened `corpus`, with the settings of `untrained`, and train the model that suits it.

    If a learning rate that was chosen here diverges, training starts again at half of it.
    """
    validation = given.get("validation")
    if isinstance(validation, Iterator):
        given = {**given, "validation": list(validation)}
    counted = _reusable(untrained.count(source), has_callbacks=bool(given.get("callbacks")))
    graph_input.warn_of_edges(corpus, counted, untrained)
    recipe = defaults.choose(counted, untrained, given, is_prose)
    while True:
        model = new_model(recipe.model, **recipe.settings)
        assert isinstance(model, Word2Vec)
        check(model)
        say(verbose, str(recipe))
        try:
            with model.checking_keys(check_keys), reporting(model, verbose) as progress:
                model.learn(counted, progress)
        except DivergenceError:
            rate = model.alpha / 2
            if "alpha" in given or rate < LEAST_RATE:
                raise
            _prepare_restart(model, cast(PathLike | None, given.get("checkpoint")), rate)
            recipe = replace(recipe, settings={**recipe.settings, "alpha": rate})
        else:
            return model, recipe


def _reusable(counted: CountedCorpus, has_callbacks: bool) -> CountedCorpus:
    """The same corpus, in a form that a second run can read even if it came from a pipe or a generator."""
    if may_vary(counted.source, has_callbacks) or isinstance(counted.source, Sessions):
        return counted
    return replace(counted, source=EncodedCorpus(counted.corpus, preparation_of(counted.source)))


def _prepare_restart(diverged: Word2Vec, checkpoint: PathLike | None, rate: float) -> None:
    """Say that training starts again, and remove the checkpoint of the run that diverged, which would prevent that."""
    if diverged.prints_progress:
        logger.warning("the learning rate %g is too high here, so training starts again at %g", diverged.alpha, rate)
        if checkpoint and os.path.exists(os.path.expanduser(checkpoint)):
            os.remove(os.path.expanduser(checkpoint))
    if diverged.mpi_ranks is not None:
        diverged.mpi_ranks.any(False)  # the others wait for the first
