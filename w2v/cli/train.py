"""w2v train"""

import time
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import click

from w2v.cli import graph_flags, log_flags, options, preparing, summary
from w2v.cli.document_flags import check_ids_are_kept
from w2v.cli.help_sections import LongCommand
from w2v.cli.paths import check_output, expand_wildcards
from w2v.cli.phrases import training_options
from w2v.settings import FINISHING, WORD_MODELS
from w2v.workflows.catalogue import MODEL_NAMES

if TYPE_CHECKING:
    from w2v.models.base import Model
    from w2v.workflows.train import Outcome

model_options = options.combined(
    click.option(
        "--model",
        type=click.Choice(MODEL_NAMES),
        default="auto",
        help="The kind of model. auto chooses one, and its settings, to suit the corpus. "
        "The other defaults depend on the model.",
    ),
    click.option(
        "--subwords/--no-subwords",
        default=None,
        help="Use the parts of words, so that unseen words get vectors too. For words, auto does.",
    ),
    click.option("--affixes/--no-affixes", default=None, help=FINISHING["affixes"].help),
    click.option("--polish/--no-polish", default=None, help=FINISHING["polish"].help),
    click.option("--pretrained", metavar="NAME", help="contextual: a model on the Hugging Face hub, or a folder."),
    options.setting_options(WORD_MODELS, show_defaults=False, others=("model", "subwords", *FINISHING, "pretrained")),
)
"""The command gets those that the user gave as `settings`, since the defaults depend on the model."""


@click.command(cls=LongCommand)
@click.argument("corpus", nargs=-1, required=True, callback=expand_wildcards)
@options.output_option
@options.format_option
@model_options
@graph_flags.walk_options
@training_options
@click.option(
    "--weights",
    metavar="FILE",
    help="A file that says how much each text counts: a number for each row, or line that is not blank.",
)
@click.option("--init", metavar="FILE", help="Start from these vectors or this model.")
@click.option("--freeze", metavar="FILE", help="Leave the vectors of the words listed here unchanged.")
@click.option("--freeze-init", is_flag=True, help="Leave all the vectors of --init unchanged.")
@options.run_options
@click.option("--mpi", is_flag=True, help="Share the work among the processes that mpiexec started.")
@options.memory_option
@log_flags.training_log_options
@preparing.named_corpus_options
@click.option(
    "--no-prepare", is_flag=True, help="Keep auto from preparing raw prose: only split text files at white space."
)
@summary.summary_option
@options.quiet_option
def train(
    corpus: tuple[str, ...],
    output: str,
    file_format: str | None,
    settings: options.Arguments,
    graph: options.Arguments,
    phrases: bool | options.Arguments,
    weights: str | None,
    init: str | None,
    freeze: str | None,
    freeze_init: bool,
    run: options.RunFlags,
    mpi: bool,
    log: log_flags.LogFlags,
    text: preparing.TextFlags,
    no_prepare: bool,
    as_json: bool,
    quiet: bool,
) -> None:
    """Train vectors for words, documents, products or the nodes of a graph.

    Only CORPUS and -o are needed: w2v then chooses a model and its settings, and prints them. Name the output *.w2v to
    keep the whole model, or *.vec for vectors that other programs can read.

    Each CORPUS is a file with a sentence or document on each line, a table or JSON Lines, a folder of such files, a
    file from `w2v encode`, or - for standard input. Files may be compressed. With --by and --item, CORPUS is a log of
    sessions, such as a shop's orders. With --model node2vec, it is a graph: a list of edges, or a Matrix Market file.

    \b
    Examples:
      w2v train novel.txt -o novel.w2v
      w2v train reviews.csv --text-column review -o reviews.vec --dim 300
      w2v train orders.csv --by invoice --item product -o shop.w2v
    """
    started = time.perf_counter()
    from w2v.corpus.protocol import Source
    from w2v.corpus.weighted import read_weights
    from w2v.records import read_lines
    from w2v.text.opening import open_held_out
    from w2v.text.prepared import PreparedText
    from w2v.workflows import train as workflow
    from w2v.workflows.document_input import refuse_unused_ids
    from w2v.workflows.output_formats import check_format_holds_keys, choose_format, save_as
    from w2v.workflows.training_input import WordList

    if freeze_init and (freeze or not init):
        raise click.UsageError("--freeze-init needs --init, and takes the place of --freeze")
    summary.check_stdout_is_free(as_json, output)
    name = str(settings.pop("model", "auto"))
    keeps_documents = name in ("lsa", "doc2vec")
    refuse_unused_ids(text.arguments, keeps_documents)
    reported_name = name
    opened_graph = graph_flags.open_graph(
        corpus, name, graph, text, no_prepare, log.is_given, settings=settings, phrases=phrases, weights=weights
    )
    if opened_graph is None:
        source, files = log_flags.open_corpus(corpus, log, text, keeps_documents)
    else:
        source, files, reported_name, of_graph = opened_graph
        settings.update(of_graph)
    if no_prepare:
        if isinstance(source, PreparedText):
            raise click.UsageError("--no-prepare is for text files without --prepare or the flags that imply it")
        settings["prepare"] = False
    inputs = [*files, weights, init, freeze, run.get("validation")]
    target = check_output(output, [*inputs, run.get("checkpoint")])
    if run.get("checkpoint"):
        check_output(run["checkpoint"], inputs)

    settings.update(run)
    if run.get("validation"):
        settings["validation"] = open_held_out(run["validation"], source, text.encoding)
    if init is not None:
        settings["init"] = init
    if freeze_init:
        settings["freeze"] = True
    elif freeze:
        settings["freeze"] = WordList(read_lines(freeze, text.encoding))
    if mpi:
        settings["mpi"] = True

    def check_model(untrained: "Model") -> None:
        nonlocal file_format
        file_format = choose_format(untrained, output, file_format)
        check_ids_are_kept(text.arguments, file_format)

    def check_keys(keys: Sequence[Hashable]) -> None:
        assert file_format is not None  # the model is checked first
        check_format_holds_keys(file_format, keys)

    outcome = workflow.run_training(
        source,
        name,
        settings,
        phrases=phrases,
        weights=read_weights(weights, text.encoding) if weights else None,
        verbose=not quiet,
        check=check_model,
        check_keys=check_keys,
    )
    model = outcome.model
    if not model.prints_progress:  # of several MPI ranks, only the first writes
        return
    save_as(model, target, choose_format(model, output, file_format))
    if not quiet:
        assert isinstance(outcome.text, Source)
        preparing.print_report(outcome.text)
        click.echo(f"Wrote {output}.", err=True)
    if as_json:
        written = {"output": output, "checkpoint": run.get("checkpoint")}
        _print_summary(outcome, reported_name, time.perf_counter() - started, written)


def _print_summary(outcome: "Outcome", name: str, seconds: float, files: dict[str, str | None]) -> None:
    model = outcome.model
    recipe = outcome.recipe
    chosen = None
    if recipe is not None:
        name = recipe.model
        chosen = {
            "tokens": "words" if recipe.verdict.are_words else "items",
            "why": recipe.verdict.reason,
            "epochs": recipe.reason_for_epochs,
            "prepared": outcome.how_prepared,
        }
    report = model.report()
    sizes = {f"corpus_{report.unit}": report.size, "vectors": len(model.wv), "dimensions": model.wv.vector_size}
    summary.print_summary(
        name,
        settings=model.settings(),
        sizes=sizes,
        history=model.history,
        seconds=seconds,
        files=files,
        more={"auto": chosen},
    )
