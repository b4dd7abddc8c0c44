"""Raw documents as a corpus, prepared on all cores while they are read."""

import copy
import hashlib
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from w2v.corpus.collecting import Rare
from w2v.corpus.encoded import Corpus
from w2v.corpus.sources import Source, file_stamps, scan
from w2v.files import is_path, name_of, names_files
from w2v.records import Reading, format_of, is_column, is_frame, read_records, read_texts
from w2v.records.lines import list_files
from w2v.text.preparation import TOKEN_OPTIONS, Preparation
from w2v.text.workers import Batch, prepare_batches
from w2v.threads import available_cores

BATCH_CHARACTERS = 1 << 20
READING_OPTIONS = frozenset(option.name for option in fields(Reading)) - {"label_column"}
STEP_OPTIONS = frozenset(option.name for option in fields(Preparation)) - {"phrases", "tokenize"}


@dataclass
class _Pass:
    """What a pass over the documents has found."""

    report: Counter[str] = field(default_factory=Counter)
    names: list[Any] = field(default_factory=list)
    sentence_counts: "array[int]" = field(default_factory=lambda: array("I"))
    """For each document read, how many lines it gave."""


class PreparedText(Source):
    """After a pass, `report` counts what each step did. With `sentences=False`, `names` lists the documents kept."""

    def __init__(
        self, preparation: Preparation, files: list[str], reading: Reading, chosen: Iterable[str] = ()
    ) -> None:
        preparation.reducer()
        self._preparation = preparation
        self.files = files
        self.reading = reading
        self.chosen = frozenset(chosen)
        """The options that the user gave. A model's own preparation may take the place of the others."""
        self.texts: Any = ()
        """Strings, or a column or frame of them."""
        self.share = 0, 1
        """Which of how many processes this is, if each takes a part."""
        self._latest = _Pass()  # shared with the copies of this source, which read it on its behalf

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_preparation" not in state:  # pickled when these were plain attributes
            state["_preparation"] = state.pop("preparation")
            state["_latest"] = _Pass(state.pop("report"), state.pop("names"))
            state["chosen"] = STEP_OPTIONS
        self.__dict__.update(state)

    @property
    def preparation(self) -> Preparation:
        return self._preparation

    @property
    def names(self) -> list[Any]:
        return self._latest.names

    @property
    def report(self) -> Mapping[str, int]:
        return self._latest.report

    def following(self, preparation: Preparation) -> "PreparedText":
        """A new source of the same documents, under a model's preparation and the options that the user gave."""
        own = vars(replace(self.preparation))  # with the fields that an old pickle lacks
        changed = replace(preparation, **{name: own[name] for name in self.chosen - {"phrases"}})
        check_same_tokens(changed, preparation)
        source = copy.copy(self)
        source._preparation = changed
        return source

    def shard(self, rank: int, ranks: int) -> "PreparedText":
        part = copy.copy(self)
        part.share = rank, ranks
        return part

    def _documents(self) -> Iterator[tuple[Any, str]]:
        """A text in memory is named by its number, a file by its stem if that is enough, and a part by its line too."""
        in_columns = is_frame(self.texts) or is_column(self.texts)
        for number, text in enumerate(read_texts(self.texts, self.reading) if in_columns else self.texts):
            if not isinstance(text, str):
                raise TypeError(f"document {number + 1} is {text!r:.60}, not a string")
            yield number, text
        stems = Counter(Path(file).stem for file in self.files)
        for file in self.files:
            name = Path(file).stem if stems[Path(file).stem] == 1 and file != "-" else name_of(file)
            # A blank line is no document, but a table's row is one even without a text, and so takes a weight.
            is_table = format_of(file, self.reading) != "text"
            for batch in read_records(file, self.reading, keep_empty=is_table):
                for line, text in zip(batch.lines, batch.texts, strict=True):
                    yield f"{name}:{line}" if line else name, text

    def _batches(self) -> Iterator[Batch]:
        batch, size = Batch(), 0
        for name, text in self._documents():
            batch.append((name, text))
            size += len(text) + 16
            if size >= BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
        yield batch

    def blocks(self, threads: int | None = None, keep_empty: bool = False) -> Iterator[bytes]:
        """Lines of tokens, in UTF-8. With `keep_empty`, a document that has no words gives an empty line."""
        blocks = self._blocks(threads or available_cores(), keep_empty)
        for joiner in self.preparation.joiners:
            blocks = joiner.text(blocks)
        return blocks

    def _blocks(self, threads: int, keep_empty: bool) -> Iterator[bytes]:
        latest = self._latest
        latest.report = Counter({"documents read": 0})
        latest.names = []
        latest.sentence_counts = array("I")
        seen: set[bytes] = set()
        written = Counter[str]()
        rank, ranks = self.share
        for names, texts, tally in prepare_batches(self.preparation.word_steps, self._batches(), threads):
            latest.report.update(tally, **{"documents read": len(names)})
            kept = []
            for name, text in zip(names, texts, strict=True):
                if text and self.preparation.unique:
                    digest = hashlib.blake2b(text.encode(), digest_size=12).digest()
                    if digest in seen:
                        latest.report["duplicate documents dropped"] += 1
                        text = None
                    seen.add(digest)
                latest.sentence_counts.append(text.count("\n") if text else 0)
                if text:
                    kept.append(text)
                    if not self.preparation.sentences:
                        latest.names.append(name)
                elif keep_empty and text is not None:
                    kept.append("\n")
                    written.subtract(["documents kept", "lines kept", "tokens kept"])
            block = "".join(kept[rank::ranks]).encode()
            lines = block.count(b"\n")
            written.update({"documents kept": len(kept), "lines kept": lines, "tokens kept": lines + block.count(b" ")})
            yield block
        latest.report.update(written)

    def encode(self, threads: int, rare: Rare | None = None) -> Corpus:
        return scan(self.blocks(threads), 1, rare)

    def encode_records(self, threads: int) -> tuple[Corpus, np.ndarray]:
        corpus = self.encode(threads)
        return corpus, np.asarray(self._latest.sentence_counts, np.int64)

    def fingerprint(self) -> object:
        if not self.files:
            return (self.texts, self.preparation, self.share) if isinstance(self.texts, Iterator) else None
        return file_stamps(self.files), self.preparation, self.reading, self.share

    def __iter__(self) -> Iterator[list[str]]:
        return (line.decode().split(" ") for block in self.blocks() for line in block.splitlines())


def check_same_tokens(of_corpus: Preparation, of_model: Preparation) -> None:
    """Raise if a corpus spells its words otherwise than the model does."""
    for name in TOKEN_OPTIONS:
        theirs = vars(of_corpus)[name]
        ours = vars(of_model)[name]
        if theirs != ours:
            raise ValueError(
                f"this text is prepared with {name}={theirs!r:.60}, but the model's words were made with "
                f"{name}={ours!r:.60}; give the raw text without that option, and the model prepares it as before"
            )


def prepare_files(files: list[str], preparation: Preparation | None = None, **options: Any) -> PreparedText:
    """`prepare`, for files that have been listed."""
    unknown = sorted(options.keys() - READING_OPTIONS - STEP_OPTIONS)
    if unknown:
        known = ", ".join(sorted(READING_OPTIONS | STEP_OPTIONS))
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}; the options for text are {known}")
    how_to_read = {name: options.pop(name) for name in READING_OPTIONS & options.keys()}
    how_to_read.setdefault("line_ends", "auto")
    chosen = (vars(preparation) if preparation else {}) | options
    steps = Preparation(**chosen)
    if not steps.tokenize:
        raise ValueError("this preparation only joins phrases; give the text to the model as it is")
    return PreparedText(steps, files, Reading(**how_to_read), chosen)


def prepare(source: Any, preparation: Preparation | None = None, **options: Any) -> PreparedText:
    """Make raw text a corpus, which is prepared as it is read.

    Parameters
    ----------
    source : path, list of Path, frame, column or iterable of str
        Files or folders of text, CSV, TSV, JSON Lines or Parquet; a pandas or Arrow table or column; or the texts.
    preparation : Preparation, optional
        The steps, such as a model's `wv.preparation`.
    **options
        Those of `Preparation`, which take the place of its own, and those of `w2v.records.Reading`, such as
        `documents`, `text_column`, `delimiter`, `header`, `quoted`, `input_format` and `encoding`.

    Examples
    --------
    >>> list(prepare(["The cats ran. Dogs did too!"], stem=True))
    [['the', 'cat', 'ran'], ['dog', 'did', 'too']]
    """
    if names_files(source):
        return prepare_files(list_files([source] if is_path(source) else source), preparation, **options)
    for_files = sorted(READING_OPTIONS & options.keys() - ({"text_column"} if is_frame(source) else set()))
    if for_files:
        raise ValueError(f"{for_files[0]} says how to read a file, but this text is in memory; leave it out")
    prepared = prepare_files([], preparation, **options)
    prepared.texts = source
    return prepared
