"""w2v recommend and update, and what evaluate and tune do with a log"""

import logging
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, NamedTuple

import click

from w2v.cli import log_flags, options, preparing
from w2v.cli.given import refuse_flags
from w2v.cli.help_sections import LongCommand
from w2v.cli.paths import STANDARD_STREAM, check_output, expand_wildcards, mapping, text_batches
from w2v.cli.printing import print_json, print_table
from w2v.formats.spreadsheets import csv_bytes

if TYPE_CHECKING:
    from w2v.corpus.sessions import Sessions
    from w2v.evaluation.recommendations import RecommendationScore
    from w2v.models.recommending_model import RecommendingModel
    from w2v.models.updating_model import OldRows
    from w2v.records import Reading
    from w2v.vectors import Key, KeyedVectors, Neighbours
    from w2v.vectors.filters import KeyFilter

logger = logging.getLogger(__name__)

HISTORIES_IN_A_BATCH = 4096


class _Question(NamedTuple):
    """A history, and what its answer is listed under."""

    name: str
    history: list["Key"]


def open_recommender(path: str, writing: bool = False) -> "RecommendingModel":
    """Open a model that can recommend."""
    from w2v.models import load
    from w2v.models.recommending_model import as_recommender

    return as_recommender(load(path, mmap=None if writing else mapping(path)), path)


def _typed_questions(wv: "KeyedVectors", encoding: str) -> Iterator[list[_Question]]:
    from w2v.records import Reading

    for lines in text_batches([STANDARD_STREAM], Reading(encoding=encoding, input_format="text")):
        yield [_Question(line.strip(), _typed_items(wv, line.strip())) for line in lines]


def _read_filter(wv: "KeyedVectors", path: str, encoding: str, may_be_unknown: bool) -> "KeyFilter":
    """The items that a file lists, one on each line or in its first column."""
    from w2v.records import Reading
    from w2v.records.lists import read_keys
    from w2v.vectors.filters import KeyFilter
    from w2v.vectors.recommending import item_rows

    listed = read_keys(path, Reading(encoding=encoding), lambda typed: bool(item_rows(wv, [typed])))
    rows = item_rows(wv, listed)
    if wv.keys_are_ids:
        KeyFilter(listed).rows_in(wv, wv.key_order())  # refuses ids that have lost their zeros
    if listed and not rows:
        problem = f"no item of {path} is in the model, such as {listed[0]!r:.60}"
        if not may_be_unknown:
            raise click.ClickException(f"{problem}; list one on each line")
        logger.warning("%s, so nothing is excluded", problem)
    return KeyFilter([wv.index_to_key[row] for row in rows])


def _typed_items(wv: "KeyedVectors", line: str) -> list[str]:
    """Tabs separate items that hold spaces. Otherwise white space, commas and semicolons do."""
    from w2v.records.lists import split_session
    from w2v.vectors.spelling import typed_words

    if line in wv.key_to_index or "\t" in line:
        return [item.strip() for item in line.split("\t")]
    if wv.preparation is not None:
        return typed_words(wv, line)
    return split_session(line, wv.key_to_index.__contains__)


def _logged_questions(sessions: "Sessions") -> Iterator[list[_Question]]:
    """Of an owner's sessions, only the latest is asked about."""
    latest = dict(zip(sessions.owners, sessions, strict=True))
    questions = [_Question(owner, history) for owner, history in latest.items()]
    for start in range(0, len(questions), HISTORIES_IN_A_BATCH):
        yield questions[start : start + HISTORIES_IN_A_BATCH]


def _note_unknown(wv: "KeyedVectors", items: Iterable[str]) -> None:
    from w2v.vectors.recommending import item_rows
    from w2v.vectors.spelling import not_known

    for item in items:
        if not item_rows(wv, [item]):
            logger.warning("%s", not_known(wv, item))


def _rows(questions: list[_Question], answers: list["Neighbours"]) -> Iterator[tuple[str, int, str, float]]:
    for question, answer in zip(questions, answers, strict=True):
        for rank, (item, score) in enumerate(answer, 1):
            yield question.name, rank, str(item), round(score, 6)


def _print_as_json(questions: list[_Question], answers: list["Neighbours"]) -> None:
    for question, answer in zip(questions, answers, strict=True):
        listed = [{"item": item, "score": round(score, 6)} for item, score in answer]
        print_json({"for": question.name, "items": listed})


@click.command()
@options.model_argument
@click.argument("items", nargs=-1)
@click.option("-k", "topn", type=options.POSITIVE, default=10, help="How many items to recommend.")
@click.option("--only", metavar="FILE", help="Recommend the items listed here, in lines or a first column.")
@click.option("--exclude", metavar="FILE", help="Never recommend the items listed here.")
@click.option("--keep-seen", is_flag=True, help="Recommend the history's own items too.")
@click.option(
    "--decay",
    type=click.FloatRange(0, 1),
    help="How much an item counts, as a share of the one after it.  [default: 0.6]",
)
@click.option("--index", "index_file", metavar="FILE", help="Search approximately, with `w2v index --outputs`'s file.")
@click.option("--log", "log_files", metavar="FILE", multiple=True, help="Recommend for each user of this log.")
@log_flags.log_options
@options.reading_options()
@click.option("-o", "--output", metavar="OUT", help="Write a CSV file, or - for stdout.")
@options.json_option
def recommend(
    source: str,
    items: tuple[str, ...],
    topn: int,
    only: str | None,
    exclude: str | None,
    keep_seen: bool,
    decay: float | None,
    index_file: str | None,
    log_files: tuple[str, ...],
    log: log_flags.LogFlags,
    reading: "Reading",
    output: str | None,
    as_json: bool,
) -> None:
    """Recommend the items that are likely to come next.

    ITEMS are what one user has chosen so far, with the earliest first. Without ITEMS or --log, each line of standard
    input is one user's items.

    \b
    Example:
      w2v recommend shop.w2v kettle teapot -k 5
    """
    from w2v.files import writing
    from w2v.models import load
    from w2v.vectors.recommending import UnknownHistoryWarning

    if items and log_files:
        raise click.UsageError("--log takes the place of the items")
    if output and as_json:
        raise click.UsageError("--json prints its answers, and -o writes CSV; give one of them")
    if not log_files:
        refuse_flags([*log_flags.COLUMN_PARAMETERS, *options.TABLE], "describes the file of --log")
    target = check_output(output, [source, only, exclude, index_file, *log_files]) if output else None
    model = open_recommender(source)
    choices: options.Arguments = {"keep_seen": keep_seen}
    for name, path in (("only", only), ("exclude", exclude)):
        if path:
            choices[name] = _read_filter(model.wv, path, reading.encoding, may_be_unknown=name == "exclude")
    if decay is not None:
        choices["decay"] = decay
    if index_file:
        choices["indexer"] = load(index_file)

    batches: Iterable[list[_Question]]
    if items:
        _note_unknown(model.wv, items)
        batches = [[_Question(" ".join(items), list(items))]]
    elif log_files:
        batches = _logged_questions(log.with_dates_as(model.day_first).open(log_files, reading))
    else:
        batches = _typed_questions(model.wv, reading.encoding)

    def answers_to(questions: list[_Question]) -> list["Neighbours"]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UnknownHistoryWarning)
            answers = model.recommend_batch([question.history for question in questions], topn, **choices)
        for warning in caught:
            logger.warning("%s", warning.message)
        return answers

    header = [log.by or "history", "rank", "item", "score"]
    if target is not None:
        with writing(target) as file:
            file.write(csv_bytes([header]))
            for questions in batches:
                file.write(csv_bytes(_rows(questions, answers_to(questions))))
        return
    for questions in batches:
        if as_json:
            _print_as_json(questions, answers_to(questions))
        elif questions:
            print_table(header, list(_rows(questions, answers_to(questions))))


@click.command(cls=LongCommand)
@options.model_argument
@click.argument("corpus", nargs=-1, required=True, callback=expand_wildcards)
@options.output_option
@click.option(
    "--earlier",
    metavar="FILE",
    multiple=True,
    help="The earlier data, or the whole log so far. Some is trained on again, so that the model does not forget it.",
)
@click.option(
    "--old-rows",
    type=click.Choice(["refuse", "skip", "learn"]),
    default="refuse",
    help="What to do with a log's rows that are no later than the model's last.",
)
@log_flags.training_log_options
@preparing.corpus_options
@options.quiet_option
def update(
    source: str,
    corpus: tuple[str, ...],
    output: str,
    earlier: tuple[str, ...],
    old_rows: "OldRows",
    log: log_flags.LogFlags,
    text: preparing.TextFlags,
    quiet: bool,
) -> None:
    """Teach a model new data, such as a day's orders.

    OUT is a .w2v file, and may be MODEL itself.

    \b
    Example:
      w2v update shop.w2v today.csv --by invoice --item product -o shop.w2v
    """
    from w2v.workflows.output_formats import choose_format

    model = open_recommender(source, writing=True)
    if choose_format(model, output) != "w2v":
        raise click.UsageError("only a .w2v file keeps what the next update needs; end the output's name with .w2v")
    if model.wv.keys_are_ids and not log.is_given:
        raise click.UsageError(f"{source} was trained on a log, so give --by and --item")
    log = log.with_dates_as(model.day_first)
    new, files = log_flags.open_corpus(corpus, log, text)
    past = None
    if earlier:
        past, earlier_files = log_flags.open_corpus(earlier, log.without_features(), text)
        files = [*files, *earlier_files]
    target = check_output(output, files)
    n_before = len(model.wv)
    model.update(new, earlier=past, old_rows=old_rows)
    model.save(target)
    if not quiet:
        preparing.print_report(new)
        click.echo(
            f"Wrote {output}, with {len(model.wv):,} keys, of which {len(model.wv) - n_before:,} are new.", err=True
        )


def print_scores(scores: Sequence["RecommendationScore"], k: int, err: bool = False) -> None:
    """Print each method's scores, times 100."""
    rows = []
    for score in scores:
        hit_rate = f"{100 * score.hit_rate:5.1f} ({100 * score.low:.1f} to {100 * score.high:.1f})"
        rows.append(
            [score.method, hit_rate, f"{100 * score.ndcg:5.1f}", f"{100 * score.coverage:5.1f}", score.sessions]
        )
    print_table(["method", f"hit rate@{k}", f"NDCG@{k}", "coverage", "sessions"], rows, err=err)


def evaluate_on_log(sources: Sequence[str], sessions: "Sessions", split: str | None, k: int, as_json: bool) -> None:
    """Score models on the same later sessions, and print them above the baselines."""
    from w2v.evaluation.recommendations import evaluate_recommendations

    models = [open_recommender(source) for source in sources]
    if split is None and len({model.trained_until for model in models}) > 1:
        raise click.UsageError("the models have trained up to different times; give --split, after the last of them")
    results = [evaluate_recommendations(model, sessions, split, k) for model in models]
    scores = [replace(own, method=source) for source, (own, *_) in zip(sources, results, strict=True)]
    scores += results[0][1:]
    if not as_json:
        print_scores(scores, k)
        return
    for score in scores:
        print_json(asdict(score))
