"""Objects that a schema describes: how they become the plain data of a file or a pickle, and come back."""

import importlib
import sys
from collections.abc import Collection
from typing import ClassVar, TypeVar

from w2v.files import FormatError
from w2v.formats.fields import Fields, Schema
from w2v.formats.migrations import fields_from_attributes, migrated
from w2v.formats.native import VERSION, Saved
from w2v.formats.schemas import SCHEMAS

StorableT = TypeVar("StorableT", bound="Storable")

VERSION_KEY = "$w2v"
"""In a pickle's state, the format version of the fields. No attribute can have this name."""

_CLASSES: dict[str, type["Storable"]] = {}


def function_name(function: object) -> str:
    """Return `module:name`, under which a file records a program's function. A name stays as it is."""
    if isinstance(function, str):
        return function
    # A callable object need have neither.
    module = getattr(function, "__module__", "")
    name = getattr(function, "__name__", "")
    return f"{module}:{name}"


def named_function(name: str) -> object:
    """Return the function that `function_name` gave this name, or the name itself if that is not found.

    Nothing is imported, since a file must not run code: the function is found only if its module is loaded already.
    """
    module_name, _, attribute = name.partition(":")
    module = sys.modules.get(module_name)
    if module is None:
        return name
    return vars(module).get(attribute, name)


class Storable:
    """An object that can be part of a `.w2v` file. Pickles and deep copies hold the same fields as the file does.

    A class names its schema with `class Name(Storable, kind="Name")`.
    """

    __slots__ = ()

    schema: ClassVar[Schema] = Schema("", ())
    unsaved_attributes: ClassVar[tuple[str, ...]] = ()
    """The class's own attributes that are not fields, such as caches. Those of its bases need not be repeated.

    Any other attribute is one that a program added, and is saved beside the fields.
    """
    all_unsaved_attributes: ClassVar[frozenset[str]] = frozenset()
    """Those of the class and of its bases."""

    def __init_subclass__(cls, kind: str | None = None, **options: object) -> None:
        super().__init_subclass__(**options)
        if kind is not None:
            cls.schema = SCHEMAS[kind]
            _CLASSES[kind] = cls
        unsaved: set[str] = set()
        for base in cls.__mro__:
            unsaved.update(vars(base).get("unsaved_attributes", ()))
        cls.all_unsaved_attributes = frozenset(unsaved)

    def to_fields(self) -> Fields:
        """Return the values that are saved of this object, by the names that its schema has for them.

        Returns
        -------
        dict
            The values are not copied. Unless a class does more, each is the attribute of the same name.
        """
        fields: Fields = {}
        for name, field in self.schema.fields.items():
            if field.computed:
                continue
            try:
                value = getattr(self, name)
            except AttributeError:
                continue
            if value is None and field.omit_none:
                continue
            fields[name] = value
        return fields

    def set_fields(self, fields: Fields) -> None:
        """Make a whole object of one whose constructor has not run.

        Parameters
        ----------
        fields : dict
            The saved values, with defaults for those that were not saved. Unless a class does more, each becomes the
            attribute of the same name.

        Raises
        ------
        ValueError
            If the values do not fit each other.
        """
        for name, value in fields.items():
            if not self.schema.fields[name].computed:
                object.__setattr__(self, name, value)

    def check_saveable(self) -> None:
        """Check that a file can hold this object as it is now. Pickling does not ask.

        Raises
        ------
        ValueError
            If something would be lost.
        """

    def __copy__(self: StorableT) -> StorableT:
        """Return an object that has the same attributes, and shares their values."""
        duplicate = object.__new__(type(self))
        vars(duplicate).update(vars(self))
        return duplicate

    def __reduce__(self) -> str | tuple[object, ...]:
        cls = type(self)
        kind = self.schema.kind
        if _CLASSES[kind] is cls:
            return blank_object, (kind,), self.__getstate__()
        if cls.__setstate__ is Storable.__setstate__:
            return blank_object, (cls,), self.__getstate__()
        # The subclass's own method may only copy the state into the attributes, so it is given a whole object.
        return whole_object, (cls, {VERSION_KEY: VERSION, **self.to_fields()}), self.__getstate__()

    def __getstate__(self) -> Fields:
        return {VERSION_KEY: VERSION, **self.to_fields(), **_added_attributes(self)}

    def __setstate__(self, state: Fields) -> None:
        _fill_from_pickle(self, state)


def _class_of(kind: str) -> type[Storable] | None:
    if kind not in _CLASSES and kind in SCHEMAS:
        models = importlib.import_module("w2v.models")
        for name in models.__all__:
            getattr(models, name)  # this imports the class, which then registers itself
    return _CLASSES.get(kind)


def blank_object(kind: str | type[Storable]) -> Storable:
    """Return an object of a kind, or of a program's subclass, for a pickle to fill.

    Pickles name this function, so it can never be moved or renamed. They name none of w2v's classes.
    """
    cls = _class_of(kind) if isinstance(kind, str) else kind
    if cls is None:
        raise FormatError(f"the pickle holds a {kind}, which this version of w2v does not know")
    return object.__new__(cls)


def whole_object(cls: type[Storable], state: Fields) -> Storable:
    """Return an object of a program's subclass with these fields. Pickles name this function too."""
    restored = object.__new__(cls)
    _fill_from_pickle(restored, state)
    return restored


def _fill_from_pickle(blank: Storable, state: Fields) -> None:
    kind = blank.schema.kind
    if VERSION_KEY in state:
        if state[VERSION_KEY] > VERSION:
            raise FormatError(f"the pickle holds a {kind} of a newer w2v than this one; upgrade w2v")
        _fill(blank, migrated(kind, state))
        return
    values = fields_from_attributes(kind, state)
    if blank.all_unsaved_attributes.isdisjoint(values.keys() - blank.schema.fields.keys()):
        _fill(blank, migrated(kind, values))
    else:  # a subclass's own __getstate__ gave today's attributes as they are
        vars(blank).update(state)


def _is_added(source: Storable, name: str) -> bool:
    if name == VERSION_KEY:
        return False
    return name not in source.schema.fields and name not in source.all_unsaved_attributes


def _added_attributes(source: Storable) -> Fields:
    attributes = vars(source).copy()  # in one step, as another thread may add one
    return {name: value for name, value in attributes.items() if _is_added(source, name)}


def _fill(blank: Storable, values: Fields) -> None:
    blank.set_fields(blank.schema.with_defaults(values))
    for name, value in values.items():
        if _is_added(blank, name):
            vars(blank)[name] = value


def to_saved(source: Storable, ignore: Collection[str] = ()) -> Saved:
    """Return the plain data that a file holds of an object, less the attributes in `ignore` at any depth."""
    schema = source.schema
    source.check_saveable()
    values = source.to_fields() | _added_attributes(source)
    for name in schema.needed(values):
        if name in ignore:
            raise ValueError(f"a {schema.kind} cannot be loaded without {name}, so it cannot be ignored")

    state: Fields = {}
    for name, value in values.items():
        field = schema.fields.get(name)
        if name in ignore or (field is not None and not field.in_files):
            continue
        if isinstance(value, Storable):
            value = to_saved(value, ignore)
        elif field is not None and field.type.names_function and callable(value):
            value = function_name(value)
        state[name] = value
    return Saved(schema.kind, state)


def _check_fields(schema: Schema, values: Fields) -> None:
    for name in schema.needed(values):
        if name not in values:
            raise ValueError(f"it lacks {name}")
    for name, value in values.items():
        if name not in schema.fields:
            continue
        allowed = schema.fields[name].type
        if isinstance(value, allowed.classes):
            continue
        if isinstance(value, Saved) and value.kind in allowed.kinds:
            continue
        found = value.kind if isinstance(value, Saved) else f"{value!r:.60}"
        raise ValueError(f"its {name} should be {allowed.description}, not {found}")


def from_saved(saved: Saved, name: str, preferred: type[Storable] | None = None) -> Storable:
    """Return the object that a file's plain data describes.

    Parameters
    ----------
    saved : Saved
        The data.
    name : str
        What messages call the file.
    preferred : class, optional
        A subclass to make, if the object is of its kind.

    Raises
    ------
    FormatError
        If the kind is unknown, or the data is not that of a whole object.
    """
    cls = _class_of(saved.kind)
    if cls is None:
        raise FormatError(f"{name} holds a {saved.kind}, which this version of w2v does not know")
    if preferred is not None and issubclass(preferred, cls) and preferred.schema is cls.schema:
        cls = preferred

    restored = object.__new__(cls)
    try:
        values = migrated(saved.kind, saved.state)
        _check_fields(cls.schema, values)
        for field_name, value in values.items():
            if isinstance(value, Saved):
                values[field_name] = from_saved(value, name)
        _fill(restored, values)
    except FormatError:
        raise
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        raise FormatError(f"{name} does not hold a whole {saved.kind}: {error}") from error
    return restored
