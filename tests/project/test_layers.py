"""Which module may import which: the layers, the absence of cycles, private names, and the names of modules."""

import ast
import graphlib
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parents[2]
SOURCE_SUFFIXES = (".py", ".pyx", ".pxd", ".pxi")

# From the top. A package imports only from the layers below its own. The single modules of the last may use each other.
LAYERS = [
    ["__init__", "__main__"],
    ["old_pickles"],
    ["cli"],
    ["downloader", "fasttext", "patching", "plots"],
    ["workflows"],
    ["evaluation"],
    ["models"],
    ["training"],
    ["counts", "vectors"],
    ["utils"],
    ["graphs", "text"],
    ["corpus"],
    ["formats"],
    ["records"],
    ["kernels"],
    [
        "estimator",
        "rollback",
        "gensim_names",
        "gensim_only",
        "downloads",
        "hub",
        "settings",
        "progress",
        "files",
        "threads",
        "extras",
        "windows",
    ],
]
DEPTHS = {package: depth for depth, packages in enumerate(LAYERS) for package in packages}
LOWEST_DEPTH = len(LAYERS) - 1

# Modules may share a name only where it stands for one idea.
SAME_IDEA = {
    "avx2": "one instruction set: its build of the kernel and of the scorer",
    "avx512": "one instruction set: its build of the kernel and of the scorer",
    "baseline": "one instruction set: its build of the kernel and of the scorer",
    "brown": "Brown clustering: the algorithm and the model",
    "fasttext": "fastText: the model, its package's interface and its command",
    "glove": "GloVe: the kernel, the fitting and the model",
    "phrases": "phrase detection: the model and its command",
    "run": "running: a run of training, and the command that runs a program",
    "train": "training by a model's name: the function and its command",
    "tune": "tuning: the function and its command",
    "word2vec": "word2vec: the model, its file format and its command",
}

_CYTHON_FROM = re.compile(r"^[ \t]*from\s+([\w.]+)\s+c?import\s+(\([^)]*\)|[^\n#]*)", re.MULTILINE)
_CYTHON_IMPORT = re.compile(r"^[ \t]*c?import\s+([\w.]+)", re.MULTILINE)


class Import(NamedTuple):
    """One name that a file imports from w2v. The name is empty if it imports a whole module."""

    file: Path
    line: int
    module: str
    name: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


@cache
def source_files() -> list[Path]:
    files = (ROOT / "w2v").rglob("*")
    return sorted(file.relative_to(ROOT) for file in files if file.suffix in SOURCE_SUFFIXES)


def module_of(file: Path) -> str:
    return ".".join(file.with_suffix("").parts).removesuffix(".__init__")


@cache
def modules() -> set[str]:
    return {module_of(file) for file in source_files()}


def package_of(module: str) -> str:
    if module == "w2v":
        return "__init__"
    return module.split(".")[1]


def python_imports(text: str) -> Iterator[tuple[int, str, str]]:
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield node.lineno, alias.name, ""
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield node.lineno, "." * node.level + (node.module or ""), alias.name


def cython_imports(text: str) -> Iterator[tuple[int, str, str]]:
    for match in _CYTHON_IMPORT.finditer(text):
        yield text.count("\n", 0, match.start()) + 1, match[1], ""
    for match in _CYTHON_FROM.finditer(text):
        line = text.count("\n", 0, match.start()) + 1
        for alias in match[2].strip("()").split(","):
            if alias.strip():
                yield line, match[1], alias.split()[0]


def absolute(module: str, file: Path) -> str:
    level = len(module) - len(module.lstrip("."))
    if level == 0:
        return module
    return ".".join([*file.parts[:-level], module[level:]]).rstrip(".")


@cache
def imports() -> list[Import]:
    """Every import of w2v by w2v, wherever in a file it stands."""
    found = []
    for file in source_files():
        parse = python_imports if file.suffix == ".py" else cython_imports
        for line, written, name in parse((ROOT / file).read_text(encoding="utf-8")):
            module = absolute(written, file)
            if module.split(".")[0] != "w2v" or name == "__version__":
                continue
            if f"{module}.{name}" in modules():
                found.append(Import(file, line, f"{module}.{name}", ""))
            else:
                found.append(Import(file, line, module, name))
    return found


def fail_with(problems: list[str]) -> None:
    if problems:
        pytest.fail("\n" + "\n".join(sorted(set(problems))), pytrace=False)


def is_private(name: str) -> bool:
    return name.startswith("_") and not name.endswith("__")


def test_every_package_has_a_layer():
    homeless = [file for file in source_files() if package_of(module_of(file)) not in DEPTHS]
    fail_with([f"{file}: is in no layer" for file in homeless])


def test_packages_import_only_from_lower_layers():
    problems = []
    for statement in imports():
        importer = package_of(module_of(statement.file))
        imported = package_of(statement.module)
        if importer == imported or importer not in DEPTHS or imported not in DEPTHS:
            continue
        if DEPTHS[imported] <= DEPTHS[importer] and DEPTHS[imported] != LOWEST_DEPTH:
            problems.append(f"{statement.place}: {importer} may not import {statement.module}")
    fail_with(problems)


def test_modules_form_no_cycle():
    graph = defaultdict(dict)
    for statement in imports():
        if statement.module != module_of(statement.file):
            graph[module_of(statement.file)][statement.module] = statement.place
    problems = []
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            break
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            place = graph[cycle[0]].pop(cycle[1])
            problems.append(f"{place}: {' -> '.join(cycle)}")
    fail_with(problems)


def test_no_private_name_is_imported():
    """A compiled module's name starts with an underscore, but what it offers does not."""
    private = [statement for statement in imports() if is_private(statement.name)]
    fail_with([f"{statement.place}: {statement.name} is private to {statement.module}" for statement in private])


def test_modules_share_a_name_only_for_the_same_idea():
    files_by_name = defaultdict(list)
    for file in source_files():
        if file.suffix in (".py", ".pyx") and not file.stem.startswith("__"):
            files_by_name[file.stem].append(str(file))
    problems = []
    for name, files in files_by_name.items():
        if len(files) > 1 and name not in SAME_IDEA:
            problems.append(f"{', '.join(files)}: rename all but one, or list the name in SAME_IDEA")
    fail_with(problems)


@pytest.mark.parametrize(
    ("program", "library"),
    [
        ("import w2v.cli; sys.argv[1:] = ['--help']; w2v.cli.main()", "numpy"),
        ("import w2v.models", "scipy"),
    ],
)
def test_start_up_waits_for_no_library_that_it_does_not_use(program, library):
    command = [sys.executable, "-X", "importtime", "-c", f"import sys; {program}"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "w2v" in imported
    assert library not in imported
