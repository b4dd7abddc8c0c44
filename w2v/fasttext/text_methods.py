"""The part of the `fasttext` package's model that answers questions about texts."""

from collections.abc import Iterable
from dataclasses import replace
from typing import overload

import numpy as np

from w2v.corpus.fasttext_lines import as_bytes, as_text
from w2v.corpus.text_lines import is_flat
from w2v.fasttext.meters import Meter
from w2v.fasttext.tokens import Text, decoded, first_line, one_line, tokenize
from w2v.fasttext.word_methods import WordMethods
from w2v.files import PathLike
from w2v.models import Classifier
from w2v.models.classifier.metrics import Scores
from w2v.records import column_values, is_column

Answer = tuple[tuple[str, ...], np.ndarray]
Answers = tuple[list[list[str]], list[np.ndarray]]
SplitLine = tuple[list[str], list[str]]
SplitLines = tuple[list[list[str]], list[list[str]]]
FEW_TEXTS = 16  # a list of no more is answered at once, on the calling thread


class TextMethods(WordMethods):
    """Predictions, sentence vectors and tests."""

    def get_sentence_vector(self, text: Text) -> np.ndarray:
        """Return a text's vector: the mean of its rows in a classifier, and otherwise of its words' unit vectors.

        Parameters
        ----------
        text : str or bytes
            One line. A line break in it is a `ValueError`.
        """
        return self.vector_of_raw_text(one_line(text))

    def vector_of_raw_text(self, text: Text) -> np.ndarray:
        """Do what `get_sentence_vector` does, without adding a line break.

        Parameters
        ----------
        text : str or bytes
            A classifier reads it up to its first line break.
        """
        model = self.inner
        if isinstance(model, Classifier):
            means, _ = model.predictor().means([text], like_fasttext=True, raw=True)
            return means[0]
        # Compatibility quirk: here fastText splits at white space only, so </s> is a word, and a zero byte a letter.
        return model.wv.get_sentence_vector([as_text(word) for word in as_bytes(text).split()])

    @overload
    def get_line(self, text: Text, on_unicode_error: str = "strict") -> SplitLine: ...
    @overload
    def get_line(self, text: list[str] | list[bytes], on_unicode_error: str = "strict") -> SplitLines: ...
    def get_line(
        self, text: Text | list[str] | list[bytes], on_unicode_error: str = "strict"
    ) -> SplitLine | SplitLines:
        """Split a line into its words and the labels that the model knows.

        Parameters
        ----------
        text : str, bytes or list
            One line, or a list of them, for which a list of word lists and a list of label lists are returned.
        on_unicode_error : str, default "strict"
            What to do with bytes that are not UTF-8, as for `bytes.decode`: "strict", "replace", "ignore" and so on.
        """
        if isinstance(text, list):
            return self.split_raw_texts([one_line(line) for line in text], on_unicode_error)
        words, labels = self.split_raw_texts([one_line(text)], on_unicode_error)
        return words[0], labels[0]

    def split_raw_texts(self, texts: Iterable[Text], on_unicode_error: str) -> SplitLines:
        """Do what `get_line` does for a list, without adding line breaks.

        Parameters
        ----------
        texts : iterable of str or bytes
            Each is read up to its first line break.
        on_unicode_error : str
            As for `get_line`.
        """
        model = self.inner
        prefix = model.predictor().label_prefix if isinstance(model, Classifier) else self.layout.arguments().label
        known_labels = self.layout.label_ids
        word_lists = []
        label_lists = []
        for text in texts:
            tokens = tokenize(first_line(text))
            words = [token for token in tokens if token not in known_labels and not token.startswith(prefix)]
            labels = [token for token in tokens if token in known_labels]
            word_lists.append(decoded(words, on_unicode_error))
            label_lists.append(decoded(labels, on_unicode_error))
        return word_lists, label_lists

    @overload
    def predict(  # type: ignore[overload-overlap]  # a string is an iterable of strings
        self, text: Text, k: int = 1, threshold: float = 0.0, on_unicode_error: str = "strict"
    ) -> Answer: ...
    @overload
    def predict(
        self, text: Iterable[Text], k: int = 1, threshold: float = 0.0, on_unicode_error: str = "strict"
    ) -> Answers: ...
    def predict(
        self, text: Text | Iterable[Text], k: int = 1, threshold: float = 0.0, on_unicode_error: str = "strict"
    ) -> Answer | Answers:
        """Return the likeliest labels of a text, or of each of a list of texts, and their probabilities.

        Parameters
        ----------
        text : str, bytes, list or column
            One line, or a list or an Arrow or pandas column of them.
        k : int, default 1
            The most labels to give a text, or -1 for no limit.
        threshold : float, default 0.0
            Labels with a lower probability are left out.
        on_unicode_error : str, default "strict"
            What to do with bytes that are not UTF-8, as for `bytes.decode`: "strict", "replace", "ignore" and so on.

        Returns
        -------
        labels, probabilities
            A tuple of labels and an array; or for a list of texts, a list of lists and a list of arrays.

        Raises
        ------
        ValueError
            If a text holds a line break, or the model is not a classifier.

        Examples
        --------
        >>> labels, probabilities = model.predict("an old oak", k=2)
        """
        answerer = self._answerer
        if answerer is not None:
            answer = answerer.quick_answer(text, k, threshold, on_unicode_error)
            if answer is not None:
                return answer
        if isinstance(text, Text):
            return self.answerer().for_line(text, k, threshold, on_unicode_error)
        if is_column(text):
            text = ["" if value is None else value for value in column_values(text)]
        if not is_flat(text):
            raise TypeError(f"give a string, or a list or one column of strings, not a {type(text).__name__}")
        return self._predict_list(list(text), k, threshold, on_unicode_error, raw=False)

    def predict_raw_text(
        self, text: Text, k: int, threshold: float, on_unicode_error: str
    ) -> tuple[list[str], np.ndarray]:
        """Do what `predict` does for one text, without adding a line break.

        Parameters
        ----------
        text : str or bytes
            It is read up to its first line break.
        k, threshold, on_unicode_error
            As for `predict`.
        """
        labels, probabilities = self.predict_raw_texts([text], k, threshold, on_unicode_error)
        return labels[0], probabilities[0]

    def predict_raw_texts(self, texts: Iterable[Text], k: int, threshold: float, on_unicode_error: str) -> Answers:
        """Do what `predict` does for a list, without adding line breaks.

        Parameters
        ----------
        texts : list of str or bytes
            Each is read up to its first line break.
        k, threshold, on_unicode_error
            As for `predict`.
        """
        return self._predict_list(list(texts), k, threshold, on_unicode_error, raw=True)

    def _predict_list(self, texts: list[Text], k: int, threshold: float, on_unicode_error: str, raw: bool) -> Answers:
        answerer = self.answerer()
        if len(texts) <= FEW_TEXTS:
            return answerer.for_list(texts, k, threshold, on_unicode_error, raw)

        def answer(batch: list[Text]) -> Answers:
            return answerer.for_list(batch, k, threshold, on_unicode_error, raw)

        model = self._classifier
        labels = []
        probabilities = []
        for batch_labels, batch_probabilities in model.predictor().map(answer, [texts], model.threads):
            labels += batch_labels
            probabilities += batch_probabilities
        return labels, probabilities

    def evaluate(self, path: PathLike, k: int = 1, threshold: float = 0.0) -> Scores:
        """Return w2v's `Scores` for a labelled file, from which `test`, `test_label` and `get_meter` all answer.

        Parameters
        ----------
        path : path
            Lines such as `__label__x text`. Labels that the model lacks are ignored, with a warning if they are many.
        k : int, default 1
            The most labels to give a text, or -1 for no limit.
        threshold : float, default 0.0
            Labels with a lower probability are left out.
        """
        data = self._read_labelled(path)
        scores = self._classifier.evaluate(data, k=k, threshold=threshold, like_fasttext=True)
        return replace(scores, labels=list(self.labels))

    def test(self, path: PathLike, k: int = 1, threshold: float = 0.0) -> tuple[int, float, float]:
        """Return the number of texts in a labelled file, and the precision and recall of the labels that they get.

        Parameters
        ----------
        path : path
            Lines such as `__label__x text`. Labels that the model lacks are ignored, with a warning if they are many.
        k : int, default 1
            The most labels to give a text, or -1 for no limit.
        threshold : float, default 0.0
            Labels with a lower probability are left out.
        """
        scores = self.evaluate(path, k, threshold)
        return scores.texts, scores.overall["precision"], scores.overall["recall"]

    def test_label(self, path: PathLike, k: int = 1, threshold: float = 0.0) -> dict[str, dict[str, float]]:
        """Return the "precision", "recall" and "f1score" of each label, on a labelled file.

        Parameters
        ----------
        path : path
            Lines such as `__label__x text`. Labels that the model lacks are ignored, with a warning if they are many.
        k : int, default 1
            The most labels to give a text, or -1 for no limit.
        threshold : float, default 0.0
            Labels with a lower probability are left out.
        """
        per_label = self.evaluate(path, k, threshold).per_label
        return {
            str(label): {"precision": figures["precision"], "recall": figures["recall"], "f1score": figures["f1"]}
            for label, figures in per_label.items()
        }

    def get_meter(self, path: PathLike, k: int = -1) -> Meter:
        """Return a `Meter`, which gives the precision and recall on a labelled file at every threshold.

        Parameters
        ----------
        path : path
            Lines such as `__label__x text`. Labels that the model lacks are ignored, with a warning if they are many.
        k : int, default -1
            The most labels to give a text, or -1 for no limit.
        """
        return Meter(self.evaluate(path, k))
