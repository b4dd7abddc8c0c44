"""Ending the command on Ctrl-C or SIGTERM."""

import os
import signal
import socket
import sys
import threading
import time

SECONDS_TO_UNWIND = 0.4


def _watch(woken: socket.socket, _writer: socket.socket) -> None:
    """The main thread may be deep in a library's call, where no exception reaches it."""
    while (number := woken.recv(1)[0]) not in (signal.SIGINT, signal.SIGTERM):
        pass
    time.sleep(SECONDS_TO_UNWIND)
    try:
        for path in list(getattr(sys.modules.get("w2v.files"), "unfinished", ())):
            path.unlink(missing_ok=True)
    finally:
        os._exit(128 + number)


def stop_promptly() -> None:
    woken, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.fileno())
    threading.Thread(target=_watch, args=(woken, writer), daemon=True).start()
    for number in signal.SIGINT, signal.SIGTERM:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda caught, _frame: sys.exit(128 + caught))
