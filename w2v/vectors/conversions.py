"""Handing vectors to other programs."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import numpy as np

from w2v.extras import require
from w2v.files import PathLike, writing
from w2v.formats import exports, word2vec
from w2v.formats.names import refuse_misleading_name
from w2v.vectors.comparisons import Comparisons
from w2v.vectors.keys import Key
from w2v.vectors.torch_layers import TorchLayer, check_mode, torch_embedding, torch_embedding_bag

if TYPE_CHECKING:
    import pandas


class _Export(NamedTuple):
    """How vectors are written for one kind of program."""

    write: Callable[..., None]
    content: str
    """What is written, for messages."""
    suffix: str | None
    """How the file's name should end. A folder has no suffix."""


EXPORTS = {
    "csv": _Export(exports.write_csv, "a CSV table", ".csv"),
    "projector": _Export(exports.write_projector, "the projector's files", None),
    "spacy": _Export(exports.write_spacy, "word2vec's text format", ".vec"),
    "numpy": _Export(exports.write_numpy, "a NumPy archive", ".npz"),
    "pandas": _Export(exports.write_parquet, "a Parquet table", ".parquet"),
}


def _rows_to_write(keys: list[Key], values: np.ndarray | None) -> np.ndarray:
    """Return the rows that have a key, by descending value. Those with equal values keep their order."""
    rows = np.arange(len(keys))
    if None in keys:  # rows that were preallocated and never filled
        rows = np.flatnonzero([key is not None for key in keys])
    if values is None or not (values[1:] > values[:-1]).any():
        return rows
    # The values may be strings or unsigned, so they are sorted backwards instead of being negated.
    backwards = rows[::-1]
    ascending = backwards[np.argsort(values[backwards], kind="stable")]
    return ascending[::-1]


class Conversions(Comparisons):
    """The part of `KeyedVectors` that writes other programs' files and makes their objects."""

    def save_word2vec_format(
        self,
        fname: PathLike | IO[bytes],
        fvocab: PathLike | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        """Write the keys and vectors in word2vec's text or binary format.

        Parameters
        ----------
        fname : path or binary stream
            Where to write.
        fvocab : path, optional
            A second file, for each key with its `sort_attr`.
        binary : bool, default False
            Write the numbers as float32 instead of as text.
        total_vec : int, optional
            The number of vectors for the header, if more are to be appended.
        write_header : bool, default True
            Start with the number of vectors and their dimension. Text without this line is GloVe's format.
        prefix : str, default ""
            What to put before each key.
        append : bool, default False
            Add to the ends of the files.
        sort_attr : str, default "count"
            If the keys have this attribute, those with its highest values come first.

        Raises
        ------
        ValueError
            If a key or a vector could not be read back, or `fvocab` is given and the keys lack `sort_attr`.
        """
        wv = self.snapshot()
        values = wv.expandos.get(sort_attr)
        if values is None and fvocab is not None:
            raise ValueError(f"cannot write a vocabulary file, because the keys have no attribute {sort_attr!r}")
        keys = wv.index_to_key
        vectors = wv.vectors
        rows = _rows_to_write(keys, values)
        if not np.array_equal(rows, np.arange(len(keys))):
            keys = [keys[row] for row in rows.tolist()]
            vectors = vectors[rows]
        with ExitStack() as stack:  # neither file is replaced unless both can be written
            if fvocab is not None and values is not None:
                vocabulary_file = stack.enter_context(writing(fvocab, append))
                word2vec.write_counts(vocabulary_file, keys, values[rows].tolist(), prefix)
            word2vec.write_vectors(
                fname,
                keys,
                vectors,
                binary=binary,
                header=write_header,
                promised=total_vec,
                prefix=prefix,
                append=append,
            )

    def export(self, target: PathLike | IO[bytes], consumer: str) -> None:
        """Write the vectors for another program.

        Parameters
        ----------
        target : path or binary stream
            The file to write or, for the projector, the folder.
        consumer : {"csv", "projector", "spacy", "numpy", "pandas"}
            A spreadsheet or R, TensorBoard's projector, `spacy init vectors`, `numpy.load` or `pandas.read_parquet`.

        Raises
        ------
        ValueError
            If the consumer is unknown or could not tell two keys apart, or if the name has another format's suffix.
        """
        if consumer not in EXPORTS:
            raise ValueError(f"vectors are exported for one of {', '.join(EXPORTS)}, not {consumer!r}")
        write, content, suffix = EXPORTS[consumer]
        if suffix is not None:
            remedy = f"end the name with {suffix}, or export for another of {', '.join(EXPORTS)}"
            refuse_misleading_name(target, content, remedy, [suffix])
        wv = self.snapshot()
        write(target, wv.index_to_key, wv.vectors)

    def to_pandas(self) -> "pandas.DataFrame":
        """Return a DataFrame of a copy of the vectors, with the keys as its index."""
        pandas = require("pandas", "export")
        wv = self.snapshot()
        # pandas keeps strings in Arrow, which holds only valid UTF-8.
        dtype = None if all(map(exports.is_valid_text, wv.index_to_key)) else object
        index = pandas.Index(wv.index_to_key, dtype=dtype, name="key", tupleize_cols=False)
        return pandas.DataFrame(np.array(wv.vectors), index)

    def to_spacy(self, language: str = "en") -> Any:  # naming its class would have type checkers read all of spaCy
        """Return a blank spaCy pipeline, a `spacy.Language`, with a copy of these vectors.

        Parameters
        ----------
        language : str, default "en"
            The code of the pipeline's language.
        """
        wv = self.snapshot()
        nlp = require("spacy", "spacy").blank(language)
        hashes = [nlp.vocab.strings.add(name) for name in exports.text_keys(wv.index_to_key)]
        vectors_class = require("spacy.vectors", "spacy").Vectors
        nlp.vocab.vectors = vectors_class(strings=nlp.vocab.strings, data=np.array(wv.vectors, np.float32), keys=hashes)
        return nlp

    def to_torch(self, mode: str | None = None, freeze: bool = True) -> TorchLayer:
        """Return a PyTorch layer over a copy of the vectors, whose ids are the rows of `index_to_key`.

        Parameters
        ----------
        mode : {"sum", "mean", "max"}, optional
            Return an `EmbeddingBag` that pools in this way, instead of an `Embedding`.
        freeze : bool, default True
            Whether the layer's weights are left out of training.
        """
        weight = np.asarray(self.settled().vectors)
        if not mode:
            return torch_embedding(weight, None, freeze)
        check_mode(mode)
        return torch_embedding_bag(weight, None, freeze, mode, include_last_offset=False)
