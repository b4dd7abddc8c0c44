"""Running programs that import `gensim` or `fasttext` on w2v, unchanged.

Every Python that `w2v run` starts imports this package, so nothing heavy is imported until the program asks for it.
"""

from w2v.patching.switch import load_ipython_extension, patch, unload_ipython_extension, unpatch

__all__ = ["load_ipython_extension", "patch", "unload_ipython_extension", "unpatch"]
