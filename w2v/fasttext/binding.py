"""`model.f`: the methods of the original's compiled object, which many programs call directly."""

from typing import TYPE_CHECKING, Any

import numpy as np

from w2v.fasttext.arguments import Args, loss_name, model_name
from w2v.fasttext.tokens import Text, decoded, first_line, tokenize
from w2v.files import PathLike
from w2v.models.classifier.metrics import Scores

if TYPE_CHECKING:
    from w2v.fasttext.model import _FastText

__all__ = ["Binding", "Meter", "Vector", "args", "loss_name", "model_name"]

args = Args
Pairs = list[tuple[float, float]]


def Vector(size: int) -> np.ndarray:
    """Return room for the methods that write a vector into their first argument."""
    return np.zeros(size, np.float32)


def _fill(target: Any, vector: np.ndarray) -> None:
    np.asarray(memoryview(target))[:] = vector


def _pairs(first: np.ndarray, second: np.ndarray) -> Pairs:
    return list(zip(first.tolist(), second.tolist(), strict=True))


def _read_only(matrix: np.ndarray) -> np.ndarray:
    """The original returns the model's own memory. This is a copy, so an edit must fail instead of being lost."""
    matrix.flags.writeable = False
    return matrix


class Meter:
    """The scores of a test file, with labels by their ids."""

    def __init__(self, scores: Scores) -> None:
        self.scores = scores

    def scoreVsTrue(self, label_id: int) -> Pairs:
        return _pairs(*self.scores.score_vs_true(self.scores.labels[label_id]))

    def precisionRecallCurve(self) -> Pairs:
        return _pairs(*self.scores.curve())

    def precisionRecallCurveLabel(self, label_id: int) -> Pairs:
        return _pairs(*self.scores.curve(self.scores.labels[label_id]))

    def precisionAtRecall(self, recall: float) -> float:
        return self.scores.precision_at_recall(recall)

    def precisionAtRecallLabel(self, label_id: int, recall: float) -> float:
        return self.scores.precision_at_recall(recall, self.scores.labels[label_id])

    def recallAtPrecision(self, precision: float) -> float:
        return self.scores.recall_at_precision(precision)

    def recallAtPrecisionLabel(self, label_id: int, precision: float) -> float:
        return self.scores.recall_at_precision(precision, self.scores.labels[label_id])


class Binding:
    """A model under the compiled object's names. Each method reads a text up to its first line break, and adds none."""

    def __init__(self, model: "_FastText") -> None:
        self._model = model

    def loadModel(self, path: PathLike) -> None:
        self._model._load(path)

    def saveModel(self, path: PathLike) -> None:
        self._model.save_model(path)

    def getArgs(self) -> Args:
        return Args(**self._model._arguments)

    def isQuant(self) -> bool:
        return self._model.is_quantized()

    def tokenize(self, text: Text) -> list[str]:
        return tokenize(text)

    def getVocab(self, on_unicode_error: str) -> tuple[list[str], list[int]]:
        words, counts = self._model.get_words(True, on_unicode_error)
        return words, counts.tolist()

    def getLabels(self, on_unicode_error: str) -> tuple[list[str], list[int]]:
        file = self._model._file
        return decoded(file.labels, on_unicode_error), file.counts[len(file.words) :].tolist()

    def getWordId(self, word: Text) -> int:
        return self._model.get_word_id(word)

    def getLabelId(self, label: Text) -> int:
        return self._model.get_label_id(label)

    def getSubwordId(self, subword: Text) -> int:
        return self._model.get_subword_id(subword)

    def getSubwords(self, word: Text, on_unicode_error: str) -> tuple[list[str], list[int]]:
        pieces, rows = self._model.get_subwords(word, on_unicode_error)
        return pieces, rows.tolist()

    def getLine(self, text: Text, on_unicode_error: str) -> tuple[list[str], list[str]]:
        return self._model._split_line(text, on_unicode_error)

    def multilineGetLine(self, texts: list[Text], on_unicode_error: str) -> tuple[list[list[str]], list[list[str]]]:
        lines = [self.getLine(text, on_unicode_error) for text in texts]
        return [words for words, _ in lines], [labels for _, labels in lines]

    def getWordVector(self, vector: Any, word: Text) -> None:
        _fill(vector, self._model.get_word_vector(word))

    def getSentenceVector(self, vector: Any, text: Text) -> None:
        _fill(vector, self._model._sentence_vector(text))

    def getInputVector(self, vector: Any, row: int) -> None:
        _fill(vector, self._model.get_input_vector(row))

    def getInputMatrix(self) -> np.ndarray:
        return _read_only(self._model.get_input_matrix())

    def getOutputMatrix(self) -> np.ndarray:
        return _read_only(self._model.get_output_matrix())

    def setMatrices(self, input_matrix: np.ndarray, output_matrix: np.ndarray) -> None:
        self._model.set_matrices(input_matrix, output_matrix)

    def getNN(self, word: Text, k: int, on_unicode_error: str) -> list[tuple[float, str]]:
        return self._model.get_nearest_neighbors(word, k, on_unicode_error)

    def getAnalogies(self, a: Text, b: Text, c: Text, k: int, on_unicode_error: str) -> list[tuple[float, str]]:
        return self._model.get_analogies(a, b, c, k, on_unicode_error)

    def predict(self, text: Text, k: int, threshold: float, on_unicode_error: str) -> list[tuple[float, str]]:
        labels, probabilities = self._model._predict_line(text, k, threshold, on_unicode_error)
        return list(zip(probabilities.tolist(), labels, strict=True))

    def multilinePredict(
        self, texts: list[Text], k: int, threshold: float, on_unicode_error: str
    ) -> tuple[list[list[str]], list[np.ndarray]]:
        lines = [first_line(text) for text in texts]
        if all(line.endswith(b"\n") for line in lines):
            return self._model._predict_lines([b"".join(lines)], k, threshold, on_unicode_error)
        answers = [self._model._predict_line(line, k, threshold, on_unicode_error) for line in lines]
        return [labels for labels, _ in answers], [probabilities for _, probabilities in answers]

    def test(self, path: PathLike, k: int, threshold: float) -> tuple[int, float, float]:
        return self._model.test(path, k, threshold)

    def testLabel(self, path: PathLike, k: int, threshold: float) -> dict[str, dict[str, float]]:
        return self._model.test_label(path, k, threshold)

    def getMeter(self, path: PathLike, k: int) -> Meter:
        return self._model.get_meter(path, k).m

    def quantize(
        self,
        input: PathLike,
        qout: bool,
        cutoff: int,
        retrain: bool,
        epoch: int,
        lr: float,
        thread: int,
        verbose: int,
        dsub: int,
        qnorm: bool,
    ) -> None:
        self._model.quantize(input, qout, cutoff, retrain, epoch, lr, thread, verbose, dsub, qnorm)
