"""`help()` answers: all that a user can reach has a docstring, which names every parameter."""

import enum
import functools
import importlib
import inspect
import re
from collections.abc import Iterator

import pytest

PUBLIC_MODULES = ["w2v", "w2v.models", "w2v.counts", "w2v.downloader", "w2v.text", "w2v.fasttext", "w2v.utils"]
# The modules under gensim's and fastText's import paths. Of these, what they list or else define is public.
PUBLIC_SUBMODULES = [
    "w2v.models.callbacks",
    "w2v.models.fasttext",
    "w2v.models.keyedvectors",
    "w2v.models.phrases",
    "w2v.models.word2vec",
    "w2v.fasttext.FastText",
    "w2v.fasttext.util",
]


def is_ours(thing: object) -> bool:
    is_code = inspect.isclass(thing) or inspect.isroutine(thing)
    return is_code and str(thing.__module__).startswith("w2v")


def public_things(module_name: str) -> Iterator[object]:
    module = importlib.import_module(module_name)
    names = vars(module).get("__all__")
    for name in names or dir(module):
        thing = getattr(module, name)
        if is_ours(thing) and (names or (thing.__module__ == module_name and not name.startswith("_"))):
            yield thing


def function_of(member: object) -> object:
    """The function behind a method or a property."""
    if isinstance(member, property):
        return member.fget
    if isinstance(member, functools.cached_property):
        return member.func
    if isinstance(member, classmethod | staticmethod):
        return member.__func__
    return member


def public_members(cls: type) -> Iterator[tuple[object, str | None]]:
    """Each public method and property, inherited ones too, with the docstring that `help()` shows for it."""
    for name in dir(cls):
        if name.startswith("_") and name != "__call__":
            continue
        function = function_of(inspect.getattr_static(cls, name))
        if inspect.isfunction(function) and is_ours(function):
            yield function, inspect.getdoc(getattr(cls, name))


def class_docstring(cls: type) -> str | None:
    """A class's own docstring, with its constructor's. The one that a dataclass makes up does not count."""
    if not cls.__doc__ or cls.__doc__.startswith(f"{cls.__name__}("):
        return None
    return f"{cls.__doc__}\n{cls.__init__.__doc__}"


def parameters_of(thing: object) -> list[str]:
    if isinstance(thing, enum.EnumMeta):  # its constructor is the standard library's
        return []
    try:
        names = inspect.signature(thing).parameters
    except ValueError:  # it inherits the constructor of a built-in class
        return []
    return [name for name in names if name not in ("self", "cls") and not name.startswith("_")]


def problems_of(thing: object, docstring: str | None) -> Iterator[str]:
    place = f"{thing.__module__.replace('.', '/')}.py: {thing.__qualname__}"
    if not docstring:
        yield f"{place} has no docstring"
        return
    missing = [name for name in parameters_of(thing) if not re.search(rf"\b{name}\b", docstring)]
    if missing:
        yield f"{place} does not explain {', '.join(missing)}"
    if re.search(r"docs/[\w/-]+\.md", docstring):
        yield f"{place} points to docs/, which an installed package lacks"


def test_every_public_name_explains_every_parameter():
    things = set()
    for module_name in PUBLIC_MODULES + PUBLIC_SUBMODULES:
        things.update(public_things(module_name))
    problems = set()
    for thing in things:
        if inspect.isclass(thing):
            problems.update(problems_of(thing, class_docstring(thing)))
            for function, docstring in public_members(thing):
                problems.update(problems_of(function, docstring))
        else:
            problems.update(problems_of(thing, inspect.getdoc(thing)))
    if problems:
        pytest.fail("\n" + "\n".join(sorted(problems)), pytrace=False)
