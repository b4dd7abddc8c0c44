from w2v.records.recognition import SUFFIXES  # noqa: F401  # TRANSITIONAL
