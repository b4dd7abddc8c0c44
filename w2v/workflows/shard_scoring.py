"""Classifying the records of many files, and writing them whole with their labels."""

import logging
import os
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing, nullcontext
from dataclasses import asdict, dataclass, field
from typing import IO, NamedTuple

from w2v import files
from w2v.extras import require
from w2v.files import FormatError, PathLike, TransferError, is_path, name_of
from w2v.models.classifier.predictor import threads_to_predict
from w2v.progress import bytes_bar
from w2v.records import Column, Reading, RecordError, Remedy
from w2v.records.annotated_csv import annotate_table
from w2v.records.annotated_json import annotate_json_lines, annotate_text
from w2v.records.annotation import Annotation, BadRecords, Copying, LabelValue, Tallies
from w2v.settings import CLASSIFIER
from w2v.workflows import shard_paths
from w2v.workflows.labelling import AnyClassifier, Labelling, as_labeller, label_names
from w2v.workflows.receipts import Receipt, Receipts, State, model_fingerprint
from w2v.workflows.shard_paths import RECEIPTS, STANDARD_STREAM, Shard
from w2v.workflows.shard_threads import ShardThreads

logger = logging.getLogger(__name__)

NAMES_TO_SHOW = 3
FAILURES_TO_LOG = 20


@dataclass
class ShardReport:
    """What `classify_shards` did.

    Attributes
    ----------
    written, skipped : list of str
        The files that it wrote, and those that an earlier run had finished.
    records, kept : int
        The number of records that it read for the files that it wrote, and the number that they hold.
    bad_records : int
        The number of further records that it could not read, and left out of those files.
    failed : dict
        For each input that has no copy because it could not be read, what is wrong with it.
    """

    written: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    records: int = 0
    kept: int = 0
    bad_records: int = 0
    failed: dict[str, str] = field(default_factory=dict)


class ShardError(RecordError):
    """Some shards of a folder were not written. `report` says which, and what became of the others."""

    report: ShardReport


class _Counts(NamedTuple):
    """One shard's part of the numbers in the report."""

    records: int
    kept: int
    bad_records: int


def _some_of(paths: Sequence[str]) -> str:
    shown = ", ".join(paths[:NAMES_TO_SHOW])
    return shown if len(paths) <= NAMES_TO_SHOW else f"{shown} and {len(paths) - NAMES_TO_SHOW:,} more"


def _size_of(shard: Shard) -> int:
    return os.path.getsize(shard.source) if os.path.isfile(shard.source) else 0


def _annotate(file_format: str, copying: Copying) -> Tallies:
    if file_format == "jsonl":
        return annotate_json_lines(copying)
    if file_format == "text":
        return annotate_text(copying)
    if file_format in ("csv", "tsv"):
        return annotate_table(copying, "\t" if file_format == "tsv" else ",")
    require("pyarrow", "tables")
    from w2v.records.annotated_arrow import annotate_arrow, annotate_parquet

    return annotate_parquet(copying) if file_format == "parquet" else annotate_arrow(copying)


class _Run:
    """The shards of one call, on their way through the threads."""

    def __init__(
        self, annotation: Annotation, reading: Reading, skips_bad_records: bool, threads: int, show_progress: bool
    ) -> None:
        self.annotation = annotation
        self.reading = reading
        self.skips_bad_records = skips_bad_records
        self.threads = ShardThreads(threads)
        self.show_progress = show_progress
        self.report = ShardReport()
        self.failures: dict[str, Exception] = {}
        self.lock = threading.Lock()

    def _copy(self, shard: Shard, target: IO[bytes], target_name: str, advance: Callable[[int], None]) -> _Counts:
        """Write the copy of a shard to a stream that does not compress."""
        size = _size_of(shard)
        bytes_done = 0
        records = 0
        kept = 0
        bad_records = BadRecords(self.skips_bad_records)
        with ExitStack() as stack:
            stored = stack.enter_context(files.reading(shard.source, unpack=False))
            source = stored
            if size or not files.is_local_file(shard.source):  # Python writes an empty .zst file as no bytes at all
                source = stack.enter_context(files.through_compression(stored, "rb", shard.source))
            if shard.file_format in ("parquet", "arrow"):  # only text is compressed piece by piece
                target = stack.enter_context(files.through_compression(target, "wb", target_name))
            copying = Copying(
                source,
                name_of(shard.source),
                self.reading,
                target,
                target_name,
                self.annotation,
                self.threads.map_pieces,
                bad_records,
            )
            can_tell = files.is_seekable(stored)
            for tally in stack.enter_context(closing(_annotate(shard.file_format, copying))):
                records += tally.records
                kept += tally.kept
                position = max(stored.tell(), bytes_done) if can_tell else bytes_done
                advance(position - bytes_done)
                bytes_done = position
        advance(max(size - bytes_done, 0))
        return _Counts(records, kept, bad_records.count)

    def _count(self, counts: _Counts) -> None:
        with self.lock:
            self.report.records += counts.records
            self.report.kept += counts.kept
            self.report.bad_records += counts.bad_records

    def fill_file(self, shards: Sequence[Shard], output: str) -> None:
        """Write the copies of the shards to one file, end to end."""
        opening = nullcontext(sys.stdout.buffer) if output == STANDARD_STREAM else files.writing(output, compress=False)
        with opening as target, bytes_bar(sum(map(_size_of, shards)), self.show_progress) as advance:
            self.threads.run(lambda shard: self._count(self._copy(shard, target, output, advance)), shards, True)
        self.report.written.append(output)

    def _note_failure(self, shard: Shard, error: Exception, is_only_shard: bool) -> None:
        with self.lock:
            self.failures[shard.source] = error.with_traceback(None)  # whose frames hold pieces of the shard
            if not is_only_shard and len(self.failures) <= FAILURES_TO_LOG:
                logger.warning("%s", _problem_of(error))

    def fill_folder(self, work: Sequence[tuple[Shard, Receipt]], receipts: Receipts) -> None:
        """Write the copy of each shard to its own file. A shard that cannot be read does not stop the others."""

        def write(item: tuple[Shard, Receipt]) -> None:
            shard, receipt = item
            path = receipts.target(shard.name)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            receipts.note_begun(receipt)
            try:
                with files.writing(path, compress=False) as target:
                    counts = self._copy(shard, target, path, advance)
            except (FormatError, OSError) as error:
                if not _is_fault_of_input(error, shard):
                    raise
                self._note_failure(shard, error, len(work) == 1)
                return
            receipts.note_finished(receipt, counts.bad_records)
            self._count(counts)

        with bytes_bar(sum(_size_of(shard) for shard, _ in work), self.show_progress) as advance:
            self.threads.run(write, work, False)
        for shard, _ in work:
            if shard.source in self.failures:
                self.report.failed[shard.source] = _problem_of(self.failures[shard.source])
            else:
                self.report.written.append(receipts.target(shard.name))
        if self.report.failed:
            first_failed = next(iter(self.report.failed))
            raise _summarised(self.failures[first_failed], self.report)


def _is_fault_of_input(error: Exception, shard: Shard) -> bool:
    """Other errors, such as that of a full disk, would strike every shard."""
    if isinstance(error, FormatError | TransferError):
        return True
    return isinstance(error, OSError) and error.filename == shard.source


def _problem_of(error: Exception) -> str:
    return error.problem if isinstance(error, RecordError) else str(error)


def _summarised(first: Exception, report: ShardReport) -> ShardError:
    """Return the first failed shard's error, with the news of the others."""
    problem = _problem_of(first)
    n_shards = len(report.failed) + len(report.written)
    if n_shards > 1:
        problem = f"{len(report.failed):,} of {n_shards:,} shards were not written. {problem}"
    remedies = first.remedies if isinstance(first, RecordError) else ()
    error = ShardError(problem, *remedies)
    error.report = report
    return error


def _work_to_do(shards: Sequence[Shard], receipts: Receipts, overwrite: bool) -> list[tuple[Shard, Receipt]]:
    """Return the shards whose copies are not up to date, and say why finished ones are made again."""
    work = []
    states = {}
    for shard in shards:
        receipt = receipts.expected(shard)
        state = receipts.state(receipt)
        states[receipts.target(shard.name)] = state
        if overwrite or state is not State.FINISHED:
            work.append((shard, receipt))

    foreign = [path for path, state in states.items() if state is State.FOREIGN]
    if foreign and not overwrite:
        problem = f"the output already holds {_some_of(foreign)}, not made from these inputs; choose another folder"
        raise RecordError(problem, Remedy("to replace what is there", "overwrite", True))
    files.remove_leftovers(path for path, state in states.items() if state is State.INTERRUPTED)
    for reason, count in Counter(state.value for state in states.values() if state.is_stale).items():
        logger.warning("%s, so %s of the finished shards will be written again", reason, f"{count:,}")
    return work


def _as_paths(inputs: PathLike | Iterable[PathLike]) -> list[str]:
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    for path in paths:
        if not is_path(path):
            raise TypeError(f"a shard is named by a path, not by {path!r:.60}; for a table, use classify_table")
    return [os.path.expanduser(path) for path in paths]


def _describe_options(labelling: Labelling, reading: Reading) -> str:
    return repr({**asdict(labelling), **asdict(reading)})


def classify_shards(
    model: AnyClassifier,
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    keep: LabelValue | Iterable[LabelValue] | None = None,
    threshold: float | None = None,
    k: int = 1,
    text_column: Column | None = None,
    label_field: str = "label",
    probability_field: str = "probability",
    input_format: str | None = None,
    encoding: str = "utf-8",
    delimiter: str | None = None,
    header: bool | None = None,
    quoted: bool | None = None,
    documents: str = "line",
    skip_bad_records: bool = False,
    overwrite: bool = False,
    rank: int = 0,
    world_size: int = 1,
    threads: int = -1,
    progress: bool = False,
) -> ShardReport:
    """Copy files of records, each record whole and in order, with its label and that label's probability added.

    A file appears only once it is complete. In a folder, the files that an earlier call finished are skipped, unless
    the model, the options or their input have changed since.

    Parameters
    ----------
    model : Classifier, FastTextModel or path
        The classifier. One from fastText's files gives fastText's answers.
    inputs : path or list of paths
        JSON Lines, Parquet, Arrow, CSV, TSV or text files, perhaps compressed, and folders of them.
    output : path
        A folder, in which each copy has its input's name, or a file with the suffix of the inputs' format.
    keep : label or list of labels, optional
        Keep only the records whose likeliest label is one of these. With `threshold`, keep those in which one of these
        has at least that probability, and give them the likeliest of these.
    threshold : float, optional
        Labels with a lower probability are not given. A record that is left with none has nulls.
    k : int, default 1
        The most labels to give a record, or -1 for no limit. Unless it is 1, the new fields hold lists.
    text_column : str or int, optional
        The name of the field that holds the text, or its number from 1. By default it is "text". A nested field
        is named as in "doc.text". A text that is null or blank gets no label.
    label_field, probability_field : str, default "label" and "probability"
        The names of the new fields. A record that already has one of them is refused.
    input_format : {"jsonl", "parquet", "arrow", "csv", "tsv", "text"}, optional
        The format of all the files. By default each one's suffix or content says.
    encoding : str, default "utf-8"
        The encoding of files of text.
    delimiter, header, quoted : optional
        What stands between a table's cells, whether a row names its columns, and whether quotes enclose cells.
    documents : {"line", "paragraph", "file"}, default "line"
        What a record of plain text is.
    skip_bad_records : bool, default False
        Whether to leave out each record that cannot be read, with a warning that names its file and line.
    overwrite : bool, default False
        Whether to write every shard anew, also over files in the folder that were not made from these inputs.
    rank, world_size : int, default 0 and 1
        For one of `world_size` tasks that share the inputs and the folder: its number, from 0.
    threads : int, default -1
        The number of threads, or -1 for all cores.
    progress : bool, default False
        Whether to show a bar on standard error.

    Returns
    -------
    ShardReport
        The files that were `written` and `skipped`, and the numbers of `records` read, `kept` and `bad_records`.

    Raises
    ------
    ValueError
        If a shard cannot be read. The message names its file and line, and the folder's other shards are finished.
        For a folder, the error's `report` is then the `ShardReport`, which lists the inputs that `failed`.

    Examples
    --------
    >>> w2v.classify_shards("lid.176.ftz", "crawl", "english", keep="en", threshold=0.65)  # doctest: +SKIP
    """
    if not 0 <= rank < world_size:
        raise ValueError(f"the rank counts from 0 and must be less than the world size, {world_size}, but is {rank}")
    n_threads = threads_to_predict(CLASSIFIER["threads"].checked(threads))
    labelling = Labelling(label_names(keep), threshold, k, label_field, probability_field)
    reading = Reading(documents, text_column, delimiter, quoted, encoding, None, header, input_format, "auto")
    sources = _as_paths(inputs)
    destination = os.path.expanduser(output)
    listing = shard_paths.list_shards(sources, destination, reading)
    if listing.left_out and rank == 0:
        logger.warning("these files are no shards, and are left out: %s", _some_of(listing.left_out))

    model_path = os.path.expanduser(model) if is_path(model) else None
    to_one_file = shard_paths.is_one_file(destination)
    shard_paths.check_output(listing.shards, sources, destination, model_path, world_size)
    labeller = as_labeller(model)
    run = _Run(labelling.annotation(labeller), reading, skip_bad_records, n_threads, progress)
    if to_one_file:
        run.fill_file(listing.shards, destination)
        return run.report

    os.makedirs(os.path.join(destination, RECEIPTS), exist_ok=True)
    receipts = Receipts(
        destination, model_fingerprint(labeller), _describe_options(labelling, reading), skip_bad_records
    )
    own_shards = listing.shards[rank::world_size]
    work = _work_to_do(own_shards, receipts, overwrite)
    stale = list(receipts.stale_others(listing.shards)) if rank == 0 else []
    if stale:
        logger.warning("the output also holds the results of another model, options or inputs: %s", _some_of(stale))
    to_write = {shard for shard, _ in work}
    run.report.skipped = [receipts.target(shard.name) for shard in own_shards if shard not in to_write]
    run.fill_folder(work, receipts)
    return run.report
