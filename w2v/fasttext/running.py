"""Training w2v's models from fastText's arguments."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import cast

from w2v.corpus.fasttext_lines import read_byte_lines
from w2v.corpus.labelled_texts import read_like_fasttext
from w2v.corpus.text_lines import scan_lines
from w2v.corpus.vocabulary import RULE_DEFAULT, RULE_DISCARD
from w2v.fasttext.arguments import SETTINGS, Args, loss_name, model_name, values_of
from w2v.fasttext.holder import opening
from w2v.fasttext.model import FastTextModel
from w2v.files import is_path
from w2v.formats.facebook import as_sample
from w2v.models import Classifier, FastText
from w2v.models.classifier.state import NEGATIVE_SAMPLING_EXPONENT
from w2v.progress import progress_bar
from w2v.settings import CLASSIFIER, SettingError, greatest
from w2v.threads import thread_count
from w2v.vectors import VectorsLike
from w2v.vectors.loading import load
from w2v.workflows.autotune import autotune

VERBOSE_WITH_PROGRESS = 2
_SEEDS = 2**32

# fastText's name for each argument of w2v's models.
_NAME_OF_SETTING = {setting.own_name: name for name, setting in SETTINGS.items()}
_WORD_MODEL_NAMES = _NAME_OF_SETTING | {"init": "pretrainedVectors"}
_CLASSIFIER_NAMES = {
    name: _NAME_OF_SETTING[setting.own_name]
    for name, setting in CLASSIFIER.items()
    if setting.own_name in _NAME_OF_SETTING
} | {"label_prefix": "label", "pretrained": "pretrainedVectors"}

_TUNED_AND_REPORTED = ("lr", "epochs", "word_ngrams", "min_n", "max_n")
_TOLD_BY_THE_MODEL = ("model", "loss", "dim", "bucket")


@contextmanager
def _errors_under(names: Mapping[str, str]) -> Iterator[None]:
    """Report a bad setting under fastText's name for it, and a file that cannot be opened as fastText does."""
    try:
        with opening("training"):
            yield
    except SettingError as error:
        raise SettingError(names.get(error.name, error.name), error.problem) from None


def _learns_nothing(args: Args) -> bool:
    """True if the model is to keep its first weights, as programs ask in order to wrap pretrained vectors."""
    return args.epoch <= 0 or args.lr == 0


def _within_limits(args: Args) -> Args:
    """Return arguments that w2v's models accept, and that mean what these mean to fastText, which checks none."""
    if not args.input:
        raise ValueError("input must name the file to train on")
    usable = replace(args)
    if not 0 <= args.minn <= args.maxn:  # no length lies between them
        usable.minn = 0
        usable.maxn = 0
    usable.minn = min(usable.minn, greatest("min_n"))
    usable.maxn = min(usable.maxn, greatest("max_n"))
    usable.wordNgrams = min(max(args.wordNgrams, 1), greatest("word_ngrams"))
    usable.thread = min(args.thread, greatest("workers"))
    usable.minCount = max(args.minCount, 0)
    usable.minCountLabel = max(args.minCountLabel, 0)
    usable.t = as_sample(args.t)
    if args.seed < 0:
        usable.seed = args.seed % _SEEDS
    if args.loss is not loss_name.ns:
        usable.neg = min(max(args.neg, 1), greatest("negative"))
    if args.epoch <= 0:
        usable.epoch = Args.epoch
    if args.lr == 0:
        usable.lr = Args.lr
    return usable


def _pretrained(args: Args) -> VectorsLike | None:
    source = args.pretrainedVectors
    if not is_path(source):  # w2v's own vectors, or a model
        return cast("VectorsLike | None", source)
    if not source:
        return None
    return cast(VectorsLike, load(source, unicode_errors="surrogateescape"))


def _reported(args: Args, usable: Args) -> dict[str, object]:
    """Return the arguments that a model shows as they were given, whatever was used in their place."""
    reported = {name: value for name, value in values_of(args).items() if name not in _TOLD_BY_THE_MODEL}
    reported["thread"] = thread_count(usable.thread)
    return reported


def train_classifier(args: Args, not_to_tune: Collection[str] = ()) -> FastTextModel:
    """Train a classifier, or autotune one while leaving alone the arguments that are named in `not_to_tune`."""
    usable = _within_limits(args)
    with _errors_under(_CLASSIFIER_NAMES):
        model = Classifier(
            dim=usable.dim,
            lr=usable.lr,
            epochs=usable.epoch,
            loss=usable.loss.name,
            negative=usable.neg,
            word_ngrams=usable.wordNgrams,
            min_n=usable.minn,
            max_n=usable.maxn,
            bucket=usable.bucket,
            min_count=usable.minCount,
            min_count_label=usable.minCountLabel,
            pretrained=_pretrained(args),
            label_prefix=usable.label,
            threads=usable.thread,
            seed=usable.seed,
        )
        first_arguments = model.get_params()
        data = read_like_fasttext(args.input, args.label)
        if not data.names:
            raise ValueError(f"no token of {args.input} starts with {args.label!r}; name its prefix with label=")
        if args.autotuneValidationFile:
            search = autotune(
                model,
                data,
                read_like_fasttext(args.autotuneValidationFile, args.label),
                seconds=args.autotuneDuration,
                size=args.autotuneModelSize or None,
                metric=args.autotuneMetric,
                k=args.autotunePredictions,
                fixed=[ours for ours, theirs in _CLASSIFIER_NAMES.items() if theirs in not_to_tune],
            )
            model = search.model
        elif _learns_nothing(args):
            model.fit_like_fasttext(data, trains=False)
        else:
            with progress_bar(model, args.verbose < VERBOSE_WITH_PROGRESS) as progress:
                model.fit_like_fasttext(data, progress)

    reported = _reported(args, usable)
    chosen = model.get_params()
    for name in _TUNED_AND_REPORTED:
        if chosen[name] != first_arguments[name]:
            reported[_CLASSIFIER_NAMES[name]] = chosen[name]
    return FastTextModel(model=model, given=reported)


def train_word_vectors(args: Args) -> FastTextModel:
    """Train skip-gram or CBOW vectors with subwords."""

    def drop_labels(word: str, _count: float, _min_count: float) -> int:
        return RULE_DISCARD if word.startswith(args.label) else RULE_DEFAULT

    usable = _within_limits(args)
    uses_tree = args.loss is loss_name.hs
    with _errors_under(_WORD_MODEL_NAMES):
        model = FastText(
            sg=1 if args.model is model_name.skipgram else 0,
            vector_size=usable.dim,
            window=usable.ws,
            alpha=usable.lr,
            min_alpha=0,
            epochs=usable.epoch,
            hs=1 if uses_tree else 0,
            negative=0 if uses_tree else usable.neg,
            ns_exponent=NEGATIVE_SAMPLING_EXPONENT,
            sample=usable.t,
            min_count=usable.minCount,
            min_n=usable.minn,
            max_n=usable.maxn,
            bucket=usable.bucket,
            workers=usable.thread,
            seed=usable.seed,
            init=_pretrained(args),
        )
        corpus = scan_lines(read_byte_lines(args.input), thread_count(model.workers))
        model.build_vocab(corpus, trim_rule=drop_labels)
        if not len(model.wv):
            raise ValueError(f"Empty vocabulary: no word occurs {args.minCount} times. Try a smaller minCount.")
        if not _learns_nothing(args):
            with progress_bar(model, args.verbose < VERBOSE_WITH_PROGRESS) as progress:
                model.train(corpus, total_words=len(corpus.tokens), epochs=model.epochs, progress=progress)
    return FastTextModel(model=model, given=_reported(args, usable))
