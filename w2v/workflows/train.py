"""`w2v.train`: any model by name."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from w2v.corpus.aliases import AnyCorpus
from w2v.models.base import KeyCheck, Model
from w2v.models.word2vec import Word2Vec
from w2v.text.preparation import preparation_of
from w2v.workflows import defaults
from w2v.workflows.keywords import TrainingKeywords
from w2v.workflows.named_models import NAMING_A_MODEL, classic_name, new_model, reusable_settings
from w2v.workflows.reporting import reporting, say
from w2v.workflows.training_input import Weights, open_input, split_text_options

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _accept(model: Model) -> None:
    """The check of a caller who gave none."""


def train(
    corpus: AnyCorpus,
    model: str = "auto",
    *,
    phrases: bool = False,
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
        A file or folder, a list of `Path`s, a pandas or Arrow table or column, token lists, or any other corpus.
    model : str, default "auto"
        "skipgram", "cbow", "structured", "glove", "ppmi-svd", "lsa", "brown", "pairs", "dependency", "contextual",
        "random" or "one-hot". "auto" chooses a model and its settings to suit the corpus; those given here stand.
    phrases : bool, default False
        Join frequent pairs of words first. The model remembers them in `wv.preparation`.
    weights : sequence of float, optional
        How much each token list, row, or line that is not blank counts.
    verbose : bool, default True
        Show progress and a summary on standard error.
    check : callable, optional
        Sees the model before it is trained, and may raise.
    check_keys : callable, optional
        Sees the keys as soon as they are chosen, before any training, and may raise.
    **settings
        The arguments of the model's class, such as `vector_size`, `window`, `min_count` and `epochs`; `workers` is all
        cores by default. `subwords=True` adds character n-grams to skip-gram or CBOW, with fastText's defaults.
        `prepare=True` says that the text is raw, and so does any option of `w2v.text.prepare`, such as `text_column`,
        `stem` or `item_separator`.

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
    given, text_options = split_text_options(settings)
    given = reusable_settings(given)
    is_automatic = model == "auto" and not any(name in given for name in NAMING_A_MODEL)
    name = classic_name(model, given)

    untrained = new_model(name, **given)  # bad settings are refused before any text is read
    verbose = verbose and untrained.prints_progress
    if not is_automatic:
        check(untrained)
    source, given = open_input(corpus, name, untrained, given, text_options, weights=weights, phrases=phrases)

    if is_automatic:
        assert isinstance(untrained, Word2Vec)
        return _train_automatically(source, untrained, given, check, check_keys, verbose)
    trained = new_model(name, **given)
    with trained.checking_keys(check_keys), reporting(trained, verbose) as progress:
        trained.learn(source, progress)
    return trained


def _train_automatically(
    source: AnyCorpus,
    counter: Word2Vec,
    given: dict[str, object],
    check: Callable[[Model], object],
    check_keys: KeyCheck | None,
    verbose: bool,
) -> Model:
    """Count the corpus with the `counter`'s settings, and train the model that suits its words."""
    counted = counter.count(source)
    preparation = preparation_of(counted.source)
    are_items = preparation is not None and preparation.item_separator is not None
    recipe = defaults.choose(counter.choose_words(counted), given, are_items)
    model = new_model(recipe.model, **recipe.settings)
    assert isinstance(model, Word2Vec)
    check(model)
    say(verbose, f"Chose {recipe}.")
    with model.checking_keys(check_keys), reporting(model, verbose) as progress:
        model.learn(counted, progress)
    recipe.finish(model)
    return model
