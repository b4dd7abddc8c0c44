"""Ending the command on Ctrl-C or SIGTERM."""

import os
import signal
import sys
import threading
import time
from types import FrameType
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from socket import socket

STOPPING_SIGNALS = [signal.SIGINT, signal.SIGTERM]
if sys.platform == "win32":
    STOPPING_SIGNALS.append(signal.SIGBREAK)  # Ctrl-Break
SECONDS_TO_UNWIND = 0.4


def exit_status(signal_number: int) -> int:
    """Return the status that shells give a process that this signal ended."""
    return 128 + signal_number


def _unwind(signal_number: int, _frame: FrameType | None) -> NoReturn:
    sys.exit(exit_status(signal_number))


def _remove_unfinished_files() -> None:
    # This thread must not import: the main thread may hold the import lock. If it has not, it has written nothing.
    files = sys.modules.get("w2v.files")
    if files is not None:
        for path in list(files.unfinished):
            path.unlink(missing_ok=True)


def _end_if_stuck(reader: "socket", _writer: "socket") -> None:
    """End the process soon after a signal. The main thread may be deep in a call that no exception reaches.

    The writing end is passed only so that it stays open.
    """
    signal_number = 0
    while signal_number not in STOPPING_SIGNALS:
        signal_number = reader.recv(1)[0]
    time.sleep(SECONDS_TO_UNWIND)
    try:
        _remove_unfinished_files()
    finally:
        os._exit(exit_status(signal_number))


def stop_promptly() -> None:
    """Make Ctrl-C and SIGTERM end the process within a second, with no traceback and no partial file."""
    from socket import socketpair  # here, so that `w2v --help` does not wait for it

    reader, writer = socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.fileno())
    threading.Thread(target=_end_if_stuck, args=(reader, writer), daemon=True).start()
    for signal_number in STOPPING_SIGNALS:
        if signal.getsignal(signal_number) != signal.SIG_IGN:
            signal.signal(signal_number, _unwind)
