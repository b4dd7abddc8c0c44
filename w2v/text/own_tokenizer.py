"""A tokeniser that the user brings. A file keeps its name and a digest of what it does, and never its code."""

import hashlib
import os
import pkgutil
import sys
from collections.abc import Callable, Iterable
from functools import lru_cache

Tokenizer = Callable[[str], Iterable[str]]

ENVIRONMENT_VARIABLE = "W2V_TOKENIZER"
DIGEST_BYTES = 8
# Saved digests are of these texts, so they can never change.
TRIAL_TEXTS = (
    "Dr. O'Neil's well-known dogs weren't running in New York (U.S.A.), were they?! It's 3.50 at 12:30; a_b c/d e|f",
    "Mail bob@example.com or @Bob: see https://example.com/a-b?c=1 #Tag :-) 👍🏽 <b>x</b> getValue(x+1) ACGTTGCA",
    "L'homme qu'il a vu aujourd'hui. Die Straßenbahnhaltestelle. ΛΌΓΟΣ. Привет, мир. İstanbul'da.",
    "我们今天在北京大学的图书馆学习自然语言处理。私は昨日東京で新しい本を買いました。나는 학교에 갑니다.",
    "ผมชอบกินข้าวผัดที่ร้านอาหาร यह एक परीक्षण है। ذهب الولد إلى المدرسة. བོད་སྐད་ཡག་པོ་འདུག",
)


def tokens_of(tokenizer: Tokenizer, text: str) -> list[str]:
    """Return the tokens of a text. White space inside one becomes an underscore, and a blank one is left out."""
    tokens = tokenizer(text)
    if isinstance(tokens, str) or not isinstance(tokens, Iterable):
        raise TypeError(f"the tokeniser must return a list of strings, but it returned {tokens!r:.60}")
    kept = []
    for token in tokens:
        if not isinstance(token, str):
            raise TypeError(f"the tokeniser must return strings, but it returned a {type(token).__name__}")
        if token.strip():
            kept.append("_".join(token.split()))
    return kept


def checked_digest(tokenizer: Tokenizer, expected: str | None) -> str:
    """Return a digest of what a tokeniser makes of the trial texts. Raise ValueError if it is not the one expected."""
    results: list[list[str] | None] = []
    for text in TRIAL_TEXTS:
        try:
            results.append(tokens_of(tokenizer, text))
        except Exception:  # a tokeniser for formulas, say, may refuse prose in any way
            results.append(None)
    digest = hashlib.blake2b(ascii(results).encode(), digest_size=DIGEST_BYTES).hexdigest()
    if expected not in (None, digest):
        raise ValueError(
            "this tokeniser splits text otherwise than the one that made the model's words; "
            "give that one, with the same version and dictionary"
        )
    return digest


def import_tokenizer(name: str) -> Tokenizer:
    """Import what the user names as `module:function`. The module may also be in the current folder.

    This runs code, so the name must never come from a file.
    """
    sys.path.append(os.getcwd())
    try:
        tokenizer = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"the tokeniser {name!r} cannot be imported ({error}); name it as module:function") from None
    finally:
        sys.path.remove(os.getcwd())
    if not callable(tokenizer):
        raise ValueError(f"the tokeniser {name!r} is not a function; name it as module:function")
    return tokenizer


def tokenizer_of_saved(name: str, digest: str | None) -> Tokenizer:
    """Return the tokeniser that the user's environment names, for a loaded model that has only a name and a digest."""
    chosen = os.environ.get(ENVIRONMENT_VARIABLE)
    if not chosen:
        raise ValueError(
            f"this model's words were made by the tokeniser {name!r:.80}, which its file does not hold. If you trust "
            f"that code, set the environment variable {ENVIRONMENT_VARIABLE} to its module:function, or in Python "
            "assign preparation.with_tokenizer(function) to the model's preparation"
        )
    return _checked_import(chosen, digest)


@lru_cache(maxsize=4)
def _checked_import(name: str, digest: str | None) -> Tokenizer:
    tokenizer = import_tokenizer(name)
    checked_digest(tokenizer, digest)
    return tokenizer
