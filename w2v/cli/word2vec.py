"""w2v word2vec: the command line of the original C program."""

import click

from w2v.cli import options
from w2v.cli.paths import check_output, require_text
from w2v.settings import DECLARED, Setting, table

PROGRAM_SETTINGS = table(
    DECLARED["vector_size"].called("vector_size", "-size"),
    DECLARED["window"].called("window", "-window"),
    DECLARED["sample"].called("sample", "-sample"),
    DECLARED["hs"].called("hs", "-hs"),
    DECLARED["negative"].called("negative", "-negative"),
    DECLARED["workers"].called("workers", "-threads").defaulting_to(-1),
    DECLARED["epochs"].called("epochs", "-iter"),
    DECLARED["min_count"].called("min_count", "-min-count"),
)
"""The original's flags and defaults."""

CBOW_RATE = 0.05
SKIPGRAM_RATE = 0.025
LAST_RATE_FACTOR = 1e-4


def _program_option(setting: Setting) -> options.Decorator:
    """Every flag of the original takes a number, even one that is a switch."""
    return click.option(setting.flag, setting.name, default=setting.default, help=setting.help)


def _with_defaults(**given: float) -> options.Arguments:
    return {name: given.get(name, setting.default) for name, setting in PROGRAM_SETTINGS.items()}


@click.command(context_settings={"help_option_names": ["--help"]})
@click.option("-train", "corpus", required=True, metavar="FILE", help="The text to train on.")
@click.option("-output", metavar="FILE", help="Where the vectors or classes go.")
@options.combined(*map(_program_option, PROGRAM_SETTINGS.values()))
@click.option(
    "-alpha",
    type=float,
    help=f"{DECLARED['alpha'].help}  [default: {CBOW_RATE} for CBOW, {SKIPGRAM_RATE} for skip-gram]",
)
@click.option("-cbow", default=1, help="Train CBOW, or with 0 skip-gram.")
@click.option("-classes", type=click.IntRange(min=0), default=0, help="Write this many word classes, not vectors.")
@click.option("-binary", default=0, help="With 1, write the vectors in binary.")
@click.option("-debug", default=2, help="With 0, print only errors.")
@click.option("-save-vocab", "save_vocab", metavar="FILE", help="Write the words and their counts here.")
@click.option("-read-vocab", "read_vocab", metavar="FILE", help="Take the words and their counts from here.")
@options.gathered("settings", PROGRAM_SETTINGS, _with_defaults)
def word2vec(
    corpus: str,
    output: str | None,
    settings: options.Arguments,
    alpha: float | None,
    cbow: int,
    classes: int,
    binary: int,
    debug: int,
    save_vocab: str | None,
    read_vocab: str | None,
) -> None:
    """Train with the original word2vec program's flags and output."""
    from w2v.corpus import vocabulary
    from w2v.models import TextFiles, Word2Vec
    from w2v.text.encoded_corpus import EncodedCorpus
    from w2v.threads import thread_count
    from w2v.workflows import word2vec_program
    from w2v.workflows.reporting import reporting

    if not output and not save_vocab:
        raise click.UsageError("give -output, -save-vocab or both")
    text = TextFiles(corpus)
    inputs = [*text.files, read_vocab]
    vectors_target = check_output(output, inputs) if output else None
    vocabulary_target = check_output(save_vocab, inputs) if save_vocab else None
    if alpha is None:
        alpha = CBOW_RATE if cbow else SKIPGRAM_RATE
    model = Word2Vec(sg=0 if cbow else 1, alpha=alpha, min_alpha=max(alpha, 0) * LAST_RATE_FACTOR, **settings)

    encoded = EncodedCorpus.of(text, thread_count(model.workers)).corpus
    require_text(encoded, [corpus])
    n_lines = word2vec_program.build_vocab(model, encoded, read_vocab)
    if vocabulary_target is not None:
        word2vec_program.write_vocab(model.wv, n_lines, vocabulary_target)
    if vectors_target is not None:
        vocabulary.require_words(len(model.wv), model.effective_min_count, encoded.counts)
        with reporting(model, verbose=debug > 0) as progress:
            model.train(encoded, total_words=len(encoded.tokens), epochs=model.epochs, progress=progress)
        word2vec_program.write_output(model.wv, vectors_target, bool(binary), classes)
