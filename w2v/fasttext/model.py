"""The `fasttext` package's model object, over a Classifier or a FastText model."""

from collections.abc import Mapping

from w2v.fasttext.arguments import MODEL_ATTRIBUTES, Args, loss_name, model_name
from w2v.fasttext.binding import Binding
from w2v.fasttext.text_methods import TextMethods
from w2v.files import PathLike
from w2v.models import Classifier, FastText


class _RecordedArgument:
    """An attribute that gives the training argument of its name, until a program sets it.

    A `__getattr__` would do the same, but would slow the look-up of every method.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, model: TextMethods | None, owner: type | None = None) -> object:
        if model is None:
            return self
        return getattr(model.layout.arguments(), self._name)


class FastTextModel(TextMethods):
    """A model under the `fasttext` package's names, as `load_model` and the training functions return it.

    `inner` is w2v's own object, and `f` has the methods of the original's compiled object. The arguments of training,
    such as `lr` and `dim`, are attributes. Text may be `str` or `bytes`.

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

    model: model_name
    lr: float
    dim: int
    ws: int
    epoch: int
    minCount: int
    minCountLabel: int
    minn: int
    maxn: int
    neg: int
    wordNgrams: int
    loss: loss_name
    bucket: int
    thread: int
    lrUpdateRate: int
    t: float
    label: str
    verbose: int
    pretrainedVectors: PathLike

    def __init__(
        self,
        model_path: PathLike | None = None,
        args: Args | None = None,
        *,
        model: Classifier | FastText | None = None,
        given: Mapping[str, object] | None = None,
    ) -> None:
        if model_path is not None:
            self.load(model_path)
        elif model is not None:
            self._hold(model, given)
        self.set_args(args)

    def set_args(self, args: Args | None = None) -> None:
        """Copy training arguments into the attributes of the same names. The model itself does not change.

        Parameters
        ----------
        args : Args, optional
            As `model.f.getArgs()` returns them.
        """
        if args is not None:
            for name in MODEL_ATTRIBUTES:
                setattr(self, name, getattr(args, name))

    @property
    def f(self) -> Binding:
        """The model under the names of the original's compiled object."""
        return Binding(self)

    def __getstate__(self) -> dict[str, object]:
        """A pickle holds the model and whatever a program has set, but none of the layout's tables."""
        state = dict(vars(self))
        state.pop("_answerer", None)
        if state.pop("_layout", None) is not None:
            state["inner"] = self.inner
            state["given"] = self.layout.given
        return state

    def __setstate__(self, state: dict[str, object]) -> None:
        attributes = dict(state)
        model = attributes.pop("inner", None)
        given = attributes.pop("given", None)
        if isinstance(model, Classifier | FastText):
            self._hold(model, given if isinstance(given, Mapping) else None)
        for name, value in attributes.items():
            if name not in ("words", "labels"):  # which earlier pickles hold, and the model has too
                setattr(self, name, value)


for _name in ("model", *MODEL_ATTRIBUTES):
    setattr(FastTextModel, _name, _RecordedArgument(_name))


def load_model(path: PathLike) -> FastTextModel:
    """Open a classifier, or word vectors with subwords.

    On Linux, processes that open the same large file share one copy of its weights. The file may then be replaced,
    overwritten or deleted without disturbing them.

    Parameters
    ----------
    path : path
        A `.bin`, `.ftz` or `.w2v` file.

    Raises
    ------
    ValueError
        If the file cannot be opened, or holds something else.

    Examples
    --------
    >>> model = fasttext.load_model("lid.176.ftz")
    >>> labels, probabilities = model.predict("Guten Morgen")
    """
    return FastTextModel(path)
