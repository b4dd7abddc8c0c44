"""Builds the Cython modules, with GCC or Clang. W2V_CHECKED=1 turns bounds checks on."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# Python's own -fwrapv would keep the compiler from simplifying the index arithmetic of inner loops.
FLAGS = ["-O3", "-g0", "-fno-wrapv", "-fno-strict-aliasing", "-ffp-contract=fast", "-fno-math-errno"]
# The kernel is one source, compiled once for each instruction set.
X86_BUILDS = {"avx2": ["-mavx2", "-mfma"], "avx512": ["-mavx512f", "-mavx512dq", "-mavx512vl", "-mfma"]}
CHECKED = os.environ.get("W2V_CHECKED") == "1"

target = os.environ.get("ARCHFLAGS") or sysconfig.get_platform()
extensions = [
    Extension(
        ".".join(path.with_suffix("").parts),
        [path.as_posix()],
        include_dirs=["w2v"],
        depends=["w2v/simd.h"],
        extra_compile_args=FLAGS + X86_BUILDS.get(path.stem, []),
    )
    for path in sorted(Path("w2v").rglob("*.pyx"))
    if path.stem not in X86_BUILDS or ("x86_64" in target and "arm64" not in target)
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
    ext_modules=cythonize(extensions, build_dir=f"build/cython{'-checked' * CHECKED}", compiler_directives=directives),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
