"""w2v fasttext: the command line of the original program, with its output formats."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import click

from w2v.cli import common

AS_BYTES = "surrogateescape"  # under this handler, words that are not UTF-8 are printed as they were read
_VALUES = {
    int: "minCount minCountLabel wordNgrams bucket minn maxn lrUpdateRate dim ws epoch neg thread seed verbose "
    "autotune-predictions autotune-duration cutoff dsub",
    float: "lr t",
    str: "label loss pretrainedVectors autotune-validation autotune-metric autotune-modelsize",
}
_AUTOTUNE = {"validation": "ValidationFile", "metric": "Metric", "predictions": "Predictions", "duration": "Duration"}
_NAMES = {f"autotune-{flag}": f"autotune{name}" for flag, name in (_AUTOTUNE | {"modelsize": "ModelSize"}).items()}
_QUANTISING = "cutoff", "dsub", "retrain", "qnorm", "qout"

# The original takes every flag with every command that trains, and scripts rely on that.
flags = common.options(
    click.option("-input", "input", required=True, metavar="FILE"),
    click.option("-output", "output", required=True, metavar="PREFIX"),
    *(
        click.option(f"-{flag}", _NAMES.get(flag, flag), type=kind)
        for kind, names in _VALUES.items()
        for flag in names.split()
    ),
    *(
        click.option(f"-{flag}", flag, is_flag=True, default=None)
        for flag in ("saveOutput", "retrain", "qnorm", "qout")
    ),
)
model_argument = click.argument("model", callback=lambda _context, _parameter, path: _load(path))
ranking = common.options(
    model_argument, click.argument("file"), click.argument("k", default=1), click.argument("threshold", default=0.0)
)
NUMBERS_MAY_BE_NEGATIVE = {"ignore_unknown_options": True}


@click.group(context_settings={"help_option_names": ["--help"]})
def fasttext() -> None:
    """fastText's own commands, flags and output."""


def _load(path: str) -> Any:
    from w2v.fasttext import load_model

    return load_model(path)


def _print(lines: Iterable[str]) -> None:
    click.echo("".join(line + "\n" for line in lines).encode(errors=AS_BYTES), nl=False)


def _numbers(vector: Any) -> str:
    return "%.5g " * len(vector) % tuple(vector.tolist())


def _input_lines(path: str = "-") -> Iterator[list[str]]:
    """In batches, each as soon as it has come."""
    from w2v.corpus.fasttext_lines import as_text, read_byte_lines

    return (as_text(block).split("\n")[:-1] for block in read_byte_lines(path))


def _input_words() -> Iterator[list[str]]:
    """In batches too. Here `</s>` is a word like any other."""
    from w2v.corpus.fasttext_lines import as_text
    from w2v.records import read_line_blocks

    for block in read_line_blocks("-", raw=True):
        yield [as_text(word) for word in block.split()]


def _train(output: str, saveOutput: bool | None, **given: Any) -> None:
    from w2v import fasttext as library
    from w2v.fasttext.arguments import SUPERVISED, UNSUPERVISED
    from w2v.formats.word2vec import write_vectors

    name = click.get_current_context().command.name
    known = SUPERVISED if name == "supervised" else UNSUPERVISED
    args = {flag: value for flag, value in given.items() if value is not None and flag in known}
    paths = [output + (".ftz" if args.get("autotuneModelSize") else ".bin"), f"{output}.vec", f"{output}.output"]
    for path in paths[: 2 + bool(saveOutput)]:
        common.check_output(path, [args["input"], args.get("pretrainedVectors"), args.get("autotuneValidationFile")])
    model = library.train_supervised(**args) if name == "supervised" else library.train_unsupervised(model=name, **args)
    model.save_model(paths[0])
    write_vectors(paths[1], model.words, model.inner.wv.vectors)
    if saveOutput:
        write_vectors(paths[2], model.labels, model.get_output_matrix())


for _name, _help in {"supervised": "a classifier", "skipgram": "skip-gram vectors", "cbow": "CBOW vectors"}.items():
    fasttext.command(_name, help=f"Train {_help}, and write PREFIX.bin and PREFIX.vec.")(
        flags(lambda **given: _train(**given))
    )


@fasttext.command()
@flags
def quantize(output: str, **given: Any) -> None:
    """Read PREFIX.bin, and write PREFIX.ftz."""
    target, model = common.check_output(f"{output}.ftz", [given["input"]]), _load(f"{output}.bin")
    model.quantize(
        **{flag: given[flag] for flag in (*_QUANTISING, "input", "epoch", "lr", "thread") if given[flag] is not None}
    )
    model.save_model(target)


def _test(model: Any, file: str, k: int, threshold: float) -> None:
    scores, by_label = model._scores(file, k, threshold), click.get_current_context().command.name == "test-label"
    for label, figures in scores.per_label.items() if by_label else ():
        shown = (f"{figures[name]:.6f}".replace("nan", "--------") for name in ("f1", "precision", "recall"))
        _print(["F1-Score : {}  Precision : {}  Recall : {}   {}".format(*shown, label)])
    precision, recall = (format(scores.overall[name], ".3f" if by_label else ".3g") for name in ("precision", "recall"))
    _print([f"N\t{scores.texts}", f"P@{k}\t{precision}", f"R@{k}\t{recall}"])


def _predict(model: Any, file: str, k: int, threshold: float) -> None:
    layout = "{} {:g}" if click.get_current_context().command.name == "predict-prob" else "{}"
    for lines in _input_lines(file):
        answers = zip(*model.predict(lines, k, threshold, AS_BYTES), strict=True)
        _print(" ".join(map(layout.format, *answer)) for answer in answers)


for _name, _function, _help in (
    ("test", _test, "Print the precision and recall at K."),
    ("test-label", _test, "Print each label's scores too."),
    ("predict", _predict, "Print each line's K likeliest labels. FILE may be -."),
    ("predict-prob", _predict, "Print their probabilities too."),
):
    _command = ranking(lambda function=_function, **given: function(**given))
    fasttext.command(_name, help=_help, context_settings=NUMBERS_MAY_BE_NEGATIVE)(_command)


@fasttext.command("print-word-vectors")
@model_argument
def print_word_vectors(model: Any) -> None:
    """Print the vector of each word on standard input."""
    for words in _input_words():
        _print(f"{word} {_numbers(row)}" for word, row in zip(words, model.inner.wv.vectors_of(words), strict=True))


@fasttext.command("print-sentence-vectors")
@model_argument
def print_sentence_vectors(model: Any) -> None:
    """Print the vector of each line on standard input."""
    from w2v.models import Classifier
    from w2v.records import read_lines

    if isinstance(model.inner, Classifier):
        batches = _input_lines()
    else:  # for word vectors, `</s>` does not end a line
        batches = ([line] for line in read_lines("-", line_ends="lf", raw=True))
    for lines in batches:
        _print(_numbers(model.get_sentence_vector(line)) for line in lines)


@fasttext.command("print-ngrams")
@model_argument
@click.argument("word")
def print_ngrams(model: Any, word: str) -> None:
    """Print the word's own row and its n-grams'."""
    pieces, places = model.get_subwords(word, AS_BYTES)[0], model._bucket_places
    for i, piece in enumerate(pieces):
        row = model.get_word_id(word) if i == 0 and word in model else model.get_subword_id(piece)
        if row < len(model.words) or places is None or row in places:
            _print([f"{piece} {_numbers(model.get_input_vector((places or {}).get(row, row)))}"])


def _converse(prompt: str, size: int, answer: Any) -> None:
    click.echo(prompt, nl=False)
    for words in zip(*[chain.from_iterable(_input_words())] * size, strict=False):
        _print(f"{word} {score:g}" for score, word in answer(*words))
        click.echo(prompt, nl=False)


@fasttext.command()
@model_argument
@click.argument("k", default=10)
def nn(model: Any, k: int) -> None:
    """Print the K nearest neighbours of each word on standard input."""
    _converse("Query word? ", 1, lambda word: model.get_nearest_neighbors(word, k, AS_BYTES))


@fasttext.command()
@click.argument("path", metavar="MODEL")
@click.argument("k", default=10)
def analogies(path: str, k: int) -> None:
    """Print the K words nearest to A - B + C, for each three words on standard input."""
    click.echo(f"Loading model {path}")
    model = _load(path)
    _converse("Query triplet (A - B + C)? ", 3, lambda *words: model.get_analogies(*words, k, AS_BYTES))


@fasttext.command()
@model_argument
@click.argument("part", type=click.Choice(["args", "dict", "input", "output"]))
def dump(model: Any, part: str) -> None:
    """Print a part of the model."""
    file = model._file
    if part == "args":
        args = file.args._replace(loss=file.args.loss.replace("ova", "one-vs-all"), t=f"{file.args.t:g}")
        _print(f"{name} {value}" for name, value in args._asdict().items())
    elif part == "dict":
        entries = zip(
            file.words + file.labels,
            file.counts.tolist(),
            ["word"] * len(file.words) + ["label"] * len(file.labels),
            strict=True,
        )
        _print([str(len(file.counts)), *("{} {} {}".format(*entry) for entry in entries)])
    else:
        matrix = model.get_input_matrix() if part == "input" else model.get_output_matrix()
        layout = " ".join(["%g"] * matrix.shape[1])
        _print(["{} {}".format(*matrix.shape)])
        for start in range(0, len(matrix), 1000):
            _print(layout % tuple(row) for row in matrix[start : start + 1000].tolist())
