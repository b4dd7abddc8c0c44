"""w2v quantize"""

from typing import Any

import click

from w2v.cli import common


@click.command()
@click.argument("source", metavar="MODEL")
@common.output_option
@click.option("--dsub", default=2, help="One byte stands for this many numbers.")
@click.option("--cutoff", default=0, help="First keep only this many words and n-grams.")
@click.option("--retrain", metavar="FILE", help="Then train again on this text.")
@click.option("--norms/--no-norms", default=True, help="Code each row's length apart from its direction.")
@click.option("--outputs", is_flag=True, help="Quantise a classifier's output rows too.")
def quantize(source: str, output: str, **flags: Any) -> None:
    """Shrink a classifier or word vectors by product quantisation. OUT is a .w2v or an .ftz file."""
    from w2v.models import Classifier, KeyedVectors, Word2Vec, load
    from w2v.workflows import output_formats as saving

    target, model = common.check_output(output, [source, flags["retrain"]]), load(source)
    if not isinstance(model, Classifier) and flags.pop("outputs"):
        raise click.UsageError("--outputs needs a classifier")
    if not isinstance(model, Classifier | Word2Vec):
        model = getattr(model, "wv", model)
        if flags.pop("retrain") or not isinstance(model, KeyedVectors):
            raise click.UsageError(f"{source} has no vectors, or is not a whole model that --retrain could train")
    file_format = saving.choose_format(model, output, "fasttext" if output.endswith(".ftz") else "w2v")
    with common.naming_flags():
        saving.save_as(model.quantize(**flags), target, file_format)
