"""One copy of a large file in memory, which all of a user's processes map.

To map the file itself would tie the processes to it. `cp new.bin model.bin` writes into the same file, so they would
first be killed for reading past its end, and later read a mixture of two models. On a network file system, even a
rename from another machine kills them. So the first process copies the file into one of Linux's memory files, and
seals that against change. Later ones open it through /proc. The system frees it when the last of them has ended.

A small list in the temporary folder says which processes hold a copy.
"""

import ctypes
import hashlib
import logging
import mmap
import os
import sys
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

import numpy as np

from w2v.files import PathLike, is_plain_file

LEAST_SHARED_BYTES = 1 << 24
_START_BYTES = 64
_NAME_PREFIX = "w2v-"

logger = logging.getLogger(__name__)


def shared_content(path: PathLike, padding_for: Callable[[bytes, int], int]) -> np.ndarray | None:
    """Return a file's bytes in memory that processes share until one writes to it.

    Return None if the file is small, compressed or remote, or the system offers no such memory. `padding_for` is
    given the file's first bytes and its size, and says how far into a page of memory the bytes should start.
    """
    if sys.platform != "linux" or not is_plain_file(path):
        return None
    with open(os.path.expanduser(path), "rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size < LEAST_SHARED_BYTES:
            return None
        padding = padding_for(os.pread(file.fileno(), _START_BYTES, 0), size)
        try:
            mapping = _map_copy(file.fileno(), padding)
        except OSError as error:  # a sandbox may lack /proc, memory files or a temporary folder
            logger.warning("%s cannot be shared between processes, so each will hold a copy: %s", path, error)
            return None
    return np.frombuffer(mapping, np.uint8, offset=padding)


if sys.platform == "linux":
    import fcntl

    # Linux's own numbers. A Python that was built for old systems, as conda's is, lacks them and `os.memfd_create`.
    _MEMORY_FILE_FLAGS = 0b11  # MFD_CLOEXEC and MFD_ALLOW_SEALING
    _F_ADD_SEALS = 1033
    _SEALS = 0b1111  # F_SEAL_SEAL, F_SEAL_SHRINK, F_SEAL_GROW and F_SEAL_WRITE

    def _new_memory_file(name: str) -> int:
        try:
            descriptor = ctypes.CDLL(None, use_errno=True).memfd_create(name.encode(), _MEMORY_FILE_FLAGS)
        except AttributeError:
            raise OSError("the system's C library has no memory files") from None
        if descriptor < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        return descriptor

    def _name_of_copy(file: int, padding: int) -> str:
        """It changes whenever the file is written or replaced."""
        status = os.fstat(file)
        identity = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        return _NAME_PREFIX + hashlib.sha256(repr((identity, padding)).encode()).hexdigest()

    def _name_behind(link: str) -> str:
        """Return the name of the memory file that a link in /proc leads to, or something else if it has gone."""
        try:
            return os.readlink(link).removeprefix("/memfd:").removesuffix(" (deleted)")
        except OSError:
            return ""

    @contextmanager
    def _list_of_holders() -> Iterator[IO[str]]:
        """Open the list and lock it, so that of workers that start together only one makes a copy."""
        path = os.path.join(tempfile.gettempdir(), f"w2v-shared-models-{os.geteuid()}")
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        with open(descriptor, "r+", encoding="ascii", errors="ignore") as holders:
            status = os.fstat(descriptor)
            if status.st_uid != os.geteuid() or status.st_nlink != 1:
                raise PermissionError(f"{path} was not made by this user")
            fcntl.flock(holders, fcntl.LOCK_EX)
            try:
                yield holders
                holders.flush()
            finally:
                fcntl.flock(holders, fcntl.LOCK_UN)  # closing would leave it with any child that was forked meanwhile

    def _open_copy(links: list[str], name: str) -> int | None:
        for link in links:
            if _name_behind(link) != name:
                continue
            with suppress(OSError):  # its process may just have ended, and another have taken its number
                copy = os.open(link, os.O_RDONLY | os.O_NONBLOCK)
                if _name_behind(f"/proc/self/fd/{copy}") == name and os.fstat(copy).st_uid == os.geteuid():
                    return copy
                os.close(copy)
        return None

    def _new_copy(file: int, padding: int, name: str) -> int:
        copy = _new_memory_file(name)
        try:
            os.write(copy, bytes(padding))
            while os.sendfile(copy, file, None, 1 << 30):
                pass
            if _name_of_copy(file, padding) != name:
                raise OSError("it changed while it was being read")
            fcntl.fcntl(copy, _F_ADD_SEALS, _SEALS)
        except BaseException:
            os.close(copy)
            raise
        return copy

    def _map_copy(file: int, padding: int) -> mmap.mmap:
        name = _name_of_copy(file, padding)
        with _list_of_holders() as holders:
            links = [link for link in holders.read().split() if _name_behind(link).startswith(_NAME_PREFIX)]
            copy = _open_copy(links, name)
            if copy is None:
                copy = _new_copy(file, padding, name)
            try:
                mapping = mmap.mmap(copy, 0, access=mmap.ACCESS_COPY)
            except BaseException:
                os.close(copy)
                raise
            weakref.finalize(mapping, os.close, copy)
            holders.seek(0)
            holders.truncate()
            holders.write("\n".join({*links, f"/proc/{os.readlink('/proc/self')}/fd/{copy}"}))
        return mapping
