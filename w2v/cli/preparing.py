"""`w2v prepare` and `w2v encode`, and the options that they share with `w2v train`."""

from typing import Any

import click

from w2v.cli import common

STEPS = "language", "sentences", "fold_case", "punctuation", "stop_words", "stem", "lemmatize", "min_words", "max_words"
OPTIONS = *STEPS, "unique", "scripts", "stop_list", "documents", "text_column", "delimiter", "quoted"
preparation_options = common.options(
    click.option("--language", help="For sentences, stop words, stems and lemmas.  [default: en]"),
    click.option(
        "--documents", type=click.Choice(["line", "paragraph", "file"]), help="Of a text file.  [default: line]"
    ),
    click.option("--keep-documents", "sentences", flag_value=False, default=True, help="Do not split sentences."),
    click.option("--keep-case", "fold_case", flag_value=False, default=True),
    click.option("--keep-punctuation", "punctuation", is_flag=True, help="As tokens of their own."),
    click.option("--stop-words", is_flag=True, help="Remove the language's stop words."),
    click.option("--stop-list", metavar="FILE", help="Remove the words listed here."),
    click.option("--stem", is_flag=True),
    click.option("--lemmatize", "--lemmatise", is_flag=True),
    click.option("--min-words", type=click.IntRange(min=1), help="Drop shorter documents."),
    click.option("--max-words", type=click.IntRange(min=1), help="Drop longer documents."),
    click.option("--unique", is_flag=True, help="Drop a document whose tokens an earlier one had."),
    click.option(
        "--scripts", help="Drop documents with other letters than these, such as Latin,Greek, or with garbage."
    ),
    common.table_options,
    common.encoding_option,
)
prepare_option = click.option(
    "--prepare", is_flag=True, help="The text is raw. Any option from --language on implies it."
)


def open_text(paths: tuple[str, ...], flags: dict[str, Any], **usual: Any) -> tuple[Any, list[str]]:
    """The corpus that the flags describe, and all the files that it reads. Takes its flags out of the dict."""
    from w2v.corpus.text import list_files, read_lines
    from w2v.models.corpora import open_corpus
    from w2v.text.prepared import is_structured, prepare_files

    every, encoding = {name: flags.pop(name) for name in OPTIONS}, flags.pop("encoding")
    given, files = {name: every[name] for name in common.given_flags(OPTIONS)}, list_files(paths)
    if not flags.pop("prepare", True) and not given and not any(map(is_structured, files)):
        return open_corpus(files, encoding), files
    if "scripts" in given:
        given["scripts"] = given["scripts"].replace(",", " ").split()
    if stop_list := given.pop("stop_list", None):
        if given.get("stop_words"):
            raise click.UsageError("--stop-list takes the place of --stop-words")
        given["stop_words"] = list(read_lines(stop_list, encoding))
    return prepare_files(files, encoding=encoding, **usual | given), [*files, *filter(None, [stop_list])]


def report(source: Any, quiet: bool) -> None:
    if not quiet and getattr(source, "report", None):
        common.print_table(["preparation", "count"], source.report.items(), err=True)


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@common.output_option
@preparation_options
@common.quiet_option
def prepare(corpus: tuple[str, ...], output: str, quiet: bool, **flags: Any) -> None:
    """Turn raw text, JSON Lines or CSV into lines of tokens, and report what each step removed."""
    from w2v.files import writing

    source, inputs = open_text(corpus, flags)
    with writing(common.check_output(output, inputs)) as stream:
        if not sum(map(stream.write, source.blocks())):
            report(source, quiet)
            raise click.ClickException(f"no document of {', '.join(corpus)} has words left")
    report(source, quiet)


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@common.output_option
@click.option("--min-count", default=2, help="If the distinct tokens outgrow --memory, rarer ones are dropped.")
@common.memory_option
@prepare_option
@preparation_options
@common.quiet_option
def encode(corpus: tuple[str, ...], output: str, min_count: int, quiet: bool, **flags: Any) -> None:
    """Read text once, into a file that `w2v train` takes in its place."""
    from w2v.models import corpora

    source, inputs = open_text(corpus, flags)
    target, encoded = common.check_output(output, inputs), corpora.encode(source, min_count)
    common.require_text(encoded.corpus, corpus)
    encoded.save(target)
    report(source, quiet)
    if not quiet:
        sizes = f"{len(encoded.corpus.tokens):,} tokens, {len(encoded.corpus.counts):,} distinct"
        click.echo(f"Wrote {sizes}, to {output}.", err=True)
