"""w2v word2vec: the command line of the original C program."""

from typing import Any

import click

from w2v.cli import common


@click.command(context_settings={"help_option_names": ["--help"]})
@click.option("-train", "corpus", required=True, metavar="FILE", help="The text.")
@click.option("-output", metavar="FILE", help="Where the vectors or classes go.")
@click.option("-size", "vector_size", default=100)
@click.option("-window", default=5)
@click.option("-sample", default=1e-3)
@click.option("-hs", default=0)
@click.option("-negative", default=5)
@click.option("-threads", "workers", default=-1, help="-1 is all cores.")
@click.option("-iter", "epochs", default=5)
@click.option("-min-count", "min_count", default=5)
@click.option("-alpha", type=float, help="[default: 0.05 for CBOW, 0.025 for skip-gram]")
@click.option("-cbow", default=1, help="0 for skip-gram.")
@click.option("-classes", type=click.IntRange(min=0), default=0, help="Write this many word classes, not vectors.")
@click.option("-binary", default=0)
@click.option("-debug", default=2, help="0 prints only errors.")
@click.option("-save-vocab", "save_vocab", metavar="FILE")
@click.option("-read-vocab", "read_vocab", metavar="FILE", help="Take the words and their counts from here.")
def word2vec(
    corpus: str,
    output: str | None,
    save_vocab: str | None,
    read_vocab: str | None,
    alpha: float | None,
    cbow: int,
    classes: int,
    binary: int,
    debug: int,
    **settings: Any,
) -> None:
    """Train with the original word2vec program's flags, defaults and output files."""
    from w2v.corpus.vocabulary import require_words
    from w2v.models import TextFiles, Word2Vec
    from w2v.workflows import word2vec_program as original
    from w2v.workflows.reporting import reporting

    if not output and not save_vocab:
        raise click.UsageError("give -output, -save-vocab or both")
    files = TextFiles(corpus)
    inputs = [*files.files, *filter(None, [read_vocab])]
    vectors_target, vocab_target = (path and common.check_output(path, inputs) for path in (output, save_vocab))
    alpha = (0.05 if cbow else 0.025) if alpha is None else alpha
    with common.naming_flags():
        model = Word2Vec(sg=int(not cbow), alpha=alpha, min_alpha=max(alpha, 0) * 1e-4, **settings)
    encoded = common.require_text(model._encoded(files, every_token=True).corpus, [corpus])
    lines = original.build_vocab(model, encoded, read_vocab)
    if vocab_target:
        original.write_vocab(model.wv, lines, vocab_target)
    if vectors_target:
        require_words(len(model.wv), model.effective_min_count, encoded.counts)
        with reporting(model, verbose=debug > 0) as progress:
            model.train(encoded, total_words=len(encoded.tokens), epochs=model.epochs, progress=progress)
        original.write_output(model.wv, vectors_target, bool(binary), classes)
