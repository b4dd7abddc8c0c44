"""Sources of text, and the one encoded corpus that they all become."""

from w2v.corpus import rereading, scanning, sources, text_files  # TRANSITIONAL: all below

vars(sources).update(scan=scanning.scan, TextFiles=text_files.TextFiles, preparation_of=sources.steps_of)
vars(sources).update(LastRead=rereading.LastRead, is_one_shot=rereading.is_one_shot, may_vary=rereading.may_vary)
