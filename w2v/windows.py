"""What only Windows needs: its size of memory, and replacing a file that is in use.

There, a file that Python's `open` holds can be neither renamed nor deleted. One that `open_movable` holds can be both.
A mapped file can never be replaced, so it is renamed instead, and deleted when its last user lets go of it.
"""

import errno
import os
import stat
import sys
import time
from contextlib import suppress
from pathlib import Path

SECONDS_BETWEEN_TRIES = (0.01, 0.03, 0.1, 0.3, 1.0)
"""Virus scanners and search indexers hold a file for a moment after it has been written."""
_GENERIC_READ = 0x80000000
_GENERIC_WRITE = 0x40000000
_SHARE_READ_WRITE_AND_DELETE = 7
_OPEN_EXISTING = 3

if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes import wintypes

    _kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel32.CreateFileW.restype = wintypes.HANDLE
    _INVALID_HANDLE = wintypes.HANDLE(-1).value

    class _MemoryStatus(ctypes.Structure):
        """MEMORYSTATUSEX."""

        _fields_ = (
            ("length", wintypes.DWORD),
            ("load", wintypes.DWORD),
            ("physical_bytes", ctypes.c_uint64),
            ("other_sizes", ctypes.c_uint64 * 6),
        )

    def physical_memory() -> int:
        """Return the bytes of memory that the machine has."""
        status = _MemoryStatus(length=ctypes.sizeof(_MemoryStatus))
        if not _kernel32.GlobalMemoryStatusEx(ctypes.byref(status)):
            raise ctypes.WinError(ctypes.get_last_error())
        return status.physical_bytes

    def open_movable(path: str, flags: int) -> int:
        """Open a file that exists, and let it be renamed or deleted meanwhile. This is an `opener` for `open`."""
        access = _GENERIC_READ
        if flags & (os.O_WRONLY | os.O_RDWR):
            access |= _GENERIC_WRITE
        handle = _kernel32.CreateFileW(
            path, wintypes.DWORD(access), _SHARE_READ_WRITE_AND_DELETE, None, _OPEN_EXISTING, 0, None
        )
        if handle == _INVALID_HANDLE:
            error = ctypes.WinError(ctypes.get_last_error())
            error.filename = path
            raise error
        return msvcrt.open_osfhandle(handle, os.O_NOINHERIT)

    def _replace_by_moving_aside(new: Path, target: Path) -> None:
        aside = new.with_suffix(".replaced")
        target.rename(aside)
        try:
            new.rename(target)
        except BaseException:
            aside.rename(target)
            raise
        with suppress(OSError):  # the new file is in its place, whatever becomes of the old
            os.close(os.open(aside, os.O_RDONLY | os.O_TEMPORARY))

    def replace(new: Path, target: Path) -> None:
        """Do what `os.replace` does, even if w2v has the target mapped. Raise PermissionError if another holds it."""
        for seconds in SECONDS_BETWEEN_TRIES:
            with suppress(PermissionError):
                return os.replace(new, target)
            with suppress(PermissionError, FileNotFoundError):
                return _replace_by_moving_aside(new, target)
            time.sleep(seconds)
        os.replace(new, target)

    def is_held_by_another(path: Path) -> bool:
        """Return whether a program, such as a spreadsheet, has a file open in a way that keeps it in its place."""
        for seconds in SECONDS_BETWEEN_TRIES:
            with suppress(PermissionError):
                path.rename(path)
                return False
            time.sleep(seconds)
        return True

    def is_broken_pipe(error: OSError) -> bool:
        """Return whether the reader of standard output has gone, which Windows reports as an invalid argument."""
        if error.errno != errno.EINVAL or error.filename or error.winerror:
            return False
        return stat.S_ISFIFO(os.fstat(1).st_mode)
