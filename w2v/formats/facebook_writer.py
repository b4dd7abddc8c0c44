"""Writing fastText's files."""

from typing import IO

import numpy as np

from w2v.files import PathLike, writing
from w2v.formats import facebook_layout as layout
from w2v.formats.facebook_layout import BLOCK_ROWS, Arguments, File, FileMatrix, shape_of
from w2v.formats.native import Saved
from w2v.threads import available_cores, map_in_order

MAX_CODES = 2**31 - 1
THREADS_MAKING_ROWS = 2  # they keep ahead of the one that writes
_LOSS_NUMBERS = {name: number for number, name in layout.LOSSES.items()}
_MODEL_NUMBERS = {name: number for number, name in layout.MODELS.items()}


def _write_floats(stream: IO[bytes], values: np.ndarray) -> None:
    if not np.isfinite(values).all():
        raise ValueError("cannot save a model that is not finite; if training diverged, lower the rate")
    stream.write(np.ascontiguousarray(values, "<f4").ravel().view(np.uint8).data)


def _write_centroids(stream: IO[bytes], centroids: np.ndarray, dim: int) -> None:
    n_slices, _, width = centroids.shape
    last_width = dim - (n_slices - 1) * width
    stream.write(layout.SLICES.pack(dim, n_slices, width, last_width))
    _write_floats(stream, centroids[:-1])
    _write_floats(stream, centroids[-1, :, :last_width])


def _write_quantised(stream: IO[bytes], matrix: Saved) -> None:
    codes = matrix.state["codes"]
    norms = matrix.state.get("norms")
    if codes.size > MAX_CODES:
        raise ValueError("fastText's format holds under 2 GiB of codes; quantise with a cutoff or a larger dsub")
    stream.write(layout.FLAG.pack(norms is not None))
    stream.write(layout.SHAPE.pack(*shape_of(matrix)))
    stream.write(layout.CODE_COUNT.pack(codes.size))
    stream.write(codes.tobytes())
    _write_centroids(stream, matrix.state["centroids"], matrix.state["dim"])
    if norms is not None:
        stream.write(matrix.state["norm_codes"].tobytes())
        _write_centroids(stream, norms.reshape(1, -1, 1), 1)


def _write_matrix(stream: IO[bytes], matrix: FileMatrix) -> None:
    quantised = isinstance(matrix, Saved)
    stream.write(layout.FLAG.pack(quantised))
    if quantised:
        _write_quantised(stream, matrix)
        return
    n_rows, dim = matrix.shape
    stream.write(layout.SHAPE.pack(n_rows, dim))
    blocks = (np.arange(start, min(start + BLOCK_ROWS, n_rows)) for start in range(0, n_rows, BLOCK_ROWS))
    for values in map_in_order(lambda rows: matrix[rows], blocks, min(available_cores(), THREADS_MAKING_ROWS)):
        _write_floats(stream, values)


def check_keys(keys: list[bytes]) -> None:
    """Raise ValueError, naming the key, if a fastText file could not hold one."""
    for key in keys:
        if b"\0" in key:
            raise ValueError(f"the key {key!r} cannot be written to a fastText file, where a zero byte ends a key")


def cannot_hold_preparation() -> ValueError:
    """Return the error for a classifier that prepares its texts."""
    return ValueError(
        "fastText's files cannot hold the preparation that this classifier applies to its texts; "
        "save it as .w2v, or set its preparation to None and prepare the texts yourself"
    )


def _check_representable(file: File, keys: list[bytes]) -> None:
    check_keys(keys)
    inputs_quantised = isinstance(file.inputs, Saved)
    if file.buckets is not None and not inputs_quantised:
        raise ValueError("fastText opens a pruned model only if it is quantised; quantise it, or save it as .w2v")
    if file.prepared:
        raise cannot_hold_preparation()
    if isinstance(file.outputs, Saved) and not inputs_quantised:
        raise ValueError("fastText's files have quantised output rows only with quantised input rows; save as .w2v")

    n_buckets = file.args.bucket if file.buckets is None else len(file.buckets)
    n_outputs = len(file.labels) if file.args.model == "sup" else len(file.words)
    shapes = (shape_of(file.inputs), shape_of(file.outputs))
    expected = ((len(file.words) + n_buckets, file.args.dim), (n_outputs, file.args.dim))
    if shapes != expected or len(file.counts) != len(keys):
        raise ValueError(f"matrices of the shapes {shapes} do not fit the model's words, counts, buckets and labels")


def _packed_arguments(args: Arguments) -> bytes:
    named = args._asdict()
    named["loss"] = _LOSS_NUMBERS[args.loss]
    named["model"] = _MODEL_NUMBERS[args.model]
    return layout.ARGUMENTS.pack(*named.values())


def _write_dictionary(stream: IO[bytes], file: File, keys: list[bytes]) -> None:
    n_words = len(file.words)
    n_kept_buckets = layout.NOT_PRUNED if file.buckets is None else len(file.buckets)
    stream.write(layout.DICTIONARY.pack(len(keys), n_words, len(file.labels), file.n_tokens))
    stream.write(layout.PRUNED_COUNT.pack(n_kept_buckets))
    counts = file.counts.astype(np.int64).tolist()
    entries = []
    for place, key in enumerate(keys):
        is_label = place >= n_words
        entries.append(key + b"\0" + layout.ENTRY.pack(counts[place], is_label))
    stream.write(b"".join(entries))
    if file.buckets is not None:
        pairs = np.column_stack([file.buckets, np.arange(n_kept_buckets)])
        stream.write(pairs.astype("<i4").tobytes())


def write(target: PathLike | IO[bytes], file: File) -> None:
    """Write a file that fastText opens, or raise ValueError if its format cannot hold the model."""
    keys = [key.encode(file.encoding, "surrogateescape") for key in file.words + file.labels]
    _check_representable(file, keys)
    with writing(target) as stream:
        stream.write(layout.SIGNATURE.pack(layout.MAGIC, layout.VERSION))
        stream.write(_packed_arguments(file.args))
        _write_dictionary(stream, file, keys)
        _write_matrix(stream, file.inputs)
        _write_matrix(stream, file.outputs)
