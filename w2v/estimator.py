"""scikit-learn's conventions, without importing it at start-up."""

import inspect
from functools import cache
from typing import TYPE_CHECKING, TypeVar

AnyEstimator = TypeVar("AnyEstimator", bound="Estimator")


class _NotFittedError(ValueError, AttributeError):
    """The estimator was used before `fit`. This stands in for scikit-learn's class where that is not installed."""


@cache
def _not_fitted_class() -> type[Exception]:
    try:
        from sklearn.exceptions import NotFittedError
    except ImportError:
        return _NotFittedError
    error_class: type[Exception] = NotFittedError
    return error_class


def not_fitted(message: str) -> Exception:
    """Return the error to raise for use before `fit`: scikit-learn's `NotFittedError`, if that is installed."""
    return _not_fitted_class()(message)


if TYPE_CHECKING:
    NotFittedError = _NotFittedError
else:

    def __getattr__(name: str) -> type[Exception]:
        """Import scikit-learn, which takes about a second, only when `NotFittedError` is asked for."""
        if name == "NotFittedError":
            return _not_fitted_class()
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


class Estimator:
    """What scikit-learn expects of a class whose constructor only keeps its arguments."""

    def get_params(self, deep: bool = True) -> dict[str, object]:
        """Return the present value of each of the constructor's arguments, by name.

        Parameters
        ----------
        deep : bool, default True
            Has no effect, since none of the arguments is an estimator.
        """
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self: AnyEstimator, **params: object) -> AnyEstimator:
        """Change some of the constructor's arguments, and return the estimator.

        Parameters
        ----------
        **params
            The new values, by name. They are checked when the estimator is next trained.

        Raises
        ------
        ValueError
            If the constructor has no such argument.
        """
        unknown = params.keys() - inspect.signature(type(self)).parameters.keys()
        if unknown:
            raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)!r}")
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        parameters = inspect.signature(type(self)).parameters
        changed = []
        for name, value in self.get_params().items():
            if repr(value) != repr(parameters[name].default):
                changed.append(f"{name}={value!r}")
        return f"{type(self).__name__}({', '.join(changed)})"
