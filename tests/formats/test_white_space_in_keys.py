"""word2vec's formats end a key at white space, so some keys cannot be written in them."""

import os

import numpy as np
import pytest

import w2v


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("key", ["new york", "a\nb", "a\rb", "route 66", " a", "", "a\tb", "a\xa0b", "a\u2028b"])
def test_a_key_comes_back_or_is_refused_by_name(key, binary, tmp_path):
    vectors = w2v.KeyedVectors.from_arrays(["first", key], np.eye(2, dtype=np.float32))
    try:
        vectors.save_word2vec_format(tmp_path / "a", binary=binary)
    except ValueError as error:
        assert repr(key) in str(error)
        assert not os.listdir(tmp_path)
    else:
        assert w2v.load(tmp_path / "a").index_to_key == ["first", key]
