"""Notes of how each shard in a folder was made, by which a later run knows what it can skip.

Each shard has a file of its own, so several machines can fill one folder. A receipt is written without the copy's
fingerprint before the work, and with it afterwards. So a process may be killed at any moment.
"""

import enum
import hashlib
import json
import os
import pickle
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from w2v.files import is_remote
from w2v.formats.saveable import function_name
from w2v.workflows.labelling import Labeller
from w2v.workflows.shard_paths import RECEIPTS, Shard

BYTES_AT_EACH_END = 1 << 16


def _content_fingerprint(path: str) -> str:
    """Return a file's size and a checksum of its two ends, where most formats keep their index or their checksum."""
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        checksum = zlib.crc32(file.read(BYTES_AT_EACH_END))
        file.seek(max(size - BYTES_AT_EACH_END, file.tell()))
        checksum = zlib.crc32(file.read(), checksum)
    return f"{size} bytes, checksum {checksum:08x}"


def _file_fingerprint(path: str) -> str | None:
    """Return what changes whenever a file does, without reading all of it. A pipe or a URL has None."""
    if not os.path.isfile(path):
        return None
    return f"{_content_fingerprint(path)}, modified at {os.stat(path).st_mtime_ns}"


class _Digest:
    """A stream that only hashes."""

    def __init__(self) -> None:
        self.hash = hashlib.sha256()

    def write(self, data: bytes) -> None:
        self.hash.update(data)


def model_fingerprint(labeller: Labeller) -> str:
    """Return a hash of all that decides the answers of a classifier, whichever file it came from."""
    predictor = labeller.predictor
    preparation = predictor.preparation
    if preparation is not None and preparation.tokenizer is not None:  # which need not be picklable
        preparation = replace(preparation, tokenizer=function_name(preparation.tokenizer))
    digest = _Digest()
    pickler = pickle.Pickler(digest, pickle.HIGHEST_PROTOCOL)
    pickler.fast = True  # or the bytes would depend on which equal strings are the same object
    pickler.dump([predictor.words, predictor.labels, predictor.label_counts, predictor.fitted, preparation])
    pickler.dump([predictor.inputs, predictor.outputs, predictor.buckets, predictor.pruned, labeller.like_fasttext])
    return digest.hash.hexdigest()


@dataclass(frozen=True)
class Receipt:
    """How one copy was made.

    Attributes
    ----------
    name
        Its path within the folder.
    source
        The input's path from that folder, or its URL.
    model, options, input
        The fingerprints of what it was made from.
    output
        Its own fingerprint, or None until it is finished.
    bad_records
        How many of the input's records could not be read, and were left out.
    """

    name: str
    source: str
    model: str
    options: str
    input: str | None
    output: str | None = None
    bad_records: int = 0


class State(enum.Enum):
    """What a run finds in the place of a shard's copy. Where that is out of date, the value says why."""

    MISSING = enum.auto()
    FOREIGN = enum.auto()
    INTERRUPTED = enum.auto()
    FINISHED = enum.auto()
    OTHER_MODEL = "the model has changed"
    OTHER_OPTIONS = "the options have changed"
    OTHER_INPUT = "the input has changed"
    UNKNOWN_INPUT = "a pipe or a URL may have changed"
    OTHER_OUTPUT = "the output was changed afterwards"
    LACKS_RECORDS = "bad records are no longer to be skipped"

    @property
    def is_stale(self) -> bool:
        """Whether there is a finished copy that must be made again."""
        return isinstance(self.value, str)


class Receipts:
    """The receipts in an output folder, as a run with this model and these options sees them."""

    def __init__(self, folder: str, model: str, options: str, skips_bad_records: bool) -> None:
        self.folder = folder
        self.real_folder = os.path.realpath(folder)
        self.model = model
        self.options = options
        self.skips_bad_records = skips_bad_records

    def target(self, name: str) -> str:
        """Return the path of the copy that has this name."""
        return os.path.join(self.folder, name)

    def _path(self, name: str) -> Path:
        """It has no suffix, so that no reader takes it for a shard."""
        return Path(self.folder, RECEIPTS, hashlib.sha256(os.fsencode(name)).hexdigest()[:32])

    def expected(self, shard: Shard) -> Receipt:
        """Return the receipt that a copy would get if it were begun now."""
        source = shard.source
        if not is_remote(source):
            parent, name = os.path.split(source)
            source = os.path.join(os.path.realpath(parent), name)
            with suppress(ValueError):  # on Windows, no relative path leads to another drive
                source = os.path.relpath(source, self.real_folder)
        return Receipt(shard.name, source, self.model, self.options, _file_fingerprint(shard.source))

    def _source_exists(self, receipt: Receipt) -> bool:
        return is_remote(receipt.source) or os.path.exists(os.path.join(self.real_folder, receipt.source))

    def state(self, expected: Receipt) -> State:
        """Return the state of the copy for which this receipt is expected."""
        path = self._path(expected.name)
        target = self.target(expected.name)
        if not path.exists():
            return State.FOREIGN if os.path.lexists(target) else State.MISSING
        found = _read(path)
        if found is None or not os.path.isfile(target):
            return State.INTERRUPTED
        is_same_content = expected.input is not None and found.input == expected.input
        if found.source != expected.source and not is_same_content and self._source_exists(found):
            return State.FOREIGN
        if found.output is None:
            return State.INTERRUPTED
        if found.model != expected.model:
            return State.OTHER_MODEL
        if found.options != expected.options:
            return State.OTHER_OPTIONS
        if not is_same_content:
            return State.OTHER_INPUT if expected.input else State.UNKNOWN_INPUT
        if found.output != _content_fingerprint(target):
            return State.OTHER_OUTPUT
        if found.bad_records and not self.skips_bad_records:
            return State.LACKS_RECORDS
        return State.FINISHED

    def note_begun(self, receipt: Receipt) -> None:
        """Record that a copy is about to be written."""
        self._path(receipt.name).write_text(json.dumps(asdict(receipt)))

    def note_finished(self, receipt: Receipt, bad_records: int) -> None:
        """Record that a copy is in its place."""
        fields = asdict(receipt)
        fields["bad_records"] = bad_records
        fields["output"] = _content_fingerprint(self.target(receipt.name))
        with open(self._path(receipt.name), "r+") as file:  # truncating a new file makes ext4 wait for the disk
            file.write(json.dumps(fields))

    def stale_others(self, shards: Collection[Shard]) -> Iterator[str]:
        """Yield the copies of other shards than these which another model or other options made, or a lost input."""
        own = {self._path(shard.name).name for shard in shards}
        own_sources = {os.path.realpath(shard.source) for shard in shards}
        for path in sorted(Path(self.folder, RECEIPTS).iterdir()):
            found = None if path.name in own else _read(path)
            if found is None or not os.path.exists(self.target(found.name)):
                continue
            is_alike = (found.model, found.options) == (self.model, self.options)
            is_duplicate = os.path.realpath(os.path.join(self.real_folder, found.source)) in own_sources
            if is_duplicate or not is_alike or not self._source_exists(found):
                yield self.target(found.name)


def _read(path: Path) -> Receipt | None:
    """Return a receipt, or None if its writer was stopped halfway."""
    try:
        return Receipt(**json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        return None
