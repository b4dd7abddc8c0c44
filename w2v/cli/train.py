"""w2v train"""

from typing import Any

import click

from w2v.cli import common, preparing

MODELS = "auto skipgram cbow structured glove ppmi-svd lsa brown pairs dependency contextual random one-hot"


def _window(_context: click.Context, _option: click.Parameter, value: Any) -> int | str | None:
    return value if value in (None, "all") else click.INT.convert(value, _option, _context)


model_options = common.options(
    click.option("--model", type=click.Choice(MODELS.split()), default="auto", help="auto suits itself to the corpus."),
    click.option("--subwords/--no-subwords", default=None, help="Character n-grams, with fastText's defaults."),
    click.option("--dim", "vector_size", type=int, help="Dimensions."),
    click.option("--window", metavar="N|all", callback=_window, help="The farthest neighbour, or the whole line."),
    click.option("--context", type=click.Choice(["both", "left", "right"]), help="The sides that a window covers."),
    click.option("--negative", type=int, help="Negatives for each prediction."),
    click.option("--hs", is_flag=True, help="Hierarchical softmax; with --negative, both losses."),
    click.option("--epochs", type=int),
    click.option("--lr", "alpha", type=float, help="The first learning rate."),
    click.option("--min-lr", "min_alpha", type=float, help="The last learning rate."),
    click.option("--sample", type=float, help="Subsampling threshold, or 0."),
    click.option("--ns-exponent", type=float, help="Negatives follow count ** this."),
    click.option("--min-count", type=int, help="Drop rarer words."),
    click.option("--max-vocab", "max_final_vocab", type=int, help="Keep at most this many words."),
    common.off_switch("--cbow-sum", "cbow_mean", help="CBOW: sum the window instead of averaging it."),
    click.option("--position-weights", is_flag=True, help="CBOW: learn a weight vector for each offset."),
    click.option("--min-n", type=int, help="The shortest n-gram."),
    click.option("--max-n", type=int, help="The longest n-gram."),
    click.option("--buckets", "bucket", type=int, help="Hash buckets for n-grams."),
    click.option("--shuffle", is_flag=True, help="Deal the sentences out anew each epoch."),
    click.option("--x-max", type=float, help="glove: the count from which a cell has its full weight."),
    click.option("--power", type=float, help="glove: of the weights; ppmi-svd: of the singular values."),
    click.option("--shift", type=float, help="ppmi-svd: subtract its logarithm from PMI."),
    click.option("--smoothing", type=float, help="ppmi-svd: the power of the contexts' counts."),
    click.option("--clusters", type=int, help="brown: how many."),
    click.option("--drop-first", is_flag=True, help="one-hot: k - 1 columns."),
    click.option("--pretrained", metavar="NAME", help="contextual: a model on the Hugging Face hub, or a folder."),
    click.option("--occurrences", type=int, help="contextual: skip sentences whose words were all seen this often."),
    click.option("--threads", "workers", type=int, help="By default all cores."),
    click.option("--seed", type=int),
)


def given_settings(flags: dict[str, Any]) -> dict[str, Any]:
    settings = {name: flags[name] for name in common.given_flags(flags)}
    if "cbow_mean" in settings:
        settings["cbow_mean"] = int(settings["cbow_mean"])
    if settings.get("position_weights"):
        settings.setdefault("model", "cbow")
    return settings


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@common.output_option
@common.format_option
@model_options
@click.option("--phrases", is_flag=True, help="First join frequent pairs, as `w2v phrases` does by default.")
@click.option("--weights", metavar="FILE", help="A number for each row, or line that is not blank: how much it counts.")
@click.option("--init", metavar="FILE", help="Start from these vectors or this model.")
@click.option("--freeze", metavar="FILE", help="Leave the vectors of the words listed here unchanged.")
@click.option("--freeze-init", is_flag=True, help="Leave all the vectors of --init unchanged.")
@common.oversight_options
@click.option("--mpi", is_flag=True, help="Share the work among the ranks of mpiexec.")
@common.memory_option
@preparing.prepare_option
@preparing.preparation_options
@common.quiet_option
def train(corpus: tuple[str, ...], output: str, file_format: str | None, quiet: bool, **flags: Any) -> None:
    """Train word vectors.

    Each CORPUS is a file with a sentence or document on each line, a table or JSON Lines, a folder of such files, a
    file from `w2v encode`, or - for standard input. Files may be compressed. The defaults depend on the model;
    docs/models.md lists them.
    """
    from w2v.corpus.weighted import read_weights
    from w2v.records import read_lines
    from w2v.text import opening as corpora
    from w2v.workflows import output_formats as saving
    from w2v.workflows import train as recipes

    encoding = flags["encoding"]
    weights = flags.pop("weights")
    freeze_init = flags.pop("freeze_init")
    text, inputs = preparing.open_text(corpus, flags, keep_documents=flags["model"] == "lsa")
    others = [weights, *(flags[name] for name in ("init", "freeze", "validation", "checkpoint"))]
    target, settings = common.check_output(output, [*inputs, *others]), given_settings(flags)
    if flags["checkpoint"]:
        common.check_output(flags["checkpoint"], [*inputs, *others[:-1]])
    if freeze_init and (flags["freeze"] or not flags["init"]):
        raise click.UsageError("--freeze-init needs --init, and takes the place of --freeze")
    if freeze_init:
        settings["freeze"] = True
    elif flags["freeze"]:
        settings["freeze"] = recipes.WordList(read_lines(flags["freeze"], encoding))
    if flags["validation"]:
        settings["validation"] = corpora.open_held_out(flags["validation"], text, encoding)
    if weights:
        settings["weights"] = read_weights(weights, encoding)
    with common.naming_flags():
        model = recipes.train(
            text, verbose=not quiet, check=lambda new: saving.choose_format(new, output, file_format), **settings
        )
    if recipes.speaks(model):
        saving.save_as(model, target, saving.choose_format(model, output, file_format))
        preparing.report(text, quiet)
        if not quiet:
            click.echo(f"Wrote {output}.", err=True)
