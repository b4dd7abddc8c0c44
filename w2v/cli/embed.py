"""w2v embed"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, BinaryIO, TypeAlias

import click

from w2v.cli import options
from w2v.cli.document_flags import WEIGHTINGS
from w2v.cli.given import refuse_flags
from w2v.cli.paths import STANDARD_STREAM, check_output, expand_wildcards, mapping, text_batches
from w2v.cli.printing import print_json

if TYPE_CHECKING:
    import numpy as np

    from w2v.models import Classifier
    from w2v.records import Reading
    from w2v.vectors import Key

Embedder: TypeAlias = Callable[[list[str]], "np.ndarray"]


def _is_bare_word(argument: str) -> bool:
    has_separator = len(argument) > 1 and ("/" in argument or os.sep in argument)
    has_suffix = "." in argument.strip(".")
    return not has_separator and not has_suffix


def _expand_files(context: click.Context, parameter: click.Parameter, arguments: Iterable[str]) -> tuple[str, ...]:
    """Expand wildcards, except in a sentence such as `why?`."""
    expanded: list[str] = []
    for argument in arguments:
        expanded += [argument] if _is_bare_word(argument) else expand_wildcards(context, parameter, [argument])
    return tuple(expanded)


def _names_file(argument: str) -> bool:
    """True if an argument is a file or folder to read, and not a sentence.

    A bare word, with no suffix or path separator, is a sentence whatever files there are.
    """
    from w2v.files import is_remote, suffix_of
    from w2v.records import SUFFIXES

    if argument == STANDARD_STREAM:
        return True
    if _is_bare_word(argument):
        return False
    if os.path.exists(os.path.expanduser(argument)):
        return True
    is_one_word = len(argument.split()) == 1
    if not (is_one_word and suffix_of(argument) in (".txt", *SUFFIXES)):
        return False
    if is_remote(argument):
        return True
    raise click.UsageError(f"{argument}: no such file; to embed this text itself, send it to standard input")


def _sentences(arguments: tuple[str, ...], files: set[str], reading: "Reading") -> Iterator[list[str]]:
    """Yield, in batches and in order, the arguments that are sentences and the records of those that are files."""
    for are_files, neighbouring in groupby(arguments, key=lambda argument: argument in files):
        if are_files:
            yield from text_batches(neighbouring, reading)
        else:
            yield list(neighbouring)


def _classifier_vectors(classifier: "Classifier", normalize: bool, texts: list[str]) -> "np.ndarray":
    from w2v.vectors.search import unit

    vectors = classifier.sentence_vectors(texts)
    return unit(vectors) if normalize else vectors


def _save(embedder: Embedder, batches: Iterable[list[str]], target: str | BinaryIO) -> None:
    import numpy as np

    from w2v.files import writing

    parts = [embedder([]), *map(embedder, batches)]  # the first gives an empty input its shape
    header = np.lib.format.header_data_from_array_1_0(parts[0])
    header["shape"] = (sum(map(len, parts)), parts[0].shape[1])
    with writing(target) as stream:  # part by part, since joining them would take twice the memory
        np.lib.format.write_array_header_1_0(stream, header)
        for part in parts:
            stream.write(np.ascontiguousarray(part, parts[0].dtype).ravel().view(np.uint8).data)


def _print(embedder: Embedder, batches: Iterable[list[str]], as_json: bool) -> None:
    from w2v.formats.word2vec import number_lines

    for texts in batches:
        lines = number_lines(embedder(texts)).decode()
        if not as_json:
            click.echo(lines, nl=False)
            continue
        for text, line in zip(texts, lines.splitlines(), strict=True):
            print_json({"text": text, "vector": [float(number) for number in line.split()]})


def _check_array_name(output: str) -> None:
    from w2v.formats.names import refuse_misleading_name

    remedy = "end the name with .npy, or leave out -o to print the vectors as text or, with --json, as JSON"
    refuse_misleading_name(output, "a NumPy array", remedy, [".npy"])


def _check_output_holds_ids(output: str | None) -> None:
    from w2v.files import suffix_of

    if output and suffix_of(output) in (".npy", ".npz"):
        raise click.UsageError(f"{output} would have no room for the ids; give it the suffix .w2v, .vec or .bin")


def _named_batches(files: list[str], reading: "Reading") -> tuple[list["Key"], list[list[str]]]:
    """Return the ids of the records that are not empty, and their texts as one batch."""
    from w2v.records import list_files
    from w2v.text.raw_documents import RawDocuments
    from w2v.workflows.document_search import ids_and_texts

    ids, cells = ids_and_texts(RawDocuments(list_files(files), reading))
    texts = [cell if isinstance(cell, str) else " ".join(map(str, cell)) for cell in cells]  # as without ids
    return ids, [texts]


def _write_named(ids: list["Key"], vectors: "np.ndarray", target: str | BinaryIO | None, as_json: bool) -> None:
    from w2v.formats.word2vec import number_lines
    from w2v.vectors import KeyedVectors
    from w2v.workflows.output_formats import choose_format, save_as

    if as_json and target is None:
        for key, line in zip(ids, number_lines(vectors).splitlines(), strict=True):
            print_json({"id": key, "vector": [float(number) for number in line.split()]})
        return
    named = KeyedVectors.from_arrays(ids, vectors)
    target = target or sys.stdout.buffer
    save_as(named, target, choose_format(named, target))


@click.command()
@options.model_argument
@click.argument("arguments", metavar="[SENTENCE|FILE]...", nargs=-1, callback=_expand_files)
@click.option(
    "--weights",
    "weighting",
    type=click.Choice(WEIGHTINGS),
    default="auto",
    help="How the words' vectors are averaged. auto scales them to length 1 and gives frequent words less weight; "
    "mean weighs all alike; tfidf weighs by inverse document frequency, and sif by smooth inverse frequency.",
)
@click.option("--fit", metavar="FILE", help="Take tfidf's and sif's statistics from this file, not from the input.")
@click.option("--normalize", is_flag=True, help="Give each vector the length 1.")
@click.option("-o", "--output", metavar="OUT", help="Write a NumPy .npy file instead of printing.")
@click.option(
    "--id-column",
    metavar="NAME|N",
    help="Write each vector under the id in this column, and skip empty records. OUT is then .w2v, .vec or .bin.",
)
@options.record_options
@options.json_option
def embed(
    source: str,
    arguments: tuple[str, ...],
    weighting: str,
    fit: str | None,
    normalize: bool,
    output: str | None,
    id_column: str | None,
    reading: "Reading",
    as_json: bool,
) -> None:
    """Turn sentences or documents into vectors.

    It prints a vector for each SENTENCE, and for each line or row of each FILE, even an empty one. Without either, it
    reads standard input. A bare word is a sentence; to read a file or folder whose name has no suffix, write ./NAME.

    If MODEL is a classifier, the vectors are those that it predicts from, unless --weights is tfidf or sif. If it is an
    LSA or Doc2Vec model and --weights is auto, each text is placed among the model's own documents.

    \b
    Example:
      w2v embed vectors.w2v reviews.csv --text-column review -o reviews.npy
    """
    from w2v.models import Classifier, load
    from w2v.records import list_files, read_texts
    from w2v.records.lists import options_for
    from w2v.vectors import vectors_in
    from w2v.workflows.document_search import embedder_of

    arguments = arguments or (STANDARD_STREAM,)
    files = [argument for argument in arguments if _names_file(argument)]
    if not files and not fit:
        refuse_flags([*options.TABLE, "documents"], "describes a file")
    target = check_output(output, [source, fit, *list_files(files)]) if output else None
    batches: Iterable[list[str]] = _sentences(arguments, set(files), reading)
    if id_column is not None:
        if len(files) < len(arguments):
            raise click.UsageError("--id-column describes files, and a sentence has no id")
        _check_output_holds_ids(output)
        ids, batches = _named_batches(files, replace(reading, id_column=id_column))
    elif output:
        _check_array_name(output)
    model = load(source, mapping(source))

    learns_from_texts = weighting in ("tfidf", "sif")
    embedder: Embedder
    if isinstance(model, Classifier) and not learns_from_texts:
        embedder = partial(_classifier_vectors, model, normalize)
    else:
        if vectors_in(model) is None:
            raise click.ClickException(f"{source} holds {type(model).__name__}, which has no vectors")
        if fit:
            flags_describe_it = fit in files or not files
            fit_reading = reading if flags_describe_it else options_for(fit, reading)
            fit_texts = list(read_texts(fit, fit_reading, keep_empty=False))
        elif not learns_from_texts:
            fit_texts = []
        else:
            batches = list(batches)
            fit_texts = [text for texts in batches for text in texts if text.strip()]
        embedder = embedder_of(model, weighting, fit_texts, normalize)

    if id_column is not None:
        (texts,) = batches
        _write_named(ids, embedder(texts), target, as_json)
    elif target is None:
        _print(embedder, batches, as_json)
    else:
        _save(embedder, batches, target)
