"""Fetching published files into a cache: checked, with a progress bar, and resumed if the connection breaks."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from w2v.files import BUFFER_BYTES, SECONDS_TO_WAIT_FOR_A_SERVER, TransferError, innermost
from w2v.progress import SECONDS_BETWEEN_LOG_LINES, SECONDS_BETWEEN_REDRAWS

CACHE_VARIABLE = "W2V_CACHE"
MIRROR_VARIABLE = "W2V_MIRROR"


@dataclass(frozen=True)
class Published:
    """A file on the web: its address, its size in bytes, and its checksum, as in `md5:0123...`."""

    url: str
    size: int
    checksum: str

    @property
    def name(self) -> str:
        """The file's name, also in the cache and on a mirror."""
        return self.url.rpartition("/")[2]

    def matches(self, path: Path) -> bool:
        """Return whether there is a whole copy of the file at this path."""
        if not path.is_file():
            return False
        algorithm, _, expected = self.checksum.partition(":")
        digest = hashlib.new(algorithm, usedforsecurity=False)
        with path.open("rb") as stream:
            while piece := stream.read(BUFFER_BYTES):
                digest.update(piece)
        return digest.hexdigest() == expected


def cache_folder() -> Path:
    """Return where downloads are kept: in `$W2V_CACHE`, or else with the user's other caches."""
    import platformdirs

    return Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("w2v")).expanduser()


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Make other processes wait while this one makes a file of the cache."""
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"):
        yield


def _address(file: Published) -> str:
    mirror = os.environ.get(MIRROR_VARIABLE)
    return f"{mirror.rstrip('/')}/{file.name}" if mirror else file.url


def _size_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _append_the_rest(file: Published, partial: Path, quiet: bool) -> None:
    """Ask for the bytes that the partial copy lacks. A server that sends the whole file instead replaces it."""
    import requests
    from tqdm import tqdm

    headers = {"Range": f"bytes={_size_of(partial)}-", "Accept-Encoding": "identity"}
    with requests.get(_address(file), headers=headers, stream=True, timeout=SECONDS_TO_WAIT_FOR_A_SERVER) as response:
        response.raise_for_status()
        mode = "ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb"
        pause = SECONDS_BETWEEN_REDRAWS if sys.stderr.isatty() else SECONDS_BETWEEN_LOG_LINES
        with (
            partial.open(mode) as stream,
            tqdm(
                desc=file.name,
                initial=stream.tell(),
                total=file.size,
                unit="B",
                unit_scale=True,
                mininterval=pause,
                disable=quiet,
            ) as bar,
        ):
            for piece in response.iter_content(BUFFER_BYTES):
                stream.write(piece)
                bar.update(len(piece))


def _complete(file: Published, partial: Path, quiet: bool) -> None:
    """Download the rest of a partial copy, trying again for as long as each try gets further."""
    import requests

    furthest = _size_of(partial)
    while furthest < file.size:
        try:
            _append_the_rest(file, partial, quiet)
            return
        except requests.RequestException as error:
            if _size_of(partial) <= furthest:
                raise TransferError(
                    f"{_address(file)} could not be downloaded ({innermost(error)}); try again, which goes on where "
                    f"this stopped, or put a copy of the file in {partial.parent}"
                ) from error
        furthest = _size_of(partial)


def fetch(file: Published, quiet: bool = False) -> Path:
    """Return the path of a checked copy of the file in the cache, which is downloaded if it is missing or damaged."""
    path = cache_folder() / file.name
    if file.matches(path):  # before the lock, so that a cache that is read-only serves too
        return path
    with sole_writer(path):
        if file.matches(path):
            return path
        partial = path.with_name(f"{file.name}.partial")
        _complete(file, partial, quiet)
        if not file.matches(partial):
            partial.unlink()
            raise TransferError(
                f"{_address(file)} does not have its published checksum, and was discarded; try again, and check "
                "whether a proxy answers in the server's place"
            )
        partial.replace(path)
    return path
