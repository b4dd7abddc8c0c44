"""w2v classify predict"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from w2v.cli import options, paths, printing

if TYPE_CHECKING:
    from w2v.corpus.labelled_texts import Label
    from w2v.records import Reading

JSON_DECIMALS = 6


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


@click.command()
@options.model_argument
@click.argument("files", metavar="[FILE]...", nargs=-1)
@options.ranking_options
@click.option("--label-separator", help="Skip what comes before this in each line.")
@options.record_options
@options.json_option
def predict(
    source: str,
    files: tuple[str, ...],
    k: int,
    threshold: float,
    label_separator: str | None,
    reading: "Reading",
    as_json: bool,
) -> None:
    """Print a line of labels and probabilities for each text, by default from standard input."""
    model = paths.open_classifier(source)
    for texts in _texts_to_classify(files or (paths.STANDARD_STREAM,), label_separator, reading):
        answers = model.predict_top(texts, k, threshold)
        if as_json:
            for pairs in answers:
                printing.print_json(_answer_json(pairs))
        else:
            click.echo("".join(map(_answer_line, answers)), nl=False)
