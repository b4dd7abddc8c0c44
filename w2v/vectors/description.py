"""Parts of the summary of vectors, for `w2v info` and notebooks."""

from typing import cast

from w2v.formats.storable import function_name
from w2v.text.preparation import Preparation
from w2v.vectors.quantized import Matrix, Quantized


def storage_of(matrix: Matrix) -> str:
    """Return how the matrix keeps its numbers, such as "float32"."""
    if isinstance(matrix, Quantized):
        return "quantised"
    return str(matrix.dtype)


def preparation_steps(preparation: Preparation) -> list[str]:
    """Return the options that are on, as "name=value". For stop words and phrases, the value is their number."""
    options: dict[str, object] = {}
    if preparation.item_separator is not None:
        options = {"item_separator": repr(preparation.item_separator)}
    elif preparation.tokenize:
        stop_words = cast(tuple[str, ...], preparation.stop_words)  # a preparation makes a tuple of what it is given
        tokenizer = preparation.tokenizer
        options = {
            "language": preparation.language,
            "tokenizer": function_name(tokenizer) if callable(tokenizer) else tokenizer,
            "sentences": preparation.sentences,
            "fold_case": preparation.fold_case,
            "punctuation": preparation.punctuation,
            "stop_words": len(stop_words),
            "stem": preparation.stem,
            "lemmatize": preparation.lemmatize,
            "min_words": preparation.min_words,
            "max_words": preparation.max_words,
            "unique": preparation.unique,
            "scripts": preparation.scripts,
        }
    options["phrases"] = sum(len(layer.phrases) for layer in preparation.phrases)
    return [f"{name}={value}" for name, value in options.items() if value]
