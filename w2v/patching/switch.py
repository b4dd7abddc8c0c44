"""Turning the patch on and off."""

from collections.abc import Iterable
from contextlib import ExitStack

from w2v.patching import environment
from w2v.patching.fasttext_alias import alias_fasttext
from w2v.patching.gensim_import import patch_gensim_on_import
from w2v.patching.replaced import Kept

_undo = ExitStack()


def patch(keep: str | Iterable[str] = (), quiet: bool = False) -> None:
    """Make gensim's embedding classes w2v's, and `import fasttext` give `w2v.fasttext`, here and in child processes.

    The rest of an installed gensim stays as it is, and works with w2v's vectors. Call this before the imports: a name
    that was imported earlier keeps its value. A second call takes the place of the first.

    Parameters
    ----------
    keep : str or iterable of str, optional
        What to leave alone: a class such as "Word2Vec", with the others of its module; a package such as
        "fastnode2vec", which then gets gensim's own classes; or all of "gensim" or "fasttext".
    quiet : bool, default False
        Do not say on standard error what was replaced.

    Raises
    ------
    ValueError
        If a name in `keep` is neither a class that is replaced nor the name of a package.

    Examples
    --------
    >>> w2v.patch()
    >>> from gensim.models import Word2Vec
    """
    kept = Kept([keep] if isinstance(keep, str) else keep)
    kept.check()
    unpatch()
    environment.pass_to_children(kept, quiet)
    _start(kept)


def patch_as_inherited() -> None:
    """Patch this process as the one that started it asked."""
    kept = environment.inherited()
    if kept is not None:
        _start(kept)


def _start(kept: Kept) -> None:
    _undo.callback(environment.stop_passing)
    if "gensim" not in kept.names:
        patch_gensim_on_import(kept, _undo)
    if "fasttext" not in kept.names:
        alias_fasttext(_undo)


def unpatch() -> None:
    """Undo `patch` or `w2v run` for later imports and child processes. Names that were imported keep their values."""
    _undo.close()


def load_ipython_extension(_shell: object) -> None:
    """Patch on `%load_ext w2v`."""
    patch()


def unload_ipython_extension(_shell: object) -> None:
    """Undo the patch on `%unload_ext w2v`."""
    unpatch()
