"""Each page's examples run as written, in order, in an empty folder; its links work; the reference is current."""

import ast
import functools
import importlib.util
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import w2v

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)  # other commands are marked `console`
PAGES_WITH_EXAMPLES = [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))]
SAVED_PROGRAM = re.compile(r"# (\w+\.py)\n")  # a block that starts so is a file, which a later command runs
LINK = re.compile(r"\]\(([\w./-]*)#?([\w-]*)\)")
FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"^```.*?^```|`[^`\n]*`", re.MULTILINE | re.DOTALL)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def stand_in_plays(page, folder, sentences):
    """The example of the plays needs files of their names."""
    (folder / "shakespeare").mkdir()
    lists_of_plays = re.findall(r'(?:: |  )"([\w ]+)",?$', page.read_text("utf-8"), re.MULTILINE)
    for number, name in enumerate(" ".join(lists_of_plays).split()):
        words = [word for line in sentences[number * 9 : number * 9 + 9] for word in line]
        words += ["battle", "fool", "good", "wit"] * (number % 3)
        (folder / f"shakespeare/{name}.txt").write_text(" ".join(words))


def run_in_shell(code):
    command = ["bash", "-e", "-o", "pipefail", "-c", code]
    ended = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
    assert ended.returncode == 0, ended.stderr.decode()


@pytest.mark.skipif(os.name != "posix", reason="the examples are for a POSIX shell")
@pytest.mark.parametrize("page", PAGES_WITH_EXAMPLES, ids=name_of)
def test_the_examples_run(page, sentences, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    if name_of(page) == "docs/counts.md":
        stand_in_plays(page, tmp_path, sentences)
    names = {}
    for language, code in EXAMPLE.findall(page.read_text("utf-8")):
        if "Contextual" in code and not importlib.util.find_spec("transformers"):
            pytest.skip("needs the transformers extra")
        if "from gensim" in code and not importlib.util.find_spec("gensim"):
            pytest.skip("needs gensim")
        if saved := SAVED_PROGRAM.match(code):
            Path(saved[1]).write_text(code, "utf-8")
        elif language == "python":
            exec(code, names)
        else:
            run_in_shell(code)


@functools.cache
def anchors_of(page):
    headings = re.findall("^#+ (.*)", FENCED.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for name, anchor in LINK.findall(CODE.sub("", page.read_text("utf-8"))):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            assert anchor in anchors_of(target), f"{name}#{anchor}"


def test_the_readme_links_to_every_page():
    linked = {ROOT / name for name, _ in LINK.findall((ROOT / "README.md").read_text("utf-8"))}
    home_pages = {ROOT / "README.md", ROOT / "docs/index.md"}
    assert set(PAGES) - linked == home_pages


def test_the_reference_is_current():
    generated = runpy.run_path(str(ROOT / "docs/reference.py"))["pages"]()
    for name, text in generated.items():
        if text != (ROOT / "docs/reference" / name).read_text("utf-8"):
            pytest.fail(f"docs/reference/{name} is out of date; run make docs", pytrace=False)


def test_the_stub_has_the_public_names():
    stub = ast.parse(Path(w2v.__file__).with_suffix(".pyi").read_text())
    names_in_stub = ast.literal_eval(stub.body[-1].value)
    assert set(names_in_stub) == set(dir(w2v)) - {"__version__"}
