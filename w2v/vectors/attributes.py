"""The keys' other attributes, such as their counts and their locks."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from w2v.vectors import edits
from w2v.vectors.edits import Edit, KeyOrder, NotedRows
from w2v.vectors.keys import Key
from w2v.vectors.settling import GROWTH, attribute_name
from w2v.vectors.store import VectorStore

NUMBER_KINDS = "biufc"


class _EditedAttribute(NamedTuple):
    """An attribute of edited vectors, kept so that a loop over the keys works the edit out only once."""

    stamp: tuple[object, ...]
    edit: Edit
    looked_up: dict[Key, int]
    """`key_to_index` at the time."""
    values: np.ndarray
    """A copy of the array at the time."""
    rows: np.ndarray | None
    """The place in it of each key of the edit."""


def _storable(dtype: np.dtype) -> np.dtype:
    """Strings are kept as objects, since an array of strings would cut a longer one short."""
    return dtype if dtype.kind in NUMBER_KINDS else np.dtype(object)


def _is_same(first: object, second: object) -> bool:
    return first is second or (np.isscalar(first) and np.isscalar(second) and first == second)


class AttributeStore(VectorStore):
    """The part of `KeyedVectors` that reads and writes `expandos` and the locks."""

    _edited_attributes: tuple[tuple[str, _EditedAttribute], ...] = ()

    def _is_in_place(self, key: Key, row: int, attr: str) -> bool:
        """Whether the attribute can be seen to be in this row for the key, without working out an edit."""
        noted = self._noted.get(attribute_name(attr))
        order = self._order if noted is None else noted.order
        if order is self._order and self.key_to_index is not self._noted_dict:
            return False  # another key may have been given this name
        return row < len(order.keys) and order.keys[row] == key

    def _edit_so_far(self) -> Edit:
        """Work out the edit. If the program has only assigned an equal dict, that need not be done again."""
        edit = self._work_out_edit()
        if self._keys_are_unedited() and edits.is_identity(edit.rows, len(self)):
            self._noted_dict = self.key_to_index
        return edit

    def _edited_attribute(self, key: Key, attr: str) -> _EditedAttribute:
        values = self.expandos[attr]
        parts = (self.index_to_key, self.key_to_index, values)
        stamp = (self.revision, id(self._matrix_if_computed()), *map(id, parts), *map(len, parts))
        kept = dict(self._edited_attributes)
        known = kept.get(attr)
        row = self.key_to_index.get(key, -1)
        if known is not None and known.stamp == stamp and known.looked_up.get(key) == row:
            is_unchanged = row >= len(values) or _is_same(values[row], known.values[row])
            if is_unchanged:
                return known
        with GROWTH:
            edit = self._edit_so_far()
            name = attribute_name(attr)
            array = np.asanyarray(values)
            rows = edits.rows_to_take(name, array, self._noted_rows(name), edit)
            kept[attr] = _EditedAttribute(stamp, edit, dict(self.key_to_index), array.copy(), rows)
        self._edited_attributes = tuple(kept.items())
        return kept[attr]

    def _key_and_row(self, key: Key) -> tuple[Key, int]:
        """The key that a text or a row number stands for, and its row."""
        row = self.get_index(key)
        key = self.prepared_key(key)
        if key not in self.key_to_index:
            key = self.index_to_key[row]
        return key, row

    def get_vecattr(self, key: Key, attr: str) -> Any:
        """Return one attribute of a key, such as its "count".

        Parameters
        ----------
        key : hashable
            The key, as for `get_index`.
        attr : str
            The attribute's name.

        Returns
        -------
        object
            Whatever was stored. A key that was added later has 0.

        Raises
        ------
        KeyError
            If there is no such key or attribute.
        """
        key_to_index = self.key_to_index
        row = key_to_index.get(key)
        if row is None:
            key, row = self._key_and_row(key)
        keys = self._order.keys
        is_unedited = key_to_index is self._noted_dict and row < len(keys) and keys[row] == key
        if is_unedited or self._is_in_place(key, row, attr):
            return self.expandos[attr][row]
        edited = self._edited_attribute(key, attr)
        place = edited.edit.key_to_index.get(key)
        if place is None:  # it has been removed from the list, and can still be looked up
            return self.expandos[attr][row]
        if edited.rows is None:
            return self.expandos[attr][place]
        return edits.take_rows(np.asanyarray(self.expandos[attr]), edited.rows[place : place + 1])[0]

    def allocate_vecattrs(self, attrs: Sequence[str] | None = None, types: Sequence[DTypeLike] | None = None) -> None:
        """Give attributes one place for each key, in the order of `index_to_key`. New places hold 0.

        Parameters
        ----------
        attrs : sequence of str, optional
            The attributes' names; by default all that exist.
        types : sequence of dtype, optional
            The type of each attribute, if it is new; by default int64.
        """
        if attrs is None:
            attrs = list(self.expandos)
        if types is None:
            types = [np.int64] * len(attrs)
        with GROWTH:
            edit = self._edit_so_far()
            order = self._order_for_attributes(edit)
            for attr, dtype in zip(attrs, types, strict=False):
                name = attribute_name(attr)
                if attr in self.expandos:
                    values = np.asanyarray(self.expandos[attr])
                    rows = edits.rows_to_take(name, values, self._noted_rows(name), edit)
                    if rows is not None:
                        values = edits.take_rows(values, rows)
                else:
                    values = np.zeros(len(edit.order.keys), _storable(np.dtype(dtype)))
                self.expandos[attr] = values
                self._noted = self._noted | {name: NotedRows(order, values)}

    def _order_for_attributes(self, edit: Edit) -> KeyOrder:
        """The program may be halfway through its edit, so its keys are linked to earlier ones only where it is safe."""
        if self._keys_are_unedited():
            return self._order
        keys = edit.order.keys
        name, matrix = self._leading_matrix()
        if not edits.is_identity(edit.rows, len(matrix)):
            return KeyOrder(keys)
        if not self._noted_rows(name).order.rows:  # the program has assigned the first keys and vectors
            self._noted = self._noted | {name: NotedRows(edit.order, matrix)}
        named = self._order.rows_named(keys)
        agrees_with_name = self._order.followed_by(keys, named).ids == edit.order.ids
        if agrees_with_name[named >= 0].all():
            return edit.order
        return KeyOrder(keys)

    def set_vecattr(self, key: Key, attr: str, val: object) -> None:
        """Set one attribute of a key.

        Parameters
        ----------
        key : hashable
            The key, as for `get_index`.
        attr : str
            The attribute's name. If it is new, the other keys get 0.
        val : object
            The value. The attribute's array is given a wider type if it needs one.

        Raises
        ------
        KeyError
            If the key is not here.
        """
        key, row = self._key_and_row(key)
        name = attribute_name(attr)
        dtype = _storable(np.asarray(val).dtype) if np.isscalar(val) else np.dtype(object)
        if type(val) is int and dtype == np.int32:  # as NumPy 1 has it on Windows
            dtype = np.dtype(np.int64)
        if row < len(self):
            self._note_filled(row)
        has_every_key = attr in self.expandos and len(self.expandos[attr]) == len(self)
        if not has_every_key or not self._is_in_place(key, row, attr):
            self.allocate_vecattrs([attr], [dtype])
            row = self._noted_rows(name).order.rows.get(key, row)
        values = np.asanyarray(self.expandos[attr])
        wide_enough = _storable(np.result_type(_storable(values.dtype), dtype))
        values = values.astype(wide_enough, copy=not values.flags.writeable)
        values[row] = val
        self.expandos[attr] = values
        if name in self._noted:
            self._noted[name].note_rows(values, np.array([row]))
        else:
            self._noted = self._noted | {name: NotedRows(self._order, values)}

    def set_vecattrs(self, attr: str, values: np.ndarray) -> None:
        """Set one attribute of all keys. This settles the vectors.

        Parameters
        ----------
        attr : str
            The attribute's name, such as "count".
        values : ndarray
            A value for each key, in the order of `index_to_key`. It is not copied.

        Raises
        ------
        ValueError
            If there is not one value for each key.
        """
        with GROWTH:
            if not self.is_settled():
                self.settle()
            if len(values) != len(self):
                raise ValueError(f"there are {len(self)} keys but {len(values)} values of {attr!r}")
            self.expandos[attr] = values
            self._note(self._order)

    def freeze(self, keys: Iterable[Key], lockf: float = 0.0) -> None:
        """Have training leave some keys' vectors as they are.

        Parameters
        ----------
        keys : str or iterable
            The keys.
        lockf : float, default 0.0
            The fraction of their updates that they still take. 1 frees them again.

        Raises
        ------
        KeyError
            If a key is not here. Nothing is changed then.
        """
        if isinstance(keys, str):
            keys = [keys]
        with GROWTH:
            settled = self.settled()
            rows = [settled.get_index(key) for key in keys]
            locks = np.broadcast_to(settled.vectors_lockf, len(settled)).astype(np.float32)
            locks[rows] = lockf
            self.replace_with(settled)
            self.vectors_lockf = locks
            self._note(self._order)

    def sort_by_descending_frequency(self) -> None:
        """Put the keys in the order of their counts. A model's other rows follow them.

        Raises
        ------
        KeyError
            If the keys have no counts.
        """
        if not len(self):
            return
        counts = self.settled().expandos["count"]
        self.settle()
        self._keep_rows(np.argsort(-counts, kind="stable"))
