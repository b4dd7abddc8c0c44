"""`w2v prepare` and `w2v encode`, and the options that they share with `w2v train`."""

from typing import TYPE_CHECKING, Any

import click

from w2v.cli import common

if TYPE_CHECKING:
    from w2v.corpus.sources import Source

STEPS = "language", "sentences", "fold_case", "punctuation", "stop_words", "stem", "lemmatize", "min_words", "max_words"
OPTIONS = *STEPS, "unique", "scripts", "stop_list", "documents", *common.TABLE
preparation_options = common.options(
    click.option("--language", help="For sentences, stop words, stems and lemmas.  [default: en]"),
    click.option(
        "--documents", type=click.Choice(["line", "paragraph", "file"]), help="Of a text file.  [default: line]"
    ),
    common.off_switch("--keep-documents", "sentences", help="Do not split sentences."),
    common.off_switch("--keep-case", "fold_case", help="Do not fold case."),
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


def take_text_options(flags: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Take `preparation_options` out of the flags. Returns those given, as in Python, and the files that they name."""
    from w2v.records import read_lines

    every = {name: flags.pop(name) for name in OPTIONS}
    options = {name: every[name] for name in common.given_flags(OPTIONS)}
    options["encoding"] = flags.pop("encoding")
    if "scripts" in options:
        options["scripts"] = options["scripts"].replace(",", " ").split()
    stop_list = options.pop("stop_list", None)
    if stop_list is None:
        return options, []
    if options.get("stop_words"):
        raise click.UsageError("--stop-list takes the place of --stop-words")
    options["stop_words"] = list(read_lines(stop_list, options["encoding"]))
    return options, [stop_list]


def open_text(
    paths: tuple[str, ...], flags: dict[str, Any], keep_documents: bool = False
) -> tuple["Source", list[str]]:
    """The corpus that the flags describe, and all the files that it reads. Takes its flags out of the dict."""
    from w2v.records import list_files
    from w2v.text.opening import open_corpus

    options, named = take_text_options(flags)
    files = list_files(paths)
    source = open_corpus(files, prepare=flags.pop("prepare"), keep_documents=keep_documents, **options)
    return source, files + named


def report(source: "Source", quiet: bool) -> None:
    """Print what each step of the preparation did, if there was one."""
    if not quiet and source.report:
        common.print_table(["preparation", "count"], source.report.items(), err=True)


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@common.output_option
@preparation_options
@common.label_column_option
@click.option("--label-separator", help="Each line is a label, this, and the text.")
@click.option("--split-labels", metavar="TEXT", help="What stands between the labels of a text that has several.")
@click.option("--label-prefix", default="__label__", help="A token that starts with this is a label, and stays.")
@common.off_switch("--no-labels", "use_column", help="With --keep-documents, leave out a table's column of labels.")
@common.quiet_option
def prepare(
    corpus: tuple[str, ...],
    output: str,
    label_column: str | None,
    label_separator: str | None,
    split_labels: str | None,
    label_prefix: str,
    use_column: bool,
    quiet: bool,
    **flags: Any,
) -> None:
    """Turn raw text, tables or JSON Lines into lines of tokens, and report what each step removed.

    A labelled text stays one line. With --keep-documents every record does, and a table's labels come along.
    """
    from dataclasses import replace

    from w2v.files import writing
    from w2v.records import list_files
    from w2v.text.labels import LabelledLines
    from w2v.text.prepared import PreparedText, prepare_files

    if label_separator and label_column:
        raise click.UsageError("--label-separator is for lines and --label-column for tables; give one")
    if not use_column and (label_column or label_separator or split_labels):
        raise click.UsageError("--no-labels contradicts the flags that say where the labels are")
    options, named = take_text_options(flags)
    if label_column or label_separator or split_labels:
        options["sentences"] = False
    if label_separator:
        options.setdefault("input_format", "text")
    files = list_files(corpus)
    source = prepare_files(files, label_prefix=label_prefix, **options)
    keeps_records = not source.preparation.sentences
    if keeps_records:
        reading = replace(source.reading, label_column=label_column)
        source = PreparedText(source.preparation, [], reading)
        source.texts = LabelledLines(files, reading, label_prefix, label_separator, split_labels, use_column)
    with writing(common.check_output(output, files + named)) as stream:
        for block in source.blocks(keep_empty=keeps_records):
            stream.write(block)
        if not source.report["documents kept"]:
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
    from w2v.text import opening as corpora

    source, inputs = open_text(corpus, flags)
    target, encoded = common.check_output(output, inputs), corpora.encode(source, min_count)
    common.require_text(encoded.corpus, corpus)
    encoded.save(target)
    report(source, quiet)
    if not quiet:
        sizes = f"{len(encoded.corpus.tokens):,} tokens, {len(encoded.corpus.counts):,} distinct"
        click.echo(f"Wrote {sizes}, to {output}.", err=True)
