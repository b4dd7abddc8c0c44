"""Sources of text, and the one encoded corpus that they all become."""

from w2v.corpus import rereading, sources  # TRANSITIONAL: all below

vars(sources).update(LastRead=rereading.LastRead, is_one_shot=rereading.is_one_shot, may_vary=rereading.may_vary)
