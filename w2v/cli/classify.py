"""w2v classify"""

import time
from collections.abc import Iterator
from typing import Any

import click

from w2v.cli import common

READING = ("label_separator", "label_column", "split_labels", *common.TABLE, "encoding")
reading_options = common.options(
    click.option("--label-separator", help="Each line is a label, this, and the text."),
    common.label_column_option,
    click.option("--split-labels", metavar="TEXT", help="What stands between the labels of a text that has several."),
    common.table_options,
    common.encoding_option,
)
ranking_options = common.options(
    click.option("-k", default=1, help="The labels to give each text; -1 is all."),
    click.option("--threshold", default=0.0, help="Leave out labels with a lower probability."),
)


@click.group(cls=common.Group)
def classify() -> None:
    """Train and use a text classifier.

    A file has `__label__x text` lines, or is a table (CSV, TSV, JSON Lines, Parquet), or has a --label-separator.
    """


def _load(path: str) -> Any:
    from w2v.models import Classifier, load

    if not isinstance(model := load(path, mmap=common.mapping(path)), Classifier):
        raise click.UsageError(f"{path} holds {type(model).__name__}, not a classifier")
    return model


@classify.command()
@click.argument("file")
@common.output_option
@click.option("--loss", type=click.Choice(["softmax", "hs", "ns", "ova"]), default="softmax")
@click.option("--dim", default=100)
@click.option("--lr", default=0.1, help="The first learning rate.")
@click.option("--epochs", default=5)
@click.option("--word-ngrams", default=1, help="The longest run of words that is a feature.")
@click.option("--min-n", default=0, help="The shortest character n-gram.")
@click.option("--max-n", default=0, help="The longest character n-gram; 0 for none.")
@click.option("--buckets", "bucket", default=2_000_000)
@click.option("--negative", default=5, help="For --loss ns.")
@click.option("--min-count", default=1, help="Drop rarer words.")
@click.option("--min-count-label", default=0, help="Drop rarer labels.")
@click.option("--pretrained", metavar="FILE", help="Start from these word vectors.")
@click.option("--label-prefix", default="__label__")
@click.option("--autotune", type=float, metavar="SECONDS", help="Search the settings not given, against --validation.")
@click.option("--size", help="With --autotune, quantise the model to at most this, such as 2M.")
@click.option("--threads", default=-1, help="-1 is all cores.")
@click.option("--seed", default=1)
@common.oversight_options
@reading_options
@common.quiet_option
def train(file: str, output: str, autotune: float | None, size: str | None, quiet: bool, **flags: Any) -> None:
    """Learn from labelled text. OUT is a .w2v file, or fastText's format if it ends in .bin or .ftz."""
    from w2v.corpus.labelled_texts import read_labelled
    from w2v.models import Classifier
    from w2v.progress import progress_bar
    from w2v.workflows import autotune as tuning
    from w2v.workflows import output_formats as saving

    reading = common.take_flags(flags, READING) | {"label_prefix": flags["label_prefix"]}
    oversight = {name: flags.pop(name) for name in ("validation", "patience", "checkpoint", "resume")}
    inputs = [file, flags["pretrained"], oversight["validation"]]
    target = common.check_output(output, [*inputs, oversight["checkpoint"]])
    if (size and not autotune) or (
        autotune and (not oversight["validation"] or oversight["patience"] or oversight["checkpoint"])
    ):
        raise click.UsageError(
            "--size needs --autotune, which needs --validation and takes no --patience or --checkpoint"
        )
    model, data, started = Classifier(**flags), read_labelled(file, **reading), time.perf_counter()
    if oversight["validation"]:
        oversight["validation"] = read_labelled(oversight["validation"], **reading)
    with common.naming_flags(), progress_bar(model, quiet or bool(autotune)) as progress:
        if autotune:
            found = tuning.autotune(
                model, data, oversight["validation"], autotune, size, fixed=common.given_flags(flags)
            )
            model, note = (
                found.model,
                f" The best of {len(found.trials)} trials has F1 {found.score:.3f}: {found.model}",
            )
        else:
            model, note = model.fit(data, progress=progress, **oversight), ""
    saving.save_as(model, target, "fasttext" if output.lower().endswith((".bin", ".ftz")) else "w2v")
    if not quiet:
        sizes = f"{len(model.labels_):,} labels from {len(data):,} lines in {time.perf_counter() - started:.1f} s"
        click.echo(f"Learnt {sizes}, and wrote {output}.{note}", err=True)


@classify.command()
@click.argument("source", metavar="MODEL")
@click.argument("file")
@ranking_options
@reading_options
@common.json_option
def test(source: str, file: str, k: int, threshold: float, as_json: bool, **reading: Any) -> None:
    """Print the precision and recall, of each label and of all."""
    from w2v.corpus.labelled_texts import read_labelled

    model = _load(source)
    data = read_labelled(file, label_prefix=model.label_prefix or "__label__", **common.take_flags(reading, READING))
    scores = model.evaluate(data, k=k, threshold=threshold)
    if not scores.texts:
        raise click.ClickException(f"there is no labelled text in {file}")
    labels = {str(label): figures for label, figures in scores.per_label.items()}
    if as_json:
        common.print_json({"texts": scores.texts, "k": k, **scores.overall, "labels": labels})
        return
    rows = [[label, *figures.values()] for label, figures in labels.items() if figures["f1"] == figures["f1"]]
    total = [f"all {scores.texts:,} texts", *scores.overall.values(), int(scores.true_counts.sum())]
    common.print_table(
        ["label", "precision", "recall", "f1", "support"], [*sorted(rows, key=lambda row: -int(row[-1])), total]
    )


def _texts(files: tuple[str, ...], label_separator: str | None, flags: dict[str, Any]) -> Iterator[list[str]]:
    """Yield the texts to classify, in batches."""
    if not label_separator:
        yield from common.text_batches(files, common.reading_of(flags))
        return
    flags["input_format"] = flags["input_format"] or "text"
    separator = label_separator.strip(" ") or " "
    for lines in common.text_batches(files, common.reading_of(flags)):
        yield [line.split(separator, 1)[-1] for line in lines]


@classify.command()
@click.argument("source", metavar="MODEL")
@click.argument("files", metavar="[FILE]...", nargs=-1)
@ranking_options
@click.option("--label-separator", help="Skip what comes before this in each line.")
@common.record_options
@common.json_option
def predict(
    source: str,
    files: tuple[str, ...],
    k: int,
    threshold: float,
    label_separator: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Print a line of labels and probabilities for each text, by default from standard input."""
    model = _load(source)
    for texts in _texts(files or ("-",), label_separator, reading):
        found = model.predict_top(texts, k, threshold)
        if as_json:
            for pairs in found:
                common.print_json([{"label": label, "probability": round(chance, 6)} for label, chance in pairs])
        else:
            lines = (
                "\t".join(f"{' '.join(str(label).split())}\t{chance:.4f}" for label, chance in pairs) for pairs in found
            )
            click.echo("".join(line + "\n" for line in lines), nl=False)
