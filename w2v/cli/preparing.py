"""`w2v prepare` and `w2v encode`, and the flags for text that they share with the commands that train."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

import click

from w2v.cli import options
from w2v.cli.document_flags import id_column_option
from w2v.cli.help_sections import LongCommand
from w2v.cli.paths import check_native_output, check_token_output, expand_wildcards, require_text
from w2v.cli.printing import print_table

if TYPE_CHECKING:
    from w2v.corpus.protocol import Source
    from w2v.text.prepared import PreparedText


class TextFlags(NamedTuple):
    """What the user said about reading and preparing the corpus."""

    encoding: str
    is_raw: bool
    """Whether --prepare was given."""
    arguments: options.Arguments
    """The other flags that were given, as the arguments of `w2v.text.prepare`."""
    stop_list: str | None
    """The file that the stop words among the arguments came from."""

    @property
    def asks_for_preparation(self) -> bool:
        """Whether --prepare, or any other of the flags but --encoding, was given."""
        return self.is_raw or bool(self.arguments)


def _text_flags(
    encoding: str = "utf-8",
    prepare: bool = False,
    scripts: str | None = None,
    stop_list: str | None = None,
    tokenizer: str | None = None,
    **given: object,
) -> TextFlags:
    from w2v.records import read_lines
    from w2v.text.own_tokenizer import import_tokenizer

    if tokenizer is not None:
        given["tokenizer"] = import_tokenizer(tokenizer)
    if scripts is not None:
        given["scripts"] = scripts.replace(",", " ").split()
    if stop_list is not None:
        if given.get("stop_words"):
            raise click.UsageError("--stop-list takes the place of --stop-words")
        given["stop_words"] = list(read_lines(stop_list, encoding))
    return TextFlags(encoding, prepare, given, stop_list)


_WORD_FLAGS = options.combined(
    click.option(
        "--language",
        help="The text's language, such as de, fr or zh.  [default: en, unless another is recognised]",
    ),
    click.option(
        "--tokenizer",
        "--tokeniser",
        metavar="MODULE:FUNCTION",
        help="Split sentences into words with this Python function.",
    ),
    options.off_switch("--keep-case", "fold_case", help="Do not change the text to lower case."),
    click.option("--keep-punctuation", "punctuation", is_flag=True, help="Keep punctuation, as tokens of its own."),
    click.option("--stop-words", is_flag=True, help="Remove the language's stop words, such as 'the' and 'of'."),
    click.option("--stop-list", metavar="FILE", help="Remove the words listed here."),
    click.option("--stem", is_flag=True, help="Replace each word by its stem."),
    click.option("--lemmatize", "--lemmatise", is_flag=True, help="Replace each word by its dictionary form."),
)
_WORD_PARAMETERS = ("language", "tokenizer", "fold_case", "punctuation", "stop_words", "stop_list", "stem", "lemmatize")
_PREPARATION_FLAGS = options.combined(
    _WORD_FLAGS,
    options.documents_option,
    options.off_switch("--keep-documents", "sentences", help="Do not split documents into sentences."),
    click.option("--min-words", type=options.POSITIVE, help="Drop documents with fewer words."),
    click.option("--max-words", type=options.POSITIVE, help="Drop documents with more words."),
    click.option("--unique", is_flag=True, help="Drop each document that has the same tokens as an earlier one."),
    click.option(
        "--scripts", help="Keep only documents in these scripts, such as Latin,Greek, and free of garbled characters."
    ),
    click.option(
        "--item-separator",
        metavar="TEXT",
        help=r"Split each line or cell at this, such as , or \t, and keep the items as they are.",
    ),
    click.option(
        "--word-rules",
        "rules",
        type=options.POSITIVE,
        help="The version of the rules that split words; 1 is that of w2v 0.1.  [default: 2]",
    ),
    options.table_flags(),
    options.encoding_option,
)
_PREPARATION_PARAMETERS = (
    *_WORD_PARAMETERS,
    "documents",
    "sentences",
    "min_words",
    "max_words",
    "unique",
    "scripts",
    "item_separator",
    "rules",
    *options.TABLE,
    "encoding",
)

preparation_options = options.combined(
    _PREPARATION_FLAGS, options.gathered("text", _PREPARATION_PARAMETERS, _text_flags)
)
"""For a command whose text is always raw. It gets `text`, a `TextFlags`."""

_prepare_option = click.option(
    "--prepare",
    is_flag=True,
    help="Split raw text into sentences and lower-case words. Any option of preparation implies it.",
)

corpus_options = options.combined(
    _prepare_option,
    _PREPARATION_FLAGS,
    options.gathered("text", ("prepare", *_PREPARATION_PARAMETERS), _text_flags),
)
"""For a command whose text may be tokens already. It gets `text`, a `TextFlags`."""

named_corpus_options = options.combined(
    _prepare_option,
    _PREPARATION_FLAGS,
    id_column_option,
    options.gathered("text", ("prepare", *_PREPARATION_PARAMETERS, "id_column"), _text_flags),
)
"""The same with --id-column, for a command that can keep the names of documents."""


def _word_flags(**given: object) -> TextFlags:
    arguments: options.Arguments = {"encoding": click.get_current_context().params["encoding"], **given}
    return _text_flags(**arguments)


classifier_options = options.combined(
    click.option(
        "--prepare",
        is_flag=True,
        help="Split each text into lower-case words, now and whenever the classifier is used. "
        "Each flag from here to --lemmatize implies it.",
    ),
    _WORD_FLAGS,
    options.gathered("text", ("prepare", *_WORD_PARAMETERS), _word_flags),
)
"""Only the flags that spell words, for a command that has --encoding and drops no text. It gets `text`."""


def open_text(
    paths: tuple[str, ...], text: TextFlags, keep_documents: bool = False
) -> tuple["Source", list[str | None]]:
    """Return the corpus that the flags describe, and all the files that go into it."""
    from w2v.records import list_files
    from w2v.text.opening import open_corpus
    from w2v.workflows.document_input import has_a_document_in_each_file

    files = list_files(paths)
    arguments = text.arguments
    if keep_documents and has_a_document_in_each_file([Path(path) for path in paths], arguments):
        arguments = {**arguments, "documents": "file"}
    source = open_corpus(files, text.encoding, prepare=text.is_raw, keep_documents=keep_documents, **arguments)
    return source, [*files, text.stop_list]


def _inspected(source: "Source", quiet: bool) -> "Source":
    """Return the corpus as the default model would read it, and say what was decided from its start."""
    from w2v.text.raw_prose import prepare_if_prose

    inspected, how_prepared = prepare_if_prose(source)
    if how_prepared is not None and not quiet:
        click.echo(f"Preparing the corpus: {how_prepared}.", err=True)
    return cast("Source", inspected)


def print_report(source: "Source") -> None:
    """Print what each step of the preparation did, if there was one."""
    if source.report:
        print_table(["preparation", "count"], source.report.items(), err=True)


@click.command()
@click.argument("corpus", nargs=-1, required=True, callback=expand_wildcards)
@options.output_option
@preparation_options
@options.label_options
@click.option("--label-prefix", default="__label__", help="A token that starts with this is a label, and stays.")
@options.off_switch("--no-labels", "use_column", help="With --keep-documents, leave out a table's column of labels.")
@options.quiet_option
def prepare(
    corpus: tuple[str, ...],
    output: str,
    text: TextFlags,
    label_separator: str | None,
    label_column: str | None,
    split_labels: str | None,
    label_prefix: str,
    use_column: bool,
    quiet: bool,
) -> None:
    """Turn raw text or tables into lines of tokens.

    `w2v train` and `w2v classify train` do this themselves with --prepare, and their models remember the steps. Use
    this command to see the tokens, or to give them to another program. It reports what each step removed.

    Each sentence becomes a line, but a labelled text stays on one line. With --keep-documents, every record stays on
    one line, a table's labels come along, and the language is English unless you give --language.

    \b
    Example:
      w2v prepare novel.txt -o tokens.txt --stop-words
    """
    from w2v.files import writing
    from w2v.records import list_files
    from w2v.text.labels import prepare_records
    from w2v.text.raw_prose import warn_of_other_language

    if label_separator and label_column:
        raise click.UsageError("--label-separator is for lines and --label-column for tables; give one")
    if not use_column and (label_column or label_separator or split_labels):
        raise click.UsageError("--no-labels contradicts the flags that say where the labels are")
    files = list_files(corpus)
    source = prepare_records(
        files,
        label_prefix=label_prefix,
        label_column=label_column,
        label_separator=label_separator,
        split_labels=split_labels,
        use_column=use_column,
        encoding=text.encoding,
        **text.arguments,
    )
    target = check_token_output(output, [*files, text.stop_list])
    if source.preparation.sentences:
        source = cast("PreparedText", _inspected(source, quiet))
    else:
        warn_of_other_language(source)
    with writing(target) as stream:
        for block in source.blocks(keep_empty=not source.preparation.sentences):
            stream.write(block)
        if not quiet:
            print_report(source)
        if not source.report["documents kept"]:
            raise click.ClickException(f"no document of {', '.join(corpus)} has words left")


@click.command(cls=LongCommand)
@click.argument("corpus", nargs=-1, required=True, callback=expand_wildcards)
@options.output_option
@click.option("--min-count", default=2, help="If the distinct tokens outgrow --memory, rarer ones are dropped.")
@options.memory_option
@named_corpus_options
@options.quiet_option
def encode(corpus: tuple[str, ...], output: str, min_count: int, text: TextFlags, quiet: bool) -> None:
    """Read a corpus once, to train on it many times.

    `w2v train` takes OUT in place of the text, and then starts sooner. Raw prose is recognised and prepared as for the
    default model; --input-format text keeps its tokens as they are.

    \b
    Example:
      w2v encode novels -o novels.w2v
    """
    from w2v.text import opening

    source, files = open_text(corpus, text)
    target = check_native_output(output, files)
    source = _inspected(source, quiet)
    encoded = opening.encode(source, min_count, prepare=False)
    require_text(encoded.corpus, corpus)
    encoded.save(target)
    if not quiet:
        print_report(source)
        n_tokens = len(encoded.corpus.tokens)
        n_distinct = len(encoded.corpus.counts)
        click.echo(f"Wrote {n_tokens:,} tokens, {n_distinct:,} distinct, to {output}.", err=True)
