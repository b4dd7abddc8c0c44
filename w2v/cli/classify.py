"""w2v classify"""

import copy
import logging
import math
import textwrap
import time
from functools import partial
from typing import TYPE_CHECKING

import click

from w2v.cli import given, options, paths, preparing, printing, summary
from w2v.cli.predict import predict
from w2v.settings import CLASSIFIER

if TYPE_CHECKING:
    from w2v.corpus.labelled_texts import Label, Labelled
    from w2v.models import Classifier
    from w2v.models.classifier.metrics import Scores
    from w2v.models.classifier.weighting import ClassWeight
    from w2v.records import Reading
    from w2v.text import Preparation
    from w2v.vectors import KeyedVectors

logger = logging.getLogger(__name__)

LABEL_LIST_WIDTH = 200
USUAL_LABEL_SEPARATORS = ",;|"
CHOSEN_FROM_THE_TEXTS = ("dim", "lr", "epochs")
TRAINING_SETTINGS = {**CLASSIFIER, **{name: CLASSIFIER[name].defaulting_to(None) for name in CHOSEN_FROM_THE_TEXTS}}

labelled_options = options.combined(
    options.label_options,
    options.gathered("label_places", options.LABEL_PLACES, dict),
    options.reading_options(),
)


@click.group(cls=given.Group, commands=[predict])
def classify() -> None:
    """Train, test and use a text classifier.

    Labelled texts may be a table (CSV, TSV, JSON Lines or Parquet) with the columns `text` and `label`, lines in
    fastText's form `__label__good a fine film`, or lines in which a --label-separator follows the label.

    \b
    Examples:
      w2v classify train reviews.csv --prepare -o reviews.w2v
      w2v classify test reviews.w2v held-out.csv
      w2v classify predict reviews.w2v new.csv -o labelled.csv
    """


def _read_labelled(path: str, prefix: str, label_places: options.Arguments, reading: "Reading") -> "Labelled":
    from w2v.corpus.labelled_texts import read_labelled

    table = options.table_arguments(reading)
    return read_labelled(path, label_prefix=prefix, encoding=reading.encoding, **table, **label_places)


def _check_tuning_flags(seconds: float | None, size: str | None, run: options.RunFlags) -> None:
    if size and not seconds:
        raise click.UsageError("--size needs --autotune")
    if seconds and ("validation" not in run or "patience" in run or "checkpoint" in run):
        raise click.UsageError("--autotune needs --validation, and takes no --patience or --checkpoint")


def _open_pretrained(path: str | None, file_format: str) -> "KeyedVectors | None":
    if not path:
        return None
    vectors = paths.open_vectors(path)
    if file_format == "fasttext" and vectors.preparation is not None:
        raise click.UsageError(
            f"fastText's files cannot hold the preparation of {path}, which the classifier would apply to its texts; "
            "name an output that ends in .w2v"
        )
    return vectors


def _choose_preparation(
    model: "Classifier", text: preparing.TextFlags, data: "Labelled", vectors: "KeyedVectors | None", quiet: bool
) -> "Preparation | None":
    """Give the model the steps that the flags ask for, and return all that it will apply."""
    from w2v.models.classifier.text_steps import choose_preparation, preparation_from

    inherited = None if vectors is None else vectors.preparation
    if not text.asks_for_preparation:
        return inherited
    model.prepare = preparation_from(text.arguments, data, inherited)
    preparation = choose_preparation(model.prepare, data, inherited)
    if not quiet:
        click.echo(f"Preparing every text by the rules for --language {model.prepare.language}.", err=True)
    return preparation


def _parse_class_weight(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> "ClassWeight":
    if not values:
        return None
    if values == ("balanced",):
        return "balanced"
    weights: dict[Label, float] = {}
    for value in values:
        label, _, number = value.rpartition("=")
        if not label or label in weights:
            raise click.BadParameter(f"give balanced alone, or LABEL=WEIGHT once for each label; not {value!r}")
        weights[label] = click.FLOAT(number)
    return weights


def _check_weighted_labels(class_weight: "ClassWeight", data: "Labelled", prefix: str) -> None:
    """A command sees all the texts, so unlike a fold of them it cannot just happen to lack a label."""
    if not isinstance(class_weight, dict):
        return
    names = {str(name) for name in data.names}
    for label in map(str, class_weight):
        if label not in names and label.removeprefix(prefix) not in names:
            known = textwrap.shorten(", ".join(sorted(names)), LABEL_LIST_WIDTH, placeholder=" ...")
            raise click.UsageError(f"--class-weight names {label!r}, which is not one of the labels: {known}")


def _warn_of_joined_labels(data: "Labelled") -> None:
    """Unless cells such as "bread, yeast" are split, each combination of labels is learnt as a label of its own."""
    for separator in USUAL_LABEL_SEPARATORS:
        parts = {part.strip() for name in data.names for part in str(name).split(separator)}
        if len(parts) < len(data.names) and any(separator in str(name) for name in data.names):
            logger.warning(
                'the %s labels look like lists made of %s; if a text can have several labels, pass --split-labels "%s"',
                f"{len(data.names):,}",
                f"{len(parts):,}",
                separator,
            )
            return


def _choose_settings(
    model: "Classifier", data: "Labelled", given_names: list[str], run: options.RunFlags, quiet: bool
) -> list[str]:
    """Give the model the settings that suit the texts, or those of the run that it resumes. Return their names."""
    from w2v.models.classifier.learning import resumed_classifier
    from w2v.workflows.classifier_defaults import choose_settings

    resumed = resumed_classifier(run.get("checkpoint"), run.get("resume", False))
    if resumed is None:
        chosen = dict(choose_settings(model, data, given_names))
        reason = "from the number and length of the texts, and their labels"
    else:
        earlier = resumed.get_params()
        chosen = {name: earlier[name] for name in CHOSEN_FROM_THE_TEXTS if name not in given_names}
        reason = "as the checkpoint has them"
    model.set_params(**chosen)
    if chosen and not quiet:
        flags = " ".join(f"{CLASSIFIER[name].flag} {value}" for name, value in chosen.items())
        click.echo(f"Chose {flags} {reason}.", err=True)
    return list(chosen)


@classify.command()
@click.argument("file")
@options.output_option
@options.setting_options(TRAINING_SETTINGS)
@click.option("--pretrained", metavar="FILE", help="Start from these word vectors.")
@click.option("--label-prefix", default="__label__", help="What marks a token as a label.")
@click.option(
    "--class-weight",
    metavar="balanced|LABEL=WEIGHT",
    multiple=True,
    callback=_parse_class_weight,
    help="Make all labels count alike, or give one a weight; repeat it for more.",
)
@click.option("--weight-column", metavar="NAME", help="The column that says how much each text counts.")
@click.option(
    "--autotune", "seconds", type=float, metavar="SECONDS", help="Search the settings not given, against --validation."
)
@click.option("--size", help="With --autotune, quantise the model to at most this, such as 2M.")
@preparing.classifier_options
@options.run_options
@labelled_options
@summary.summary_option
@options.quiet_option
def train(
    file: str,
    output: str,
    settings: options.Arguments,
    pretrained: str | None,
    label_prefix: str,
    class_weight: "ClassWeight",
    weight_column: str | None,
    seconds: float | None,
    size: str | None,
    text: preparing.TextFlags,
    run: options.RunFlags,
    label_places: options.Arguments,
    reading: "Reading",
    as_json: bool,
    quiet: bool,
) -> None:
    """Train a classifier on labelled texts.

    OUT is a .w2v file, or has fastText's format if it ends in .bin or .ftz. Unless you give --lr, --epochs and --dim,
    w2v chooses them to suit the texts.

    Texts are split only at white space, unless you give --prepare. The classifier then remembers those steps, and
    applies them to every text that it is given. Only a .w2v file can hold them.
    """
    from w2v.models import Classifier
    from w2v.models.classifier.fasttext_file import fasttext_labels
    from w2v.models.classifier.text_steps import prepared_texts
    from w2v.progress import progress_bar
    from w2v.training.checkpoints import telling_of_resuming
    from w2v.workflows.autotune import autotune
    from w2v.workflows.output_formats import choose_format, save_as
    from w2v.workflows.reporting import say

    started = time.perf_counter()
    summary.check_stdout_is_free(as_json, output)
    target = paths.check_output(
        output, [file, pretrained, text.stop_list, run.get("validation"), run.get("checkpoint")]
    )
    _check_tuning_flags(seconds, size, run)
    model = Classifier(**settings, label_prefix=label_prefix, class_weight=class_weight)
    file_format = choose_format(model, output, default="w2v")
    if file_format == "fasttext" and text.asks_for_preparation:
        raise click.UsageError(
            "fastText's files cannot hold the preparation that the classifier would apply to its texts; "
            "name an output that ends in .w2v, or leave out --prepare and the flags that imply it"
        )
    vectors = _open_pretrained(pretrained, file_format)
    model.pretrained = vectors

    records = _read_labelled(file, label_prefix, label_places | {"weight_column": weight_column}, reading)
    _check_weighted_labels(class_weight, records, label_prefix)
    _warn_of_joined_labels(records)
    data = records.without_weightless()
    if file_format == "fasttext" and not model.min_count_label:
        fasttext_labels(data.names, label_prefix)  # so that one which the file cannot hold is refused before training
    held_out = None
    if "validation" in run:
        held_out = _read_labelled(run["validation"], label_prefix, label_places, reading)

    is_tuned = bool(seconds)
    preparation = _choose_preparation(model, text, data, vectors, quiet)
    prepared = prepared_texts(data, label_prefix, preparation)
    chosen = _choose_settings(model, prepared, list(settings), run, quiet or is_tuned)
    more: dict[str, object] = {"chosen": chosen}
    note = ""
    if seconds and held_out is not None:
        found = autotune(model, data, held_out, seconds, size, fixed=list(settings))
        model = found.model
        more = {"chosen": list(found.settings), "trials": len(found.trials), "f1": found.score}
        in_short = copy.copy(model).set_params(prepare=text.asks_for_preparation)
        note = f" The best of {len(found.trials)} trials has F1 {found.score:.3f}: {in_short}"
    else:
        with telling_of_resuming(partial(say, not quiet)), progress_bar(model, quiet) as progress:
            model.fit(
                data,
                validation=held_out,
                patience=run.get("patience"),
                checkpoint=run.get("checkpoint"),
                resume=run.get("resume", False),
                progress=progress,
            )
    save_as(model, target, file_format)
    elapsed = time.perf_counter() - started
    if as_json:
        summary.print_summary(
            "classifier",
            settings=model.settings() | {"pretrained": pretrained, "prepare": text.asks_for_preparation},
            sizes={
                "texts": len(data),
                "tokens": model.n_tokens_,
                "labels": len(model.labels_),
                "words": len(model.words_),
            },
            history=model.history,
            seconds=elapsed,
            files={"output": output, "checkpoint": run.get("checkpoint")},
            more=more,
        )
    if not quiet:
        sizes = f"{len(model.labels_):,} labels from {len(data):,} texts in {elapsed:.1f} s"
        click.echo(f"Learnt {sizes}, and wrote {output}.{note}", err=True)


def _print_scores(scores: "Scores") -> None:
    """Print a row for each label that was given or should have been, from the most frequent, and one for all."""
    per_label = sorted(scores.per_label.items(), key=lambda entry: -entry[1]["support"])
    rows = [[str(label), *figures.values()] for label, figures in per_label if not math.isnan(figures["f1"])]
    rows.append([f"all {scores.texts:,} texts", *scores.overall.values(), int(scores.true_counts.sum())])
    printing.print_table(["label", "precision", "recall", "f1", "support"], rows)


@classify.command()
@options.model_argument
@click.argument("file")
@options.ranking_options
@labelled_options
@options.json_option
def test(
    source: str,
    file: str,
    k: int,
    threshold: float,
    label_places: options.Arguments,
    reading: "Reading",
    as_json: bool,
) -> None:
    """Score a classifier on texts whose labels are known.

    Precision is the share of the predicted labels that are right, and recall is the share of the right labels that are
    predicted. Both are printed for each label, and for all together.
    """
    from w2v.workflows.labelling import open_classifier

    model = open_classifier(source)
    data = _read_labelled(file, model.predictor().label_prefix, label_places, reading)
    scores = model.evaluate(data, k=k, threshold=threshold)
    if not scores.texts:
        raise click.ClickException(f"there is no labelled text in {file}")
    if as_json:
        per_label = {str(label): figures for label, figures in scores.per_label.items()}
        printing.print_json({"texts": scores.texts, "k": k, **scores.overall, "labels": per_label})
    else:
        _print_scores(scores)
