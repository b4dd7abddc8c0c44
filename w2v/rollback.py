"""Putting a model back as it was, after a call that failed."""


class Backup:
    """Which value each attribute of some objects has. Changes within a value, such as an array, are not undone."""

    def __init__(self, *owners: object) -> None:
        self._attributes = [(owner, dict(vars(owner))) for owner in owners]

    def restore(self) -> None:
        for owner, attributes in self._attributes:
            current = vars(owner)
            current.update(attributes)
            for name in current.keys() - attributes.keys():
                del current[name]
