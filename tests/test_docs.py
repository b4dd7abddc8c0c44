"""Each page's examples run as written, in order, in an empty folder."""

import ast
import importlib.util
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import w2v

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)  # other commands are marked `console`


def stand_in_plays(page, folder, sentences):
    """The example of the plays needs files of their names."""
    (folder / "shakespeare").mkdir()
    for number, name in enumerate(
        " ".join(re.findall(r'(?:: |  )"([\w ]+)",?$', page.read_text(), re.MULTILINE)).split()
    ):
        words = [word for line in sentences[number * 9 : number * 9 + 9] for word in line]
        (folder / f"shakespeare/{name}.txt").write_text(
            " ".join(words + ["battle", "fool", "good", "wit"] * (number % 3))
        )


@pytest.mark.skipif(os.name != "posix", reason="the examples are for a POSIX shell")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_the_examples_run(page, sentences, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    if page.name == "counts.md":
        stand_in_plays(page, tmp_path, sentences)
    names = {}
    for language, code in EXAMPLE.findall(page.read_text("utf-8")):
        if "Contextual" in code and not importlib.util.find_spec("transformers"):
            pytest.skip("needs the transformers extra")
        if language == "python":
            exec(code, names)
        else:
            ended = subprocess.run(
                ["bash", "-e", "-o", "pipefail", "-c", code], capture_output=True, stdin=subprocess.DEVNULL
            )
            assert ended.returncode == 0, ended.stderr.decode()


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
            text = (page.parent / target if target else page).read_text("utf-8", "replace")
            headings = {
                re.sub(r"[^\w -]", "", line).lower().replace(" ", "-")
                for line in re.findall("^#+ (.*)", text, re.MULTILINE)
            }
            assert not anchor or anchor in headings, f"{page.name}: {target}#{anchor}"


def test_the_reference_is_current():
    assert runpy.run_path(ROOT / "docs/reference.py")["text"]() == (ROOT / "docs/reference.md").read_text("utf-8"), (
        "run make docs"
    )


def test_the_stub_has_the_public_names():
    stub = ast.parse(Path(w2v.__file__).with_suffix(".pyi").read_text())
    assert set(ast.literal_eval(stub.body[-1].value)) == set(dir(w2v)) - {"__version__"}


def test_imports_point_down_the_table_of_the_architecture():
    rows = re.findall(r"^\| (`.*`) \|", (ROOT / "docs/architecture.md").read_text().split("\n## ")[0], re.MULTILINE)
    levels = {name: level for level, row in enumerate(rows) for name in re.findall(r"\w+", row)}
    for path in Path(w2v.__file__).parent.glob("*/**/*.py"):
        package = path.relative_to(Path(w2v.__file__).parent).parts[0]
        for imported in re.findall(r"^\s*from w2v\.(\w+)", path.read_text("utf-8"), re.MULTILINE):
            assert levels[imported] >= levels[package], path
