"""Making gensim's modules answer with w2v's classes.

Their variables are not assigned to. gensim's methods find their own classes there, as in `super(Word2Vec, self)`, and
the models that are built on them must go on working. Instead each module gets a class that answers for it when other
code asks for a name, as `from gensim.models import Word2Vec` does.
"""

import dis
import importlib
import opcode
import sys
from contextlib import ExitStack
from types import CodeType, FrameType, ModuleType
from typing import NamedTuple

from w2v.patching.environment import announce
from w2v.patching.gensim_classes import STAND_INS
from w2v.patching.gensim_files import extend_gensims_load, protect_gensims_files
from w2v.patching.gensim_logging import log_as_gensim
from w2v.patching.replaced import REPLACED, Kept

# CALL_INTRINSIC_1 is how Python 3.12 runs `from module import *`.
_CALL_INSTRUCTIONS = {code for name, code in opcode.opmap.items() if "CALL" in name and "INTRINSIC" not in name}
_INSTRUCTION_BYTES = 2
_PICKLERS = frozenset({"pickle", "cloudpickle", "dill", "joblib", "jsonpickle"})  # they call `getattr` themselves


class _Replacement(NamedTuple):
    """A class or function of gensim's, and w2v's."""

    theirs: object
    ours: object


def _source_start(code: CodeType, offset: int) -> object:
    """Return where the expression of an instruction starts: its line, and its column where Python records that."""
    if sys.version_info >= (3, 11):
        line, _, column, _ = list(code.co_positions())[offset // _INSTRUCTION_BYTES]
        return line, column
    return next(line for start, stop, line in code.co_lines() if start <= offset < stop)


def _is_pickling(frame: FrameType) -> bool:
    """Return whether a frame asks for a name on behalf of pickle, and not with `import`, a dot or `getattr`.

    The compiled pickler has no frame of its own, so all that shows of it is a call in the frame that uses it.
    """
    code = frame.f_code
    if code.co_code[frame.f_lasti] not in _CALL_INSTRUCTIONS:
        return False
    module = frame.f_globals.get("__name__") or ""
    if not _PICKLERS.isdisjoint(module.split(".")):
        return True
    call = _source_start(code, frame.f_lasti)
    getattrs = [step.offset for step in dis.get_instructions(code) if step.argval == "getattr"]
    return all(_source_start(code, offset) != call for offset in getattrs)


def _answering_class(replacements: dict[str, _Replacement], kept: Kept) -> type[ModuleType]:
    """Return a class of modules that give w2v's objects under these names."""

    class PatchedModule(ModuleType):
        def __getattribute__(self, name: str) -> object:
            value = super().__getattribute__(name)
            replacement = replacements.get(name)
            if replacement is None or value is not replacement.theirs:  # the program may have put a mock there
                return value
            asker = sys._getframe(1)
            if kept.gets_gensims_own(asker.f_globals.get("__name__") or ""):
                return value
            # This is how pickle, joblib and their like look for the class of one of gensim's own objects, both to
            # save it and to load it. Its state fits no other class.
            if value.__module__ == self.__name__ and _is_pickling(asker):
                return value
            return replacement.ours

    return PatchedModule


def replace_classes(kept: Kept, undo: ExitStack) -> None:
    """Make the imported gensim give w2v's classes. `undo` gets the steps back."""
    modules = kept.modules_to_replace()
    replacements = {}
    for module, names in modules.items():
        theirs = vars(importlib.import_module(f"gensim.models.{module}"))
        ours = vars(importlib.import_module(f"w2v.models.{module}"))
        for name in theirs.keys() & names:
            replacements[name] = _Replacement(theirs[name], STAND_INS.get(ours[name], ours[name]))

    answering = _answering_class(replacements, kept)
    for name in ["gensim.models", *(f"gensim.models.{module}" for module in REPLACED)]:
        holder = importlib.import_module(name)
        undo.callback(setattr, holder, "__class__", type(holder))
        holder.__class__ = answering
    extend_gensims_load(undo)
    protect_gensims_files(undo)
    log_as_gensim(undo)

    if modules:
        chief_classes = ", ".join(names[0] for names in modules.values())
        announce("gensim", f"replaced gensim's {chief_classes} and their helpers")
