"""Whole jobs: training a model by name, choosing defaults, tuning, saving by suffix, embedding texts."""
