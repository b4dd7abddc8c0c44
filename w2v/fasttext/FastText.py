"""The `fasttext` package's model object, over a Classifier or a FastText model."""

import re
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from w2v.corpus._ngrams import hash_pieces
from w2v.corpus.labelled import LABEL_PREFIX, Labelled, read_prefixed, text_blocks
from w2v.corpus.subwords import END_OF_LINE, character_ngrams
from w2v.files import PathLike, is_path, name_of, suffix_of
from w2v.formats import facebook
from w2v.models import Classifier, FastText
from w2v.models.facebook_files import as_file
from w2v.models.metrics import Scores
from w2v.vectors import search
from w2v.vectors.quantized import Quantized
from w2v.vectors.saveable import Saveable

BOW, EOW, EOS = "<", ">", END_OF_LINE
_TOKEN = re.compile(r"[^ \t-\r\0]+|\n")


def tokenize(text: str) -> list[str]:
    """Split at ASCII white space. A line break is a token of its own."""
    return [EOS if token == "\n" else token for token in _TOKEN.findall(text)]


def _one_line(text: str) -> str:
    if "\n" in text:
        raise ValueError("predict processes one line at a time (remove '\\n')")
    return text


class _Meter:
    def __init__(self, scores: Scores) -> None:
        self.scores = scores

    def score_vs_true(self, label: str) -> tuple[np.ndarray, np.ndarray]:
        """A text that has the label and was not given it scores -1."""
        chances, right, true = self.scores.of_label(label)
        missed = np.ones(true - right.sum())
        return np.concatenate([-missed, chances]), np.concatenate([missed, right])

    def precision_recall_curve(self, label: str | None = None) -> tuple[np.ndarray, np.ndarray]:
        return self.scores.curve(label or None)

    def precision_at_recall(self, recall: float, label: str | None = None) -> float:
        return self.scores.precision_at_recall(recall, label or None)

    def recall_at_precision(self, precision: float, label: str | None = None) -> float:
        return self.scores.recall_at_precision(precision, label or None)


class _FastText:
    """`inner` is w2v's own object. Text that is not UTF-8 keeps its bytes as surrogate escapes."""

    def __init__(self, model_path: PathLike | None = None, model: Any = None) -> None:
        self.inner = model if model_path is None else Saveable.load(model_path)
        if not isinstance(self.inner, Classifier | FastText):
            raise ValueError(
                f"{name_of(model_path)} holds neither a classifier nor a model with subwords; use w2v.load"
            )

    def _replace(self, model: Any) -> None:
        self.inner = model
        for name in "_file", "words", "labels", "_label_array", "_bucket_places":
            vars(self).pop(name, None)

    @cached_property
    def _file(self) -> facebook.File:
        return as_file(self.inner)

    def __getattr__(self, name: str) -> Any:
        """The training arguments that a file records."""
        if name not in facebook.Arguments._fields:
            raise AttributeError(f"a fastText model has no attribute {name!r}")
        return getattr(self._file.args, name)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    @property
    def _classifier(self) -> Classifier:
        if not isinstance(self.inner, Classifier):
            raise ValueError("Model needs to be supervised for prediction!")
        return self.inner

    @cached_property
    def words(self) -> list[str]:
        return list(self.inner.words_ if isinstance(self.inner, Classifier) else self.inner.wv.index_to_key)

    @cached_property
    def labels(self) -> list[str]:
        if not isinstance(self.inner, Classifier):
            return self.words
        return [f"{self.inner.fitted_['label_prefix']}{label}" for label in self.inner.labels_]

    def __getitem__(self, word: str) -> np.ndarray:
        return self.get_word_vector(word)

    def __contains__(self, word: str) -> bool:
        return word in self.inner.wv.key_to_index

    def is_quantized(self) -> bool:
        return isinstance(self.inner.wv.vectors_vocab, Quantized)

    def get_dimension(self) -> int:
        return int(self.inner.wv.vector_size)

    def get_words(self, include_freq: bool = False, on_unicode_error: str = "strict") -> Any:
        return (list(self.words), self.inner.wv.expandos["count"].copy()) if include_freq else list(self.words)

    def get_labels(self, include_freq: bool = False, on_unicode_error: str = "strict") -> Any:
        if not isinstance(self.inner, Classifier):
            return self.get_words(include_freq)
        return (list(self.labels), self.inner.label_counts_.copy()) if include_freq else list(self.labels)

    def get_word_id(self, word: str) -> int:
        """Labels are numbered after the words."""
        if word not in self and (label := self.get_label_id(word)) >= 0:
            return len(self.words) + label
        return int(self.inner.wv.key_to_index.get(word, -1))

    def get_label_id(self, label: str) -> int:
        return self.labels.index(label) if isinstance(self.inner, Classifier) and label in self.labels else -1

    def get_subword_id(self, subword: str) -> int:
        if not self.bucket:
            raise ValueError("this model has no subwords")
        return len(self.words) + int(hash_pieces([subword.encode(errors="surrogateescape")])[0] % self.bucket)

    @cached_property
    def _bucket_places(self) -> dict[int, int] | None:
        buckets, n = self._file.buckets, len(self.words)
        return None if buckets is None else {n + bucket: n + place for place, bucket in enumerate(buckets.tolist())}

    def get_subwords(self, word: str, on_unicode_error: str = "strict") -> tuple[list[str], np.ndarray]:
        """The word if it is known, then its n-grams; and the input rows of those that were not pruned."""
        ngrams = character_ngrams(word, self.minn, self.maxn) if self.bucket else []
        rows, places = list(map(self.get_subword_id, ngrams)), self._bucket_places
        rows = rows if places is None else [places[row] for row in rows if row in places]
        known = word in self
        return [word] * known + ngrams, np.array([self.get_word_id(word)] * known + rows, np.int64)

    def get_word_vector(self, word: str) -> np.ndarray:
        wv = self.inner.wv
        return np.array(wv._vector_of(word), np.float32) if word in wv else np.zeros(wv.vector_size, np.float32)

    def get_sentence_vector(self, text: str) -> np.ndarray:
        if isinstance(self.inner, Classifier):
            return self.inner._hidden(_one_line(text).encode(errors="replace") + b"\n")[0][0]
        return self.inner.wv.get_sentence_vector(tokenize(_one_line(text)))

    def _nearest(self, query: np.ndarray, k: int, excluded: list[str]) -> list[tuple[float, str]]:
        wv = self.inner.wv
        found = wv._ranked(search.cosines(wv.vectors, query), k, wv._rows_of(excluded))
        return [(score, word) for word, score in found]

    def get_nearest_neighbors(
        self, word: str, k: int = 10, on_unicode_error: str = "strict"
    ) -> list[tuple[float, str]]:
        return self._nearest(self[word], k, [word])

    def get_analogies(
        self, wordA: str, wordB: str, wordC: str, k: int = 10, on_unicode_error: str = "strict"
    ) -> list[tuple[float, str]]:
        """The words nearest to A - B + C."""
        a, b, c = (search.unit(self[word]) for word in (wordA, wordB, wordC))
        return self._nearest(a - b + c, k, [wordA, wordB, wordC])

    def get_input_vector(self, ind: int) -> np.ndarray:
        inputs = self._file.inputs
        inputs = Quantized._restore(inputs, "the model") if self.is_quantized() else inputs
        if not 0 <= ind < inputs.shape[0]:
            raise IndexError(f"the input matrix has {inputs.shape[0]:,} rows, so there is no row {ind}")
        return np.array(inputs[np.array([ind])][0])

    def _dense(self, matrix: Any) -> np.ndarray:
        if self.is_quantized():
            raise ValueError("Can't get quantized Matrix")
        whole = np.empty(matrix.shape, np.float32)
        for start in range(0, len(whole), facebook.BLOCK_ROWS):
            rows = np.arange(start, min(start + facebook.BLOCK_ROWS, len(whole)))
            whole[rows] = matrix[rows]
        return whole

    def get_input_matrix(self) -> np.ndarray:
        return self._dense(self._file.inputs)

    def get_output_matrix(self) -> np.ndarray:
        return self._dense(self._file.outputs)

    def set_matrices(self, input_matrix: np.ndarray, output_matrix: np.ndarray) -> None:
        inputs, outputs, file = np.array(input_matrix, np.float32), np.array(output_matrix, np.float32), self._file
        if outputs.shape != (len(self.labels), inputs.shape[-1]):
            raise ValueError(f"the output matrix must have the shape {(len(self.labels), inputs.shape[-1])}")
        file = replace(file, args=file.args._replace(dim=inputs.shape[-1]), inputs=inputs, outputs=outputs)
        self._replace(Saveable._restore(facebook.model_state(file), "the pair of matrices"))

    def get_line(self, text: str | list[str], on_unicode_error: str = "strict") -> Any:
        """A line's words and its known labels; for a list of lines, a list of each."""
        if isinstance(text, list):
            lines = [self.get_line(line) for line in text]
            return [words for words, _ in lines], [labels for _, labels in lines]
        tokens, prefix = tokenize(_one_line(text) + "\n"), getattr(self.inner, "label_prefix", "") or LABEL_PREFIX
        labels = [token for token in tokens if self.get_label_id(token) >= 0]
        return [token for token in tokens if token not in labels and not token.startswith(prefix)], labels

    @cached_property
    def _label_array(self) -> np.ndarray:
        return np.fromiter(self.labels, object)

    def predict(
        self, text: str | list[str], k: int = 1, threshold: float = 0.0, on_unicode_error: str = "strict"
    ) -> Any:
        """A text's best labels and their probabilities; for a list of texts, a list of each."""
        model = self._classifier
        if isinstance(text, str):
            labels, chances = model._best(
                _one_line(text).encode(errors="replace") + b"\n", model._checked_k(k), threshold, True
            )
            found = [self.labels[label] for label in labels[0].tolist() if label >= 0]
            return tuple(found), chances[0, : len(found)].astype(np.float64)
        _one_line("".join(text := list(text)))
        labels, chances = model._rank(text_blocks(text), k, threshold, like_fasttext=True)
        names = self._label_array[labels].tolist()
        if labels.min(initial=0) >= 0:
            return names, list(chances)
        sizes = np.count_nonzero(labels >= 0, axis=1).tolist()
        return tuple([row[:size] for row, size in zip(rows, sizes, strict=True)] for rows in (names, chances))

    def _labelled(self, path: PathLike) -> Labelled:
        prefix = self._classifier.fitted_["label_prefix"]
        return read_prefixed(path, prefix, strict=False, known=() if prefix else self.labels)

    def _scores(self, path: PathLike, k: int, threshold: float) -> Scores:
        scores = self._classifier.evaluate(self._labelled(path), k=k, threshold=threshold, like_fasttext=True)
        return replace(scores, labels=self.labels)

    def test(self, path: PathLike, k: int = 1, threshold: float = 0.0) -> tuple[int, float, float]:
        """The number of texts, and the precision and recall at k."""
        scores = self._scores(path, k, threshold)
        return scores.texts, scores.overall["precision"], scores.overall["recall"]

    def test_label(self, path: PathLike, k: int = 1, threshold: float = 0.0) -> dict[str, dict[str, float]]:
        return {
            label: {"precision": figures["precision"], "recall": figures["recall"], "f1score": figures["f1"]}
            for label, figures in self._scores(path, k, threshold).per_label.items()
        }

    def get_meter(self, path: PathLike, k: int = -1) -> _Meter:
        return _Meter(self._scores(path, k, 0.0))

    def save_model(self, path: PathLike) -> None:
        """In fastText's format or, for a name that ends in .w2v, in w2v's, which leaves out unused buckets."""
        if is_path(path) and suffix_of(path) == ".w2v":
            self.inner.save(path)
        else:
            facebook.write(path, as_file(self.inner))

    def quantize(
        self,
        input: PathLike | None = None,
        qout: bool = False,
        cutoff: int = 0,
        retrain: bool = False,
        epoch: int | None = None,
        lr: float | None = None,
        thread: int | None = None,
        verbose: int | None = None,
        dsub: int = 2,
        qnorm: bool = False,
    ) -> None:
        """Unlike the original's, this works on word vectors too. It retrains only after a cutoff."""
        if retrain and not input:
            raise ValueError("Need input file path if retraining")
        model, text = self.inner, input if retrain and cutoff else None
        names = ("epochs", "lr", "threads") if isinstance(model, Classifier) else ("epochs", "alpha", "workers")
        vars(model).update({name: value for name, value in zip(names, (epoch, lr, thread), strict=True) if value})
        if isinstance(model, Classifier):
            self._replace(model.quantize(dsub, cutoff, qnorm, text and self._labelled(text), qout))
        else:
            file = as_file(model.quantize(dsub, cutoff, qnorm, text))
            self._replace(Saveable._restore(facebook.model_state(file), "the quantised model"))


def load_model(path: PathLike) -> _FastText:
    try:
        return _FastText(path)
    except FileNotFoundError:
        raise ValueError(f"{path} cannot be opened for loading: there is no such file") from None
