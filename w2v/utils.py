"""The parts of `gensim.utils` that word-embedding programs use."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from w2v.corpus.vocabulary import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP
from w2v.files import PathLike, writing

__all__ = [
    "RULE_DEFAULT",
    "RULE_DISCARD",
    "RULE_KEEP",
    "deaccent",
    "save_as_line_sentence",
    "simple_preprocess",
    "to_unicode",
    "tokenize",
]

_LETTERS = re.compile(r"[^\W\d]+")


def to_unicode(text: str | bytes, encoding: str = "utf8", errors: str = "strict") -> str:
    """Decode bytes, and return a string as it is.

    Parameters
    ----------
    text : str or bytes
        What to decode.
    encoding : str, default "utf8"
        The encoding of the bytes.
    errors : str, default "strict"
        What to do with bytes that are not valid in it, as for `bytes.decode`: "strict", "ignore" or "replace".

    Returns
    -------
    str

    Raises
    ------
    UnicodeDecodeError
        If `errors` is "strict" and the bytes are not valid.
    """
    if isinstance(text, str):
        return text
    return str(text, encoding, errors)


def deaccent(text: str | bytes) -> str:
    """Remove the accents and other combining marks from letters.

    Parameters
    ----------
    text : str or bytes
        The text. Bytes are taken for UTF-8.

    Returns
    -------
    str

    Examples
    --------
    >>> deaccent("crème brûlée")
    'creme brulee'
    """
    text = to_unicode(text)
    if text.isascii():
        return text
    decomposed = unicodedata.normalize("NFD", text)
    bare = "".join(character for character in decomposed if unicodedata.category(character) != "Mn")
    return unicodedata.normalize("NFC", bare)


def tokenize(
    text: str | bytes,
    lowercase: bool = False,
    deacc: bool = False,
    encoding: str = "utf8",
    errors: str = "strict",
    to_lower: bool = False,
    lower: bool = False,
) -> Iterator[str]:
    """Split a text into its runs of letters and underscores, leaving out digits and punctuation.

    Parameters
    ----------
    text : str or bytes
        The text.
    lowercase, to_lower, lower : bool, default False
        Three names for one option: whether to put the text in lower case.
    deacc : bool, default False
        Whether to remove accents.
    encoding, errors : str
        How to decode bytes, as for `to_unicode`.

    Returns
    -------
    iterator of str

    Examples
    --------
    >>> list(tokenize("It's 9 o'clock", lower=True))
    ['it', 's', 'o', 'clock']
    """
    text = to_unicode(text, encoding, errors)
    if lowercase or to_lower or lower:
        text = text.lower()
    if deacc:
        text = deaccent(text)
    return iter(_LETTERS.findall(text))


def simple_preprocess(doc: str | bytes, deacc: bool = False, min_len: int = 2, max_len: int = 15) -> list[str]:
    """Split a document into lower-case words, leaving out very short and very long ones.

    Parameters
    ----------
    doc : str or bytes
        The document. Bytes that are not valid UTF-8 are dropped.
    deacc : bool, default False
        Whether to remove accents.
    min_len, max_len : int, default 2 and 15
        The fewest and the most characters that a word may have.

    Returns
    -------
    list of str
        The tokens of `tokenize` that have such a length and do not start with an underscore.

    Examples
    --------
    >>> simple_preprocess("A café, 2 teas!", deacc=True)
    ['cafe', 'teas']
    """
    tokens = tokenize(doc, lower=True, deacc=deacc, errors="ignore")
    return [token for token in tokens if min_len <= len(token) <= max_len and token[0] != "_"]


def save_as_line_sentence(corpus: Iterable[Iterable[str]], filename: PathLike) -> None:
    """Write sentences to a file that `LineSentence` and `corpus_file` read: a line for each.

    Parameters
    ----------
    corpus : iterable of iterables of str
        The words of each sentence.
    filename : path
        Where to write UTF-8 text. A suffix such as `.gz` compresses it. An old file is replaced only at the end.

    Raises
    ------
    OSError
        If the file cannot be written.
    """
    with writing(filename) as stream:
        for sentence in corpus:
            line = " ".join(sentence) + "\n"
            stream.write(line.encode())
