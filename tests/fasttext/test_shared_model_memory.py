"""Processes that load one large file share one copy of it, which nothing done to the file disturbs."""

import gc
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

import w2v.fasttext as fasttext
from w2v.formats import shared_copies

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has memory files")

# It first takes away what conda's builds of Python lack.
LIST_COPIES = """
import fcntl, os
for module in fcntl, os:
    for name in dir(module):
        if "SEAL" in name or "MFD_" in name or name == "memfd_create":
            delattr(module, name)
import sys, w2v.fasttext, w2v.formats.shared_copies
w2v.formats.shared_copies.LEAST_SHARED_BYTES = 0
model = w2v.fasttext.load_model(sys.argv[1])
print(model.predict("oak")[0][0], *{line.split()[4] for line in open("/proc/self/maps") if "memfd:w2v-" in line})
"""


def mapped_copies():
    """Return the inodes of the memory files that this process maps."""
    gc.collect()
    return {line.split()[4] for line in Path("/proc/self/maps").read_text().splitlines() if "memfd:w2v-" in line}


@pytest.fixture(autouse=True)
def small_files_are_shared(monkeypatch, tmp_path):
    monkeypatch.setattr(shared_copies, "LEAST_SHARED_BYTES", 0)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def saved(path, first, second):
    text = path.with_suffix(".txt")
    text.write_text(f"__label__{first} oak\n__label__{second} cod\n" * 20)
    fasttext.train_supervised(text, dim=16, wordNgrams=2, bucket=500, lr=1, thread=1, verbose=0).save_model(path)
    return path


@pytest.mark.parametrize("name", ["model.bin", "model.w2v"])
def test_another_process_maps_the_same_copy_until_none_needs_it(name, tmp_path):
    path = saved(tmp_path / name, "tree", "fish")
    others = mapped_copies()
    model = fasttext.load_model(path)
    if path.suffix == ".bin":
        assert model.inner.inputs_.ctypes.data % 64 == 0
    printed = subprocess.check_output([sys.executable, "-c", LIST_COPIES, path], text=True)
    assert printed.split() == ["__label__tree", *(mapped_copies() - others)]
    assert len(mapped_copies() - others) == 1
    del model
    assert mapped_copies() == others


@pytest.mark.parametrize(
    "replace", [shutil.copyfile, os.replace, lambda new, old: fasttext.load_model(new).save_model(old)]
)
def test_replacing_the_file_disturbs_nobody(replace, tmp_path):
    path = saved(tmp_path / "model.bin", "tree", "fish")
    model = fasttext.load_model(path)
    replace(saved(tmp_path / "new.bin", "fish", "tree"), path)
    assert fasttext.load_model(path).predict("oak")[0] == ("__label__fish",)
    path.write_bytes(b"")
    assert model.predict("oak")[0] == ("__label__tree",)


def test_an_edit_stays_in_its_own_model(tmp_path):
    path = saved(tmp_path / "model.bin", "tree", "fish")
    edited = fasttext.load_model(path)
    other = fasttext.load_model(path)
    edited.inner.inputs_ *= -1
    assert edited.predict("oak")[0] == ("__label__fish",)
    assert np.array_equal(other.get_input_matrix(), -edited.get_input_matrix())


def test_without_a_temporary_folder_the_file_is_read(tmp_path, monkeypatch, caplog):
    path = saved(tmp_path / "model.bin", "tree", "fish")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert fasttext.load_model(path).predict("oak")[0] == ("__label__tree",)
    assert "cannot be shared" in caplog.text
