"""w2v train"""

from typing import Any

import click

from w2v.cli import common

# Where the flags leave them open: word2vec's defaults, or with subwords fastText's.
PLAIN = {"alpha": 0.025, "sample": 1e-3, "ns_exponent": 0.75}
SUBWORDS = {"alpha": 0.05, "sample": 1e-4, "ns_exponent": 0.5, "min_n": 3, "max_n": 6, "bucket": 2_000_000}


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@common.output_option
@common.format_option
@click.option("--model", "architecture", type=click.Choice(["skipgram", "cbow"]), default="skipgram")
@click.option("--subwords", is_flag=True, help="Add character n-grams, as fastText does.")
@click.option("--dim", "vector_size", type=int, help="Dimensions.  [default: 100, or those of --init]")
@click.option("--window", default=5, help="The farthest neighbour.")
@click.option("--negative", type=int, help="Negatives for each prediction.  [default: 5, or 0 with --hs]")
@click.option("--hs", is_flag=True, help="Hierarchical softmax; with --negative, both losses.")
@click.option("--epochs", default=5)
@click.option("--lr", "alpha", type=float, help="The first learning rate.  [default: 0.025; subwords 0.05]")
@click.option("--min-lr", "min_alpha", type=float, help="The last learning rate.  [default: 0.0001, or --lr if lower]")
@click.option("--sample", type=float, help="Subsampling threshold, or 0.  [default: 0.001; subwords 0.0001]")
@click.option("--ns-exponent", type=float, help="Negatives follow count ** this.  [default: 0.75; subwords 0.5]")
@click.option("--min-count", default=5, help="Drop rarer words.")
@click.option("--max-vocab", "max_final_vocab", type=int, help="Keep at most this many words.")
@click.option("--cbow-sum", is_flag=True, help="Sum the window instead of averaging it.")
@click.option("--min-n", type=int, help="The shortest n-gram.  [default: 3]")
@click.option("--max-n", type=int, help="The longest n-gram.  [default: 6]")
@click.option("--buckets", "bucket", type=int, help="Hash buckets for n-grams.  [default: 2000000]")
@click.option("--phrases", is_flag=True, help="First join frequent pairs, as `w2v phrases` does by default.")
@click.option("--init", metavar="FILE", help="Start from these vectors or this model.")
@click.option("--freeze", metavar="FILE", help="Leave the vectors of the words listed here unchanged.")
@click.option("--freeze-init", is_flag=True, help="Leave all the vectors of --init unchanged.")
@click.option("--threads", "workers", default=-1, help="-1 is all cores.")
@click.option("--seed", default=1)
@common.encoding_option
@common.quiet_option
def train(
    corpus: tuple[str, ...], output: str, file_format: str | None, encoding: str, quiet: bool, **flags: Any
) -> None:
    """Train word vectors on text.

    Each CORPUS is a file with a sentence or document on each line, a folder of such files, or - for standard
    input. Files may be compressed.
    """
    from w2v.models import Phrases, TextFiles, saving

    files, join_phrases = TextFiles(corpus, encoding), flags.pop("phrases")
    target = common.check_output(output, [*files.files, *filter(None, [flags["init"], flags["freeze"]])])
    with common.naming_flags({option.name or "": option.opts[-1] for option in train.params}):
        model = _new_model(encoding, **flags)
    file_format = saving.choose_format(model, output, file_format)
    encoded = common.read_corpus(files, model.workers, ", ".join(corpus))
    if join_phrases:
        encoded = Phrases(encoded)[encoded].encode(1)
    model.build_vocab(encoded)
    common.fit(model, encoded, quiet)
    del encoded
    saving.save_as(model, target, file_format)
    if not quiet:
        click.echo(f"Wrote {output}.", err=True)


def _new_model(
    encoding: str,
    architecture: str,
    subwords: bool,
    cbow_sum: bool,
    init: str | None,
    freeze: str | None,
    freeze_init: bool,
    **flags: Any,
) -> Any:
    from w2v.models import FastText, TextFiles, Word2Vec, load

    given = {name: value for name, value in flags.items() if value is not None}
    if not subwords and given.keys() & (SUBWORDS.keys() - PLAIN.keys()):
        raise click.UsageError("--min-n, --max-n and --buckets need --subwords")
    if cbow_sum and architecture != "cbow":
        raise click.UsageError("--cbow-sum needs --model cbow")
    if freeze_init and (freeze or not init):
        raise click.UsageError("--freeze-init needs --init, and takes the place of --freeze")
    start = load(init) if init else None
    if init and not hasattr(start, "vector_size"):
        raise click.UsageError(f"--init needs vectors, and {init} has none")
    frozen = [word for line in TextFiles(freeze, encoding) for word in line] if freeze else freeze_init
    defaults = {"vector_size": getattr(start, "vector_size", 100), "negative": 0 if flags["hs"] else 5}
    settings = (SUBWORDS if subwords else PLAIN) | defaults | given
    settings.setdefault("min_alpha", min(settings["alpha"], 1e-4))
    kind: Any = FastText if subwords else Word2Vec
    return kind(sg=int(architecture == "skipgram"), cbow_mean=int(not cbow_sum), init=start, freeze=frozen, **settings)
