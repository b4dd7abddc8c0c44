"""Options, checks and the progress bar that commands share."""

import os
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import click

FORMATS = ("text", "binary", "glove", "w2v", "fasttext")


def _known_encoding(_context: click.Context, _option: click.Parameter, name: str) -> str:
    try:
        " ".encode(name)
    except LookupError:
        raise click.BadParameter(f"{name!r} is not a text encoding; try utf-8, utf-16 or cp1252") from None
    return name


output_option = click.option("-o", "--output", required=True, metavar="OUT", help="The file to write, or - for stdout.")
format_option = click.option(
    "--format",
    "file_format",
    type=click.Choice(FORMATS),
    help="By default w2v (the whole model) for .w2v, word2vec binary for .bin, and otherwise word2vec text.",
)
encoding_option = click.option("--encoding", default="utf-8", callback=_known_encoding, help="Of the input.")
quiet_option = click.option("-q", "--quiet", is_flag=True, help="Print only errors.")


def check_output(output: str, inputs: Iterable[str]) -> Any:
    """Fail now if the output cannot or must not be written. Returns what to write to."""
    from w2v.files import check_writable

    if output == "-":
        return sys.stdout.buffer
    if os.path.isfile(output) and any(os.path.exists(path) and os.path.samefile(path, output) for path in inputs):
        raise click.UsageError(f"{output} is also an input; choose another output")
    check_writable(output)
    return output


@contextmanager
def naming_flags(flags: Mapping[str, str]) -> Iterator[None]:
    """Report a bad setting under the name of its flag."""
    from w2v.train.settings import SettingError

    try:
        yield
    except SettingError as error:
        raise click.UsageError(f"{flags.get(error.name, error.name)} {error.problem}") from None


def read_corpus(source: Any, workers: int, name: str) -> Any:
    from w2v.corpus.sources import encode
    from w2v.threads import thread_count

    corpus = encode(source, thread_count(workers))
    if not len(corpus.tokens):
        raise click.ClickException(f"the corpus is empty: there are no words in {name}")
    return corpus


@contextmanager
def progress_bar(total: int, quiet: bool) -> Iterator[Callable[[float, int], None] | None]:
    """On a terminal it is redrawn in place; in a log it appears now and then."""
    if quiet:
        yield None
        return
    from tqdm import tqdm

    layout = "{percentage:3.0f}%|{bar}| {rate_fmt}, {remaining} left"
    pause = 0.1 if sys.stderr.isatty() else 10
    with tqdm(total=total, unit=" words", unit_scale=True, bar_format=layout, mininterval=pause, miniters=1) as bar:

        def show(epochs: float, tokens: int) -> None:
            bar.update(round(epochs * tokens) - bar.n)

        yield show


def fit(model: Any, corpus: Any, quiet: bool) -> None:
    """Train a model that has its vocabulary, and say what was done."""
    from w2v.models.fitting import UntrainedWarning

    if not len(model.wv):
        raise click.ClickException(
            f"the vocabulary is empty: no word occurs at least {model.effective_min_count} times "
            f"(the most frequent occurs {corpus.counts.max()}); lower the minimum count, or raise the size limit"
        )
    started, total = time.perf_counter(), model.epochs * len(corpus.tokens)
    with warnings.catch_warnings(), progress_bar(total, quiet) as progress:
        warnings.simplefilter("error", UntrainedWarning)
        try:
            model.train(corpus, total_words=len(corpus.tokens), epochs=model.epochs, progress=progress)
        except UntrainedWarning as error:
            raise click.ClickException(str(error)) from None
    seconds = time.perf_counter() - started
    if not quiet:
        click.echo(
            f"Trained {len(model.wv):,} vectors of {model.vector_size} dimensions on {len(corpus.tokens):,} words "
            f"x {model.epochs} epochs in {seconds:.1f} s ({total / seconds:,.0f} words/s).",
            err=True,
        )
