"""Opening files: compressed or remote for reading, and all-or-nothing for writing."""

import errno
import io
import os
import re
import stat
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import IO, TYPE_CHECKING, TypeGuard, cast
from urllib.parse import urlsplit

from w2v import windows
from w2v.extras import require

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

PathLike = str | os.PathLike[str]
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".lz4")
SECONDS_TO_WAIT_FOR_A_SERVER = 120
BUFFER_BYTES = 1 << 16
_RANDOM_BYTES_IN_STAGING = 6
_DRIVE = re.compile(r"[A-Za-z]:")
_Compressor = Callable[[IO[bytes], str], IO[bytes]]
unfinished: set[Path] = set()
"""The files that are being written, for a program that must leave without unwinding."""


class FormatError(ValueError):
    """A file does not hold what it should."""


class TruncatedError(FormatError, EOFError):
    """A file ends too soon."""


class TransferError(OSError):
    """A remote file could not be reached, or its connection broke."""


def is_path(source: object) -> TypeGuard[PathLike]:
    """Return whether this is a string or a `Path`, whether or not it names a file."""
    return isinstance(source, str | os.PathLike)


def names_files(source: object) -> bool:
    """Return whether this is a path, or a list of `Path`s. A list of strings could as well be texts."""
    if isinstance(source, list | tuple):
        return len(source) > 0 and isinstance(source[0], os.PathLike)
    return is_path(source)


def is_remote(path: PathLike) -> bool:
    """Return whether this is a URL. A path such as `C://data` is not."""
    name = os.fspath(path)
    return "://" in name and not _DRIVE.match(name)


def _is_http(path: PathLike) -> bool:
    return os.fspath(path).lower().startswith(("http://", "https://"))


def _lowercase_name(path: PathLike) -> Path:
    """What suffixes are read from. A URL's query, such as `?download=true`, is no part of it."""
    name = os.fspath(path).lower()
    return Path(urlsplit(name).path if _is_http(path) else name)


def is_compressed(path: PathLike) -> bool:
    """Return whether the suffix names a compression."""
    return _lowercase_name(path).suffix in COMPRESSED_SUFFIXES


def is_local_file(source: object) -> TypeGuard[PathLike]:
    """Return whether this names a file that can be read twice, as a pipe or a URL cannot."""
    return is_path(source) and os.path.isfile(os.path.expanduser(source))


def is_plain_file(source: object) -> bool:
    """Return whether this names a local, uncompressed file, which can be measured and mapped."""
    return is_local_file(source) and not is_compressed(source)


def is_seekable(stream: IO[bytes] | IO[str]) -> bool:
    """Return whether an open file can seek. On Windows a pipe claims to, and then reads on from where it was."""
    if not stream.seekable():
        return False
    try:
        return not stat.S_ISFIFO(os.fstat(stream.fileno()).st_mode)
    except (OSError, AttributeError):  # it is in memory, or in an archive
        return True


def _descriptor_of_existing(path: str, flags: int) -> int:
    if sys.platform == "win32":
        return windows.open_movable(path, flags)
    return os.open(path, flags & ~(os.O_CREAT | os.O_TRUNC))


def open_existing(path: PathLike, mode: str) -> IO[bytes]:
    """Open a local file that exists, without emptying it. On Windows too, it can be replaced or removed meanwhile."""
    return open(os.fspath(path), mode, opener=_descriptor_of_existing)


def name_of(source: object) -> str:
    """Return what messages call a path or an open file."""
    if is_path(source):
        return "standard input" if source == "-" else os.fspath(source)
    try:
        return str(cast(IO[bytes], source).name)
    except AttributeError:  # a stream in memory
        return "the stream"


def suffix_of(path: PathLike) -> str:
    """The suffix that names the format: `.vec` for `a.vec.gz`."""
    name = _lowercase_name(path)
    if name.suffix in COMPRESSED_SUFFIXES:
        name = name.with_suffix("")
    return name.suffix


def _open_gzip(stream: IO[bytes], mode: str) -> IO[bytes]:
    """Intel's library reads twice as fast as zlib, and writes twenty times as fast for an eighth more bytes."""
    if sys.platform == "win32":
        import gzip
    else:
        from isal import igzip as gzip

    # Without a name and a time in the header, the same content gives the same file.
    return cast(IO[bytes], gzip.GzipFile("", mode, fileobj=stream, mtime=0))


def _open_zstd(stream: IO[bytes], mode: str) -> IO[bytes]:
    """Crawls are often packed with `zstd --long=31`, whose window is larger than the library accepts by default."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    if mode != "rb":
        return cast(IO[bytes], zstd.ZstdFile(stream, "wb"))
    window_limit = zstd.DecompressionParameter.window_log_max
    _, largest_window = window_limit.bounds()
    return cast(IO[bytes], zstd.ZstdFile(stream, "rb", options={window_limit: largest_window}))


def _compressor(path: PathLike) -> _Compressor:
    """The function that wraps a stream, given its mode, in the compression that the path's suffix names."""
    suffix = _lowercase_name(path).suffix
    if suffix == ".gz":
        return _open_gzip
    if suffix == ".bz2":
        import bz2

        return cast(_Compressor, bz2.open)
    if suffix == ".xz":
        import lzma

        return cast(_Compressor, lzma.open)
    if suffix == ".zst":
        return _open_zstd
    return require("lz4.frame", "lz4").open


def compress_block(data: bytes | memoryview, name: PathLike) -> bytes | memoryview:
    """Compress a piece of a file as its name says, if it says so.

    In each of these compressions, pieces that stand end to end make a valid file. So threads can share the work.
    """
    if not is_compressed(name):
        return data
    packed = io.BytesIO()
    with _compressor(name)(packed, "wb") as stream:
        stream.write(data)
    return packed.getvalue()


def innermost(error: BaseException) -> BaseException:
    """Network libraries wrap one error in another, and the innermost says what happened."""
    inner = error.__cause__ or error.__context__
    return innermost(inner) if inner else error


def _transfer_error(name: str, error: Exception) -> Exception:
    cause = innermost(error)
    return TransferError(f"{name} could not be transferred ({cause}); check the address and the connection")


def _compression_error(name: str, error: Exception) -> Exception:
    if isinstance(error, OSError) and (error.errno or isinstance(error, TransferError)):
        return error  # the disk or the network failed, not the data
    if isinstance(error, EOFError):
        return TruncatedError(f"{name} cannot be unpacked, because it is cut off; copy or download it again")
    return FormatError(f"{name} cannot be unpacked ({error}); check that it is whole, and that its suffix is right")


class _Explained(io.RawIOBase):
    """A library's stream, whose failures become errors that name the file.

    It can neither seek nor give a file descriptor, through which NumPy would write past the compression.
    """

    def __init__(self, stream: IO[bytes], name: str, explain: Callable[[str, Exception], Exception]) -> None:
        self.stream = stream
        self.name = name
        self.explain = explain

    def readable(self) -> bool:
        return self.stream.readable()

    def writable(self) -> bool:
        return self.stream.writable()

    def readall(self) -> bytes:
        return self._read(-1)

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer).cast("B")
        data = self._read(len(view))
        view[: len(data)] = data
        return len(data)

    def write(self, data: "ReadableBuffer") -> int:
        self.stream.write(data)
        return memoryview(data).nbytes

    def _read(self, size: int) -> bytes:
        try:
            return self.stream.read(size)
        except MemoryError:
            raise
        except Exception as error:  # each library has classes of its own
            raise self.explain(self.name, error) from error


def _open_remote(url: str, mode: str) -> IO[bytes]:
    import smart_open

    options = {"timeout": SECONDS_TO_WAIT_FOR_A_SERVER} if _is_http(url) else {}
    try:
        return smart_open.open(url, mode, compression="disable", transport_params=options)
    except (ImportError, NotImplementedError, FileNotFoundError):
        raise
    except Exception as error:  # each library has classes of its own
        raise _transfer_error(url, error) from error


def _buffered(stream: _Explained, mode: str) -> IO[bytes]:
    if mode == "rb":
        return io.BufferedReader(stream, BUFFER_BYTES)
    return io.BufferedWriter(stream, BUFFER_BYTES)


@contextmanager
def through_compression(stream: IO[bytes], mode: str, name: PathLike) -> Iterator[IO[bytes]]:
    """A stream that reads or writes an open one through the compression that the name says, if it says one."""
    if not is_compressed(name):
        yield stream
        return
    with (
        _compressor(name)(stream, mode) as packed,
        _buffered(_Explained(packed, name_of(name), _compression_error), mode) as unpacked,
    ):
        yield unpacked


@contextmanager
def _open(path: PathLike, mode: str, compress: bool) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        stream: IO[bytes]
        if is_remote(path):
            remote = stack.enter_context(_open_remote(os.fspath(path), mode))
            stream = stack.enter_context(_buffered(_Explained(remote, name_of(path), _transfer_error), mode))
        else:
            stream = stack.enter_context(open(os.path.expanduser(path), mode))
        if compress:
            stream = stack.enter_context(through_compression(stream, mode, path))
        yield stream


@contextmanager
def reading(source: PathLike | IO[bytes], unpack: bool = True) -> Iterator[IO[bytes]]:
    """A binary stream from a path, a URL, `-` or an open file, which is left open. It is unpacked unless told not."""
    if not isinstance(source, str | os.PathLike):
        yield source
    elif source == "-":
        yield sys.stdin.buffer
    else:
        with _open(source, "rb", unpack) as stream:
            yield stream


def _real_path(path: PathLike) -> Path:
    """`Path`'s own methods would raise RuntimeError for an unknown user's home, or for a loop of links."""
    return Path(os.path.realpath(os.path.expanduser(path)))


def _staging_ending(target: Path) -> str:
    """It is short whatever the file's name, and no pattern such as `*.jsonl` takes it for a finished file."""
    return f".{zlib.crc32(os.fsencode(target.name)):08x}.unfinished"


def _staging_path(target: Path) -> Path:
    return target.with_name(f".{os.urandom(_RANDOM_BYTES_IN_STAGING).hex()}{_staging_ending(target)}")


def remove_leftovers(paths: Iterable[PathLike]) -> None:
    """Remove what processes that were killed had begun to write in the place of these files."""
    targets = [_real_path(path) for path in paths]
    endings = {(target.parent, _staging_ending(target)) for target in targets}
    for folder in {target.parent for target in targets}:
        for staging in folder.glob(".*.unfinished"):
            if (folder, "".join(staging.suffixes)) in endings:
                staging.unlink(missing_ok=True)


def is_special(path: PathLike) -> bool:
    """Return whether this is a pipe, a device or a remote object, none of which can be replaced by renaming."""
    if is_remote(path):
        return True
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def check_writable(path: PathLike) -> None:
    """Raise now the error that writing there would raise, for want of a folder, a permission or a package."""
    if is_compressed(path):
        _compressor(path)
    if suffix_of(path) == ".parquet":
        require("pyarrow", "tables")
    if _is_http(path):
        raise ValueError(f"{os.fspath(path)} can only be read; write to a file, and upload that")
    if is_remote(path):
        from smart_open.transport import get_transport

        get_transport(urlsplit(os.fspath(path)).scheme)
    elif not is_special(path):
        _check_replaceable(path)
        if sys.platform == "win32" and is_local_file(path) and windows.is_held_by_another(_real_path(path)):
            raise PermissionError(errno.EACCES, "another program has it open; close it there", os.fspath(path))


def _check_replaceable(path: PathLike) -> None:
    target = _real_path(path)
    try:
        if target.is_dir():
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        if target.exists() and not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        staging = _staging_path(target)
        staging.touch(exist_ok=False)
        staging.unlink()
    except OSError as error:
        raise OSError(error.errno, f"cannot write there ({error.strerror})", os.fspath(path)) from None


def _put_in_place(staging: Path, target: Path) -> None:
    """If Windows keeps the old file for another program, the new one gets another name: it may hold hours of work."""
    if sys.platform != "win32":
        os.replace(staging, target)
        return
    try:
        windows.replace(staging, target)
    except PermissionError:
        names = (target.with_name(f"new{number}-{target.name}") for number in count(1))
        kept = next(name for name in names if not name.exists())
        staging.rename(kept)
        problem = f"another program has it open, so the new file was saved as {kept}"
        raise PermissionError(errno.EACCES, problem, os.fspath(target)) from None


@contextmanager
def _replacing(path: PathLike) -> Iterator[Path]:
    """A new file that takes the place and the permissions of `path` if all goes well, and is removed if not."""
    _check_replaceable(path)
    target = _real_path(path)
    staging = _staging_path(target)
    unfinished.add(staging)
    try:
        if target.exists():
            staging.touch(0o600, exist_ok=False)  # the old file may be private
            mode = target.stat().st_mode
        else:
            staging.touch(exist_ok=False)
            mode = staging.stat().st_mode
        yield staging
        if target.exists():  # a power cut must not cost both the old file and the new
            with open(staging, "r+b") as written:
                os.fsync(written)
        staging.chmod(mode)
        _put_in_place(staging, target)
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = os.fspath(path)
        raise
    finally:
        staging.unlink(missing_ok=True)
        unfinished.discard(staging)


@contextmanager
def writing(path: PathLike | IO[bytes], append: bool = False, compress: bool = True) -> Iterator[IO[bytes]]:
    """A binary stream whose content replaces the file only once it is complete.

    Without `compress`, the caller writes what `compress_block` gives.
    """
    if not isinstance(path, str | os.PathLike):
        yield path
        return
    if append or is_special(path):
        with _open(path, "ab" if append else "wb", compress) as stream:
            yield stream
        return
    with _replacing(path) as staging, ExitStack() as stack:
        # Emptying even this new file would make ext4 send it all to the disk while it is closed.
        stream = stack.enter_context(open_existing(staging, "wb"))
        if compress:
            stream = stack.enter_context(through_compression(stream, "wb", path))
        yield stream
