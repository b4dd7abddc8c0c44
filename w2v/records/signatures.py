"""Telling binary formats and JSON from the first bytes of a file."""

import codecs
import json
import re

ARROW_FILE = b"ARROW1\0\0"
RICH_TEXT = b"{\\rtf1"
_COLUMNAR = {
    "parquet": (b"PAR1\x15",),
    "arrow": (ARROW_FILE, b"\xff\xff\xff\xff"),
}
_COMPRESSED = {
    b"\x1f\x8b": ("gzip", ".gz"),
    b"BZh": ("bzip2", ".bz2"),
    b"\xfd7zXZ\0": ("xz", ".xz"),
    b"\x28\xb5\x2f\xfd": ("zstd", ".zst"),
    b"\x04\x22\x4d\x18": ("lz4", ".lz4"),
}
_PICTURE = "a picture, and not text; move it away from the files of text"
_CONTAINERS = {
    b"PK\x03\x04": "a zip archive, a Word document or a spreadsheet, and not text; unzip it, or save it as text or CSV",
    b"\xd0\xcf\x11\xe0": "a Word document or a spreadsheet, and not text; save it as plain text or CSV",
    b"%PDF-": "a PDF file, and not text; save its text as a .txt file first",
    b"\x89PNG": _PICTURE,
    b"\xff\xd8\xff": _PICTURE,  # JPEG
    b"II*\0": _PICTURE,  # TIFF, in each byte order
    b"MM\0*": _PICTURE,
}
_FIRST_FIELD = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_JSON_BYTES_TO_TRY = 1 << 16


def is_utf16(start: bytes) -> bool:
    """Return whether a file starts with the mark of UTF-16, as those of PowerShell's `>` do. UTF-8 never can."""
    return start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def from_utf16(start: bytes) -> bytes:
    """Return the first bytes of a file in UTF-8 if they are marked as UTF-16, and otherwise as they are."""
    if not is_utf16(start):
        return start
    return start.decode("utf-16", errors="ignore").encode()


def columnar_format(start: bytes) -> str | None:
    """Return "parquet" or "arrow" if a file starts as those do."""
    for name, signatures in _COLUMNAR.items():
        if start.startswith(signatures):
            return name
    return None


def describe_packing(start: bytes) -> str | None:
    """Say how a file that cannot be decoded is packed, and what to do about it; or return None if it is not."""
    for signature, description in _CONTAINERS.items():
        if start.startswith(signature):
            return f"this is {description}"
    for signature, (program, suffix) in _COMPRESSED.items():
        if start.startswith(signature):
            return (
                f"this is compressed with {program}; pipe it through `{program} -dc`, "
                f"or name a file that ends with {suffix}"
            )
    return None


def starts_like_json(start: bytes) -> bool:
    """Return whether a file starts with an object or a list of objects, and not with a sentence that quotes one."""
    if not _FIRST_FIELD.match(start):
        return False
    text = start[:_JSON_BYTES_TO_TRY].decode("utf-8-sig", errors="replace").lstrip()
    try:
        _, end = json.JSONDecoder(strict=False).raw_decode(text)
    except (ValueError, RecursionError):  # it is cut off by the sample's end, or damaged, or no JSON
        first_line, line_end, _ = text.partition("\n")
        return not line_end or first_line.rstrip().endswith(("{", "[", "}", "]", ","))
    rest_of_line = text[end:].partition("\n")[0].strip()
    return not rest_of_line or rest_of_line.lstrip(", ")[:1] in ("", "{")
