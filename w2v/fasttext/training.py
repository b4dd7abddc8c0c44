"""The `fasttext` package's training functions, with its names and defaults."""

from collections.abc import Callable
from functools import wraps
from typing import NoReturn, ParamSpec

from w2v.corpus.labelled_texts import LABEL_PREFIX
from w2v.fasttext.arguments import ALIASES, Args, loss_called, loss_name, model_name
from w2v.fasttext.model import FastTextModel
from w2v.fasttext.running import train_classifier, train_word_vectors
from w2v.files import PathLike

Parameters = ParamSpec("Parameters")


def _accepts_aliases(train: Callable[Parameters, FastTextModel]) -> Callable[Parameters, FastTextModel]:
    @wraps(train)
    def with_aliases(*unnamed: Parameters.args, **named: Parameters.kwargs) -> FastTextModel:
        for alias, name in ALIASES.items():
            if alias not in named:
                continue
            if name in named:
                raise TypeError(f"multiple values for argument '{name}'")
            named[name] = named.pop(alias)
        return train(*unnamed, **named)

    return with_aliases


@_accepts_aliases
def train_supervised(
    input: PathLike = "",
    lr: float | None = None,
    dim: int | None = None,
    ws: int = 5,
    epoch: int | None = None,
    minCount: int = 1,
    minCountLabel: int = 0,
    minn: int | None = None,
    maxn: int | None = None,
    neg: int = 5,
    wordNgrams: int | None = None,
    loss: str = "softmax",
    bucket: int = 2_000_000,
    thread: int = -1,
    lrUpdateRate: int = 100,
    t: float = 1e-4,
    label: str = LABEL_PREFIX,
    verbose: int = 2,
    pretrainedVectors: PathLike = "",
    seed: int = 0,
    autotuneValidationFile: PathLike = "",
    autotuneMetric: str = "f1",
    autotunePredictions: int = 1,
    autotuneDuration: float = 300,
    autotuneModelSize: int | str = "",
) -> FastTextModel:
    """Train a text classifier.

    Parameters
    ----------
    input : path
        A file of lines such as `__label__x text`. Lines without a label are skipped, with a warning.
    lr : float, default 0.1
        The first learning rate, which falls to 0.
    dim : int, default 100
        The length of a vector.
    ws : int, default 5
        Has no effect on a classifier, and is recorded in its file.
    epoch : int, default 5
        The number of passes over the file. With 0 the model keeps its first weights.
    minCount : int, default 1
        Rarer words are dropped.
    minCountLabel : int, default 0
        A classifier drops rarer labels.
    minn : int, default 0
        The shortest character n-gram.
    maxn : int, default 0
        The longest character n-gram. With 0 there are none.
    neg : int, default 5
        The number of negative samples, for the loss ns.
    wordNgrams : int, default 1
        The longest run of words that is a feature of a classifier.
    loss : str, default "softmax"
        "softmax", "hs" (hierarchical softmax), "ns" (negative sampling) or "ova" (one-vs-all).
    bucket : int, default 2,000,000
        The number of rows into which n-grams are hashed.
    thread : int, default -1
        The number of threads, or -1 for all cores.
    lrUpdateRate : int, default 100
        Has no effect.
    t : float, default 1e-4
        Has no effect on a classifier, and is recorded in its file.
    label : str, default "__label__"
        What marks a token as a label.
    verbose : int, default 2
        From 2, a progress bar is shown.
    pretrainedVectors : path, optional
        A file of word vectors to start from, which must have `dim` dimensions.
    seed : int, default 0
        Chooses the first weights and the draws.
    autotuneValidationFile : path, optional
        If given, search for the `lr`, `dim`, `epoch`, `minn`, `maxn` and `wordNgrams` that do best on this labelled
        file, among those that were not given. This needs the `tune` extra.
    autotuneMetric : str, default "f1"
        What to maximise: f1, precisionAtRecall:N or recallAtPrecision:N, each perhaps followed by :LABEL.
    autotunePredictions : int, default 1
        The number of labels that each text is given for that.
    autotuneDuration : float, default 300
        The seconds that the search may take.
    autotuneModelSize : int or str, optional
        The size, such as "2M", to which each model of the search is quantised.

    Returns
    -------
    FastTextModel
        The trained model.

    Raises
    ------
    ValueError
        If the file cannot be opened or leaves nothing to learn, or an argument is out of range.
    RuntimeError
        If training diverges, because the learning rate is too high.

    Notes
    -----
    `min_count`, `word_ngrams`, `lr_update_rate`, `label_prefix` and `pretrained_vectors` are accepted as other names.

    Examples
    --------
    >>> model = fasttext.train_supervised("train.txt", epoch=25, lr=1.0, wordNgrams=2)
    >>> n_texts, precision, recall = model.test("test.txt")
    """
    args = Args(
        input=input,
        model=model_name.supervised,
        lr=0.1 if lr is None else lr,
        dim=100 if dim is None else dim,
        ws=ws,
        epoch=5 if epoch is None else epoch,
        minCount=minCount,
        minCountLabel=minCountLabel,
        minn=0 if minn is None else minn,
        maxn=0 if maxn is None else maxn,
        neg=neg,
        wordNgrams=1 if wordNgrams is None else wordNgrams,
        loss=loss_called(loss),
        bucket=bucket,
        thread=thread,
        lrUpdateRate=lrUpdateRate,
        t=t,
        label=label,
        verbose=verbose,
        pretrainedVectors=pretrainedVectors,
        seed=seed,
        autotuneValidationFile=autotuneValidationFile,
        autotuneMetric=autotuneMetric,
        autotunePredictions=autotunePredictions,
        autotuneDuration=autotuneDuration,
        autotuneModelSize=autotuneModelSize,
    )
    tunable = {"lr": lr, "dim": dim, "epoch": epoch, "minn": minn, "maxn": maxn, "wordNgrams": wordNgrams}
    return train_classifier(args, not_to_tune=[name for name, value in tunable.items() if value is not None])


@_accepts_aliases
def train_unsupervised(
    input: PathLike = "",
    model: str = "skipgram",
    lr: float = 0.05,
    dim: int = 100,
    ws: int = 5,
    epoch: int = 5,
    minCount: int = 5,
    minCountLabel: int = 0,
    minn: int = 3,
    maxn: int = 6,
    neg: int = 5,
    wordNgrams: int = 1,
    loss: str = "ns",
    bucket: int = 2_000_000,
    thread: int = -1,
    lrUpdateRate: int = 100,
    t: float = 1e-4,
    label: str = LABEL_PREFIX,
    verbose: int = 2,
    pretrainedVectors: PathLike = "",
    seed: int = 0,
) -> FastTextModel:
    """Train word vectors with subwords.

    Parameters
    ----------
    input : path
        A file of text, with a sentence on each line. Its labels are not words.
    model : str, default "skipgram"
        "skipgram" or "cbow". With "supervised", a classifier is trained with the defaults below.
    lr : float, default 0.05
        The first learning rate, which falls to 0.
    dim : int, default 100
        The length of a vector.
    ws : int, default 5
        The most words on each side that are a word's context.
    epoch : int, default 5
        The number of passes over the file. With 0 the model keeps its first weights.
    minCount : int, default 5
        Rarer words are dropped.
    minCountLabel : int, default 0
        A classifier drops rarer labels.
    minn : int, default 3
        The shortest character n-gram.
    maxn : int, default 6
        The longest character n-gram. With 0 there are none.
    neg : int, default 5
        The number of negative samples, for the loss ns.
    wordNgrams : int, default 1
        The longest run of words that is a feature of a classifier.
    loss : str, default "ns"
        "ns" (negative sampling) or "hs" (hierarchical softmax).
    bucket : int, default 2,000,000
        The number of rows into which n-grams are hashed.
    thread : int, default -1
        The number of threads, or -1 for all cores.
    lrUpdateRate : int, default 100
        Has no effect.
    t : float, default 1e-4
        Words that make up more of the text than this are subsampled.
    label : str, default "__label__"
        What marks a token as a label.
    verbose : int, default 2
        From 2, a progress bar is shown.
    pretrainedVectors : path, optional
        A file of word vectors to start from, which must have `dim` dimensions.
    seed : int, default 0
        Chooses the first weights and the draws.

    Returns
    -------
    FastTextModel
        The trained model.

    Raises
    ------
    ValueError
        If the file cannot be opened or leaves nothing to learn, or an argument is out of range.
    RuntimeError
        If training diverges, because the learning rate is too high.

    Notes
    -----
    `min_count`, `word_ngrams`, `lr_update_rate`, `label_prefix` and `pretrained_vectors` are accepted as other names.

    Examples
    --------
    >>> model = fasttext.train_unsupervised("corpus.txt", model="cbow")
    >>> neighbours = model.get_nearest_neighbors("oak")
    """
    if model not in model_name.__members__:
        raise ValueError(f"for word vectors, model is skipgram or cbow, not {model!r}")
    args = Args(
        input=input,
        model=model_name[model],
        lr=lr,
        dim=dim,
        ws=ws,
        epoch=epoch,
        minCount=minCount,
        minCountLabel=minCountLabel,
        minn=minn,
        maxn=maxn,
        neg=neg,
        wordNgrams=wordNgrams,
        loss=loss_called(loss),
        bucket=bucket,
        thread=thread,
        lrUpdateRate=lrUpdateRate,
        t=t,
        label=label,
        verbose=verbose,
        pretrainedVectors=pretrainedVectors,
        seed=seed,
    )
    if args.model is model_name.supervised:
        return train_classifier(args)
    if args.loss not in (loss_name.ns, loss_name.hs):
        raise ValueError(f"for word vectors, loss is ns or hs, not {loss!r}")
    return train_word_vectors(args)


def supervised(*_unnamed: object, **_named: object) -> NoReturn:
    """Raise `NotImplementedError`, as the original does since version 0.9, whatever the arguments are."""
    raise NotImplementedError("as in fasttext 0.9, call train_supervised")


def skipgram(*_unnamed: object, **_named: object) -> NoReturn:
    """Raise `NotImplementedError`, as the original does since version 0.9, whatever the arguments are."""
    raise NotImplementedError("as in fasttext 0.9, call train_unsupervised, with model='skipgram' or 'cbow'")


cbow = skipgram
