from w2v.models.contextual_average import ContextualAverage  # noqa: F401  # TRANSITIONAL
from w2v.vectors.contextual import Contextual  # noqa: F401  # TRANSITIONAL
