"""Files on the Hugging Face Hub, named as `hf://owner/repo/file`. Its client keeps the cache and the user's token."""

import errno
import os
import re
from http import HTTPStatus
from typing import TypeGuard, TypeVar

from w2v.extras import require
from w2v.files import TransferError

Source = TypeVar("Source")

SCHEME = "hf://"
_ADDRESS = re.compile(
    r"hf://(?:(?P<type>dataset|space)s/)?(?P<repo>[^/@]+/[^/@]+)(?:@(?P<revision>[^/]+))?/(?P<file>.+)"
)
_NOT_FOUND = (HTTPStatus.NOT_FOUND, HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)  # a private one looks the same


def is_on_hub(source: object) -> TypeGuard[str]:
    """Return whether this is an `hf://` address."""
    return isinstance(source, str) and source.startswith(SCHEME)


def _download(address: str) -> str:
    from urllib.parse import unquote

    parts = _ADDRESS.fullmatch(address)
    if parts is None:
        raise ValueError(f"{address} names no file; write hf://owner/repo/file, or hf://owner/repo@revision/file")
    revision = unquote(parts["revision"] or "main")
    client = require("huggingface_hub", "hub")
    errors = require("huggingface_hub.errors", "hub")
    try:
        return os.fspath(
            client.hf_hub_download(parts["repo"], parts["file"], repo_type=parts["type"], revision=revision)
        )
    except ValueError as error:
        raise ValueError(f"{address} is not a valid address: {error}") from error
    except Exception as error:  # the client lets the errors of its HTTP library through
        answer = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else error
        if isinstance(answer, errors.HfHubHTTPError) and answer.response.status_code in _NOT_FOUND:
            problem = "the Hub has no such file, or it is private or gated and needs `hf auth login`"
            raise FileNotFoundError(errno.ENOENT, problem, address) from error
        raise TransferError(f"{address} could not be downloaded ({error})") from error


def fetched(source: Source) -> Source | str:
    """Return the path of a cached copy for an `hf://` address, and any other path or stream as it is."""
    return _download(source) if is_on_hub(source) else source
