"""Choosing the format of an output file from its name, and writing a model or its vectors in that format."""

import logging
import os
from collections.abc import Hashable, Sequence
from typing import IO, Literal, TypeAlias, cast, get_args

from w2v import models
from w2v.files import PathLike, is_path, suffix_of
from w2v.formats import facebook_writer, word2vec
from w2v.formats.names import refuse_misleading_name
from w2v.formats.saveable import Saveable
from w2v.vectors import FastTextKeyedVectors, KeyedVectors, vectors_in
from w2v.vectors.quantized import Quantized

OutputFormat: TypeAlias = Literal["text", "binary", "glove", "w2v", "fasttext", "paths"]
DefaultFormat: TypeAlias = Literal["text", "w2v", "fasttext"]

FORMATS: tuple[OutputFormat, ...] = get_args(OutputFormat)

# The suffixes that override each default. A caller whose default holds a whole model never means ".bin" as
# word2vec's list of vectors, and fastText's users give its files any name, ".model" too.
_SUFFIXES: dict[DefaultFormat, dict[str, OutputFormat]] = {
    "text": {".w2v": "w2v", ".model": "w2v", ".kv": "w2v", ".bin": "binary", ".ftz": "fasttext"},
    "w2v": {".bin": "fasttext", ".ftz": "fasttext"},
    "fasttext": {".w2v": "w2v"},
}

logger = logging.getLogger(__name__)


def choose_format(
    model: Saveable, path: PathLike | IO[bytes], requested: str | None = None, *, default: DefaultFormat = "text"
) -> OutputFormat:
    """Choose the format in which to write a model, and check that it can hold the model.

    Parameters
    ----------
    model : model or vectors
        What is to be written. It need not be trained yet, so a wrong name can be refused before a long run.
    path : path or binary stream
        Where it will go. A stream has no suffix.
    requested : {"text", "binary", "glove", "w2v", "fasttext", "paths"}, optional
        The format that the user asked for, which overrides the suffix.
    default : {"text", "w2v", "fasttext"}
        The format for a suffix that names none. With "text", `.w2v`, `.model` and `.kv` are w2v's format, `.bin` is
        word2vec's binary (fastText's for a classifier), `.ftz` is fastText's, and a name that ends in `paths` is
        Brown paths. With "w2v", `.bin` and `.ftz` are fastText's. With "fasttext", `.w2v` is w2v's.

    Returns
    -------
    str
        The format, for `save_as`.

    Raises
    ------
    ValueError
        If the format is unknown or cannot hold this model, or if none is requested and the name has the suffix of
        another program's format, such as `.csv`.
    """
    if not requested:
        _check_name(path, default)
        chosen = _implied_format(model, path, default)
    elif requested in FORMATS:
        chosen = cast(OutputFormat, requested)
    else:
        raise ValueError(f"the format is one of {', '.join(FORMATS)}, not {requested!r}")
    _check_format_holds(model, chosen)
    return chosen


def check_format_holds_keys(file_format: str, keys: Sequence[Hashable]) -> None:
    """Check that a format can hold a model's keys, so that a run can be refused before it trains.

    Parameters
    ----------
    file_format : str
        A format that `choose_format` returned.
    keys : sequence
        The keys.

    Raises
    ------
    ValueError
        If a key would not be read back as it is.
    """
    if file_format == "paths":
        word2vec.check_path_keys(keys)
    elif file_format == "fasttext":
        facebook_writer.check_keys([str(key).encode("utf-8", "surrogateescape") for key in keys])
    elif file_format != "w2v":
        word2vec.check_keys(keys, binary=file_format == "binary", first_line_gives_dimension=file_format == "glove")


def save_as(model: Saveable, target: PathLike | IO[bytes], file_format: str) -> None:
    """Write a model, or as much of it as the format holds. For the suffix `.ftz`, a quantised copy is written.

    Parameters
    ----------
    model : model or vectors
        What to write.
    target : path or binary stream
        Where to write it.
    file_format : str
        A format that `choose_format` returned.

    Raises
    ------
    ValueError
        If the format is unknown, or cannot hold this model.
    """
    file_format = choose_format(model, target, file_format)
    if file_format == "w2v":
        Saveable.save(model, target)  # a classifier's own method goes by the suffix
    elif file_format == "fasttext":
        _save_for_fasttext(model, target)
    elif file_format == "paths":
        cast(models.Brown, model).save_paths(target)
    else:
        vectors = _word_vectors(model)
        vectors.save_word2vec_format(
            target,
            binary=file_format == "binary",
            write_header=file_format != "glove",
            sort_attr="" if _keeps_own_order(model) else "count",
        )


def _save_for_fasttext(model: Saveable, target: PathLike | IO[bytes]) -> None:
    from w2v.models.fasttext import save_facebook_model  # other formats need not wait for this model

    if not is_path(target) or suffix_of(target) != ".ftz":
        save_facebook_model(cast("models.FastText | FastTextKeyedVectors | models.Classifier", model), target)
    elif _is_classifier(model):
        model.save(target)
    else:
        save_facebook_model(cast("models.FastText | FastTextKeyedVectors", _quantised(model)), target)


def _keeps_own_order(model: Saveable) -> bool:
    """Whether the model's rows are unsorted on purpose, as node2vec's are."""
    if isinstance(model, KeyedVectors):  # and so need not wait for the import of a model
        return False
    return isinstance(model, models.Word2Vec) and not model.sorted_vocab


def _quantised(model: Saveable) -> Saveable:
    """Unquantised, fastText's file has a row for every bucket, which takes 800 MB by default."""
    vectors = _word_vectors(model)
    assert isinstance(vectors, FastTextKeyedVectors)
    if isinstance(vectors.vectors_vocab, Quantized):
        return model
    logger.warning("a .ftz file is quantised, so its vectors are approximate; `w2v quantize` has options for that")
    return vectors.quantize()


def _is_classifier(model: Saveable) -> bool:
    """`isinstance` would import the classifier for every other model."""
    return model.schema.kind == "Classifier"


def _check_name(path: PathLike | IO[bytes], default: DefaultFormat) -> None:
    """Programs that were written for fastText keep whatever names they use."""
    if default == "text":
        remedy = "end the name with .w2v or .vec. `w2v export` writes CSV, NumPy and Parquet files of a saved model"
        refuse_misleading_name(path, "word2vec's text format", remedy)
    elif default == "w2v":
        refuse_misleading_name(path, "a model", "end the name with .w2v")


def _implied_format(model: Saveable, path: PathLike | IO[bytes], default: DefaultFormat) -> OutputFormat:
    if not is_path(path):
        return default
    implied = _SUFFIXES[default].get(suffix_of(path), default)
    if implied == "binary" and _is_classifier(model):
        return "fasttext"
    if implied == "text" and os.fspath(path).endswith("paths"):
        return "paths"
    return implied


def _check_format_holds(model: Saveable, file_format: OutputFormat) -> None:
    if file_format == "paths" and not isinstance(model, models.Brown):
        raise ValueError("only Brown clusters can be written as paths")
    if file_format == "fasttext" and _is_classifier(model) and cast("models.Classifier", model).preparation is not None:
        raise facebook_writer.cannot_hold_preparation()
    if file_format == "w2v" or _is_classifier(model):
        return
    if model.schema.kind == "Doc2Vec" and not cast("models.Doc2Vec", model).trains_words:
        raise ValueError(
            f"the format {file_format} holds only the words' vectors, which PV-DBOW leaves random; "
            "write a .w2v file, or train the words too"
        )
    vectors = _word_vectors(model)
    if file_format == "fasttext" and not isinstance(vectors, FastTextKeyedVectors):
        raise ValueError("only a classifier, or vectors with subwords, can be written in fastText's format")


def _word_vectors(model: Saveable) -> KeyedVectors:
    vectors = vectors_in(model)
    if vectors is None:
        raise ValueError(f"{type(model).__name__} has no vectors, and can be written only as .w2v")
    return vectors
