"""The advice for a feature whose extra is missing."""

import json

import pytest

from w2v.extras import require

FROM_GIT = {"url": "https://example.org/w2v.git", "vcs_info": {"vcs": "git", "commit_id": "56f5f4c"}}
FROM_A_CLONE = {"url": "file:///home/ann/w2v", "dir_info": {}}


@pytest.mark.parametrize(
    ("origin", "advice"),
    [
        (FROM_GIT, 'run pip install "w2v[tune] @ git+https://example.org/w2v.git@56f5f4c"'),
        (FROM_A_CLONE, 'in a clone of w2v, run pip install ".[tune]"'),
        (None, 'in a clone of w2v, run pip install ".[tune]"'),
    ],
)
def test_the_advice_fits_the_way_that_w2v_was_installed(origin, advice, tmp_path, monkeypatch):
    record = tmp_path / "w2v-0.1.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: w2v\nVersion: 0.1.0\n", encoding="utf-8")
    if origin:
        (record / "direct_url.json").write_text(json.dumps(origin), encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ImportError) as caught:
        require("no_such_module", "tune")
    assert str(caught.value) == f"this needs no_such_module, which comes with w2v's tune extra: {advice}"
