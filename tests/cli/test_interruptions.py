"""A command that is stopped, or cannot write, ends promptly and leaves no partial file."""

import os
import signal
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")

STUCK_WHILE_WRITING = """
import hashlib, sys
from w2v.cli import signals
from w2v.files import writing

signals.stop_promptly()
with writing(sys.argv[1]):
    print(flush=True)
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)
"""


def heed_ctrl_c():
    """A shell's background jobs ignore it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def limit_file_size():
    import resource

    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_training_quietly(number, text_file, tmp_path):
    command = [sys.executable, "-m", "w2v", "train", text_file, "-o", tmp_path / "a.vec", "--epochs", "100000000"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=heed_ctrl_c) as process:
        process.stderr.read(5)  # it has started
        process.send_signal(number)
        _, errors = process.communicate(timeout=60)
    assert b"Traceback" not in errors
    assert process.returncode == 128 + number
    assert not os.listdir(tmp_path)


def test_a_signal_ends_a_call_that_would_never_return(tmp_path):
    command = [sys.executable, "-c", STUCK_WHILE_WRITING, tmp_path / "a"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(0.2)
        process.terminate()
        assert process.wait(60) == 128 + signal.SIGTERM
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("name", ["a.vec", "a.w2v", "a.bin.gz"])
def test_a_full_disk_leaves_the_earlier_output(name, text_file, tmp_path):
    output = tmp_path / name
    output.write_text("earlier")
    command = [sys.executable, "-B", "-m", "w2v", "train", text_file, "-o", output, "--model", "cbow", "-q"]
    ended = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit_file_size)
    assert ended.stderr == f"w2v: error: {output}: File too large\n"
    assert output.read_text() == "earlier"
    assert os.listdir(tmp_path) == [name]
