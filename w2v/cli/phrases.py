"""w2v phrases"""

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from w2v.cli import common

if TYPE_CHECKING:
    from w2v.corpus.joining import Joiner

THRESHOLDS = {"default": 10.0, "npmi": 0.5}


def _sparing_labels(joiner: "Joiner") -> "Joiner":
    """Return the joiner less its phrases that hold a label, which joining would turn into another label."""
    from w2v.corpus.labelled_texts import LABEL_PREFIX

    found = joiner.phrase_pass
    kept = [words for words in found.phrases if not any(word.startswith(LABEL_PREFIX) for word in words)]
    return joiner if len(kept) == len(found.phrases) else found._replace(phrases=tuple(kept)).joiner()


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@common.output_option
@click.option("--scoring", type=click.Choice(["default", "npmi", "plain"]), default="default")
@click.option("--threshold", type=float, help="Join pairs that score over this.  [default: 10; npmi 0.5]")
@click.option("--min-count", type=click.IntRange(min=1), default=5, help="Rarer pairs are never joined.")
@click.option("--delimiter", "joint", default="_", help="Between the words of a phrase.")
@click.option("--connectors", default="", help="Words allowed inside a phrase, separated by commas; or 'english'.")
@click.option("--passes", type=click.IntRange(1, 10), default=1, help="Each pass can double a phrase's length.")
@common.table_flags("--cell-delimiter")
@common.encoding_option
@common.quiet_option
def phrases(
    corpus: tuple[str, ...],
    output: str,
    scoring: str,
    threshold: float | None,
    min_count: int,
    joint: str,
    connectors: str,
    passes: int,
    quiet: bool,
    **flags: Any,
) -> None:
    """Rewrite a corpus with its frequent pairs joined, as in new_york. The output is UTF-8, a line a record."""
    from w2v.corpus.collecting import Rare
    from w2v.corpus.sources import scan
    from w2v.files import writing
    from w2v.models import Phrases
    from w2v.models.phrases import ENGLISH_CONNECTOR_WORDS
    from w2v.records import Reading, list_files, read_corpus_blocks
    from w2v.threads import available_cores

    if threshold is None and scoring not in THRESHOLDS:
        raise click.UsageError("--scoring plain needs a --threshold, which depends on the corpus's size; try 1e-6")
    if any(map(str.isspace, joint)):
        raise click.UsageError("--delimiter cannot hold white space, or phrases would still be separate words")
    words = ENGLISH_CONNECTOR_WORDS if connectors == "english" else connectors.replace(",", " ").split()
    limit = THRESHOLDS[scoring] if threshold is None else threshold
    models = [Phrases(None, min_count, limit, delimiter=joint, scoring=scoring, connector_words=words)
              for _ in range(passes)]  # fmt: skip
    reading = Reading(**flags)
    files = list_files(corpus)
    target = common.check_output(output, files)

    def read() -> Iterator[bytes]:
        for file in files:
            yield from read_corpus_blocks(file, reading)

    can_read_twice = all(map(os.path.isfile, files))
    blocks: Iterable[bytes] = read() if can_read_twice else list(read())
    encoded = common.require_text(scan(read() if can_read_twice else blocks, available_cores(), Rare(0)), corpus)
    for number, model in enumerate(models, 1):
        model.add_vocab(encoded)
        joiner = _sparing_labels(model.joiner())
        blocks = joiner.text(blocks)
        if number < passes:
            encoded = joiner.corpus(encoded)
        if not quiet:
            click.echo(f"Pass {number} found {len(joiner.scores):,} phrases.", err=True)
    with writing(target) as stream:
        for block in blocks:
            stream.write(block)
