"""fastText's text classifier."""

from w2v.models.classifier.classifier import Classifier

__all__ = ["Classifier"]
