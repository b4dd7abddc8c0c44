"""Builds the Cython modules. W2V_CHECKED=1 turns bounds checks on."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# The kernel is one source, compiled once for each instruction set: (GCC and Clang flags, MSVC flags).
X86_BUILDS = {
    "avx2": (["-mavx2", "-mfma"], ["/arch:AVX2"]),
    "avx512": (["-mavx512f", "-mavx512dq", "-mavx512vl", "-mfma"], ["/arch:AVX512"]),
}
TARGETS_X86 = sysconfig.get_platform().endswith(("x86_64", "amd64")) and "arm64" not in os.environ.get("ARCHFLAGS", "")
CHECKED = os.environ.get("W2V_CHECKED") == "1"


class BuildExtensions(build_ext):
    def build_extensions(self):
        msvc = self.compiler.compiler_type == "msvc"
        self.parallel = self.parallel or os.cpu_count()
        for extension in self.extensions:
            flags = X86_BUILDS.get(extension.name.rpartition(".")[2], ([], []))[msvc]
            # Python's own -fwrapv keeps the compiler from simplifying the index arithmetic of inner loops.
            common = (
                []
                if msvc
                else ["-O3", "-g0", "-fno-wrapv", "-fno-strict-aliasing", "-ffp-contract=fast", "-fno-math-errno"]
            )
            extension.extra_compile_args = common + flags
        super().build_extensions()


extensions = [
    Extension(".".join(path.with_suffix("").parts), [path.as_posix()], include_dirs=["w2v"], depends=["w2v/simd.h"])
    for path in sorted(Path("w2v").rglob("*.pyx"))
    if TARGETS_X86 or path.stem not in X86_BUILDS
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
    cmdclass={"build_ext": BuildExtensions},
)
