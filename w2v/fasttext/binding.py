"""`model.f`: the methods of the original's compiled object, which many programs call directly."""

import numpy as np

from w2v.fasttext.arguments import Args, loss_name, model_name
from w2v.fasttext.meters import CompiledMeter
from w2v.fasttext.text_methods import TextMethods
from w2v.fasttext.tokens import Text, decoded, tokenize
from w2v.files import PathLike

__all__ = ["Binding", "Meter", "Vector", "args", "loss_name", "model_name"]

# The names that the original's compiled module has for these classes.
args = Args
Meter = CompiledMeter


def Vector(size: int) -> np.ndarray:
    """Return room for the methods that write a vector into their first argument.

    Parameters
    ----------
    size : int
        The model's dimension.
    """
    return np.zeros(size, np.float32)


def _fill(target: np.ndarray, vector: np.ndarray) -> None:
    """Through the buffer protocol, since a program may still make its vectors with the original's class."""
    np.asarray(memoryview(target))[:] = vector  # type: ignore[arg-type]


def _read_only(matrix: np.ndarray) -> np.ndarray:
    """The original returns the model's own memory. This is a copy, so an edit must fail instead of being lost."""
    matrix.flags.writeable = False
    return matrix


class Binding:
    """A model under the compiled object's names. Each method reads a text up to its first line break, and adds none."""

    __slots__ = ("_model",)  # one is made for each use of `model.f`

    def __init__(self, model: TextMethods) -> None:
        self._model = model

    def loadModel(self, path: PathLike) -> None:
        """Take on the model in a file.

        Parameters
        ----------
        path
            As for the model's `load`.
        """
        self._model.load(path)

    def saveModel(self, path: PathLike) -> None:
        """Write the model to a file.

        Parameters
        ----------
        path
            As for the model's `save_model`.
        """
        self._model.save_model(path)

    def getArgs(self) -> Args:
        """Return a copy of the arguments that the model was trained with."""
        return self._model.layout.arguments()

    def isQuant(self) -> bool:
        """Return whether the input matrix is quantised."""
        return self._model.is_quantized()

    def tokenize(self, text: Text) -> list[str]:
        """Split text into the tokens that fastText sees.

        Parameters
        ----------
        text
            As for `tokenize`.
        """
        return tokenize(text)

    def getVocab(self, on_unicode_error: str) -> tuple[list[str], list[int]]:
        """Return the words and their counts.

        Parameters
        ----------
        on_unicode_error
            As for the model's `get_words`.
        """
        words, counts = self._model.get_words(True, on_unicode_error)
        return words, counts.tolist()

    def getLabels(self, on_unicode_error: str) -> tuple[list[str], list[int]]:
        """Return the labels and their counts.

        Parameters
        ----------
        on_unicode_error
            As for the model's `get_labels`.
        """
        file = self._model.layout.file
        label_counts = file.counts[len(file.words) :]
        return decoded(file.labels, on_unicode_error), label_counts.tolist()

    def getWordId(self, word: Text) -> int:
        """Return a word's number in the dictionary, or -1.

        Parameters
        ----------
        word
            As for the model's `get_word_id`.
        """
        return self._model.get_word_id(word)

    def getLabelId(self, label: Text) -> int:
        """Return a label's number, or -1.

        Parameters
        ----------
        label
            As for the model's `get_label_id`.
        """
        return self._model.get_label_id(label)

    def getSubwordId(self, subword: Text) -> int:
        """Return the input row to which an n-gram is hashed.

        Parameters
        ----------
        subword
            As for the model's `get_subword_id`.
        """
        return self._model.get_subword_id(subword)

    def getSubwords(self, word: Text, on_unicode_error: str) -> tuple[list[str], list[int]]:
        """Return a word's pieces and their input rows.

        Parameters
        ----------
        word, on_unicode_error
            As for the model's `get_subwords`.
        """
        pieces, rows = self._model.get_subwords(word, on_unicode_error)
        return pieces, rows.tolist()

    def getLine(self, text: Text, on_unicode_error: str) -> tuple[list[str], list[str]]:
        """Return a line's words and its known labels.

        Parameters
        ----------
        text, on_unicode_error
            As for the model's `get_line`.
        """
        words, labels = self._model.split_raw_texts([text], on_unicode_error)
        return words[0], labels[0]

    def multilineGetLine(self, texts: list[Text], on_unicode_error: str) -> tuple[list[list[str]], list[list[str]]]:
        """Return the words of each line, and the known labels of each.

        Parameters
        ----------
        texts, on_unicode_error
            As for the model's `split_raw_texts`.
        """
        return self._model.split_raw_texts(texts, on_unicode_error)

    def getWordVector(self, vector: np.ndarray, word: Text) -> None:
        """Write a word's vector into an array.

        Parameters
        ----------
        vector : ndarray
            What `Vector(dim)` returned.
        word
            As for the model's `get_word_vector`.
        """
        _fill(vector, self._model.get_word_vector(word))

    def getSentenceVector(self, vector: np.ndarray, text: Text) -> None:
        """Write a text's vector into an array.

        Parameters
        ----------
        vector : ndarray
            What `Vector(dim)` returned.
        text
            As for the model's `get_sentence_vector`.
        """
        _fill(vector, self._model.vector_of_raw_text(text))

    def getInputVector(self, vector: np.ndarray, row: int) -> None:
        """Write an input row into an array.

        Parameters
        ----------
        vector : ndarray
            What `Vector(dim)` returned.
        row
            The row's number.
        """
        _fill(vector, self._model.get_input_vector(row))

    def getInputMatrix(self) -> np.ndarray:
        """Return a read-only copy of the input matrix."""
        return _read_only(self._model.get_input_matrix())

    def getOutputMatrix(self) -> np.ndarray:
        """Return a read-only copy of the output matrix."""
        return _read_only(self._model.get_output_matrix())

    def setMatrices(self, input_matrix: np.ndarray, output_matrix: np.ndarray) -> None:
        """Replace the model's weights.

        Parameters
        ----------
        input_matrix, output_matrix
            As for the model's `set_matrices`.
        """
        self._model.set_matrices(input_matrix, output_matrix)

    def getNN(self, word: Text, k: int, on_unicode_error: str) -> list[tuple[float, str]]:
        """Return (cosine, word) pairs for the words that are nearest to one.

        Parameters
        ----------
        word, k, on_unicode_error
            As for the model's `get_nearest_neighbors`.
        """
        return self._model.get_nearest_neighbors(word, k, on_unicode_error)

    def getAnalogies(self, a: Text, b: Text, c: Text, k: int, on_unicode_error: str) -> list[tuple[float, str]]:
        """Return (cosine, word) pairs for the words that are nearest to a - b + c.

        Parameters
        ----------
        a, b, c, k, on_unicode_error
            As for the model's `get_analogies`.
        """
        return self._model.get_analogies(a, b, c, k, on_unicode_error)

    def predict(self, text: Text, k: int, threshold: float, on_unicode_error: str) -> list[tuple[float, str]]:
        """Return (probability, label) pairs for a text's likeliest labels.

        Parameters
        ----------
        text, k, threshold, on_unicode_error
            As for the model's `predict`.
        """
        return self._model.answerer().for_raw_text(text, k, threshold, on_unicode_error)

    def multilinePredict(
        self, texts: list[Text], k: int, threshold: float, on_unicode_error: str
    ) -> tuple[list[list[str]], list[np.ndarray]]:
        """Return the likeliest labels of each text, and their probabilities.

        Parameters
        ----------
        texts, k, threshold, on_unicode_error
            As for the model's `predict_raw_texts`.
        """
        return self._model.predict_raw_texts(texts, k, threshold, on_unicode_error)

    def test(self, path: PathLike, k: int, threshold: float) -> tuple[int, float, float]:
        """Return the number of texts in a labelled file, and the precision and recall.

        Parameters
        ----------
        path, k, threshold
            As for the model's `test`.
        """
        return self._model.test(path, k, threshold)

    def testLabel(self, path: PathLike, k: int, threshold: float) -> dict[str, dict[str, float]]:
        """Return each label's precision, recall and F1 on a labelled file.

        Parameters
        ----------
        path, k, threshold
            As for the model's `test_label`.
        """
        return self._model.test_label(path, k, threshold)

    def getMeter(self, path: PathLike, k: int) -> CompiledMeter:
        """Return the precision and recall on a labelled file at every threshold.

        Parameters
        ----------
        path, k
            As for the model's `get_meter`.
        """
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
        """Make the model smaller, in place.

        Parameters
        ----------
        input, qout, cutoff, retrain, epoch, lr, thread, verbose, dsub, qnorm
            As for the model's `quantize`.
        """
        self._model.quantize(input, qout, cutoff, retrain, epoch, lr, thread, verbose, dsub, qnorm)
