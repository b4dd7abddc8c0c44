"""w2v classify predict"""

import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

import click

from w2v.cli import given, options, paths, printing
from w2v.settings import CLASSIFIER

if TYPE_CHECKING:
    from w2v.corpus.labelled_texts import Label
    from w2v.models import Classifier
    from w2v.records import Reading
    from w2v.workflows.shard_scoring import ShardReport

JSON_DECIMALS = 6
WRITING = ("keep", "label_field", "probability_field", "skip_bad_records", "overwrite", "rank", "world_size")
"""The parameters of the flags that only -o has a use for."""


def _texts_to_classify(files: tuple[str, ...], label_separator: str | None, reading: "Reading") -> Iterator[list[str]]:
    """Yield the texts in batches, less whatever stands before the separator."""
    if not label_separator:
        yield from paths.text_batches(files, reading)
        return
    as_lines = replace(reading, input_format=reading.input_format or "text")
    separator = label_separator.strip(" ") or " "
    for lines in paths.text_batches(files, as_lines):
        yield [line.split(separator, 1)[-1] for line in lines]


def _answer_line(pairs: "list[tuple[Label, float]]") -> str:
    cells = []
    for label, probability in pairs:
        cells.append(" ".join(str(label).split()))  # a tab or a line break in a label would shift the answers
        cells.append(f"{probability:.4f}")
    return "\t".join(cells) + "\n"


def _answer_json(pairs: "list[tuple[Label, float]]") -> list[dict[str, object]]:
    return [{"label": label, "probability": round(probability, JSON_DECIMALS)} for label, probability in pairs]


def _print_answers(model: "Classifier", batches: Iterator[list[str]], k: int, threshold: float, as_json: bool) -> None:
    for texts in batches:
        answers = model.predict_top(texts, k, threshold)
        if as_json:
            for pairs in answers:
                printing.print_json(_answer_json(pairs))
        else:
            click.echo("".join(map(_answer_line, answers)), nl=False)


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def _summary(report: "ShardReport", output: str, seconds: float) -> str:
    sentences = []
    if report.written or not report.skipped:
        records = _counted(report.records, "record")
        if report.kept != report.records:
            records = f"{report.kept:,} of {records}"
        place = "standard output" if output == paths.STANDARD_STREAM else output
        if report.written != [output]:
            place = f"{_counted(len(report.written), 'shard')} in {output}"
        sentences.append(f"Wrote {records} to {place} in {seconds:.1f} s.")
    if report.bad_records:
        sentences.append(f"Left out {_counted(report.bad_records, 'bad record')}.")
    if report.skipped:
        sentences.append(f"Skipped {_counted(len(report.skipped), 'finished shard')}.")
    return " ".join(sentences)


@click.command()
@options.model_argument
@click.argument("files", metavar="[INPUT]...", nargs=-1, callback=paths.expand_wildcards)
@click.option(
    "-o", "--output", metavar="OUT", help="Write each record whole, with its label, to this folder or file, or to -."
)
@options.ranking_options
@click.option(
    "--keep",
    metavar="LABEL",
    multiple=True,
    help="Write only records in which this is the likeliest label or, with --threshold, reaches it. May be repeated.",
)
@click.option("--label-field", default="label", metavar="NAME", help="The name of the new field for the label.")
@click.option(
    "--probability-field", default="probability", metavar="NAME", help="The name of the new field for the probability."
)
@click.option("--skip-bad-records", is_flag=True, help="Report and leave out each record that cannot be read.")
@click.option("--overwrite", is_flag=True, help="Write every shard anew, over whatever has its name in OUT.")
@click.option("--rank", default=0, help="The number, from 0, of this task among those that share INPUT and OUT.")
@click.option("--world-size", type=options.POSITIVE, default=1, help="The number of those tasks.")
@options.gathered("writing", WRITING, dict)
@options.setting_option(CLASSIFIER["threads"])
@click.option("--label-separator", help="Skip what comes before this in each line.")
@options.record_options
@options.json_option
@click.option("-q", "--quiet", is_flag=True, help="Print only warnings and errors about the writing of OUT.")
def predict(
    source: str,
    files: tuple[str, ...],
    output: str | None,
    k: int,
    threshold: float,
    writing: options.Arguments,
    threads: int,
    label_separator: str | None,
    reading: "Reading",
    as_json: bool,
    quiet: bool,
) -> None:
    """Predict the labels of texts.

    It prints a line of labels and probabilities for each text. Without INPUT, it reads standard input.

    With -o, it copies the records of files and folders (JSON Lines, Parquet, CSV and others), and adds the fields
    `label` and `probability`. If you run it again on a folder, it skips the files that are finished.
    """
    from w2v.workflows.labelling import open_classifier
    from w2v.workflows.shard_scoring import ShardError, classify_shards

    files = files or (paths.STANDARD_STREAM,)
    if output is None:
        given.refuse_flags(WRITING, "is for the records that are written to an output (-o)")
        model = open_classifier(source)
        model.threads = threads
        _print_answers(model, _texts_to_classify(files, label_separator, reading), k, threshold, as_json)
        return

    if label_separator:
        raise click.UsageError("-o writes records whole, so it takes no --label-separator; try --delimiter")
    if as_json and output == paths.STANDARD_STREAM:
        raise click.UsageError("with -o, --json prints a report, which would mix with the records on standard output")
    if paths.STANDARD_STREAM in files:
        paths.note_terminal_input()
    started = time.perf_counter()
    try:
        report = classify_shards(
            source,
            files,
            output,
            k=k,
            threshold=threshold if given.given_flags(["threshold"]) else None,
            encoding=reading.encoding,
            documents=reading.documents,
            threads=threads,
            progress=not quiet,
            **options.table_arguments(reading),
            **writing,
        )
    except ShardError as error:
        if as_json:
            printing.print_json(asdict(error.report))
        raise
    if as_json:
        printing.print_json(asdict(report))
    elif not quiet:
        click.echo(_summary(report, output, time.perf_counter() - started), err=True)
