"""The part of the `fasttext` package's model that holds w2v's own: loading, saving, its matrices and quantising."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np
from numpy.typing import ArrayLike

from w2v.corpus.fasttext_lines import as_bytes, read_byte_lines
from w2v.corpus.labelled_texts import Labelled, read_like_fasttext
from w2v.corpus.text_lines import scan_lines
from w2v.fasttext.model_layout import Layout
from w2v.files import PathLike, name_of
from w2v.formats import facebook
from w2v.formats.models import read_shared_model
from w2v.formats.native import Saved
from w2v.formats.saveable import Saveable, restore
from w2v.formats.storable import from_saved
from w2v.models import Classifier, FastText
from w2v.models.classifier import scoring
from w2v.threads import thread_count
from w2v.vectors.fasttext_layout import vectors_as_file
from w2v.vectors.quantized import Quantized
from w2v.vectors.subword import FastTextKeyedVectors
from w2v.workflows.output_formats import choose_format

if TYPE_CHECKING:
    from w2v.models.classifier.scoring.baseline import Answerer


@contextmanager
def opening(purpose: str) -> Iterator[None]:
    """Report a file that cannot be opened as the original does, with a `ValueError`."""
    try:
        yield
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise ValueError(f"{error.filename} cannot be opened for {purpose}: {error.strerror}") from error


def _checked_kind(model: Saveable, name: str) -> Classifier | FastText:
    if not isinstance(model, Classifier | FastText):
        raise ValueError(f"{name} holds neither a classifier nor a model with subwords; use w2v.load")
    return model


def _model_of(file: facebook.File, name: str) -> Classifier | FastText:
    return _checked_kind(restore(facebook.model_state(file), name), name)


def _text_or_bytes(label: str) -> str | bytes:
    """A label that is not UTF-8 is decoded only when it is given, and as the caller then asks."""
    encoded = as_bytes(label)
    try:
        return encoded.decode()
    except UnicodeDecodeError:
        return encoded


class ModelHolder:
    """Holds a Classifier or a FastText model, and has the methods that read or replace it whole."""

    _layout: Layout | None = None
    _answerer: "Answerer | None" = None

    @property
    def layout(self) -> Layout:
        """The model's words, labels and rows, as fastText numbers them."""
        if self._layout is None:
            raise ValueError("this object holds no model; call load_model, train_supervised or train_unsupervised")
        return self._layout

    @property
    def inner(self) -> Classifier | FastText:
        """w2v's own object for this model."""
        return self.layout.model

    @inner.setter
    def inner(self, model: Classifier | FastText) -> None:
        self._hold(model, None if self._layout is None else self._layout.given)

    def _hold(self, model: Classifier | FastText, given: Mapping[str, object] | None) -> None:
        self._layout = Layout(model, given)
        self._answerer = None

    def answerer(self) -> "Answerer":
        """Return the compiled object that predicts with the classifier's present weights."""
        answerer = self._answerer
        if answerer is not None and answerer.is_current():
            return answerer
        layout = self.layout
        model = self._classifier
        predictor = model.predictor()
        stamp = predictor.loans.lasting_stamp()
        scorer = predictor.scorer()
        names = [_text_or_bytes(f"{predictor.fitted['label_prefix']}{label}") for label in predictor.labels]
        made: Answerer = scoring.compiled().Answerer(scorer, names, vars(model), predictor, stamp)
        self._answerer = made
        if self._layout is not layout:  # another thread has replaced the model meanwhile
            self._answerer = None
        return made

    @property
    def _classifier(self) -> Classifier:
        model = self.layout.model
        if not isinstance(model, Classifier):
            raise ValueError("Model needs to be supervised for prediction!")
        return model

    def _read_labelled(self, path: PathLike) -> Labelled:
        prefix = self._classifier.fitted_["label_prefix"]
        with opening("reading"):
            return read_like_fasttext(path, prefix, known=() if prefix else self.layout.labels)

    def load(self, path: PathLike) -> None:
        """Take on the model in a file, in place of the present one.

        Parameters
        ----------
        path : path
            A `.bin`, `.ftz` or `.w2v` file of a classifier or a model with subwords. Any other is a `ValueError`.
        """
        with opening("loading"):
            model = restore(read_shared_model(path), name_of(path))
        self._hold(_checked_kind(model, name_of(path)), given=None)

    def save_model(self, path: PathLike) -> None:
        """Write the model to a file.

        Parameters
        ----------
        path : path
            The file gets fastText's format or, if its name ends in `.w2v`, w2v's, which leaves out unused buckets.

        Raises
        ------
        ValueError
            If the file cannot be opened, or fastText's format cannot hold the model.
        """
        with opening("saving"):
            if choose_format(self.inner, path, default="fasttext") == "w2v":
                self.inner.save(path)
            else:
                facebook.write(path, self.layout.present_file())

    def is_quantized(self) -> bool:
        """Return whether the input matrix is quantised."""
        model = self.inner
        rows = model.predictor().inputs if isinstance(model, Classifier) else model.wv.vectors_vocab
        return isinstance(rows, Quantized)

    def get_dimension(self) -> int:
        """Return the length of a vector."""
        model = self.inner
        return model.predictor().dim if isinstance(model, Classifier) else int(model.wv.vector_size)

    def get_input_vector(self, ind: int) -> np.ndarray:
        """Return a row of the input matrix.

        Parameters
        ----------
        ind : int
            The row's number, as `get_subwords` gives it. One that is out of range is an `IndexError`.
        """
        inputs = self.layout.file.inputs
        if isinstance(inputs, Saved):
            inputs = from_saved(inputs, "the model")
        n_rows = inputs.shape[0]
        if not 0 <= ind < n_rows:
            raise IndexError(f"the input matrix has {n_rows:,} rows, so there is no row {ind}")
        return np.array(inputs[np.array([ind])][0])

    def get_input_matrix(self) -> np.ndarray:
        """Return a copy of the rows of the words and then of all buckets. A quantised model raises `ValueError`."""
        return self._dense_copy(outputs=False)

    def get_output_matrix(self) -> np.ndarray:
        """Return a copy of the output rows of the labels, or of the words. A quantised model raises `ValueError`."""
        return self._dense_copy(outputs=True)

    def _dense_copy(self, outputs: bool) -> np.ndarray:
        file = self.layout.file
        matrix = file.outputs if outputs else file.inputs
        if self.is_quantized() or isinstance(matrix, Saved):
            raise ValueError("Can't get quantized Matrix")
        whole = np.empty(matrix.shape, np.float32)
        for start in range(0, len(whole), facebook.BLOCK_ROWS):
            rows = np.arange(start, min(start + facebook.BLOCK_ROWS, len(whole)))
            whole[rows] = matrix[rows]
        return whole

    def set_matrices(self, input_matrix: ArrayLike, output_matrix: ArrayLike) -> None:
        """Replace the model's weights with copies of these, which may have another dimension.

        Parameters
        ----------
        input_matrix, output_matrix : array-like
            With the rows that `get_input_matrix` and `get_output_matrix` return. Other shapes are a `ValueError`.
        """
        inputs = np.array(input_matrix, np.float32)
        outputs = np.array(output_matrix, np.float32)
        file = self.layout.file
        dim = inputs.shape[-1]
        output_shape = (len(file.labels or file.words), dim)
        if outputs.shape != output_shape:
            raise ValueError(f"the output matrix must have the shape {output_shape}")
        file = replace(file, args=file.args._replace(dim=dim), inputs=inputs, outputs=outputs)
        model = _model_of(file, "the pair of matrices")
        if isinstance(model, Classifier):
            model.preparation = self._classifier.preparation
        self.inner = model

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
        """Make the model smaller, in place, by product quantisation. This takes word vectors too.

        Parameters
        ----------
        input : path, optional
            The training file, which `retrain` needs.
        qout : bool, default False
            Whether to quantise a classifier's output matrix too.
        cutoff : int, default 0
            First keep only this many words and n-grams. 0 keeps all.
        retrain : bool, default False
            Whether to train on after a cutoff. Labels that the model lacks are skipped, with a warning if many are.
        epoch, lr, thread : optional
            The epochs, first learning rate and threads for that. By default they are the model's own.
        verbose : int, optional
            Has no effect.
        dsub : int, default 2
            One byte is stored for this many weights.
        qnorm : bool, default False
            Whether each row's length is stored apart from its direction.

        Raises
        ------
        ValueError
            If `retrain` lacks its file, or that cannot be opened. The model is then as it was.
        """
        if retrain and not input:
            raise ValueError("Need input file path if retraining")
        path = input if retrain and cutoff else None
        cutoff = max(cutoff, 0)
        model = copy.copy(self.inner)  # so that an error leaves this one as it was
        model.epochs = epoch or model.epochs
        if isinstance(model, Classifier):
            model.lr = lr or model.lr
            model.threads = thread or model.threads
            # A fastText file does not record whether rare labels were dropped, so the text may rightly have others.
            model.min_count_label = max(model.min_count_label, 1)
            data = None if path is None else self._read_labelled(path)
            self.inner = model.quantize(dsub, cutoff, qnorm, data, qout)
        else:
            model.alpha = lr or model.alpha
            model.workers = thread or model.workers
            with opening("training"):
                corpus = None if path is None else scan_lines(read_byte_lines(path), thread_count(model.workers))
            vectors = cast(FastTextKeyedVectors, model.quantize(dsub, cutoff, qnorm, corpus))
            self.inner = _model_of(vectors_as_file(vectors), "the quantised model")
