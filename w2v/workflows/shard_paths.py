"""Which files are the shards of a run, and where the copy of each goes."""

import errno
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from w2v.files import check_writable, is_compressed, is_remote, is_special, name_of, suffix_of
from w2v.records import SUFFIXES, Reading, format_of, is_hidden

STANDARD_STREAM = "-"
RECEIPTS = ".w2v"
"""The folder, within that of the copies, which says how each was made."""
_NOT_DATA = "_"  # how the names of Spark's and Hadoop's own files start
_FORMAT_NAMES = {"jsonl": "JSON Lines", "csv": "CSV", "tsv": "TSV", "parquet": "Parquet", "arrow": "Arrow"}


@dataclass(frozen=True)
class Shard:
    """An input, its format, and the name of its copy within the output folder."""

    source: str
    file_format: str
    name: str

    @property
    def written_format(self) -> str:
        """The format of the copy. Plain text has no fields, so its records are written as JSON Lines."""
        return "jsonl" if self.file_format == "text" else self.file_format


@dataclass
class Listing:
    """The shards among some inputs, and the files in their folders that are none."""

    shards: list[Shard] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def _is_same_folder(path: str | Path, folder: str) -> bool:
    """Their names cannot tell: on macOS, `Data` and `data` are one folder, and `realpath` keeps each spelling."""
    return os.path.isdir(path) and os.path.samefile(path, folder)


def _is_within(path: str, folder: str) -> bool:
    return any(_is_same_folder(parent, folder) for parent in Path(os.path.realpath(path)).parents)


def _walk(folder: str, output: str, parents: tuple[str, ...] = ()) -> Iterator[str]:
    """Yield a folder's files, sorted by name. Links are followed, but not in a circle or into the output."""
    real_folder = os.path.realpath(folder)
    if real_folder in parents:
        return
    if _is_same_folder(output, folder):
        has_other_files = any(not is_hidden(name) for name in os.listdir(folder))
        if has_other_files and not os.path.isdir(os.path.join(folder, RECEIPTS)):
            raise ValueError(f"{output} is part of the input; choose another folder for the output")
        return
    for name in sorted(os.listdir(folder)):
        path = os.path.join(folder, name)
        if is_hidden(name) or name.startswith(_NOT_DATA):
            continue
        if os.path.isdir(path):
            yield from _walk(path, output, (*parents, real_folder))
        else:
            yield path


def _is_one_json_document(path: str) -> bool:
    """Return whether a file is indented JSON, such as the description of a data set."""
    if not path.lower().endswith(".json") or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.readline(len(b"{ \r\n")).strip() == b"{"


def _format_in_folder(path: str, reading: Reading) -> str | None:
    """Return the format of a file that was found in a folder, or None if it is no shard."""
    if is_special(path):
        return None
    if reading.input_format:
        return reading.input_format
    if _is_one_json_document(path):
        return None
    if suffix_of(path):
        return SUFFIXES.get(suffix_of(path))
    by_content = format_of(path)
    return None if by_content == "text" else by_content


def _copy_name(name: str, file_format: str) -> str:
    if file_format != "text":
        return name
    stem, compression = os.path.splitext(name) if is_compressed(name) else (name, "")
    return f"{stem.removesuffix('.txt')}.jsonl{compression}"


def _below_one_root(source: str) -> str:
    """Return an absolute path in which a URL's scheme, or a drive of Windows, is a folder like any other."""
    drive, rest = os.path.splitdrive(os.path.abspath(source.replace("://", os.sep)))
    if not drive:
        return rest
    return os.sep + (drive.strip(os.sep) + rest).replace(":", "")


def _told_apart(shards: list[Shard]) -> list[Shard]:
    """If two copies would have one name, name all by their paths from the folder that holds all the inputs."""
    if len({shard.name.casefold() for shard in shards}) == len(shards):
        return shards
    paths = [_below_one_root(shard.source) for shard in shards]
    common = os.path.commonpath([os.path.dirname(path) for path in paths])
    renamed: dict[str, Shard] = {}
    for shard, path in zip(shards, paths, strict=True):
        name = os.path.join(os.path.relpath(os.path.dirname(path), common), os.path.basename(shard.name))
        name = os.path.normpath(name)
        key = name if sys.platform == "linux" else name.casefold()  # as the system compares names
        if key in renamed:
            raise ValueError(f"{renamed[key].source} and {shard.source} would both be written as {name}; rename one")
        renamed[key] = Shard(shard.source, shard.file_format, name)
    return list(renamed.values())


def list_shards(inputs: Sequence[str], output: str, reading: Reading) -> Listing:
    """Return the shards that are named or lie in the named folders, each once and in order."""
    listing = Listing()
    found: dict[str, Shard] = {}

    def add(source: str, file_format: str, name: str) -> None:
        found.setdefault(os.path.abspath(source), Shard(source, file_format, _copy_name(name, file_format)))

    for source in inputs:
        if os.path.isdir(source):
            if _is_same_folder(output, source):
                raise ValueError(f"{output} is also an input; choose another folder for the output")
            for path in _walk(source, output):
                file_format = _format_in_folder(path, reading)
                if file_format:
                    add(path, file_format, os.path.relpath(path, source))
                else:
                    listing.left_out.append(path)
        elif is_remote(source):
            add(source, format_of(source, reading), os.path.basename(urlsplit(source).path))
        elif source == STANDARD_STREAM or is_special(source):
            add(source, _format_of_pipe(source, output, reading), os.path.basename(source))
        elif os.path.exists(source):
            add(source, format_of(source, reading), os.path.basename(source))
        else:
            raise FileNotFoundError(errno.ENOENT, "no such file or folder", source)
    if not found:
        raise ValueError(
            f"there is no JSON Lines, Parquet, Arrow, CSV or TSV file in {', '.join(inputs) or 'an empty list'}; "
            "for other files, name the input format"
        )
    listing.shards = _told_apart(list(found.values()))
    return listing


def _format_of_pipe(source: str, output: str, reading: Reading) -> str:
    """A pipe cannot be read twice, so unless its format is named, it has that of the output, or else is JSON Lines."""
    return reading.input_format or SUFFIXES.get(suffix_of(source)) or SUFFIXES.get(suffix_of(output), "jsonl")


def is_one_file(output: str) -> bool:
    """Return whether the output is a file, and not a folder."""
    if output == STANDARD_STREAM or is_special(output) or os.path.isfile(output):
        return True
    if os.path.isdir(output) or output.endswith(("/", os.sep)):
        return False
    return is_compressed(output) or suffix_of(output) in (*SUFFIXES, ".txt")


def _check_one_file(shards: Sequence[Shard], inputs: Sequence[str], output: str) -> None:
    """Raise ValueError unless the copies of these shards can be written to one file."""
    if is_remote(output) and not suffix_of(output):
        raise ValueError(f"{output} is no local folder; write to one and upload it, or name one remote file")
    if output != STANDARD_STREAM and any(os.path.isdir(source) and _is_within(output, source) for source in inputs):
        raise ValueError(f"{output} would become part of the input; put it in another folder")
    if len(shards) > 1 and any(shard.written_format != "jsonl" for shard in shards):
        raise ValueError(f"only JSON Lines can be joined in one file; for {len(shards)} inputs, name a folder")
    written = shards[0].written_format
    named = "text" if suffix_of(output) == ".txt" else SUFFIXES.get(suffix_of(output), written)
    if named != written:
        raise ValueError(
            f"the records of {name_of(shards[0].source)} are written as {_FORMAT_NAMES[written]}, so that they stay "
            f"whole; name an output that ends with .{written}, and not {suffix_of(output)}"
        )


def _check_no_input_is_replaced(targets: Sequence[str], sources: Sequence[str]) -> None:
    """Raise ValueError if one of the files to write is one of those to read, under whichever name."""

    def identity(path: str) -> tuple[int, int]:
        status = os.fstat(0) if path == STANDARD_STREAM else os.stat(path)
        return status.st_dev, status.st_ino

    read = {identity(source) for source in sources if source == STANDARD_STREAM or os.path.isfile(source)}
    for target in targets:
        if os.path.isfile(target) and identity(target) in read:
            raise ValueError(f"{target} is also an input; choose another output")


def check_output(
    shards: Sequence[Shard], inputs: Sequence[str], output: str, model: str | None, world_size: int
) -> None:
    """Raise now the error that copying these shards, which were found in these inputs, would raise or deserve."""
    sources = [shard.source for shard in shards]
    if not is_one_file(output):
        if STANDARD_STREAM in sources:
            raise ValueError("standard input has no name for its copy in a folder; name a file, such as out.jsonl")
        targets = [os.path.join(output, shard.name) for shard in shards]
    elif world_size > 1:
        raise ValueError(f"{world_size} tasks cannot write one file; name a folder for the output")
    else:
        _check_one_file(shards, inputs, output)
        targets = [] if output == STANDARD_STREAM else [output]
    _check_no_input_is_replaced(targets, [*sources, model] if model else sources)
    if targets == [output]:
        check_writable(output)
