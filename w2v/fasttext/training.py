"""The `fasttext` package's training functions, with its names and defaults."""

from collections.abc import Callable, Collection
from typing import Any, NoReturn

from w2v.corpus.fasttext_lines import read_byte_lines
from w2v.corpus.labelled_texts import read_like_fasttext, scan_lines
from w2v.corpus.vocabulary import RULE_DEFAULT, RULE_DISCARD
from w2v.fasttext.arguments import AUTOTUNE, SUPERVISED, UNSUPERVISED, loss_name
from w2v.fasttext.model import _FastText, opening
from w2v.files import is_path
from w2v.formats.facebook import as_sample
from w2v.models import Classifier, FastText
from w2v.progress import progress_bar
from w2v.settings import LIMITS, SettingError
from w2v.threads import thread_count
from w2v.training.run import RunOptions
from w2v.vectors.loading import load
from w2v.workflows.autotune import autotune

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
    args["loss"] = args["loss"].replace("one-vs-all", "ova")
    if args["loss"] not in loss_name.__members__:
        raise ValueError(f"Unrecognized loss name {args['loss']!r}; it is softmax, hs, ns or ova")
    return args, given


def _learns_nothing(args: dict[str, Any]) -> bool:
    """True if the model is to keep its first weights, as programs ask in order to wrap pretrained vectors."""
    return bool(args["epoch"] <= 0 or args["lr"] == 0)


def _within_limits(args: dict[str, Any]) -> dict[str, Any]:
    """Return arguments that w2v's models accept, and that mean what these mean to fastText, which checks none."""
    usable = dict(args)
    if not 0 <= args["minn"] <= args["maxn"]:  # no length lies between them
        usable["minn"] = 0
        usable["maxn"] = 0
    usable["minn"] = min(usable["minn"], LIMITS["min_n"][1])
    usable["maxn"] = min(usable["maxn"], LIMITS["max_n"][1])
    usable["wordNgrams"] = min(max(args["wordNgrams"], 1), LIMITS["word_ngrams"][1])
    usable["thread"] = min(args["thread"], LIMITS["workers"][1])
    usable["minCount"] = max(args["minCount"], 0)
    usable["minCountLabel"] = max(args["minCountLabel"], 0)
    usable["t"] = as_sample(args["t"])
    if args["seed"] < 0:
        usable["seed"] = args["seed"] % 2**32
    if args["loss"] != "ns":
        usable["neg"] = min(max(args["neg"], 1), LIMITS["negative"][1])
    if args["epoch"] <= 0:
        usable["epoch"] = UNSUPERVISED["epoch"]
    if args["lr"] == 0:
        usable["lr"] = UNSUPERVISED["lr"]
    vectors = args["pretrainedVectors"]
    if is_path(vectors):
        usable["pretrainedVectors"] = load(vectors, unicode_errors="surrogateescape") if vectors else None
    return usable


def _trained(
    train: Callable[[dict[str, Any]], Classifier | FastText], args: dict[str, Any], names: dict[str, str]
) -> _FastText:
    """Call `train` with the arguments under w2v's names. The model, and any error, report them under fastText's."""
    try:
        with opening("training"):
            usable = _within_limits(args)
            model = train({ours: usable[theirs] for theirs, ours in names.items()})
    except SettingError as error:
        their_names = {ours: theirs for theirs, ours in names.items()}
        raise SettingError(their_names.get(error.name, error.name), error.problem) from None
    reported = {name: value for name, value in args.items() if name not in ("model", "loss", "dim", "bucket")}
    if isinstance(model, Classifier):
        for theirs in ("lr", "epoch", "wordNgrams", "minn", "maxn"):
            chosen = model.get_params()[names[theirs]]
            if chosen != usable[theirs]:  # by autotune
                reported[theirs] = chosen
    reported["thread"] = thread_count(usable["thread"])
    return _FastText(model=model, given=reported)


def _train_classifier(args: dict[str, Any], given: Collection[str]) -> _FastText:
    def train(settings: dict[str, Any]) -> Classifier:
        model = Classifier(**settings)
        data = read_like_fasttext(args["input"], args["label"])
        if not data.names:
            raise ValueError(f"no token of {args['input']} starts with {args['label']!r}; name its prefix with label=")
        if args["autotuneValidationFile"]:
            held_out = read_like_fasttext(args["autotuneValidationFile"], args["label"])
            goal = args["autotuneModelSize"] or None, args["autotuneMetric"], args["autotunePredictions"]
            fixed = [_FOR_CLASSIFIER[name] for name in given if name in _FOR_CLASSIFIER]
            tuned: Classifier = autotune(model, data, held_out, args["autotuneDuration"], *goal, fixed).model
            return tuned
        data = model._start(data, fewest_labels=1)
        if _learns_nothing(args):
            model._examples(data, store=True)  # which gives the n-grams their rows
            return model
        with progress_bar(model, args["verbose"] < 2) as progress:
            return model._run(model, data, RunOptions(progress))

    return _trained(train, args, _FOR_CLASSIFIER)


def train_supervised(*unnamed: Any, **named: Any) -> _FastText:
    """Train a classifier on a file of `__label__x text` lines. The arguments are those of `SUPERVISED`."""
    return _train_classifier(*_arguments(SUPERVISED, unnamed, named))


def train_unsupervised(*unnamed: Any, **named: Any) -> _FastText:
    """Train word vectors on a text file. The arguments are those of `UNSUPERVISED`."""
    args, given = _arguments(UNSUPERVISED, unnamed, named)
    if args["model"] == "supervised":
        return _train_classifier(args | AUTOTUNE, given)
    if args["model"] not in ("skipgram", "cbow") or args["loss"] not in ("ns", "hs"):
        raise ValueError("for word vectors, model is skipgram or cbow, and loss is ns or hs")

    def no_labels(word: str, *_: int) -> int:
        return RULE_DISCARD if word.startswith(args["label"]) else RULE_DEFAULT

    def train(settings: dict[str, Any]) -> FastText:
        settings |= {"hs": 1, "negative": 0} if args["loss"] == "hs" else {}
        model = FastText(sg=int(args["model"] == "skipgram"), ns_exponent=0.5, min_alpha=0, **settings)
        corpus = scan_lines(read_byte_lines(args["input"]), thread_count(model.workers))
        model.build_vocab(corpus, trim_rule=no_labels)
        if not len(model.wv):
            raise ValueError(f"Empty vocabulary: no word occurs {args['minCount']} times. Try a smaller minCount.")
        if not _learns_nothing(args):
            with progress_bar(model, args["verbose"] < 2) as progress:
                model.train(corpus, total_words=len(corpus.tokens), epochs=model.epochs, progress=progress)
        return model

    return _trained(train, args, _FOR_WORDS)


def supervised(*_: Any, **__: Any) -> NoReturn:
    raise NotImplementedError("as in fasttext 0.9, call train_supervised")


def skipgram(*_: Any, **__: Any) -> NoReturn:
    raise NotImplementedError("as in fasttext 0.9, call train_unsupervised, with model='skipgram' or 'cbow'")


cbow = skipgram
