"""The lowest versions that we declare, and what we assume of click."""

import ast
import importlib.metadata
import os
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("group", ["classify", "fasttext"])
def test_a_group_alone_prints_its_help(run, group):
    assert run(group) == run(group, "--help")


def test_no_option_has_a_flag_value():
    """click 8.3.0 to 8.3.2 give that value even when the flag is absent, and no other test runs on them."""
    for path in (ROOT / "w2v" / "cli").rglob("*.py"):
        calls = [node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call)]
        assert "flag_value" not in [keyword.arg for call in calls for keyword in call.keywords], path


def declared_floors():
    """The lowest version of each package that pyproject.toml names for this Python."""
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert declared["dependency-groups"]["build"] == declared["build-system"]["requires"]
    lines = declared["build-system"]["requires"] + declared["project"]["dependencies"]
    for extra in declared["project"]["optional-dependencies"].values():
        lines += extra
    floors = {}
    for requirement in map(Requirement, lines):
        applies_here = not requirement.marker or requirement.marker.evaluate()
        if requirement.name != "w2v" and applies_here:
            bounds = [Version(bound.version) for bound in requirement.specifier if bound.operator == ">="]
            floors[requirement.name] = max(bounds, default=None)
    return floors


def test_every_dependency_has_a_floor():
    assert [name for name, floor in declared_floors().items() if floor is None] == []


@pytest.mark.skipif(
    "W2V_OLDEST" not in os.environ or sys.version_info >= (3, 11), reason="for `make oldest`, on the oldest Python"
)
def test_the_floors_are_what_is_installed():
    """The resolver silently takes a later version where the declared one cannot be installed."""
    floors = declared_floors()
    assert {name: Version(importlib.metadata.version(name)) for name in floors} == floors
