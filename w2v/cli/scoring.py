"""w2v evaluate, tune and align"""

import logging
import math
import warnings
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import click

from w2v.cli import graph_flags, log_flags, options, preparing
from w2v.cli.given import flag_of, refuse_flags
from w2v.cli.help_sections import LongCommand
from w2v.cli.paths import STANDARD_STREAM, check_output, expand_wildcards, open_vectors
from w2v.cli.printing import print_json, print_table
from w2v.cli.recommend import evaluate_on_log, print_scores
from w2v.cli.train import model_options

if TYPE_CHECKING:
    from w2v.evaluation.scores import Score
    from w2v.models.base import Model
    from w2v.records import Reading
    from w2v.vectors import VectorsLike
    from w2v.workflows.tuning_search import Search

logger = logging.getLogger(__name__)

TRIALS_LISTED = 10


class _Tasks(NamedTuple):
    """The flags that say what to score a model on."""

    analogies: tuple[str, ...] = ()
    similarity: tuple[str, ...] = ()
    rating_column: str | None = None
    next_item: str | None = None
    k: int = 10
    first: int = 30_000

    @property
    def has_files(self) -> bool:
        return bool(self.analogies or self.similarity or self.next_item)

    def with_standard_sets(self) -> "_Tasks":
        """Return these flags with the standard English sets as their files."""
        from w2v.evaluation.standard_sets import fetch_standard_sets

        paths = fetch_standard_sets()
        return self._replace(analogies=tuple(map(str, paths.analogies)), similarity=tuple(map(str, paths.similarity)))

    def check(self) -> None:
        if self.rating_column and not self.similarity:
            raise click.UsageError("--rating-column needs --similarity")
        if not self.has_files:
            raise click.UsageError("give --analogies, --similarity or --next-item")

    def scores(self, model: "VectorsLike", table: options.TableArguments, encoding: str | None) -> list["Score"]:
        """Score a model. `table` describes the file of held-out sessions."""
        from w2v.evaluation.scores import evaluate

        return evaluate(
            model,
            self.analogies,
            self.similarity,
            self.next_item,
            self.k,
            self.first,
            rating_column=self.rating_column,
            encoding=encoding,
            **table,
        )


_task_options = options.combined(
    click.option("--analogies", metavar="FILE", multiple=True, help="Lines of four words, under `: section` lines."),
    click.option("--similarity", metavar="FILE", multiple=True, help="Lines of two words and a rating."),
    click.option("--rating-column", metavar="NAME|N", help="The column of --similarity's ratings, counted from 1."),
    click.option("--next-item", metavar="FILE", help="Held-out sessions, one on each line."),
    click.option(
        "-k",
        type=options.POSITIVE,
        default=_Tasks().k,
        help="With --next-item or a log, how many items are recommended.",
    ),
    click.option(
        "--first",
        type=options.POSITIVE,
        default=_Tasks().first,
        help="Answer analogies from this many of the most frequent words.",
    ),
    options.gathered("tasks", _Tasks._fields, _Tasks),
)


def _score_cells(score: "Score") -> list[str]:
    coverage = f"{score.coverage:7.0%}"
    if math.isnan(score.value):
        return ["    -", coverage]
    return [f"{100 * score.value:5.1f} ({100 * score.low:.1f} to {100 * score.high:.1f})", coverage]


def _print_side_by_side(sources: Sequence[str], results: list[list["Score"]]) -> None:
    from w2v.evaluation.scores import mean_score

    header = ["task"]
    rows = [[f"  {score.section}" if score.section else score.task] for score in results[0]]
    means = ["mean"]
    for source, scores in zip(sources, results, strict=True):
        header += [source, "covered"]
        for row, score in zip(rows, scores, strict=True):
            row += _score_cells(score)
        mean = mean_score(scores)
        means += ["    -" if math.isnan(mean) else f"{100 * mean:5.1f}", ""]
    print_table(header, [*rows, means])


@click.command()
@click.argument("sources", metavar="MODEL...", nargs=-1, required=True, callback=expand_wildcards)
@_task_options
@click.option(
    "--log", "log_files", metavar="FILE", multiple=True, help="Score recommendations on the last rows of this log."
)
@log_flags.log_options
@click.option(
    "--split", metavar="TIME", help="The time at which the rows to score start.  [default: after the model's last row]"
)
@graph_flags.task_options
@click.option("--shared", is_flag=True, help="Keep only the words that all the models have.")
@options.reading_options()
@options.json_option
def evaluate(
    sources: tuple[str, ...],
    tasks: _Tasks,
    log_files: tuple[str, ...],
    log: log_flags.LogFlags,
    split: str | None,
    graph_tasks: graph_flags.GraphTasks,
    shared: bool,
    reading: "Reading",
    as_json: bool,
) -> None:
    """Score one model, or several side by side.

    Scores are multiplied by 100, and higher is better. Each comes with its 95% confidence interval, and with the share
    of the test's items that the model knows. If you name no test, three standard English ones are downloaded.

    \b
    Example:
      w2v evaluate first.w2v second.w2v --similarity rated-pairs.csv
    """
    from w2v.evaluation.alignment import shared_keys
    from w2v.evaluation.scores import NothingCoveredWarning, mean_score
    from w2v.evaluation.standard_sets import CREDITS

    if log_files:
        if tasks.has_files or graph_tasks.has_files or shared:
            raise click.UsageError("--log has scores of its own; give the other tasks and --shared in another run")
        evaluate_on_log(sources, log.open(log_files, reading), split, tasks.k, as_json)
        return
    refuse_flags([*log_flags.COLUMN_PARAMETERS, "split"], "describes the file of --log")
    if tasks.has_files or tasks.rating_column:
        tasks.check()
    if not tasks.next_item:
        of_edges = ("delimiter", "header", "quoted") if graph_tasks.links else ()
        refuse_flags([name for name in options.TABLE if name not in of_edges], "describes the file of --next-item")
    models = [open_vectors(source) for source in sources]
    if not tasks.has_files and not graph_tasks.has_files:
        refuse_flags(["encoding"], "describes a file of tasks")
        tasks = tasks.with_standard_sets()
        click.echo(f"Scoring on {CREDITS}.", err=True)
    if shared:
        keys = shared_keys(models)
        models = [model.vectors_for_all(keys) for model in models]
    results = []
    for source, model in zip(sources, models, strict=True):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", NothingCoveredWarning)
            scores = tasks.scores(model, options.table_arguments(reading), reading.encoding) if tasks.has_files else []
        results.append(scores + graph_tasks.scores(model, reading))
        for warning in caught:
            logger.warning("%s: %s", source, warning.message)
    if not as_json:
        _print_side_by_side(sources, results)
        return
    for source, scores in zip(sources, results, strict=True):
        print_json({"model": source, "mean": mean_score(scores), "scores": [asdict(score) for score in scores]})


def _session_table(path: str | None, text: preparing.TextFlags) -> options.TableArguments:
    """Return the flags of tune's corpus that describe its held-out sessions too, if those are a table."""
    from w2v.records.lists import options_for

    if not path:
        return {}
    given = {name: value for name, value in text.arguments.items() if name in options.TABLE}
    return options.table_arguments(options_for(path, options.as_reading(**given)))


@click.command(cls=LongCommand)
@click.argument("corpus", nargs=-1, required=True, callback=expand_wildcards)
@options.output_option
@options.format_option
@click.option("--seconds", type=click.FloatRange(0, min_open=True), default=300.0, help="The time for all trials.")
@_task_options
@log_flags.training_log_options
@click.option("--split", metavar="TIME", help="Score trials on a log's rows from this time.  [default: its last tenth]")
@click.option(
    "--metric",
    type=click.Choice(["ndcg", "hit-rate", "coverage"]),
    default="ndcg",
    help="The score to improve on a log.",
)
@model_options
@preparing.corpus_options
@options.json_option
def tune(
    corpus: tuple[str, ...],
    output: str,
    file_format: str | None,
    seconds: float,
    tasks: _Tasks,
    log: log_flags.LogFlags,
    split: str | None,
    metric: str,
    settings: options.Arguments,
    text: preparing.TextFlags,
    as_json: bool,
) -> None:
    """Search for the settings that give the best model.

    It trains many models, varies the settings that you have not given, and writes the model with the best mean score.
    By default the model is skipgram.

    With --by, --item and --order, CORPUS is a log. The settings that recommend best are then used to train on all of
    it.

    \b
    Example:
      w2v tune corpus.txt --similarity rated-pairs.csv --seconds 60 -o best.w2v
    """
    import numpy as np

    from w2v.evaluation.scores import NothingCoveredWarning, mean_score
    from w2v.text.preparation import preparation_of
    from w2v.vectors import KeyedVectors
    from w2v.workflows import tune as workflow
    from w2v.workflows.named_models import untrained_model
    from w2v.workflows.output_formats import check_format_holds_keys, choose_format, save_as

    if log.is_given:
        if tasks.has_files:
            raise click.UsageError("a log is scored on its own later rows, so leave out the files of tasks")
        judging = {"split": split, "k": tasks.k, "metric": metric.replace("-", "_")}
        _tune_on_log(corpus, log, text, output, file_format, {"seconds": seconds, **judging, **settings}, as_json)
        return
    refuse_flags(["split", "metric"], "is for a log")
    tasks.check()
    session_table = _session_table(tasks.next_item, text)
    source, files = preparing.open_text(corpus, text)
    target = check_output(output, [*files, *tasks.analogies, *tasks.similarity, tasks.next_item])
    no_words = KeyedVectors.from_arrays([""], np.ones((1, 1), np.float32))
    no_words.preparation = preparation_of(source)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NothingCoveredWarning)
        tasks.scores(no_words, session_table, None)  # so that a bad file fails before any training

    usual_model = "cbow" if settings.get("position_weights") else "skipgram"
    name = str(settings.pop("model", usual_model))
    _, untrained = untrained_model(name, settings)
    file_format = choose_format(untrained, output, file_format)

    def judge(model: "VectorsLike") -> float:
        return mean_score(tasks.scores(model, session_table, None))

    check_keys = partial(check_format_holds_keys, file_format)
    search = workflow.tune(source, judge, seconds, name, check_keys=check_keys, **settings)
    save_as(search.model, target, file_format)
    _print_trials(search, output, as_json)


def _tune_on_log(
    corpus: tuple[str, ...],
    log: log_flags.LogFlags,
    text: preparing.TextFlags,
    output: str,
    file_format: str | None,
    arguments: options.Arguments,
    as_json: bool,
) -> None:
    from w2v.models import Word2Vec
    from w2v.workflows.output_formats import check_format_holds_keys, choose_format, save_as
    from w2v.workflows.tune_sessions import tune_recommendations

    sessions, files = log_flags.open_log(corpus, log, text)
    target = check_output(output, files)
    file_format = choose_format(Word2Vec(), output, file_format)
    search = tune_recommendations(sessions, check_keys=partial(check_format_holds_keys, file_format), **arguments)
    save_as(search.model, target, file_format)
    if not as_json:
        print_scores(search.scores, arguments["k"], err=output == STANDARD_STREAM)
    _print_trials(search, output, as_json)


def _print_trials(search: "Search[Model]", output: str, as_json: bool) -> None:
    best_first = sorted(search.trials, key=lambda trial: -trial[1])
    if as_json:
        print_json({"trials": [{"score": score, "settings": tried} for tried, score in best_first]})
        return
    rows = []
    for tried, score in best_first[:TRIALS_LISTED]:
        rows.append([100 * score, *(f"{value:.3g}" for value in tried.values())])
    print_table(["score", *map(flag_of, search.settings)], rows, err=output == STANDARD_STREAM)
    click.echo(f"Wrote the best of {len(best_first)} trials to {output}. Score it on other data, too.", err=True)


@click.command()
@click.argument("old", metavar="OLD")
@click.argument("new", metavar="NEW")
@click.option("-o", "--output", metavar="OUT", help="Write OLD's vectors, rotated onto NEW's.")
@click.option(
    "--rerun",
    "reruns",
    metavar="FILE",
    multiple=True,
    help="OLD trained again with another seed, to subtract what training alone moves a word.",
)
@click.option("--top", type=options.POSITIVE, default=20, help="How many words to list.")
@click.option("-k", type=options.POSITIVE, default=10, help="How many neighbours of each word are compared.")
@click.option(
    "--first", type=click.IntRange(min=2), default=10_000, help="Compare this many of the most frequent words."
)
@options.json_option
def align(
    old: str, new: str, output: str | None, reruns: tuple[str, ...], top: int, k: int, first: int, as_json: bool
) -> None:
    """Rotate OLD onto NEW, and list the words whose vectors moved most, with their counts.

    OLD and NEW are models or files of vectors. Rare words move far even if nothing has changed, so to test for a change
    of meaning, give the corpora to `w2v change`.
    """
    from w2v.evaluation import alignment
    from w2v.workflows.output_formats import choose_format, save_as

    target = check_output(output, [old, new, *reruns]) if output else None
    old_vectors = open_vectors(old)
    new_vectors = open_vectors(new)
    rerun_vectors = [open_vectors(rerun) for rerun in reruns]
    shifts = alignment.shifts(old_vectors, new_vectors, rerun_vectors, k, first)
    if target is not None:
        rotated = alignment.align(old_vectors, new_vectors, first=first)
        save_as(rotated, target, choose_format(rotated, target))

    records = []
    for shift in shifts[:top]:
        records.append({name: value for name, value in asdict(shift).items() if value is not None})
    if as_json:
        print_json(records)
        return
    header = [name.replace("_", " ") for name in records[0]]
    print_table(header, [list(record.values()) for record in records], err=output == STANDARD_STREAM)
    click.echo("Words also move by chance, above all rare ones. `w2v change` tests two corpora.", err=True)
