"""The `fasttext` package's training functions, with its names and defaults."""

from collections.abc import Collection
from typing import Any, NoReturn

from w2v.corpus.labelled import LABEL_PREFIX, read_prefixed, scan_lines
from w2v.corpus.text import read_line_blocks
from w2v.corpus.vocabulary import RULE_DEFAULT, RULE_DISCARD
from w2v.fasttext.FastText import _FastText
from w2v.formats.facebook import as_sample
from w2v.models import Classifier, FastText
from w2v.models.tuning import autotune
from w2v.progress import progress_bar
from w2v.threads import thread_count
from w2v.training.settings import SettingError

# In the order in which they may be given without names.
UNSUPERVISED: dict[str, Any] = {
    **{"input": None, "model": "skipgram", "lr": 0.05, "dim": 100, "ws": 5, "epoch": 5, "minCount": 5},
    **{"minCountLabel": 0, "minn": 3, "maxn": 6, "neg": 5, "wordNgrams": 1, "loss": "ns", "bucket": 2_000_000},
    **{"thread": -1, "lrUpdateRate": 100, "t": 1e-4, "label": LABEL_PREFIX, "verbose": 2, "pretrainedVectors": ""},
    "seed": 0,
}
SUPERVISED = {name: value for name, value in UNSUPERVISED.items() if name != "model"} | {
    **{"lr": 0.1, "minCount": 1, "minn": 0, "maxn": 0, "loss": "softmax", "autotuneValidationFile": ""},
    **{"autotuneMetric": "f1", "autotunePredictions": 1, "autotuneDuration": 300, "autotuneModelSize": ""},
}
_ALIASES = {"min_count": "minCount", "word_ngrams": "wordNgrams", "lr_update_rate": "lrUpdateRate"}
_ALIASES |= {"label_prefix": "label", "pretrained_vectors": "pretrainedVectors"}
_SHARED = {"epoch": "epochs", "minCount": "min_count", "minn": "min_n", "maxn": "max_n", "neg": "negative"}
_SHARED |= {"bucket": "bucket", "seed": "seed"}
_FOR_CLASSIFIER = _SHARED | {"lr": "lr", "dim": "dim", "loss": "loss", "wordNgrams": "word_ngrams", "thread": "threads"}
_FOR_CLASSIFIER |= {"minCountLabel": "min_count_label", "label": "label_prefix", "pretrainedVectors": "pretrained"}
_FOR_WORDS = _SHARED | {"lr": "alpha", "dim": "vector_size", "ws": "window", "thread": "workers", "t": "sample"}
_FOR_WORDS |= {"pretrainedVectors": "init"}


def _arguments(
    defaults: dict[str, Any], unnamed: tuple[Any, ...], named: dict[str, Any]
) -> tuple[dict[str, Any], Collection[str]]:
    """All the arguments, and the names of those that were given."""
    if len(unnamed) > len(defaults):
        raise TypeError(f"there are at most {len(defaults)} arguments")
    given = dict(zip(defaults, unnamed, strict=False))
    for spelling, value in named.items():
        name = _ALIASES.get(spelling, spelling)
        if name in given or name not in defaults:
            raise TypeError(f"{'multiple values for' if name in given else 'unexpected keyword'} argument '{name}'")
        given[name] = value
    args = defaults | given
    if not args["input"]:
        raise ValueError("input must name the file to train on")
    args["loss"], args["pretrainedVectors"] = (
        args["loss"].replace("one-vs-all", "ova"),
        args["pretrainedVectors"] or None,
    )
    args["minn"] *= bool(args["maxn"])
    return args, given


def _trained(train: Any, args: dict[str, Any], names: dict[str, str]) -> _FastText:
    try:
        trained = _FastText(model=train({ours: args[theirs] for theirs, ours in names.items()}))
    except SettingError as error:
        raise SettingError(
            {ours: theirs for theirs, ours in names.items()}.get(error.name, error.name), error.problem
        ) from None
    except FileNotFoundError as error:
        raise ValueError(f"{error.filename} cannot be opened for training: there is no such file") from None
    used = {theirs: getattr(trained.inner, ours) for theirs, ours in names.items() if theirs in ("lr", "thread")}
    vars(trained).update({name: args[name] for name in ("minCountLabel", "label", "verbose", "t")} | used)
    trained.pretrainedVectors = args["pretrainedVectors"] or ""  # type: ignore[attr-defined]
    return trained


def train_supervised(*unnamed: Any, **named: Any) -> _FastText:
    """Train a classifier on a file of `__label__x text` lines. The arguments are those of `SUPERVISED`."""
    args, given = _arguments(SUPERVISED, unnamed, named)

    def train(settings: dict[str, Any]) -> Any:
        model, data = Classifier(**settings), read_prefixed(args["input"], args["label"], strict=False)
        if args["autotuneValidationFile"]:
            held_out = read_prefixed(args["autotuneValidationFile"], args["label"], strict=False)
            goal = args["autotuneModelSize"] or None, args["autotuneMetric"], args["autotunePredictions"]
            return autotune(
                model, data, held_out, args["autotuneDuration"], *goal, map(_FOR_CLASSIFIER.get, given)
            ).model
        with progress_bar(model, args["verbose"] < 2) as progress:
            return model.fit(data, progress=progress)

    return _trained(train, args, _FOR_CLASSIFIER)


def train_unsupervised(*unnamed: Any, **named: Any) -> _FastText:
    """Train word vectors on a text file. The arguments are those of `UNSUPERVISED`."""
    args, _ = _arguments(UNSUPERVISED, unnamed, named)
    if args["model"] not in ("skipgram", "cbow") or args["loss"] not in ("ns", "hs"):
        raise ValueError("for word vectors, model is skipgram or cbow, and loss is ns or hs")

    def no_labels(word: str, *_: int) -> int:
        return RULE_DISCARD if word.startswith(args["label"]) else RULE_DEFAULT

    def train(settings: dict[str, Any]) -> FastText:
        settings |= {"hs": 1, "negative": 0} if args["loss"] == "hs" else {}
        settings["sample"] = as_sample(args["t"])
        model = FastText(sg=int(args["model"] == "skipgram"), ns_exponent=0.5, min_alpha=0, **settings)
        corpus = scan_lines(read_line_blocks(args["input"]), thread_count(model.workers))
        model.build_vocab(corpus, trim_rule=no_labels)
        if not len(model.wv):
            raise ValueError(f"Empty vocabulary: no word occurs {args['minCount']} times. Try a smaller minCount.")
        with progress_bar(model, args["verbose"] < 2) as progress:
            model.train(corpus, total_words=len(corpus.tokens), epochs=model.epochs, progress=progress)
        return model

    return _trained(train, args, _FOR_WORDS)


def supervised(*_: Any, **__: Any) -> NoReturn:
    raise NotImplementedError("as in fasttext 0.9, call train_supervised")


def skipgram(*_: Any, **__: Any) -> NoReturn:
    raise NotImplementedError("as in fasttext 0.9, call train_unsupervised, with model='skipgram' or 'cbow'")


cbow = skipgram
