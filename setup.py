"""Builds the Cython modules, with GCC or Clang. On Windows that is the Clang in Zig, which pip fetches for the build.

W2V_CHECKED=1 turns on Cython's bounds checks and, for what goes through raw pointers, AddressSanitizer.
W2V_WINDOWS_PYTHON names the folder of a Python for Windows to build for, from another system.
"""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# Python's own -fwrapv would keep the compiler from simplifying the index arithmetic of inner loops.
FLAGS = ["-O3", "-g0", "-fno-wrapv", "-fno-strict-aliasing", "-ffp-contract=fast", "-fno-math-errno"]
# The kernel is one source, compiled once for each instruction set.
X86_BUILDS = {"avx2": ["-mavx2", "-mfma"], "avx512": ["-mavx512f", "-mavx512dq", "-mavx512vl", "-mfma", "-mprfchw"]}
CHECKED = os.environ.get("W2V_CHECKED") == "1"
BUILD = "build/checked" if CHECKED else "build"
# These come last, and so win over FLAGS. -g1 gives a report its line numbers.
SANITIZER_FLAGS = ["-fsanitize=address", "-fno-omit-frame-pointer", "-O1", "-g1"] if CHECKED else []
# Cython writes this module. It holds the code for memoryviews and functions, which every other would compile again.
SHARED_SOURCE = Path("w2v/_cython_shared.c")
ZIG_TARGETS = {"win-amd64": "x86_64-windows-gnu", "win-arm64": "aarch64-windows-gnu"}


class BuildWithZig(build_ext):
    """Microsoft's compiler has no vector extensions. Zig brings Windows' headers, and so needs no Visual Studio."""

    def build_extension(self, extension):
        if target not in ZIG_TARGETS or sysconfig.get_config_var("Py_GIL_DISABLED"):
            sys.exit("on Windows, w2v needs a 64-bit Python that is not the free-threaded build")
        python = Path(os.environ.get("W2V_WINDOWS_PYTHON", sys.base_prefix))
        [python_library] = python.glob("libs/python3??.lib")
        compiled = Path(self.build_temp, f"{extension.name}.obj")
        linked = compiled.with_suffix(".pyd")  # not in the package, since the linker leaves other files beside it
        module = Path(self.get_ext_fullpath(extension.name))
        for path in compiled, module:
            path.parent.mkdir(parents=True, exist_ok=True)

        # Left to itself, Zig would use all the instructions of the CPU that it runs on.
        zig = [sys.executable, "-m", "ziglang", "cc", "-target", ZIG_TARGETS[target], "-mcpu=baseline"]
        includes = [f"-I{folder}" for folder in [*extension.include_dirs, python / "include"]]
        flags = ["-DMS_WIN64", "-DNDEBUG", *includes, *extension.extra_compile_args]
        subprocess.run([*zig, *flags, "-c", *extension.sources, "-o", compiled], check=True)
        # In a step of its own, or Zig would build its C library again for each instruction set.
        subprocess.run([*zig, "-O2", "-s", "-shared", compiled, python_library, "-o", linked], check=True)
        shutil.copy(linked, module)


def is_wanted(path):
    """macOS hides AVX-512 from a thread until it has used it, so that build would never be chosen."""
    if path.stem == "avx512" and sysconfig.get_platform().startswith("macosx"):
        return False
    return is_x86 or path.stem not in X86_BUILDS


def module_name(path):
    return ".".join(path.with_suffix("").parts)


def extension_of(path):
    return Extension(
        module_name(path),
        [path.as_posix()],
        include_dirs=["w2v/kernels"],
        depends=["w2v/kernels/simd.h"],
        extra_compile_args=FLAGS + X86_BUILDS.get(path.stem, []) + SANITIZER_FLAGS,
        extra_link_args=SANITIZER_FLAGS,
    )


# python.org's Python is for both kinds of Mac. Building for both would take twice as long, and leave out AVX2.
if sysconfig.get_platform().endswith("universal2"):
    os.environ.setdefault("ARCHFLAGS", f"-arch {platform.machine()}")
target = os.environ.get("ARCHFLAGS") or sysconfig.get_platform()
is_x86 = ("x86_64" in target or "amd64" in target) and "arm64" not in target
sources = sorted(Path("w2v").rglob("*.pyx"), key=lambda path: ("kernels" not in path.parts, path))
extensions = [extension_of(path) for path in [*sources, SHARED_SOURCE] if is_wanted(path)]
directives = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
}
setup(
    ext_modules=cythonize(
        extensions,
        build_dir=f"{BUILD}/cython",
        compiler_directives=directives,
        shared_utility_qualified_name=module_name(SHARED_SOURCE),
    ),
    cmdclass={"build_ext": BuildWithZig if target.startswith("win") else build_ext},
    options={"build": {"build_base": BUILD}, "build_ext": {"parallel": os.cpu_count()}},
)
