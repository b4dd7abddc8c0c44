"""Files for other programs."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np

from w2v.files import PathLike, writing
from w2v.formats.word2vec import check_finite, number_lines
from w2v.text.words import visible

PROJECTOR_FILES = "vectors.tsv", "metadata.tsv", "projector_config.pbtxt"
_PROJECTOR_CONFIG = (
    b'embeddings {\n  tensor_name: "w2v"\n  tensor_path: "vectors.tsv"\n  metadata_path: "metadata.tsv"\n}\n'
)
BLOCK_ROWS = 4096


def write_projector(folder: PathLike, keys: Sequence[Any], vectors: Any) -> None:
    """For `tensorboard --logdir FOLDER`. A single column of labels has no header, and no label may be blank."""
    Path(folder).expanduser().mkdir(exist_ok=True)
    with ExitStack() as stack:
        numbers, labels, config = (stack.enter_context(writing(Path(folder) / name)) for name in PROJECTOR_FILES)
        for start in range(0, len(keys), BLOCK_ROWS):
            names, rows = (
                keys[start : start + BLOCK_ROWS],
                np.ascontiguousarray(vectors[start : start + BLOCK_ROWS], np.float32),
            )
            check_finite(names, rows)
            numbers.write(number_lines(rows).replace(b" ", b"\t"))
            labels.write(
                "".join(f"{visible(name) if visible(name).strip() else repr(name)}\n" for name in names).encode()
            )
        config.write(_PROJECTOR_CONFIG)


def write_numpy(target: PathLike | IO[bytes], keys: Sequence[Any], vectors: Any) -> None:
    """An .npz archive of `keys` and `vectors`, which opens without pickle."""
    integers = all(isinstance(key, int) and abs(key) < 2**63 for key in keys)
    names = np.array(keys if integers else list(map(str, keys)))
    if not integers and len(set(names.tolist())) < len(keys):
        raise ValueError("some keys would be equal as NumPy strings; rename them, or save as .w2v")
    with writing(target) as stream:
        np.savez(stream, keys=names, vectors=np.asarray(vectors))
