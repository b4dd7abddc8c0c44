"""w2v similar, analogy, embed and info"""

import os
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any

import click

from w2v.cli import common

if TYPE_CHECKING:
    from w2v.records import Reading

model_argument = click.argument("source", metavar="MODEL")
count_option = click.option("-k", "count", type=click.IntRange(min=1), default=10, help="How many to list.")
search_options = common.options(
    click.option("--only", metavar="FILE", help="Answer with the words listed here, in lines or a column."),
    click.option("--exclude", metavar="FILE", help="Never answer with these."),
    click.option("--first", type=click.IntRange(min=1), metavar="N", help="Search only the most frequent words."),
    click.option("--index", metavar="FILE", help="Search approximately, with what `w2v index` wrote."),
    common.table_options,
    common.encoding_option,
    common.json_option,
)


def _typed_lines(encoding: str) -> Iterator[list[str]]:
    """Standard input, in batches of what has arrived."""
    from w2v.records.lines import read_line_blocks, split_lines

    common.note_terminal_input()
    return map(split_lines, read_line_blocks("-", encoding))


class _Asker:
    """Answers what it can, and fails at the end if there was anything that it could not."""

    def __init__(self, source: str, count: int, as_json: bool, **limits: Any) -> None:
        from w2v.models import load
        from w2v.records import Reading

        lists = {name: limits[name] for name in ("only", "exclude") if limits[name]}
        if not lists:
            common.refuse_flags(common.TABLE, "describes the file of --only or --exclude")
        reading = Reading(**common.take_flags(limits, [*common.TABLE, "encoding"]))
        self.wv = common.open_vectors(source)
        self.count = count
        self.as_json = as_json
        self.status = 0
        self.limits: dict[str, Any] = {name: common.read_keys(self.wv, path, reading) for name, path in lists.items()}
        self.limits |= {"restrict_vocab": limits["first"], "indexer": limits["index"] and load(limits["index"])}

    def complain(self, message: str, failed: bool = True) -> None:
        click.echo(f"w2v: {'error' if failed else 'note'}: {message}", err=True)
        self.status |= failed

    def keys(self, words: list[str]) -> list[Any] | None:
        from w2v.vectors.spelling import not_known, typed_key

        keys, usable = [typed_key(self.wv, word) for word in words], True
        for key in (key for key in keys if not self.wv.has_index_for(key)):
            guessed = key in self.wv and self.wv[key].any()
            self.complain(not_known(self.wv, key) + " (answering from its n-grams)" * bool(guessed), not guessed)
            usable &= bool(guessed)
        return keys if usable else None

    def answer(self, questions: list[list[str]], signs: list[int]) -> None:
        asked = [(words, keys) for words in questions if (keys := self.keys(words))]
        queries = [list(zip(keys, signs, strict=True)) for _, keys in asked]
        rows: list[list[Any]] = []
        for (words, _), found in zip(
            asked, self.wv.most_similar_batch(queries, self.count, **self.limits), strict=True
        ):
            if self.as_json:
                neighbours = [{"word": key, "cosine": round(cosine, 6)} for key, cosine in found]
                common.print_json({"query": words if words[1:] else words[0], "neighbours": neighbours})
            else:
                rows += [[" ".join(words), str(key), cosine] for key, cosine in found]
        if rows:
            common.print_table(["query", "word", "cosine"], rows)


@click.command()
@model_argument
@click.argument("words", nargs=-1)
@count_option
@click.option("--all", "every", is_flag=True, help="The neighbours of every word in the model.")
@search_options
def similar(source: str, words: tuple[str, ...], every: bool, **flags: Any) -> int:
    """List each word's nearest neighbours. Without WORDS, each line of standard input is one."""
    asker = _Asker(source, **flags)
    if every and words:
        raise click.UsageError("--all takes the place of the words")
    keys = asker.wv.index_to_key[: flags["first"]] if every else words
    batches = (list(map(str, keys[start : start + 4096])) for start in range(0, len(keys), 4096))
    for lines in (
        batches if keys else (list(filter(None, map(str.strip, lines))) for lines in _typed_lines(flags["encoding"]))
    ):
        asker.answer([[line] for line in lines], [1])
    return asker.status


@click.command()
@model_argument
@click.argument("words", nargs=-1, metavar="[A B C]")
@count_option
@search_options
def analogy(source: str, words: tuple[str, ...], **flags: Any) -> int:
    """A is to B as C is to what? Without words, each line of standard input has three."""
    asker = _Asker(source, **flags)
    for questions in (
        [[list(words)]] if words else ([line.split() for line in lines] for lines in _typed_lines(flags["encoding"]))
    ):
        for question in (question for question in questions if len(question) not in (0, 3)):
            asker.complain(f"an analogy has three words, such as man king woman; not {' '.join(question)!r:.80}")
        asker.answer([question for question in questions if len(question) == 3], [-1, 1, 1])
    return asker.status


def _names_file(argument: str) -> bool:
    """Return whether an argument of `embed` is a file and not a sentence, or fail if it could be either."""
    from w2v.files import is_remote, suffix_of
    from w2v.records.formats import SUFFIXES

    one_word = len(argument.split()) == 1
    has_suffix = suffix_of(argument) in (".txt", *SUFFIXES) if one_word and argument.strip("./") else False
    if argument == "-" or (has_suffix and is_remote(argument)):
        return True
    exists = os.path.exists(os.path.expanduser(argument))
    looks_like_path = len(argument) > 1 and ("/" in argument or os.sep in argument or "." in argument.strip("."))
    advice = "to embed this text itself, send it to standard input"
    if exists and not looks_like_path:
        raise click.UsageError(f"{argument} could be a sentence or a path; to read it, write ./{argument}; {advice}")
    if has_suffix and not exists:
        raise click.UsageError(f"{argument}: no such file; {advice}")
    return exists


def _sentences(arguments: tuple[str, ...], files: list[str], reading: "Reading") -> Iterator[list[str]]:
    """Yield, in batches and in order, the arguments that are sentences and the records of those that are files."""
    for are_files, run in groupby(arguments, files.__contains__):
        if are_files:
            yield from common.text_batches(run, reading)
        else:
            yield list(run)


@click.command()
@model_argument
@click.argument("arguments", metavar="[SENTENCE|FILE]...", nargs=-1)
@click.option("--weights", "weighting", type=click.Choice(["mean", "tfidf", "sif"]), default="mean")
@click.option("--fit", metavar="FILE", help="Take tfidf's and sif's statistics from this file, not from the input.")
@click.option("--normalize", is_flag=True, help="Give each vector the length 1.")
@click.option("-o", "--output", metavar="OUT", help="Write a NumPy .npy file instead of printing.")
@common.record_options
@common.json_option
def embed(
    source: str, arguments: tuple[str, ...], fit: str | None, output: str | None, as_json: bool, **flags: Any
) -> None:
    """Print a vector for each SENTENCE, and for each record of each FILE, even an empty one.

    Without arguments, standard input is read.
    """
    import numpy as np

    from w2v.files import writing
    from w2v.formats.word2vec import number_lines
    from w2v.records import list_files, read_texts
    from w2v.records.lists import options_for
    from w2v.workflows.sentence_vectors import SentenceVectors

    arguments = arguments or ("-",)
    files = list(filter(_names_file, arguments))
    if not files and not fit:
        common.refuse_flags([*common.TABLE, "documents"], "describes a file")
    reading = common.reading_of(flags)
    target = output and common.check_output(output, [source, fit, *list_files(files)])
    embedder = SentenceVectors(common.open_vectors(source), **flags)
    batches: Iterable[list[str]] = _sentences(arguments, files, reading)
    if fit:
        fit_reading = reading if fit in files or not files else options_for(fit, reading)
        embedder.fit(list(read_texts(fit, fit_reading, keep_empty=False)))
    elif flags["weighting"] == "mean":
        embedder.fit([])
    else:
        batches = list(batches)
        embedder.fit([line for lines in batches for line in lines if line.strip()])
    if target:
        vectors = np.concatenate([embedder.transform([]), *map(embedder.transform, batches)])
        with writing(target) as stream:
            np.save(stream, vectors)
        return
    for lines in batches:
        numbers = number_lines(embedder.transform(lines)).decode()
        if as_json:
            for text, line in zip(lines, numbers.splitlines(), strict=True):
                common.print_json({"text": text, "vector": list(map(float, line.split()))})
        else:
            click.echo(numbers, nl=False)


@click.command()
@model_argument
@common.json_option
def info(source: str, as_json: bool) -> None:
    """Describe a model or any other file that w2v opens."""
    from w2v.models import load
    from w2v.vectors.summary import as_text, summary

    facts = summary(load(source, common.mapping(source)))
    if as_json:
        common.print_json(facts)
    else:
        common.print_table(["file", source], [[name, as_text(fact)] for name, fact in facts.items()])


@click.command()
@model_argument
@common.output_option
@click.option(
    "--recall", type=click.FloatRange(0, 1, min_open=True), default=0.95, help="Of the ten nearest, to reach."
)
def index(source: str, output: str, recall: float) -> None:
    """Build an approximate index for `similar --index`, and measure its recall."""
    from w2v.models import ApproximateIndex

    target, built = common.check_output(output, [source]), ApproximateIndex(common.open_vectors(source), recall)
    built.save(target)
    click.echo(f"Wrote {output}. Its measured recall at 10 is {built.recall:.3f}.", err=True)
