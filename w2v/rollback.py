"""Putting a model back as it was, after a call that failed."""

from collections.abc import Iterator
from contextlib import contextmanager


class Backup:
    """Remembers which value each attribute of some objects has.

    Changes within a value, such as an array or a list, are not undone.
    """

    def __init__(self, *owners: object) -> None:
        self._attributes = [(owner, dict(vars(owner))) for owner in owners]

    def restore(self) -> None:
        """Give the attributes those values again, and remove any that have been added."""
        for owner, attributes in self._attributes:
            current = vars(owner)
            current.update(attributes)
            for name in current.keys() - attributes.keys():
                del current[name]


@contextmanager
def undone_on_failure(*owners: object) -> Iterator[None]:
    """Restore the objects' attributes if the body of the `with` statement raises anything, even KeyboardInterrupt."""
    backup = Backup(*owners)
    try:
        yield
    except BaseException:
        backup.restore()
        raise
