"""The file that is written before it gets its name."""

from contextlib import contextmanager

from w2v import files


def test_it_is_not_emptied_when_it_is_opened(tmp_path, monkeypatch):
    """ext4 would send such a file to the disk while it is closed. A byte that outlasts the opening shows it."""
    replacing = files._replacing

    @contextmanager
    def replacing_with_a_mark(path):
        with replacing(path) as staging:
            staging.write_bytes(b"..!")
            yield staging

    monkeypatch.setattr(files, "_replacing", replacing_with_a_mark)
    with files.writing(tmp_path / "a") as stream:
        stream.write(b"ab")
    assert (tmp_path / "a").read_bytes() == b"ab!"
