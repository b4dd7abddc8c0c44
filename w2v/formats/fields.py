"""The terms in which a schema says what is saved of an object."""

import copy
import enum
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

Fields = dict[str, Any]
"""An object's saved values by name. What each may be is in its schema."""


class Missing(enum.Enum):
    """What it means that a field without a default is not there."""

    REQUIRED = "required"
    OPTIONAL = "optional"


REQUIRED = Missing.REQUIRED
OPTIONAL = Missing.OPTIONAL


@dataclass(frozen=True)
class ValueType:
    """The values that a field may have in a file."""

    description: str
    classes: tuple[type, ...] = ()
    kinds: tuple[str, ...] = ()
    """The kinds of saved object that it may be."""
    names_function: bool = False
    """In memory and in pickles the value may be a function, of which a file records the name."""

    def __or__(self, other: "ValueType") -> "ValueType":
        description = f"{self.description} or {other.description}"
        return ValueType(
            description,
            self.classes + other.classes,
            self.kinds + other.kinds,
            self.names_function or other.names_function,
        )


@dataclass(frozen=True)
class Field:
    """One saved value."""

    name: str
    type: ValueType
    default: object = REQUIRED
    """The value in a file that lacks the field; or REQUIRED; or OPTIONAL, if it then stays missing."""
    computed: bool = False
    """It is not simply the attribute of that name, so the class's own `to_fields` and `set_fields` handle it."""
    in_files: bool = True
    """If False, only pickles and copies keep it."""
    omit_none: bool = False
    """It is not saved while its value is None."""


class Schema:
    """The fields of one kind of saved object.

    Parameters
    ----------
    kind : str
        The name under which files and pickles know the class.
    fields : iterable of Field
        Of two with one name, the later counts.
    together : iterable of str
        Optional fields that are either all there or all missing.
    stand_ins : dict, optional
        For one of those, other fields that together may be there in its place.
    """

    def __init__(
        self,
        kind: str,
        fields: Iterable[Field],
        together: Iterable[str] = (),
        stand_ins: dict[str, list[str]] | None = None,
    ) -> None:
        self.kind = kind
        self.fields = {field.name: field for field in fields}
        self.together = tuple(together)
        self.stand_ins = stand_ins or {}

    def needed(self, present: Iterable[str]) -> list[str]:
        """Return the fields without which an object that has those in `present` cannot be loaded."""
        needed = [field.name for field in self.fields.values() if field.default is REQUIRED]
        names = set(present)
        together = list(self.together)
        for name, stand_ins in self.stand_ins.items():
            if not names.isdisjoint(stand_ins):
                together.remove(name)
                together += stand_ins
        if not names.isdisjoint(together):
            needed += together
        return needed

    def with_defaults(self, values: Fields) -> Fields:
        """Return the schema's own fields among `values`, with defaults for those that are missing."""
        fields: Fields = {}
        for name, field in self.fields.items():
            if name in values:
                fields[name] = values[name]
            elif not isinstance(field.default, Missing):
                fields[name] = copy.copy(field.default)
        return fields
