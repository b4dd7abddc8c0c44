"""What takes the place of the classes of release 0.1.0 whose attributes today's classes do not have."""


class PairCounts:
    """The counts of a Phrases model. Its migration reads the attributes."""


class Oversight:
    """The options of a model's first run, which mean nothing once it is pickled."""


class LastRead:
    """A model's cache of its corpus, which was pickled empty."""


class WatchedDict(dict[str, float]):
    """The phrases of a FrozenPhrases model."""
