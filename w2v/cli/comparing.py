"""w2v change and interval"""

import os
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import click

from w2v.cli import options, preparing
from w2v.cli.help_sections import LongCommand
from w2v.cli.paths import STANDARD_STREAM, check_output
from w2v.cli.phrases import training_options
from w2v.cli.printing import print_json, print_table
from w2v.settings import CHANGE, FINISHING, RESAMPLED_MODELS, RESAMPLING, TRAINING, VOCABULARY

if TYPE_CHECKING:
    from typing import BinaryIO

    from w2v.corpus.protocol import Source
    from w2v.evaluation.changes import WordChange
    from w2v.evaluation.intervals import Estimate
    from w2v.evaluation.resamples import Measure
    from w2v.vectors import KeyedVectors

WORDS_LISTED = 20
LEAST_P_SHOWN = 0.001

_result_options = options.combined(
    click.option("-o", "--output", metavar="FILE", help="Write all the results to this CSV file, or - for stdout."),
    click.option("--plot", "figure", metavar="FILE", help="Draw the results in this .png, .svg or .pdf file."),
)
_training_options = options.combined(
    click.option("--keep-repeats", is_flag=True, help="Keep sentences that repeat an earlier one of their corpus."),
    click.option(
        "--independent",
        is_flag=True,
        help="Vouch that the files, lines or rows are separate texts, such as reviews, and no parts of long ones.",
    ),
    click.option(
        "--model",
        type=click.Choice(RESAMPLED_MODELS),
        default="auto",
        help="The kind of model. auto chooses one, and its settings, to suit the corpus.",
    ),
    click.option("--subwords", is_flag=True, help="Use the parts of words, so that words spelt alike move together."),
    click.option("--polish/--no-polish", default=None, help=FINISHING["polish"].help),
    options.setting_options({**TRAINING, **VOCABULARY}, show_defaults=False, others=("model", "subwords", "polish")),
    training_options,
    preparing.corpus_options,
    click.option("--no-prepare", is_flag=True, help="Split text files at white space, even if they are raw prose."),
    options.json_option,
    options.quiet_option,
)


def _open_corpora(
    paths: list[str], text: preparing.TextFlags, no_prepare: bool, settings: options.Arguments
) -> tuple[list["Source"], list[str | None]]:
    """Return each corpus, and all the files that go into them. This adds --no-prepare to the settings."""
    from w2v.text.prepared import PreparedText

    if paths.count(STANDARD_STREAM) > 1:
        raise click.UsageError("only one corpus can come from standard input")
    sources = []
    inputs = []
    for path in paths:
        source, files = preparing.open_text((path,), text)
        if no_prepare and isinstance(source, PreparedText):
            raise click.UsageError("--no-prepare is for text files without --prepare or the flags that imply it")
        sources.append(source)
        inputs += files
    if no_prepare:
        settings["prepare"] = False
    return sources, inputs


def _check_outputs(
    output: str | None, figure: str | None, as_json: bool, inputs: list[str | None]
) -> "str | BinaryIO | None":
    """Fail now if a result could not be written. Returns what to write the table to."""
    from w2v.plots.estimates import check_figure

    if as_json and output == STANDARD_STREAM:
        raise click.UsageError("--json and -o - would both write to standard output")
    if figure is not None:
        check_figure(figure)
        check_output(figure, [*inputs, output])
    return None if output is None else check_output(output, inputs)


def _named_words(words: tuple[str, ...], words_file: str | None, encoding: str) -> list[str] | None:
    from w2v.records import read_lines

    for word in words:
        if os.path.isfile(word) and os.path.splitext(word)[1]:
            raise click.UsageError(
                f"{word} is a file, but is in the place of a word; put each corpus's files in one folder, and give a "
                "file of words with --words"
            )
    if words_file is None:
        return list(words) or None
    lines = [line.strip() for line in read_lines(words_file, encoding)]
    return [*words, *filter(None, lines)]


def _change_row(change: "WordChange") -> list[object]:
    is_tiny = change.adjusted_p < LEAST_P_SHOWN
    return [
        str(change.word),
        change.old_count,
        change.new_count,
        change.effect,
        f"<{LEAST_P_SHOWN}" if is_tiny else change.adjusted_p,
        change.verdict,
        ", ".join(map(str, change.before)),
        ", ".join(map(str, change.after)),
    ]


@click.command(cls=LongCommand)
@click.argument("old", metavar="OLD")
@click.argument("new", metavar="NEW")
@click.argument("words", metavar="[WORD]...", nargs=-1)
@click.option("--words", "words_file", metavar="FILE", help="Test only the words listed here, one on each line.")
@click.option("--top", type=options.POSITIVE, help="How many words to print and draw.  [default: 20, or all named]")
@_result_options
@options.combined(*map(options.setting_option, CHANGE.values()), options.gathered("choices", CHANGE, dict))
@_training_options
def change(
    old: str,
    new: str,
    words: tuple[str, ...],
    words_file: str | None,
    top: int | None,
    output: str | None,
    figure: str | None,
    as_json: bool,
    choices: options.Arguments,
    keep_repeats: bool,
    independent: bool,
    settings: options.Arguments,
    phrases: bool | options.Arguments,
    text: preparing.TextFlags,
    no_prepare: bool,
    quiet: bool,
) -> None:
    """Find the words whose meaning differs between two corpora, by more than chance explains.

    OLD and NEW are each a file or a folder, of any kind that `w2v train` reads. Each word's shift is compared with
    those between random re-splits of the two corpora. Name some WORDs to test only those.
    """
    from w2v.plots.estimates import plot_change
    from w2v.workflows import change as workflow

    named = _named_words(words, words_file, text.encoding)
    (old_source, new_source), inputs = _open_corpora([old, new], text, no_prepare, settings)
    target = _check_outputs(output, figure, as_json, [*inputs, words_file])
    changes = workflow.change(
        old_source,
        new_source,
        named,
        keep_repeats=keep_repeats,
        independent=independent,
        phrases=phrases,
        verbose=not quiet,
        **choices,
        **settings,
    )
    n_shown = top or (WORDS_LISTED if named is None else len(changes))

    if target is not None:
        changes.to_csv(target)
    if as_json:
        totals = {"tested": changes.n_tested, "changed": len(changes.changed), "fdr": changes.fdr}
        print_json({**totals, "method": changes.method, "words": changes.records()[:top]})
    elif output != STANDARD_STREAM:
        header = ["word", "old", "new", "effect", "adjusted p", "verdict", "neighbours before", "neighbours after"]
        print_table(header, map(_change_row, changes.words[:n_shown]))
    if not quiet and not as_json:
        click.echo(f"\nMethod: {changes.method}", err=True)
    if figure is not None:
        plot_change(changes, figure, top=n_shown)


class _Question(NamedTuple):
    """A measure that the user asked for."""

    name: str
    words: list[str]
    measure: "Measure"


def _word_list(typed: str) -> list[str]:
    """Split a list at its commas, or if it has none at white space."""
    words = [word.strip() for word in typed.split("," if "," in typed else None)]
    if not any(words):
        raise click.UsageError("a list of words is empty")
    return list(filter(None, words))


def _similarity(first: str, second: str, wv: "KeyedVectors") -> float:
    return float(wv.similarity(first, second))


def _questions(
    similarities: tuple[tuple[str, str], ...],
    axes: tuple[tuple[str, str, str], ...],
    weats: tuple[tuple[str, str, str, str], ...],
) -> Iterator[_Question]:
    from w2v.evaluation import associations

    for first, second in similarities:
        yield _Question(f"{first} ~ {second}", [first, second], partial(_similarity, first, second))
    for axis in axes:
        words, positive, negative = map(_word_list, axis)
        if set(positive) == set(negative):
            raise click.UsageError("the two ends of an axis must have different words")
        for word in words:
            measure = partial(associations.axis_score, word=word, positive=positive, negative=negative)
            yield _Question(f"{word}: {positive[0]} - {negative[0]}", [word, *positive, *negative], measure)
    for lists in weats:
        x, y, a, b = map(_word_list, lists)
        measure = partial(associations.weat, x=x, y=y, a=a, b=b)
        yield _Question(f"WEAT {x[0]}/{y[0]}: {a[0]}/{b[0]}", [*x, *y, *a, *b], measure)


def _estimate(
    sources: list["Source"], questions: list[_Question], confidence: float, arguments: options.Arguments
) -> tuple[dict[str, dict[str, "Estimate"]], str]:
    """Return the estimates of each measure, by the corpus that they are of, and the sentences on the method."""
    from w2v.workflows.resampling import resample, resample_pair

    words = [word for question in questions for word in question.words]
    if len(sources) == 1:
        resamples = resample(sources[0], words, **arguments)
        intervals = {"corpus": resamples.interval}
        method = resamples.method
    else:
        pair = resample_pair(sources[0], sources[1], words, **arguments)
        intervals = {"old": pair.old.interval, "new": pair.new.interval, "difference": pair.difference}
        method = pair.old.method

    estimates: dict[str, dict[str, Estimate]] = {}
    for number, question in enumerate(questions, 1):
        name = f"{question.name} ({number})" if question.name in estimates else question.name
        estimates[name] = {of: interval(question.measure, confidence) for of, interval in intervals.items()}
    return estimates, method


@click.command(cls=LongCommand)
@click.argument("corpus", metavar="CORPUS")
@click.argument("new", metavar="[NEW]", required=False)
@click.option("--similarity", "similarities", nargs=2, multiple=True, metavar="A B", help="The cosine of two words.")
@click.option(
    "--axis",
    "axes",
    nargs=3,
    multiple=True,
    metavar="WORDS POSITIVE NEGATIVE",
    help="Where each of the WORDS lies on the axis between two lists of words.",
)
@click.option(
    "--weat",
    "weats",
    nargs=4,
    multiple=True,
    metavar="X Y A B",
    help="WEAT's effect size: how much more the list X leans to A, and away from B, than Y does.",
)
@_result_options
@options.combined(*map(options.setting_option, RESAMPLING.values()))
@_training_options
def interval(
    corpus: str,
    new: str | None,
    similarities: tuple[tuple[str, str], ...],
    axes: tuple[tuple[str, str, str], ...],
    weats: tuple[tuple[str, str, str, str], ...],
    output: str | None,
    figure: str | None,
    as_json: bool,
    confidence: float,
    resplits: int,
    blocks: int,
    keep_repeats: bool,
    independent: bool,
    settings: options.Arguments,
    phrases: bool | options.Arguments,
    text: preparing.TextFlags,
    no_prepare: bool,
    quiet: bool,
) -> None:
    """Give confidence intervals for similarities, semantic axes and WEAT scores, by training on random halves.

    CORPUS is a file or a folder, of any kind that `w2v train` reads. Given a NEW corpus too, it also estimates the
    difference. Put each list of words in quotes, with spaces or commas between them. Each flag may be repeated.
    """
    from w2v.files import writing
    from w2v.formats.spreadsheets import csv_bytes
    from w2v.plots.estimates import plot_intervals

    RESAMPLING["confidence"].checked(confidence)
    questions = list(_questions(similarities, axes, weats))
    if not questions:
        raise click.UsageError("give --similarity, --axis or --weat")
    sources, inputs = _open_corpora([corpus] if new is None else [corpus, new], text, no_prepare, settings)
    target = _check_outputs(output, figure, as_json, inputs)
    arguments = {
        "resplits": resplits,
        "blocks": blocks,
        "keep_repeats": keep_repeats,
        "independent": independent,
        "phrases": phrases,
        "verbose": not quiet,
        **settings,
    }
    estimates, method = _estimate(sources, questions, confidence, arguments)

    header = ["measure", "of", "value", "low", "high"]
    rows = []
    for name, by_corpus in estimates.items():
        rows += [[name, of, *(round(end, 6) for end in estimate)] for of, estimate in by_corpus.items()]
    if target is not None:
        with writing(target) as stream:
            stream.write(csv_bytes([header, *rows]))
    if as_json:
        records = [dict(zip(header, row, strict=True)) for row in rows]
        print_json({"confidence": confidence, "method": method, "estimates": records})
    elif output != STANDARD_STREAM:
        print_table(header, rows)
    if not quiet and not as_json:
        click.echo(f"\nThe intervals have {100 * confidence:g}% confidence. Method: {method}", err=True)
    if figure is not None:
        plot_intervals(estimates, figure)
