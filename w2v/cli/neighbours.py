"""w2v similar, analogy and index"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import click

from w2v.cli import document_flags, options
from w2v.cli.given import refuse_flags
from w2v.cli.options import Search
from w2v.cli.paths import STANDARD_STREAM, check_native_output, has_key, mapping, note_terminal_input
from w2v.cli.printing import print_json, print_table

if TYPE_CHECKING:
    from w2v.records import Reading
    from w2v.vectors import Key, KeyedVectors, Neighbours

QUERIES_IN_A_BATCH = 4096
NEIGHBOUR_SIGNS = (1,)
ANALOGY_SIGNS = (-1, 1, 1)  # B - A + C


_search_options = options.combined(
    click.option("-k", "topn", type=options.POSITIVE, default=Search().topn, help="How many neighbours to list."),
    click.option("--only", metavar="FILE", help="Answer with the words listed here, in lines or a column."),
    click.option("--exclude", metavar="FILE", help="Never answer with the words listed here."),
    click.option("--first", type=options.POSITIVE, metavar="N", help="Search only the most frequent words."),
    click.option("--index", "index_file", metavar="FILE", help="Search approximately, with what `w2v index` wrote."),
    options.reading_options(),
    options.json_option,
    options.gathered("search", Search._fields, Search),
)


def _read_keys(wv: "KeyedVectors", path: str, reading: "Reading") -> list["Key"]:
    """Return the keys that a file lists, one on each line or in a column."""
    from w2v.records.lists import read_keys
    from w2v.vectors.spelling import typed_key

    keys = [typed_key(wv, typed) for typed in read_keys(path, reading, partial(has_key, wv))]
    if keys and not any(map(wv.has_index_for, keys)):
        raise click.ClickException(
            f"no line of {path} is a word of the model, such as {keys[0]!r:.60}; put one on each line"
        )
    return keys


class _Answerer:
    """Answers what it can, and remembers in `status` whether there was anything that it could not."""

    def __init__(self, source: str, search: Search, reading: "Reading") -> None:
        from w2v.models import load
        from w2v.vectors.loading import vectors_of_file

        if not search.only and not search.exclude:
            refuse_flags(options.TABLE, "describes the file of --only or --exclude")
        self._model = load(source, mapping(source))
        self.wv = vectors_of_file(self._model, source)
        self.status = 0
        self._search = search
        self._only = _read_keys(self.wv, search.only, reading) if search.only else None
        self._excluded = _read_keys(self.wv, search.exclude, reading) if search.exclude else []
        self._index = load(search.index_file) if search.index_file else None

    def refuse(self, message: str) -> None:
        """Report a question that has no answer."""
        click.echo(f"w2v: error: {message}", err=True)
        self.status = 1

    def answer(self, questions: list[list[str]], signs: Sequence[int]) -> None:
        """Print the neighbours of the sum of each question's words, each times its sign."""
        from w2v.vectors.spelling import typed_key

        answerable = []
        queries = []
        for words in questions:
            try:
                keys = [typed_key(self.wv, word) for word in words]
            except ValueError as error:  # the model's own tokeniser is not at hand, and the other questions need none
                self.refuse(f"{' '.join(words)!r:.80}: {error}")
                continue
            have_vectors = [self._check_key(key) for key in keys]  # all of them, so that each is reported
            if all(have_vectors):
                answerable.append(words)
                queries.append(list(zip(keys, signs, strict=True)))
        answers = self.wv.most_similar_batch(
            queries, self._search.topn, self._search.first, only=self._only, exclude=self._excluded, indexer=self._index
        )
        if self._search.as_json:
            _print_as_json(answerable, answers)
        else:
            _print_as_table(answerable, answers)

    def _check_key(self, key: "Key") -> bool:
        """Return whether the key has a vector, and say so if it is out of vocabulary."""
        if self.wv.has_index_for(key):
            return True
        from w2v.vectors.spelling import not_known

        if key in self.wv and self.wv[key].any():
            click.echo(f"w2v: note: {not_known(self.wv, key)} (answering from its n-grams)", err=True)
            return True
        if self._is_document(key):
            self.refuse(f"{key!r:.80} is the id of a document, and not a word; to search documents, add --documents")
        else:
            self.refuse(not_known(self.wv, key))
        return False

    def _is_document(self, key: "Key") -> bool:
        from w2v.workflows.document_search import Documents, own_documents

        return own_documents(self._model) is not None and key in Documents(self._model)


def _print_as_json(questions: list[list[str]], answers: list["Neighbours"]) -> None:
    for words, neighbours in zip(questions, answers, strict=True):
        query = words[0] if len(words) == 1 else words
        listed = [{"word": key, "cosine": round(cosine, 6)} for key, cosine in neighbours]
        print_json({"query": query, "neighbours": listed})


def _print_as_table(questions: list[list[str]], answers: list["Neighbours"]) -> None:
    rows = []
    for words, neighbours in zip(questions, answers, strict=True):
        for key, cosine in neighbours:
            rows.append((" ".join(words), str(key), cosine))
    if rows:
        print_table(["query", "word", "cosine"], rows)


def _typed_lines(encoding: str) -> Iterator[list[str]]:
    """Yield the lines of standard input that are not blank, in batches of what has arrived."""
    from w2v.records import read_line_blocks, split_lines

    note_terminal_input()
    for block in read_line_blocks(STANDARD_STREAM, encoding):
        yield [line.strip() for line in split_lines(block) if line.strip()]


def _in_batches(keys: Sequence[object]) -> Iterator[list[str]]:
    for start in range(0, len(keys), QUERIES_IN_A_BATCH):
        yield [str(key) for key in keys[start : start + QUERIES_IN_A_BATCH]]


def _document_answerer(
    source: str, about: document_flags.DocumentFlags, search: Search, reading: "Reading"
) -> document_flags.DocumentAnswerer:
    if search.first:
        raise click.UsageError("--first chooses the most frequent words; to choose documents, list them for --only")
    if about.corpus is None and not search.only and not search.exclude:
        refuse_flags(options.TABLE, "describes the file of --corpus, --only or --exclude")
    list_reading = reading if about.corpus is None else options.as_reading(encoding=reading.encoding)
    return document_flags.DocumentAnswerer(document_flags.open_documents(source, about, reading), search, list_reading)


def _similar_documents(
    answerer: document_flags.DocumentAnswerer, ids: Sequence["Key"], texts: Sequence[str], encoding: str
) -> None:
    for start in range(0, len(ids), QUERIES_IN_A_BATCH):
        answerer.answer_ids(ids[start : start + QUERIES_IN_A_BATCH])
    typed_texts = [text for text in texts if text != STANDARD_STREAM]
    if typed_texts:
        answerer.answer_texts(typed_texts)
    if STANDARD_STREAM in texts:
        for lines in _typed_lines(encoding):
            answerer.answer_texts(lines)
    if not ids and not texts:
        for lines in _typed_lines(encoding):
            answerer.answer_ids(lines)


@click.command()
@options.model_argument
@click.argument("words", nargs=-1)
@click.option("--all", "every_word", is_flag=True, help="List the neighbours of every word, or of every document.")
@document_flags.document_options
@_search_options
def similar(
    source: str,
    words: tuple[str, ...],
    every_word: bool,
    about_documents: document_flags.DocumentFlags,
    search: Search,
    reading: "Reading",
) -> int:
    """List the nearest neighbours of words or documents.

    The score is the cosine of the two vectors, which is 1 if they point the same way. If you give no WORDS, each line
    of standard input is read as one.

    With --documents, WORDS are the ids of documents. --text and --corpus search documents too.

    \b
    Example:
      w2v similar vectors.w2v king paris -k 5
    """
    if every_word and words:
        raise click.UsageError("--all takes the place of the words")
    if about_documents.corpus is None:
        refuse_flags(["id_column", "document_unit", "weighting"], "describes the documents of --corpus")
    if about_documents.are_asked_for:
        texts = about_documents.texts
        reads_queries = STANDARD_STREAM in texts or not (every_word or words or texts)
        if reads_queries and about_documents.corpus == STANDARD_STREAM:
            raise click.UsageError("standard input holds the corpus, so give the queries as arguments")
        finder = _document_answerer(source, about_documents, search, reading)
        ids = finder.all_ids() if every_word else words
        _similar_documents(finder, ids, texts, reading.encoding)
        return finder.status

    answerer = _Answerer(source, search, reading)
    if every_word:
        batches = _in_batches(answerer.wv.index_to_key[: search.first])
    elif words:
        batches = _in_batches(words)
    else:
        batches = _typed_lines(reading.encoding)
    for batch in batches:
        answerer.answer([[word] for word in batch], NEIGHBOUR_SIGNS)
    return answerer.status


def _answer_analogies(answerer: _Answerer, questions: list[list[str]]) -> None:
    well_formed = []
    for words in questions:
        if len(words) == len(ANALOGY_SIGNS):
            well_formed.append(words)
        else:
            answerer.refuse(f"an analogy has three words, such as man king woman; not {' '.join(words)!r:.80}")
    answerer.answer(well_formed, ANALOGY_SIGNS)


@click.command()
@options.model_argument
@click.argument("words", nargs=-1, metavar="[A B C]")
@_search_options
def analogy(source: str, words: tuple[str, ...], search: Search, reading: "Reading") -> int:
    """Answer the question: A is to B as C is to what?

    If you give no words, each line of standard input must hold three.

    \b
    Example:
      w2v analogy vectors.w2v man king woman
    """
    from w2v.vectors.spelling import typed_words

    answerer = _Answerer(source, search, reading)
    if words:
        _answer_analogies(answerer, [list(words)])
    else:
        for lines in _typed_lines(reading.encoding):
            _answer_analogies(answerer, [typed_words(answerer.wv, line) for line in lines])
    return answerer.status


def _output_vectors(source: str) -> "KeyedVectors":
    from w2v.models import Word2Vec, load

    model = load(source, mapping(source))
    if not isinstance(model, Word2Vec):
        raise click.UsageError("--outputs needs a whole skip-gram or CBOW model, saved as .w2v")
    return model.output_vectors


@click.command()
@options.model_argument
@options.output_option
@click.option(
    "--recall",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.95,
    help="The part of the ten nearest words that a search should find.",
)
@document_flags.own_documents_option
@click.option("--outputs", "of_outputs", is_flag=True, help="Index a model's output vectors, for `recommend --index`.")
def index(source: str, output: str, recall: float, of_documents: bool, of_outputs: bool) -> None:
    """Build an index that speeds up searches among many vectors.

    Give the index to `w2v similar --index`. Its searches are approximate, so this command also measures their recall,
    which is the share of the true neighbours that they find.

    \b
    Example:
      w2v index vectors.w2v -o vectors.index
    """
    from w2v.models import ApproximateIndex

    if of_documents and of_outputs:
        raise click.UsageError("an index is of --documents or of --outputs; give one")
    target = check_native_output(output, [source])
    vectors = _output_vectors(source) if of_outputs else document_flags.open_words_or_documents(source, of_documents)
    built = ApproximateIndex(vectors, recall)
    built.save(target)
    click.echo(f"Wrote {output}. Its measured recall at 10 is {built.recall:.3f}.", err=True)
