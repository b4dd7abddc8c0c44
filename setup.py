"""Builds the Cython modules, with GCC or Clang; on Windows, clang-cl.

W2V_CHECKED=1 turns on Cython's bounds checks and, for what goes through raw pointers, AddressSanitizer.
"""

import os
import shutil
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


class Build(build_ext):
    def build_extensions(self):
        if self.compiler.compiler_type == "msvc":  # Microsoft's compiler has no vector extensions
            self.compiler.initialize(self.plat_name)
            self.compiler.cc = shutil.which("clang-cl") or sys.exit("w2v needs LLVM's clang-cl on the PATH")
            for extension in self.extensions:
                extension.extra_compile_args = [f"/clang:{flag}" for flag in extension.extra_compile_args]
        super().build_extensions()


target = os.environ.get("ARCHFLAGS") or sysconfig.get_platform()
is_x86 = ("x86_64" in target or "amd64" in target) and "arm64" not in target
extensions = [
    Extension(
        ".".join(path.with_suffix("").parts),
        [path.as_posix()],
        include_dirs=["w2v/kernels"],
        depends=["w2v/kernels/simd.h"],
        extra_compile_args=FLAGS + X86_BUILDS.get(path.stem, []) + SANITIZER_FLAGS,
        extra_link_args=SANITIZER_FLAGS,
    )
    for path in sorted(Path("w2v").rglob("*.pyx"), key=lambda path: ("kernels" not in path.parts, path))
    if is_x86 or path.stem not in X86_BUILDS
]
directives = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
}
setup(
    ext_modules=cythonize(extensions, build_dir=f"{BUILD}/cython", compiler_directives=directives),
    cmdclass={"build_ext": Build},
    options={"build": {"build_base": BUILD}, "build_ext": {"parallel": os.cpu_count()}},
)
