"""w2v fasttext: the command line of the original program, with its output formats."""

import inspect
import math
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

import click

from w2v.cli import options, paths
from w2v.cli.help_sections import WholeSummaries
from w2v.settings import DECLARED

if TYPE_CHECKING:
    import numpy as np

    from w2v.fasttext import FastTextModel
    from w2v.formats.facebook import File
    from w2v.models.classifier.metrics import Scores

AS_BYTES = "surrogateescape"  # under this handler, words that are not UTF-8 are printed as they were read
ROWS_AT_ONCE = 1000
NUMBERS_MAY_BE_NEGATIVE = {"ignore_unknown_options": True}

# Each flag that takes a value: its name, the library's name for it, its type and its help.
_VALUE_FLAGS = (
    ("minCount", "minCount", int, DECLARED["min_count"].help),
    ("minCountLabel", "minCountLabel", int, DECLARED["min_count_label"].help),
    ("wordNgrams", "wordNgrams", int, DECLARED["word_ngrams"].help),
    ("bucket", "bucket", int, DECLARED["bucket"].help),
    ("minn", "minn", int, DECLARED["min_n"].help),
    ("maxn", "maxn", int, DECLARED["max_n"].help),
    ("t", "t", float, DECLARED["sample"].help),
    ("label", "label", str, "What marks a token as a label."),
    ("lr", "lr", float, DECLARED["alpha"].help),
    ("lrUpdateRate", "lrUpdateRate", int, "Has no effect."),
    ("dim", "dim", int, DECLARED["vector_size"].help),
    ("ws", "ws", int, "The most words on each side that are a word's context."),
    ("epoch", "epoch", int, DECLARED["epochs"].help),
    ("neg", "neg", int, DECLARED["negative"].help),
    ("loss", "loss", str, "The loss: ns, hs, softmax or one-vs-all."),
    ("thread", "thread", int, DECLARED["workers"].help),
    ("pretrainedVectors", "pretrainedVectors", str, "Start from the word vectors in this file."),
    ("seed", "seed", int, DECLARED["seed"].help),
    ("verbose", "verbose", int, "From 2, show a progress bar."),
    ("autotune-validation", "autotuneValidationFile", str, "Search the settings not given, against this file."),
    ("autotune-metric", "autotuneMetric", str, "f1, precisionAtRecall:N or recallAtPrecision:N, then any :LABEL."),
    ("autotune-predictions", "autotunePredictions", int, "The labels to give each text for that metric."),
    ("autotune-duration", "autotuneDuration", int, "The seconds that the search may take."),
    ("autotune-modelsize", "autotuneModelSize", str, "Quantise the model to at most this, such as 2M."),
    ("cutoff", "cutoff", int, DECLARED["cutoff"].help),
    ("dsub", "dsub", int, DECLARED["dsub"].help),
)
_SWITCHES = {
    "saveOutput": "Write the output matrix too, as PREFIX.output.",
    "retrain": "Train on after a cutoff.",
    "qnorm": "Store each row's length apart from its direction.",
    "qout": "Quantise the output matrix too.",
}

# The original takes every flag with every command that trains, and scripts rely on that.
training_flags = options.combined(
    click.option("-input", "input", required=True, metavar="FILE", help="The text to train on."),
    click.option("-output", "output", required=True, metavar="PREFIX", help="The model's path, less its suffix."),
    *(click.option(f"-{flag}", name, type=kind, help=help) for flag, name, kind, help in _VALUE_FLAGS),
    *(click.option(f"-{name}", name, is_flag=True, help=help) for name, help in _SWITCHES.items()),
    options.gathered("flags", ["input", *(name for _, name, _, _ in _VALUE_FLAGS), *_SWITCHES], dict),
)
ranking_arguments = options.combined(
    options.model_argument,
    click.argument("file"),
    click.argument("k", default=1),
    click.argument("threshold", default=0.0),
)


@click.group(cls=WholeSummaries, context_settings={"help_option_names": ["--help"]})
def fasttext() -> None:
    """Run fastText's own commands, with its flags and output."""


def _open_model(path: str) -> "FastTextModel":
    from w2v.fasttext import load_model

    return load_model(path)


def _print(lines: Iterable[str]) -> None:
    text = "".join(line + "\n" for line in lines)
    click.echo(text.encode(errors=AS_BYTES), nl=False)


def _numbers(vector: "np.ndarray") -> str:
    layout = "%.5g " * len(vector)
    return layout % tuple(vector.tolist())


def _line_batches(path: str) -> Iterator[list[str]]:
    """Yield a file's lines in batches, each as soon as it has come. The token `</s>` ends a line too."""
    from w2v.corpus.fasttext_lines import read_byte_lines
    from w2v.records import split_lines

    return map(split_lines, read_byte_lines(path))


def _word_batches() -> Iterator[list[str]]:
    """Yield the words of standard input in batches. Here `</s>` is a word like any other."""
    from w2v.corpus.fasttext_lines import as_text
    from w2v.records import read_line_blocks

    for block in read_line_blocks(paths.STANDARD_STREAM, raw=True):
        yield [as_text(word) for word in block.split()]


def _taken_by(function: Callable[..., object], flags: options.Arguments) -> options.Arguments:
    parameters = inspect.signature(function).parameters
    return {name: value for name, value in flags.items() if name in parameters}


def _train(train: Callable[..., "FastTextModel"], output: str, flags: options.Arguments) -> None:
    from w2v.formats.word2vec import write_vectors

    arguments = _taken_by(train, flags)
    model_path = f"{output}.ftz" if arguments.get("autotuneModelSize") else f"{output}.bin"
    vectors_path = f"{output}.vec"
    outputs_path = f"{output}.output" if flags.get("saveOutput") else None
    inputs = [arguments.get(name) for name in ("input", "pretrainedVectors", "autotuneValidationFile")]
    for path in (model_path, vectors_path, outputs_path):
        if path is not None:
            paths.check_output(path, inputs)

    model = train(**arguments)
    model.save_model(model_path)
    write_vectors(vectors_path, model.words, model.inner.wv.vectors)
    if outputs_path is not None:
        write_vectors(outputs_path, model.labels, model.get_output_matrix())


@fasttext.command()
@training_flags
def supervised(output: str, flags: options.Arguments) -> None:
    """Train a classifier, and write PREFIX.bin and PREFIX.vec."""
    from w2v.fasttext import train_supervised

    _train(train_supervised, output, flags)


@fasttext.command()
@training_flags
def skipgram(output: str, flags: options.Arguments) -> None:
    """Train skip-gram vectors, and write PREFIX.bin and PREFIX.vec."""
    from w2v.fasttext import train_unsupervised

    _train(train_unsupervised, output, flags | {"model": "skipgram"})


@fasttext.command()
@training_flags
def cbow(output: str, flags: options.Arguments) -> None:
    """Train CBOW vectors, and write PREFIX.bin and PREFIX.vec."""
    from w2v.fasttext import train_unsupervised

    _train(train_unsupervised, output, flags | {"model": "cbow"})


@fasttext.command()
@training_flags
def quantize(output: str, flags: options.Arguments) -> None:
    """Read PREFIX.bin, and write PREFIX.ftz."""
    target = f"{output}.ftz"
    paths.check_output(target, [flags["input"]])
    model = _open_model(f"{output}.bin")
    model.quantize(**_taken_by(model.quantize, flags))
    model.save_model(target)


def _print_totals(scores: "Scores", k: int, number_format: str) -> None:
    precision = format(scores.overall["precision"], number_format)
    recall = format(scores.overall["recall"], number_format)
    _print([f"N\t{scores.texts}", f"P@{k}\t{precision}", f"R@{k}\t{recall}"])


def _figure(value: float) -> str:
    return "--------" if math.isnan(value) else f"{value:.6f}"


@fasttext.command(context_settings=NUMBERS_MAY_BE_NEGATIVE)
@ranking_arguments
def test(source: str, file: str, k: int, threshold: float) -> None:
    """Print the precision and recall at K."""
    scores = _open_model(source).evaluate(file, k, threshold)
    _print_totals(scores, k, ".3g")


@fasttext.command("test-label", context_settings=NUMBERS_MAY_BE_NEGATIVE)
@ranking_arguments
def test_label(source: str, file: str, k: int, threshold: float) -> None:
    """Print the precision and recall at K, for each label and for all."""
    scores = _open_model(source).evaluate(file, k, threshold)
    for label, figures in scores.per_label.items():
        f1 = _figure(figures["f1"])
        precision = _figure(figures["precision"])
        recall = _figure(figures["recall"])
        _print([f"F1-Score : {f1}  Precision : {precision}  Recall : {recall}   {label}"])
    _print_totals(scores, k, ".3f")


@fasttext.command(context_settings=NUMBERS_MAY_BE_NEGATIVE)
@ranking_arguments
def predict(source: str, file: str, k: int, threshold: float) -> None:
    """Print each line's K likeliest labels. FILE may be -."""
    model = _open_model(source)
    for lines in _line_batches(file):
        label_lists, _ = model.predict(lines, k, threshold, AS_BYTES)
        _print(" ".join(labels) for labels in label_lists)


@fasttext.command("predict-prob", context_settings=NUMBERS_MAY_BE_NEGATIVE)
@ranking_arguments
def predict_prob(source: str, file: str, k: int, threshold: float) -> None:
    """Print each line's K likeliest labels with their probabilities."""
    model = _open_model(source)
    for lines in _line_batches(file):
        label_lists, probability_lists = model.predict(lines, k, threshold, AS_BYTES)
        answers = zip(label_lists, probability_lists, strict=True)
        _print(" ".join(map("{} {:g}".format, labels, probabilities)) for labels, probabilities in answers)


@fasttext.command("print-word-vectors")
@options.model_argument
def print_word_vectors(source: str) -> None:
    """Print the vector of each word on standard input."""
    wv = _open_model(source).inner.wv
    for words in _word_batches():
        vectors = wv.vectors_of(words)
        _print(f"{word} {_numbers(vector)}" for word, vector in zip(words, vectors, strict=True))


@fasttext.command("print-sentence-vectors")
@options.model_argument
def print_sentence_vectors(source: str) -> None:
    """Print the vector of each line on standard input."""
    from w2v.models import Classifier
    from w2v.records import read_lines

    model = _open_model(source)
    if isinstance(model.inner, Classifier):
        batches = _line_batches(paths.STANDARD_STREAM)
    else:  # for word vectors, `</s>` does not end a line
        batches = ([line] for line in read_lines(paths.STANDARD_STREAM, line_ends="lf", raw=True))
    for lines in batches:
        _print(_numbers(model.get_sentence_vector(line)) for line in lines)


@fasttext.command("print-ngrams")
@options.model_argument
@click.argument("word")
def print_ngrams(source: str, word: str) -> None:
    """Print the word's own row and its n-grams'."""
    model = _open_model(source)
    ngrams, _ = model.get_subwords(word, AS_BYTES)
    if word in model:
        del ngrams[0]
        _print([f"{word} {_numbers(model.get_input_vector(model.get_word_id(word)))}"])
    for ngram in ngrams:
        row = model.layout.row_of_subword(model.get_subword_id(ngram))
        if row is not None:
            _print([f"{ngram} {_numbers(model.get_input_vector(row))}"])


def _questions(prompt: str, n_words: int) -> Iterator[list[str]]:
    """Yield the words of standard input, so many at a time, with a prompt before each question."""
    click.echo(prompt, nl=False)
    question = []
    for words in _word_batches():
        for word in words:
            question.append(word)
            if len(question) == n_words:
                yield question
                question = []
                click.echo(prompt, nl=False)


def _print_neighbours(neighbours: list[tuple[float, str]]) -> None:
    _print(f"{word} {cosine:g}" for cosine, word in neighbours)


@fasttext.command()
@options.model_argument
@click.argument("k", default=10)
def nn(source: str, k: int) -> None:
    """Print the K nearest neighbours of each word on standard input."""
    model = _open_model(source)
    for (word,) in _questions("Query word? ", 1):
        _print_neighbours(model.get_nearest_neighbors(word, k, AS_BYTES))


@fasttext.command()
@options.model_argument
@click.argument("k", default=10)
def analogies(source: str, k: int) -> None:
    """Print the K words nearest to A - B + C, for each three words on standard input."""
    click.echo(f"Loading model {source}")
    model = _open_model(source)
    for a, b, c in _questions("Query triplet (A - B + C)? ", 3):
        _print_neighbours(model.get_analogies(a, b, c, k, AS_BYTES))


def _dump_arguments(file: "File") -> None:
    values = file.args._asdict()
    values["t"] = f"{file.args.t:g}"
    if values["loss"] == "ova":
        values["loss"] = "one-vs-all"
    _print(f"{name} {value}" for name, value in values.items())


def _dump_dictionary(file: "File") -> None:
    word_counts = file.counts[: len(file.words)].tolist()
    label_counts = file.counts[len(file.words) :].tolist()
    _print([str(len(file.counts))])
    _print(f"{word} {count} word" for word, count in zip(file.words, word_counts, strict=True))
    _print(f"{label} {count} label" for label, count in zip(file.labels, label_counts, strict=True))


def _dump_matrix(matrix: "np.ndarray") -> None:
    n_rows, dim = matrix.shape
    layout = " ".join(["%g"] * dim)
    _print([f"{n_rows} {dim}"])
    for start in range(0, n_rows, ROWS_AT_ONCE):
        _print(layout % tuple(row) for row in matrix[start : start + ROWS_AT_ONCE].tolist())


@fasttext.command()
@options.model_argument
@click.argument("part", type=click.Choice(["args", "dict", "input", "output"]))
def dump(source: str, part: str) -> None:
    """Print a part of the model."""
    model = _open_model(source)
    if part == "args":
        _dump_arguments(model.layout.file)
    elif part == "dict":
        _dump_dictionary(model.layout.file)
    elif part == "input":
        _dump_matrix(model.get_input_matrix())
    else:
        _dump_matrix(model.get_output_matrix())
