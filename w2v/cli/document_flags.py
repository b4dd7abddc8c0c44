"""The flags for documents, and what `w2v similar --documents` does."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

import click

from w2v.cli import options
from w2v.cli.paths import STANDARD_STREAM, mapping, note_terminal_input, open_vectors
from w2v.cli.printing import print_json, print_table

if TYPE_CHECKING:
    from w2v.records import Reading
    from w2v.vectors import Key, KeyedVectors, Neighbours
    from w2v.workflows.document_search import Documents, Text

WEIGHTINGS = ("auto", "mean", "tfidf", "sif")
SHOWN_QUERY_CHARACTERS = 30
SHOWN_TEXT_CHARACTERS = 70

id_column_option = click.option(
    "--id-column", metavar="NAME|N", help="The column or field that names the documents.  [default: file and line]"
)
own_documents_option = click.option(
    "--documents", "of_documents", is_flag=True, help="Take the documents of an LSA or Doc2Vec model, not its words."
)


class DocumentFlags(NamedTuple):
    """What the user said about the documents to search, and about new text to search for."""

    searches_documents: bool = False
    texts: tuple[str, ...] = ()
    corpus: str | None = None
    id_column: str | None = None
    document_unit: str | None = None
    weighting: str = "auto"

    @property
    def are_asked_for(self) -> bool:
        """Whether the search is among documents, which --text and --corpus imply."""
        return self.searches_documents or bool(self.texts) or self.corpus is not None


document_options = options.combined(
    click.option(
        "--documents", "searches_documents", is_flag=True, help="Search documents, whose ids take WORDS' place."
    ),
    click.option(
        "--text", "texts", multiple=True, help="Find the documents nearest to this text; - reads one from each line."
    ),
    click.option(
        "--corpus",
        metavar="FILE",
        help="Search the documents of this file or folder, not the model's own. Any word vectors will do for that.",
    ),
    id_column_option,
    click.option(
        "--each",
        "document_unit",
        type=click.Choice(options.DOCUMENT_UNITS),
        help="What counts as a document in a text file.  [default: line; in a folder, file]",
    ),
    click.option(
        "--weights",
        "weighting",
        type=click.Choice(WEIGHTINGS),
        default="auto",
        help="How words make up a document of --corpus, as in `w2v embed`.",
    ),
    options.gathered("about_documents", DocumentFlags._fields, DocumentFlags),
)


def open_words_or_documents(source: str, of_documents: bool) -> "KeyedVectors":
    """Open the vectors of any model or file, or else those of its documents, for reading only."""
    if not of_documents:
        return open_vectors(source)
    from w2v.models import load

    return documents_of(load(source, mapping(source)))


def documents_of(model: object) -> "KeyedVectors":
    """Return the vectors of a model's documents, which --documents has asked for."""
    from w2v.workflows.document_search import own_documents

    dv = own_documents(model)
    if dv is None:
        raise click.UsageError("--documents needs a whole LSA or Doc2Vec model, saved as .w2v")
    return dv


def check_ids_are_kept(text_arguments: options.Arguments, file_format: str) -> None:
    """Fail before training if the documents that the user has named would not be written."""
    if "id_column" in text_arguments and file_format != "w2v":
        raise click.UsageError(
            f"the format {file_format} would hold only the words; to keep the documents, give the output the suffix "
            ".w2v, from which `w2v convert --documents` writes them in any format"
        )


def open_documents(source: str, flags: DocumentFlags, reading: "Reading") -> "Documents":
    """Open the documents that the flags describe: those of --corpus, or else the model's own."""
    from w2v.models import load
    from w2v.workflows.document_search import Documents

    model = load(source, mapping(source))
    if not flags.corpus:
        return Documents(model)
    if flags.corpus == STANDARD_STREAM:
        note_terminal_input()
    return Documents(
        model,
        flags.corpus,
        id_column=flags.id_column,
        weighting=flags.weighting,
        documents=flags.document_unit,
        encoding=reading.encoding,
        **options.table_arguments(reading),
    )


class DocumentAnswerer:
    """Answers what it can, and remembers in `status` whether there was anything that it could not."""

    def __init__(self, documents: "Documents", search: options.Search, list_reading: "Reading") -> None:
        from w2v.models import load

        self.documents = documents
        self.status = 0
        self._search = search
        self._only = self._read_ids(search.only, list_reading) if search.only else None
        self._excluded = self._read_ids(search.exclude, list_reading) if search.exclude else None
        self._index = load(search.index_file) if search.index_file else None

    def _read_ids(self, path: str, reading: "Reading") -> list[str]:
        from w2v.records.lists import read_keys

        ids = read_keys(path, reading, self.documents.__contains__)
        if ids and not any(typed in self.documents for typed in ids):
            raise click.ClickException(
                f"no line of {path} is the id of a document, such as {ids[0]!r:.60}; put one on each line"
            )
        return ids

    def _refuse(self, message: str) -> None:
        click.echo(f"w2v: error: {message}", err=True)
        self.status = 1

    def all_ids(self) -> list["Key"]:
        """Return the ids of all the documents that have neighbours, which one without a known word has not."""
        from w2v.workflows.document_search import are_nonzero

        dv = self.documents.dv
        return list(compress(dv.index_to_key, are_nonzero(dv.vectors)))

    def answer_ids(self, typed_ids: Iterable["Key"]) -> None:
        """Print the neighbours of each of these documents."""
        ids = []
        for typed in typed_ids:
            try:
                ids.append(self.documents.id_of(typed))
            except KeyError as error:
                advice = "" if typed in self.documents else "; to search for new text, give it with --text"
                self._refuse(f"{error.args[0]}{advice}")
        answers = self.documents.similar_batch(
            ids, self._search.topn, only=self._only, exclude=self._excluded, indexer=self._index
        )
        self._print(ids, list(map(str, ids)), answers)

    def answer_texts(self, texts: list[str]) -> None:
        """Print the documents that are nearest to each of these texts."""
        answers = self.documents.similar_to_texts(
            texts, self._search.topn, only=self._only, exclude=self._excluded, indexer=self._index
        )
        for text, neighbours in zip(texts, answers, strict=True):
            if not neighbours:
                self._refuse(f"no document was found for {text!r:.80}")
        self._print(texts, [_opening(text, SHOWN_QUERY_CHARACTERS) for text in texts], answers)

    def _print(self, queries: Sequence["Key"], headings: list[str], answers: list["Neighbours"]) -> None:
        if self._search.as_json:
            for query, neighbours in zip(queries, answers, strict=True):
                listed = [{"id": key, "cosine": round(cosine, 6)} for key, cosine in neighbours]
                print_json({"query": query, "neighbours": listed})
            return

        texts = self.documents.texts
        rows = []
        for heading, neighbours in zip(headings, answers, strict=True):
            for key, cosine in neighbours:
                opening = [_opening(texts[key], SHOWN_TEXT_CHARACTERS)] if texts else []
                rows.append([heading, str(key), cosine, *opening])
        if rows:
            print_table(["query", "document", "cosine", "text"] if texts else ["query", "document", "cosine"], rows)


def _opening(text: "Text", length: int) -> str:
    """The start of a text, on one line."""
    words = text.split(maxsplit=length) if isinstance(text, str) else map(str, text)
    line = " ".join(words)
    return line if len(line) <= length else f"{line[: length - 3]}..."
