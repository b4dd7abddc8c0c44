"""w2v similar, analogy and index"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import click

from w2v.cli import options
from w2v.cli.given import refuse_flags
from w2v.cli.paths import STANDARD_STREAM, check_output, has_key, note_terminal_input, open_vectors
from w2v.cli.printing import print_json, print_table

if TYPE_CHECKING:
    from w2v.records import Reading
    from w2v.vectors import Key, KeyedVectors, Neighbours

QUERIES_IN_A_BATCH = 4096
NEIGHBOUR_SIGNS = (1,)
ANALOGY_SIGNS = (-1, 1, 1)  # B - A + C


class _Search(NamedTuple):
    """The flags that say which words may be answers, and how to find and print them."""

    topn: int = 10
    only: str | None = None
    exclude: str | None = None
    first: int | None = None
    index_file: str | None = None
    as_json: bool = False


_search_options = options.combined(
    click.option("-k", "topn", type=options.POSITIVE, default=_Search().topn, help="How many words to list."),
    click.option("--only", metavar="FILE", help="Answer with the words listed here, in lines or a column."),
    click.option("--exclude", metavar="FILE", help="Never answer with the words listed here."),
    click.option("--first", type=options.POSITIVE, metavar="N", help="Search only the most frequent words."),
    click.option("--index", "index_file", metavar="FILE", help="Search approximately, with what `w2v index` wrote."),
    options.reading_options(),
    options.json_option,
    options.gathered("search", _Search._fields, _Search),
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

    def __init__(self, source: str, search: _Search, reading: "Reading") -> None:
        from w2v.models import load

        if not search.only and not search.exclude:
            refuse_flags(options.TABLE, "describes the file of --only or --exclude")
        self.wv = open_vectors(source)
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
            keys = [typed_key(self.wv, word) for word in words]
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
        self.refuse(not_known(self.wv, key))
        return False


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


@click.command()
@options.model_argument
@click.argument("words", nargs=-1)
@click.option("--all", "every_word", is_flag=True, help="List the neighbours of every word in the model.")
@_search_options
def similar(source: str, words: tuple[str, ...], every_word: bool, search: _Search, reading: "Reading") -> int:
    """List each word's nearest neighbours. Without WORDS, each line of standard input is one."""
    if every_word and words:
        raise click.UsageError("--all takes the place of the words")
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
def analogy(source: str, words: tuple[str, ...], search: _Search, reading: "Reading") -> int:
    """A is to B as C is to what? Without words, each line of standard input has three."""
    from w2v.vectors.spelling import typed_words

    answerer = _Answerer(source, search, reading)
    if words:
        _answer_analogies(answerer, [list(words)])
    else:
        for lines in _typed_lines(reading.encoding):
            _answer_analogies(answerer, [typed_words(answerer.wv, line) for line in lines])
    return answerer.status


@click.command()
@options.model_argument
@options.output_option
@click.option(
    "--recall",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.95,
    help="The part of the ten nearest words that a search should find.",
)
def index(source: str, output: str, recall: float) -> None:
    """Build an approximate index for `similar --index`, and measure its recall."""
    from w2v.models import ApproximateIndex

    target = check_output(output, [source])
    built = ApproximateIndex(open_vectors(source), recall)
    built.save(target)
    click.echo(f"Wrote {output}. Its measured recall at 10 is {built.recall:.3f}.", err=True)
