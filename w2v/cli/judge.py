"""w2v evaluate, tune and align"""

from dataclasses import asdict
from typing import Any

import click

from w2v.cli import common, preparing, train

TASKS = ("analogies", "similarity", "rating_column", "next_item", "k", "first")
task_options = common.options(
    click.option("--analogies", metavar="FILE", multiple=True, help="Lines of four words, under `: section` lines."),
    click.option("--similarity", metavar="FILE", multiple=True, help="Lines of two words and a rating."),
    click.option("--rating-column", metavar="NAME|N", help="Of --similarity, if several could be meant; from 1."),
    click.option("--next-item", metavar="FILE", help="Held-out sessions, one on each line."),
    click.option("-k", type=click.IntRange(min=1), default=10, help="Next item: how many are recommended."),
    click.option("--first", type=click.IntRange(min=1), default=30_000, help="Analogies: the words searched."),
)


def _tasks(flags: dict[str, Any]) -> dict[str, Any]:
    tasks = {name: flags.pop(name) for name in TASKS}
    if not (tasks["analogies"] or tasks["similarity"] or tasks["next_item"]):
        raise click.UsageError("give --analogies, --similarity or --next-item")
    if tasks["rating_column"] and not tasks["similarity"]:
        raise click.UsageError("--rating-column needs --similarity")
    return tasks


def _session_options(path: str | None, flags: dict[str, Any]) -> dict[str, Any]:
    """Return the flags of tune's corpus that describe its held-out sessions too, if those are a table."""
    from w2v.records import Reading
    from w2v.records.lists import options_for

    if not path:
        return {}
    options = asdict(options_for(path, Reading(**{name: flags[name] for name in common.TABLE})))
    return {name: options[name] for name in common.TABLE}


def _cells(score: Any) -> list[str]:
    figure = f"{100 * score.value:5.1f} ({100 * score.low:.1f} to {100 * score.high:.1f})"
    return [figure if score.value == score.value else "    -", f"{score.coverage:7.0%}"]


@click.command()
@click.argument("sources", metavar="MODEL...", nargs=-1, required=True)
@task_options
@click.option("--shared", is_flag=True, help="Keep only the words that all the models have.")
@common.table_options
@common.encoding_option
@common.json_option
def evaluate(sources: tuple[str, ...], shared: bool, as_json: bool, **flags: Any) -> None:
    """Score models side by side, times 100, with 95% intervals and the share of the items that each knows."""
    from w2v.evaluation import scores as judging
    from w2v.evaluation.alignment import shared_keys

    tasks, models = _tasks(flags), list(map(common.open_vectors, sources))
    if not tasks["next_item"]:
        common.refuse_flags(common.TABLE, "describes the file of --next-item")
    if shared:
        keys = shared_keys(models)
        models = [model.vectors_for_all(keys) for model in models]
    results = [judging.evaluate(model, **tasks, **flags) for model in models]
    if as_json:
        for source, scores in zip(sources, results, strict=True):
            common.print_json({"model": source, "mean": judging.mean_score(scores), "scores": list(map(vars, scores))})
        return
    rows = [
        [f"  {row[0].section}" if row[0].section else row[0].task, *(cell for score in row for cell in _cells(score))]
        for row in zip(*results, strict=True)
    ]
    rows.append(["mean", *(cell for scores in results for cell in (f"{100 * judging.mean_score(scores):5.1f}", ""))])
    common.print_table(["task", *(cell for source in sources for cell in (source, "covered"))], rows)


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@common.output_option
@common.format_option
@click.option("--seconds", type=click.FloatRange(0, min_open=True), default=300.0, help="The time for all trials.")
@task_options
@train.model_options
@preparing.prepare_option
@preparing.preparation_options
@common.json_option
def tune(
    corpus: tuple[str, ...], output: str, file_format: str | None, seconds: float, as_json: bool, **flags: Any
) -> None:
    """Search the settings not given for the best mean score, and write that model: by default, skipgram."""
    import numpy as np

    from w2v.evaluation import scores as judging
    from w2v.models import KeyedVectors
    from w2v.workflows import output_formats as saving
    from w2v.workflows import train as recipes
    from w2v.workflows import tune as vector_tuning

    tasks = _tasks(flags)
    tasks |= _session_options(tasks["next_item"], flags)
    source, inputs = preparing.open_text(corpus, flags)
    target = common.check_output(output, [*inputs, *tasks["analogies"], *tasks["similarity"], tasks["next_item"]])
    judging.evaluate(KeyedVectors.from_arrays([""], np.ones((1, 1), np.float32)), **tasks)  # a bad file fails now
    fixed = train.given_settings(flags)
    name = fixed.pop("model", "skipgram")
    with common.naming_flags():
        file_format = saving.choose_format(recipes.new_model(name, **fixed), output, file_format)
        found = vector_tuning.tune(
            source, lambda model: judging.mean_score(judging.evaluate(model, **tasks)), seconds, name, **fixed
        )
    saving.save_as(found.model, target, file_format)
    trials = sorted(found.trials, key=lambda trial: -trial[1])
    if as_json:
        common.print_json({"trials": [{"score": score, "settings": settings} for settings, score in trials]})
        return
    rows = [[100 * score, *(f"{value:.3g}" for value in settings.values())] for settings, score in trials[:10]]
    common.print_table(["score", *map(common.flag_names().get, found.settings)], rows, err=output == "-")  # type: ignore[list-item]
    click.echo(f"Wrote the best of {len(trials)} trials to {output}. Score it on other data, too.", err=True)


@click.command()
@click.argument("old", metavar="OLD")
@click.argument("new", metavar="NEW")
@click.option("-o", "--output", metavar="OUT", help="Write OLD's vectors, rotated onto NEW's.")
@click.option("--rerun", "reruns", metavar="FILE", multiple=True, help="OLD trained again with another seed.")
@click.option("--top", type=click.IntRange(min=1), default=20, help="How many words to list.")
@click.option("-k", type=click.IntRange(min=1), default=10, help="The neighbours that are compared.")
@click.option(
    "--first", type=click.IntRange(min=2), default=10_000, help="Compare this many of the most frequent words."
)
@common.json_option
def align(
    old: str, new: str, output: str | None, reruns: tuple[str, ...], top: int, k: int, first: int, as_json: bool
) -> None:
    """Rotate OLD onto NEW, and list the words that moved most; with --rerun, most beyond their noise."""
    from w2v.evaluation import alignment
    from w2v.workflows import output_formats as saving

    target = output and common.check_output(output, [old, new, *reruns])
    source, goal, *others = map(common.open_vectors, (old, new, *reruns))
    moved = [
        {k: v for k, v in vars(shift).items() if v is not None}
        for shift in alignment.shifts(source, goal, others, k, first)[:top]
    ]
    if output:
        rotated = alignment.align(source, goal, first=first)
        saving.save_as(rotated, target, saving.choose_format(rotated, output, None))  # type: ignore[arg-type]
    if as_json:
        common.print_json(moved)
    else:
        common.print_table(
            [name.replace("_", " ") for name in moved[0]], (list(row.values()) for row in moved), err=output == "-"
        )
