from w2v.records.reading_options import *  # noqa: F403  # TRANSITIONAL
