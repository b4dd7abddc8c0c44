"""Raw documents as a corpus, prepared on all cores while they are read."""

import copy
import hashlib
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from itertools import chain, groupby
from typing import cast

import numpy as np

from w2v.corpus.aliases import AnyCorpus, Key
from w2v.corpus.collecting import Pruning
from w2v.corpus.encoded import Corpus
from w2v.corpus.protocol import Preparer, Source
from w2v.corpus.scanning import scan
from w2v.corpus.sources import encode
from w2v.corpus.text_files import file_stamps
from w2v.formats.saveable import Fields
from w2v.records import Reading, RecordError, split_lines
from w2v.text.compiled import MOST_SPLITTERS, CompiledSteps, Lines, Segmented
from w2v.text.preparation import TOO_SHORT, Preparation
from w2v.text.processes import prepare_batches
from w2v.text.raw_documents import DocumentBatch, RawDocuments, evened
from w2v.text.same_tokens import check_same_tokens
from w2v.text.unspaced import refusing_unspaced
from w2v.text.word_rules import CURRENT_RULES
from w2v.text.word_steps import without_prefix
from w2v.threads import available_cores, map_in_order

STEP_OPTIONS = frozenset(option.name for option in fields(Preparation)) - {"phrases", "tokenize", "tokenizer_digest"}
DIGEST_BYTES = 12
LEFT_EMPTY = "documents without words left as empty lines"


class _Findings:
    """What the latest pass over the documents has found."""

    def __init__(self) -> None:
        self.report = Counter[str]()
        self.names: list[Key] = []
        self.sentence_counts = array("I")
        """For each document read, how many sentences it gave."""


class _Pass:
    """The bookkeeping of one pass over the documents."""

    def __init__(self, preparation: Preparation, findings: _Findings) -> None:
        self.preparation = preparation
        self.findings = findings
        findings.report = Counter({"documents read": 0})
        findings.names = []
        findings.sentence_counts = array("I")
        self._digests: set[bytes] = set()
        self._kept = Counter({"documents kept": 0, "lines kept": 0, "tokens kept": 0})

    def is_duplicate(self, text: str) -> bool:
        digest = hashlib.blake2b(text.encode(), digest_size=DIGEST_BYTES).digest()
        if digest in self._digests:
            self.findings.report["duplicate documents dropped"] += 1
            return True
        self._digests.add(digest)
        return False

    def note_document(self, name: Key, n_sentences: int) -> None:
        self.findings.sentence_counts.append(n_sentences)
        if n_sentences > 0 and not self.preparation.sentences:
            self.findings.names.append(name)

    def note_batch(self, n_read: int, n_documents: int, n_lines: int, n_tokens: int) -> None:
        self.findings.report["documents read"] += n_read
        self._kept.update({"documents kept": n_documents, "lines kept": n_lines, "tokens kept": n_tokens})

    def note_lines(self, lines: Lines) -> bytes:
        """Note a batch that no filter applies to, and return its text."""
        kept = np.flatnonzero(lines.line_counts)
        self.findings.report.update(lines.tally)
        self.findings.sentence_counts.frombytes(lines.line_counts.astype(np.uintc).tobytes())
        if not self.preparation.sentences:
            self.findings.names += [lines.batch.names[index] for index in kept.tolist()]
        self.note_batch(len(lines.line_counts), len(kept), int(lines.line_counts.sum()), lines.n_tokens)
        return lines.block

    def finish(self) -> None:
        self.findings.report.update(self._kept)


class PreparedText(Source):
    """A corpus of raw documents that are prepared as they are read. `prepare` makes one.

    After a pass, `report` counts what each step did and, with `sentences=False`, `names` lists the documents kept.

    Parameters
    ----------
    preparation : Preparation
        The steps.
    files : list of str
        The files to read.
    reading : Reading
        How to read them.
    chosen : iterable of str, default ()
        The names of the steps' options that the user gave. A model's preparation may take the place of the others.
    texts : iterable of str, column or table, default ()
        Documents in memory.
    """

    options: Mapping[str, object] | None = None
    """The options that this was made from, unless it was given a whole preparation."""

    def __init__(
        self,
        preparation: Preparation,
        files: list[str],
        reading: Reading,
        chosen: Iterable[str] = (),
        texts: AnyCorpus = (),
    ) -> None:
        preparation.check_usable()
        self._preparation = preparation
        self.documents = RawDocuments(files, reading, texts)
        self.chosen = frozenset(chosen)
        self.is_implied = False
        """True if nobody asked for a preparation, and the text is prepared only because it is in a table."""
        self.rank = 0
        self.ranks = 1
        self._findings = _Findings()  # the copies of this source read it on its behalf, and so have the same one

    def __setstate__(self, state: Fields) -> None:
        if "documents" in state:
            vars(self).update(state)
            return
        # A pickle of the first release.
        PreparedText.__init__(
            self, state["preparation"], state["files"], state["reading"], STEP_OPTIONS, state["texts"]
        )
        self._findings.report = state["report"]
        self._findings.names = state["names"]

    @property
    def files(self) -> list[str]:
        """The files that are read."""
        return self.documents.files

    @property
    def reading(self) -> Reading:
        """How the files are read."""
        return self.documents.reading

    @property
    def preparation(self) -> Preparation:
        """The steps. If the documents are stored as lists, those are tokens already, and only the filters apply."""
        if self._preparation.splits_words and self.documents.holds_lists():
            return self._preparation.for_tokens("this column holds lists, whose items stay as they are")
        return self._preparation

    @property
    def names(self) -> Sequence[Key]:
        return self._findings.names

    @property
    def report(self) -> Mapping[str, int]:
        return self._findings.report

    def following(self, preparation: Preparation) -> "PreparedText":
        """Return a new source of the same documents, under a model's preparation and the options that the user gave.

        Parameters
        ----------
        preparation : Preparation
            The model's.

        Raises
        ------
        ValueError
            If one of the user's options would spell words otherwise than the model does.
        """
        check_same_tokens(self._preparation, preparation, self.chosen)
        own = self._preparation.to_fields()
        return self._under(replace(preparation, **{name: own[name] for name in self.chosen - {"phrases"}}))

    def of_other_files(self, files: list[str]) -> "PreparedText":
        """Return a source that reads and prepares other files in the same way.

        Parameters
        ----------
        files : list of str
            The other files.
        """
        source = PreparedText(self._preparation, files, self.reading)
        source.is_implied = self.is_implied
        return source

    def in_language(self, language: str) -> "PreparedText":
        """Return a source that reads on behalf of this one, as if its options had named a language.

        Parameters
        ----------
        language : str
            The language's code.
        """
        options = {**(self.options or {}), "language": language}
        stop_words = cast(bool | Iterable[str], options.get("stop_words", ()))  # True now stands for another list
        source = self._under(replace(self._preparation, language=language, stop_words=stop_words))
        source._preparation.check_usable()
        source.options = options
        source.chosen = self.chosen | {"language"}
        return source

    def read_on_behalf_of(self, other: "PreparedText") -> None:
        """Have another source's `report` and `names` say what this one finds.

        Parameters
        ----------
        other : PreparedText
            The source whose place this one takes.
        """
        self._findings = other._findings

    def _under(self, preparation: Preparation) -> "PreparedText":
        source = copy.copy(self)
        source._preparation = preparation
        return source

    def prepared_by(self, preparer: Preparer) -> AnyCorpus:
        wanted = cast(Preparation | None, preparer.preparation)
        if self.documents.holds_lists():
            return preparer.prepare_tokens(self)
        if wanted is not None and wanted.tokenize:
            return self.following(wanted)
        if self.is_implied:
            # The model's words were split at white space, and folding the case of these would make twins of them.
            unprepared = Preparation(sentences=self._preparation.sentences, tokenize=False)
            return preparer.prepare_tokens(self._under(unprepared))
        return preparer.prepare_tokens(self)

    def shard(self, rank: int, ranks: int) -> "PreparedText":
        part = copy.copy(self)
        part.rank = rank
        part.ranks = ranks
        return part

    def fingerprint(self) -> object:
        if self.files:
            return file_stamps(self.files), self.preparation, self.reading, self.rank, self.ranks
        if isinstance(self.documents.texts, Iterator):
            return self.documents.texts, self.preparation, self.rank, self.ranks
        return None

    def encode(self, threads: int, pruning: Pruning | None = None) -> Corpus:
        if self.preparation.splits_words:
            return scan(self.blocks(threads), 1, pruning)
        return encode(iter(self), threads, pruning=pruning)

    def encode_records(self, threads: int) -> tuple[Corpus, np.ndarray]:
        corpus = self.encode(threads)
        return corpus, np.asarray(self._findings.sentence_counts, np.int64)

    def __iter__(self) -> Iterator[list[Key]]:
        if self.preparation.splits_words:
            lines = chain.from_iterable(map(split_lines, self.blocks()))
            return (line.split(" ") for line in lines)
        documents = chain.from_iterable(self._token_batches())
        return (tokens for _, tokens in documents if tokens)

    def blocks(self, threads: int | None = None, keep_empty: bool = False) -> Iterator[bytes]:
        """Yield the tokens as lines of UTF-8 text, in blocks. White space inside an item becomes an underscore.

        Parameters
        ----------
        threads : int, optional
            How many threads or processes may prepare the text. By default there is one for each core.
        keep_empty : bool, default False
            Whether a document that has no words gives an empty line.
        """
        if not self.preparation.splits_words:
            return (self._as_lines(batch, keep_empty) for batch in self._token_batches())
        blocks = self._word_blocks(threads or available_cores(), keep_empty)
        for joiner in self.preparation.joiners:
            blocks = joiner.text(blocks)
        return blocks

    def _word_blocks(self, threads: int, keep_empty: bool) -> Iterator[bytes]:
        """Yield the lines of a preparation that splits words, before phrases are joined."""
        preparation = self.preparation.word_steps
        current = _Pass(preparation, self._findings)
        batches: Iterator[DocumentBatch] = map(_without_lists, self.documents.batches())
        # A model's language stands whatever it is asked about, and "en" also serves for text in many languages.
        named_language = (self.options or {}).get("language", "en")
        may_be_mistaken = "language" not in self.chosen or named_language != "en"
        if may_be_mistaken and preparation.rules == CURRENT_RULES and preparation.splits_at_spaces:
            batches = refusing_unspaced(batches)
        if self.ranks > 1:
            yield from self._python_blocks(batches, current, threads, keep_empty)
        else:
            steps = CompiledSteps(preparation, keep_empty)
            for kind, run in groupby(map(steps.segment, batches), type):
                if kind is Segmented:
                    lines = map_in_order(steps.lines, cast(Iterator[Segmented], run), min(threads, MOST_SPLITTERS))
                    yield from map(current.note_lines, lines)
                else:
                    yield from self._python_blocks(cast(Iterator[DocumentBatch], run), current, threads, keep_empty)
        report = self._findings.report
        if keep_empty and preparation.min_words <= 1 and TOO_SHORT in report:  # then only empty ones count as short
            report[LEFT_EMPTY] = report.pop(TOO_SHORT)
        current.finish()

    def _python_blocks(
        self, batches: Iterator[DocumentBatch], current: _Pass, processes: int, keep_empty: bool
    ) -> Iterator[bytes]:
        preparation = current.preparation
        if preparation.tokenizer is not None:
            processes = 1  # many tokenisers cannot be sent to another process
        for names, texts, tally in prepare_batches(preparation, evened(batches), processes):
            self._findings.report.update(tally)
            kept = []
            for name, text in zip(names, texts, strict=True):
                if text and preparation.unique and current.is_duplicate(text):
                    text = None
                current.note_document(name, text.count("\n") if text else 0)
                if text:
                    kept.append(text)
                elif keep_empty and text is not None:
                    kept.append("\n")
            block = "".join(kept[self.rank :: self.ranks]).encode()
            n_empty = kept.count("\n")
            n_lines = block.count(b"\n") - n_empty
            current.note_batch(len(names), len(kept) - n_empty, n_lines, n_lines + block.count(b" "))
            yield block

    def _token_batches(self) -> Iterator[list[tuple[str | None, list[Key]]]]:
        """Yield the labels and tokens of each document that no filter drops, for a preparation that keeps tokens."""
        preparation = self.preparation
        current = _Pass(preparation, self._findings)
        needs_lists = self.documents.holds_lists() and preparation.item_separator is None
        for batch in self.documents.batches():
            kept = []
            for index, text in enumerate(batch.texts):
                tokens = batch.token_lists.get(index)
                if tokens is None:
                    if needs_lists and text.strip():
                        raise _mixed_column(batch.names[index])
                    tokens = preparation.words(text)
                reason = preparation.reason_to_drop(text, len(tokens))
                if reason is not None:
                    self._findings.report[reason] += 1
                if reason is not None or (tokens and preparation.unique and current.is_duplicate(repr(tokens))):
                    current.note_document(batch.names[index], 0)
                    continue
                current.note_document(batch.names[index], min(len(tokens), 1))
                labels = None if batch.labels is None else batch.labels[index]
                kept.append((labels, preparation.join(tokens) if preparation.phrases else tokens))
            kept = kept[self.rank :: self.ranks]
            lengths = [len(tokens) for _, tokens in kept if tokens]
            current.note_batch(len(batch.texts), len(lengths), len(lengths), sum(lengths))
            yield kept
        current.finish()

    def _as_lines(self, documents: list[tuple[str | None, list[Key]]], keep_empty: bool) -> bytes:
        lines = []
        for labels, tokens in documents:
            words = ["_".join(str(token).split()) for token in tokens]
            if labels is not None:
                words = labels.split() + [without_prefix(word, self._preparation.label_prefix) for word in words]
            if words or keep_empty:
                lines.append(" ".join(filter(None, words)) + "\n")
        return "".join(lines).encode()


def _mixed_column(name: Key) -> RecordError:
    return RecordError(
        f"document {name!r}: the column holds both lists, which are tokens already, and texts, which need splitting; "
        "store all of its cells in one way"
    )


def _without_lists(batch: DocumentBatch) -> DocumentBatch:
    for index, tokens in batch.token_lists.items():
        if tokens:
            raise _mixed_column(batch.names[index])
    return batch
