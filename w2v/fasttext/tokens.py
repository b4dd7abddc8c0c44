"""Text on its way into the `fasttext` package's interface, and words on their way out."""

import re

from w2v.corpus.fasttext_lines import as_bytes, as_text, break_at_end_tokens
from w2v.corpus.subwords import END_OF_LINE

Text = str | bytes
BOW = "<"
EOW = ">"
EOS = END_OF_LINE
_LINE_FEED = ord("\n")
_TOKEN = re.compile(r"[^ \t-\r\0]+|\n")


def tokenize(text: Text) -> list[str]:
    """Split text into the tokens that fastText sees.

    Parameters
    ----------
    text : str or bytes
        It is split at ASCII white space. A line break is the token `</s>`.
    """
    return [END_OF_LINE if token == "\n" else token for token in _TOKEN.findall(as_text(text))]


def first_line(text: Text) -> bytes:
    """Return the text up to and with its first line break, as which a literal `</s>` counts."""
    line, line_break, _ = break_at_end_tokens(as_bytes(text)).partition(b"\n")
    return line + line_break


def one_line(text: Text) -> bytes:
    """Return the text with a line break after it. One inside it is an error."""
    line = as_bytes(text)
    if _LINE_FEED in line:
        raise ValueError("predict processes one line at a time (remove '\\n')")
    return line + b"\n"


def decoded(words: list[str], on_unicode_error: str) -> list[str]:
    """Return the words with any bytes that are not UTF-8 treated as `bytes.decode` would under this handler."""
    if "".join(words).isascii():
        return list(words)
    return [as_bytes(word).decode(errors=on_unicode_error) for word in words]
