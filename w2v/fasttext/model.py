"""The `fasttext` package's model object, over a Classifier or a FastText model."""

import copy
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from w2v.corpus._ngrams import hash_pieces
from w2v.corpus.fasttext_lines import as_bytes, as_text, read_byte_lines
from w2v.corpus.labelled_texts import Labelled, read_like_fasttext, scan_lines, text_blocks
from w2v.corpus.subwords import END_OF_LINE, character_ngrams
from w2v.fasttext.arguments import MODEL_ATTRIBUTES, UNSUPERVISED, Args, loss_name, model_name
from w2v.fasttext.binding import Binding, Meter
from w2v.fasttext.tokens import Text, decoded, first_line, one_line, tokenize
from w2v.files import PathLike, is_path, name_of, suffix_of
from w2v.formats import facebook
from w2v.formats.saveable import Saveable
from w2v.models import Classifier, FastText
from w2v.models.classifier.metrics import Scores
from w2v.models.facebook_files import as_file
from w2v.threads import thread_count
from w2v.vectors import search
from w2v.vectors.quantized import Quantized

BOW, EOW, EOS = "<", ">", END_OF_LINE
_MODEL_NAMES = {"cbow": model_name.cbow, "sg": model_name.skipgram, "sup": model_name.supervised}
# What a file records of the training without its being needed to use the model.
_ONLY_RECORDED = "ws", "epoch", "minCount", "neg", "lrUpdateRate", "t"


@contextmanager
def opening(purpose: str) -> Iterator[None]:
    """Report a file that cannot be opened as the original does, with a `ValueError`."""
    try:
        yield
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise ValueError(f"{error.filename} cannot be opened for {purpose}: {error.strerror}") from error


class _Meter:
    def __init__(self, scores: Scores) -> None:
        self.scores = scores
        self.m = Meter(scores)

    def score_vs_true(self, label: str) -> tuple[np.ndarray, np.ndarray]:
        """A text that has the label and was not given it scores -1."""
        return self.scores.score_vs_true(label)

    def precision_recall_curve(self, label: str | None = None) -> tuple[np.ndarray, np.ndarray]:
        return self.scores.curve(label or None)

    def precision_at_recall(self, recall: float, label: str | None = None) -> float:
        return self.scores.precision_at_recall(recall, label or None)

    def recall_at_precision(self, precision: float, label: str | None = None) -> float:
        return self.scores.recall_at_precision(precision, label or None)


class _FastText:
    """A model under the `fasttext` package's names. `inner` is w2v's own object, and `f` has the compiled object's.

    Text may be `str` or `bytes`. In `words` and `labels`, bytes that are not UTF-8 are surrogate escapes.

    Parameters
    ----------
    model_path : path, optional
        The file to load.
    args : Args, optional
        Arguments that become attributes.
    model : Classifier or FastText, optional
        The model to wrap, in place of a file.
    given : dict, optional
        The arguments that it was trained with, under fastText's names.
    """

    inner: Any
    given: dict[str, Any] | None = None

    def __init__(
        self,
        model_path: PathLike | None = None,
        args: Args | None = None,
        *,
        model: Classifier | FastText | None = None,
        given: dict[str, Any] | None = None,
    ) -> None:
        self.given = given
        if model_path is not None:
            self._load(model_path)
        elif model is not None:
            self.inner = model
        self.set_args(args)

    def set_args(self, args: Args | None = None) -> None:
        """Copy the training arguments into attributes."""
        if args is not None:
            for name in MODEL_ATTRIBUTES:
                setattr(self, name, getattr(args, name))

    def _load(self, path: PathLike) -> None:
        with opening("loading"):
            model = Saveable.load(path)
        if not isinstance(model, Classifier | FastText):
            raise ValueError(f"{name_of(path)} holds neither a classifier nor a model with subwords; use w2v.load")
        self.given = None
        self._replace(model)

    def _replace(self, model: Any) -> None:
        self.inner = model
        for name in "_file", "words", "labels", "_label_ids", "_label_arrays", "_bucket_places":
            vars(self).pop(name, None)

    @property
    def f(self) -> Binding:
        return Binding(self)

    def _as_file(self) -> facebook.File:
        file = as_file(self.inner._in_order() if isinstance(self.inner, FastText) else self.inner)
        recorded = {name: value for name, value in (self.given or {}).items() if name in _ONLY_RECORDED}
        return replace(file, args=file.args._replace(**recorded))

    @cached_property
    def _file(self) -> facebook.File:
        return self._as_file()

    @property
    def _arguments(self) -> dict[str, Any]:
        """The training arguments: as they were given, or else as a file records them, or else the defaults."""
        recorded = self._file.args
        constants = {"loss": loss_name[recorded.loss], "model": _MODEL_NAMES[recorded.model]}
        return UNSUPERVISED | {"input": ""} | recorded._asdict() | constants | (self.given or {})

    def __getattr__(self, name: str) -> Any:
        if name == "inner":
            raise ValueError("this object holds no model; call load_model, train_supervised or train_unsupervised")
        if name not in (*MODEL_ATTRIBUTES, "model"):
            raise AttributeError(f"a fastText model has no attribute {name!r}")
        return self._arguments[name]

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *MODEL_ATTRIBUTES})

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

    def __getitem__(self, word: Text) -> np.ndarray:
        return self.get_word_vector(word)

    def __contains__(self, word: Text) -> bool:
        return as_text(word) in self.inner.wv.key_to_index

    def is_quantized(self) -> bool:
        return isinstance(self.inner.wv.vectors_vocab, Quantized)

    def get_dimension(self) -> int:
        return int(self.inner.wv.vector_size)

    def get_words(self, include_freq: bool = False, on_unicode_error: str = "strict") -> Any:
        words = decoded(self.words, on_unicode_error)
        return (words, self.inner.wv.expandos["count"].copy()) if include_freq else words

    def get_labels(self, include_freq: bool = False, on_unicode_error: str = "strict") -> Any:
        if not isinstance(self.inner, Classifier):
            return self.get_words(include_freq, on_unicode_error)
        labels = decoded(self.labels, on_unicode_error)
        return (labels, self.inner.label_counts_.copy()) if include_freq else labels

    def get_word_id(self, word: Text) -> int:
        """Labels are numbered after the words."""
        if word not in self and (label := self.get_label_id(word)) >= 0:
            return len(self.words) + label
        return int(self.inner.wv.key_to_index.get(as_text(word), -1))

    @cached_property
    def _label_ids(self) -> dict[str, int]:
        labels = self.labels if isinstance(self.inner, Classifier) else []
        return {label: number for number, label in enumerate(labels)}

    def get_label_id(self, label: Text) -> int:
        return self._label_ids.get(as_text(label), -1)

    def get_subword_id(self, subword: Text) -> int:
        buckets = self._file.args.bucket
        if not buckets:
            raise ValueError("this model has no subwords")
        return len(self.words) + int(hash_pieces([as_bytes(subword)])[0] % buckets)

    @cached_property
    def _bucket_places(self) -> dict[int, int] | None:
        buckets, n = self._file.buckets, len(self.words)
        return None if buckets is None else {n + bucket: n + place for place, bucket in enumerate(buckets.tolist())}

    def get_subwords(self, word: Text, on_unicode_error: str = "strict") -> tuple[list[str], np.ndarray]:
        """The word if it is known, then its n-grams; and the input rows of those that were not pruned."""
        word = as_text(word)
        args = self._file.args
        pieces = character_ngrams(word, args.minn, args.maxn) if args.bucket else []
        rows = [self.get_subword_id(piece) for piece in pieces]
        if self._bucket_places is not None:
            rows = [self._bucket_places[row] for row in rows if row in self._bucket_places]
        if word in self:
            pieces.insert(0, word)
            rows.insert(0, self.get_word_id(word))
        return decoded(pieces, on_unicode_error), np.array(rows, np.int64)

    def get_word_vector(self, word: Text) -> np.ndarray:
        wv = self.inner.wv
        word = as_text(word)
        return np.array(wv._vector_of(word), np.float32) if word in wv else np.zeros(wv.vector_size, np.float32)

    def _sentence_vector(self, text: Text) -> np.ndarray:
        if isinstance(self.inner, Classifier):
            hidden, _ = self.inner._predictor().hidden(first_line(text) or b" ")
            return hidden[0]
        # Compatibility quirk: here fastText splits at white space only, so </s> is a word, and a zero byte a letter.
        return self.inner.wv.get_sentence_vector([as_text(word) for word in as_bytes(text).split()])

    def get_sentence_vector(self, text: Text) -> np.ndarray:
        return self._sentence_vector(one_line(text))

    def _nearest(
        self, query: np.ndarray, k: int, excluded: list[Text], on_unicode_error: str
    ) -> list[tuple[float, str]]:
        wv = self.inner.wv
        rows = [self.get_word_id(word) for word in excluded if word in self]
        found = wv._ranked(search.cosines(wv.vectors, query), len(wv) if k < 0 else k, rows)
        words = decoded([word for word, _ in found], on_unicode_error)
        return [(score, word) for (_, score), word in zip(found, words, strict=True)]

    def get_nearest_neighbors(
        self, word: Text, k: int = 10, on_unicode_error: str = "strict"
    ) -> list[tuple[float, str]]:
        return self._nearest(self[word], k, [word], on_unicode_error)

    def get_analogies(
        self, wordA: Text, wordB: Text, wordC: Text, k: int = 10, on_unicode_error: str = "strict"
    ) -> list[tuple[float, str]]:
        """The words nearest to A - B + C."""
        a, b, c = (search.unit(self[word]) for word in (wordA, wordB, wordC))
        return self._nearest(a - b + c, k, [wordA, wordB, wordC], on_unicode_error)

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
        model = Saveable._restore(facebook.model_state(file), "the pair of matrices")
        if isinstance(model, Classifier):
            model.preparation = self._classifier.preparation
        self._replace(model)

    def _split_line(self, text: Text, on_unicode_error: str) -> tuple[list[str], list[str]]:
        prefix = self.inner._predictor().label_prefix if isinstance(self.inner, Classifier) else self.label
        tokens = tokenize(first_line(text))
        labels = [token for token in tokens if token in self._label_ids]
        words = [token for token in tokens if token not in self._label_ids and not token.startswith(prefix)]
        return decoded(words, on_unicode_error), decoded(labels, on_unicode_error)

    def get_line(self, text: Text | list[Text], on_unicode_error: str = "strict") -> Any:
        """A line's words and its known labels; for a list of lines, a list of each."""
        if isinstance(text, list):
            return self.f.multilineGetLine([one_line(line) for line in text], on_unicode_error)
        return self._split_line(one_line(text), on_unicode_error)

    @cached_property
    def _label_arrays(self) -> dict[str, np.ndarray]:
        """The labels as decoded under each handler of errors that has been used and could decode them all."""
        return {}

    def _label_names(self, numbers: np.ndarray, on_unicode_error: str) -> np.ndarray:
        """Look up labels by their numbers. Only one that is returned can raise a `UnicodeDecodeError`."""
        if on_unicode_error not in self._label_arrays:
            try:
                self._label_arrays[on_unicode_error] = np.fromiter(decoded(self.labels, on_unicode_error), object)
            except UnicodeDecodeError:
                decoded([self.labels[number] for number in np.unique(numbers[numbers >= 0])], on_unicode_error)
                return np.fromiter(self.labels, object)[numbers]
        return self._label_arrays[on_unicode_error][numbers]

    def _predict_line(
        self, text: Text, k: int, threshold: float, on_unicode_error: str
    ) -> tuple[list[str], np.ndarray]:
        predictor = self._classifier._predictor()
        labels, probabilities = predictor.best(first_line(text) or b" ", predictor.checked_k(k), threshold, True)
        found = [self.labels[label] for label in labels[0].tolist() if label >= 0]
        return decoded(found, on_unicode_error), probabilities[0, : len(found)]

    def _predict_lines(
        self, blocks: Iterable[bytes], k: int, threshold: float, on_unicode_error: str
    ) -> tuple[list[list[str]], list[np.ndarray]]:
        model = self._classifier
        labels, probabilities = model._rank(model._predictor(), filter(None, blocks), k, threshold, like_fasttext=True)
        names = self._label_names(labels, on_unicode_error).tolist()
        if labels.min(initial=0) >= 0:
            return names, list(probabilities)
        sizes = np.count_nonzero(labels >= 0, axis=1).tolist()
        return (
            [row[:size] for row, size in zip(names, sizes, strict=True)],
            [row[:size] for row, size in zip(probabilities, sizes, strict=True)],
        )

    def predict(
        self, text: Text | list[Text], k: int = 1, threshold: float = 0.0, on_unicode_error: str = "strict"
    ) -> Any:
        """A text's best labels and their probabilities; for a list of texts, a list of each."""
        if isinstance(text, Text):
            labels, probabilities = self._predict_line(one_line(text), k, threshold, on_unicode_error)
            return tuple(labels), probabilities.astype(np.float64)
        texts: list[Any] = list(text)
        if set(map(type, texts)) == {str}:  # most lists can be encoded in bulk
            joined = "".join(texts)
            if "\n" not in joined and EOS not in joined:
                return self._predict_lines(text_blocks(texts), k, threshold, on_unicode_error)
        return self.f.multilinePredict([one_line(line) for line in texts], k, threshold, on_unicode_error)

    def _labelled(self, path: PathLike) -> Labelled:
        prefix = self._classifier.fitted_["label_prefix"]
        with opening("reading"):
            return read_like_fasttext(path, prefix, known=() if prefix else self.labels)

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
        with opening("saving"):
            if is_path(path) and suffix_of(path) == ".w2v":
                self.inner.save(path)
            else:
                facebook.write(path, self._as_file())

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
        text = input if retrain and cutoff else None
        model = copy.copy(self.inner)  # so that an error leaves this one as it was
        if isinstance(model, Classifier):
            model.set_params(epochs=epoch or model.epochs, lr=lr or model.lr, threads=thread or model.threads)
            data = None if text is None else self._labelled(text)
            self._replace(model.quantize(dsub, max(cutoff, 0), qnorm, data, qout))
        else:
            model.epochs = epoch or model.epochs
            model.alpha = lr or model.alpha
            model.workers = thread or model.workers
            with opening("training"):
                corpus = None if text is None else scan_lines(read_byte_lines(text), thread_count(model.workers))
            file = as_file(model.quantize(dsub, max(cutoff, 0), qnorm, corpus))
            self._replace(Saveable._restore(facebook.model_state(file), "the quantised model"))


def load_model(path: PathLike) -> _FastText:
    """Open a `.bin`, `.ftz` or `.w2v` file that holds a classifier or a model with subwords."""
    return _FastText(path)
