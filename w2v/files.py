"""Opening files: compressed or remote for reading, and all-or-nothing for writing."""

import errno
import lzma
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

PathLike = str | os.PathLike[str]
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".lz4")
unfinished: set[Path] = set()
"""The files that are being written, for a program that must leave without unwinding."""


class FormatError(ValueError):
    """A file does not hold what it should."""


class TruncatedError(FormatError, EOFError):
    """A file ends too soon."""


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def names_files(source: object) -> bool:
    """A path, or a list of `Path`s. A list of strings could as well be texts."""
    return is_path(source) or (
        isinstance(source, list | tuple) and len(source) > 0 and isinstance(source[0], os.PathLike)
    )


def is_remote(path: PathLike) -> bool:
    return "://" in os.fspath(path)


def is_compressed(path: PathLike) -> bool:
    return os.fspath(path).lower().endswith(COMPRESSED_SUFFIXES)


def is_plain_file(source: Any) -> bool:
    """Whether this names a local, uncompressed file, which can be measured, mapped and read twice."""
    return is_path(source) and os.path.isfile(os.path.expanduser(source)) and not is_compressed(source)


def name_of(source: Any) -> str:
    if is_path(source):
        return "standard input" if source == "-" else os.fspath(source)
    return str(getattr(source, "name", "the stream"))


def suffix_of(path: PathLike) -> str:
    """The suffix that names the format: `.vec` for `a.vec.gz`."""
    name = Path(os.fspath(path).lower())
    return (name.with_suffix("") if name.suffix in COMPRESSED_SUFFIXES else name).suffix


def _open(path: PathLike, mode: str) -> IO[bytes]:
    if not is_remote(path) and not is_compressed(path):
        return open(os.path.expanduser(path), mode)  # importing smart_open takes longer than reading most files
    import smart_open

    return smart_open.open(os.fspath(path), mode)


@contextmanager
def reading(source: PathLike | IO[bytes]) -> Iterator[IO[bytes]]:
    """A binary stream from a path, a URL, `-` or an open file, which is left open."""
    if isinstance(source, str | os.PathLike):
        opened = nullcontext(sys.stdin.buffer) if source == "-" else _open(source, "rb")
    else:
        opened = nullcontext(source)
    with opened as stream:
        try:
            yield stream
        except FormatError:
            raise
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            if getattr(error, "errno", None):
                raise
            kind = TruncatedError if isinstance(error, EOFError) else FormatError
            raise kind(f"{name_of(source)} cannot be unpacked ({error}); check that it is whole") from error


def _staging_path(target: Path) -> Path:
    return target.with_name(f".{os.urandom(6).hex()}.{target.name[-50:]}")  # the suffix selects the compression


def is_special(path: PathLike) -> bool:
    """Pipes, devices and remote objects cannot be replaced by renaming."""
    return is_remote(path) or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path))


def check_writable(path: PathLike) -> None:
    """Raise now the error that writing there would raise."""
    if is_special(path):
        return
    target = Path(path).expanduser().resolve()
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


@contextmanager
def _replacing(path: PathLike) -> Iterator[Path]:
    """A new file that takes the place and the permissions of `path` if all goes well, and is removed if not."""
    check_writable(path)
    target = Path(path).expanduser().resolve()
    staging = _staging_path(target.with_name(Path(path).name))
    unfinished.add(staging)
    try:
        staging.touch(0o600 if target.exists() else 0o666, exist_ok=False)
        mode = (target if target.exists() else staging).stat().st_mode
        yield staging
        if target.exists():  # a power cut must not cost both the old file and the new
            with open(staging, "r+b") as written:
                os.fsync(written)
        staging.chmod(mode)
        os.replace(staging, target)
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = os.fspath(path)
        raise
    finally:
        staging.unlink(missing_ok=True)
        unfinished.discard(staging)


@contextmanager
def writing(path: PathLike | IO[bytes], append: bool = False) -> Iterator[IO[bytes]]:
    """A binary stream whose content replaces the file only once it is complete."""
    if not isinstance(path, str | os.PathLike):
        yield path
        return
    if append or is_special(path):
        with _open(path, "ab" if append else "wb") as stream:
            yield stream
        return
    with _replacing(path) as staging, _open(staging, "wb") as stream:
        yield stream
