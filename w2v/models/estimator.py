"""scikit-learn's conventions, without importing it."""

import inspect
from typing import Any, TypeVar

T = TypeVar("T")


class NotFittedError(ValueError, AttributeError):
    """The estimator was used before `fit`."""


class Estimator:
    """What scikit-learn expects of a class whose constructor only keeps its arguments."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self: T, **params: Any) -> T:
        if unknown := params.keys() - inspect.signature(type(self)).parameters.keys():
            raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)!r}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = (
            f"{k}={v!r}"
            for k, v in self.get_params().items()
            if v is not defaults[k].default and v != defaults[k].default
        )
        return f"{type(self).__name__}({', '.join(changed)})"
