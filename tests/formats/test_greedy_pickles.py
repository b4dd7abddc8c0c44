"""A small file in gensim's format cannot claim much memory or time."""

import io
import pickle

import pytest

from w2v import Word2Vec
from w2v.files import FormatError


def doubling_lists():
    """Eighty lists, each of which holds the last twice."""
    lists = []
    for _ in range(80):
        lists = [lists, lists]
    return pickle.dumps(lists)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(doubling_lists(), id="doubling lists"),
        pytest.param(b"\x80\x04]r\xff\xff\xff\x7f.", id="a far place in the memo"),
        pytest.param(b"\x80\x05\x96" + (1 << 40).to_bytes(8, "little"), id="a terabyte of bytes"),
    ],
)
def test_a_pickle_cannot_claim_memory_or_time(content):
    with pytest.raises(FormatError):
        Word2Vec.load(io.BytesIO(content))
