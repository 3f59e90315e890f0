"""When a lock no longer fits its ranges, run bin/lock."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.environment import ROOT
from tests.support.source import PACKAGES

DEVELOPMENT = ["tests", "benchmarks"]
LOCKS = {
    "requirements.lock": "requirements.txt",
    "requirements-dev.lock": "requirements-dev.txt",
    "deploy/build.lock": "pyproject.toml",
}


def entries(name):
    text = (ROOT / name).read_text()
    if name == "pyproject.toml":
        return tomllib.loads(text)["build-system"]["requires"]
    lines = [line for line in text.replace("\\\n", "").splitlines() if line and not line.startswith("#")]
    return [entry for line in lines for entry in (entries(line[3:]) if line.startswith("-r ") else [line])]


def specifiers(name):
    requirements = [Requirement(entry.partition("--hash")[0]) for entry in entries(name)]
    return {(canonicalize_name(each.name), each.specifier) for each in requirements}


def imported_modules(node):
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and not node.level:
        yield node.module
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported_modules(child)


@pytest.mark.parametrize(("lock", "ranges"), LOCKS.items())
def test_the_lock_holds_a_version_in_each_range(lock, ranges):
    locked = [(name, str(pin).removeprefix("==")) for name, pin in specifiers(lock)]

    for name, allowed in specifiers(ranges):
        versions = [version for each, version in locked if each == name]
        assert versions, f"{name} is not locked"
        assert all(version in allowed for version in versions), f"{name} is locked outside {allowed}"


@pytest.mark.parametrize("lock", LOCKS)
def test_the_lock_holds_only_exact_versions_with_hashes_and_no_address(lock):
    exact = re.compile(r"[\w.-]+==[\w.]+( ;[^/]+?)?( +--hash=sha256:[0-9a-f]{64})+")

    assert [entry for entry in entries(lock) if not exact.fullmatch(entry)] == []
    assert "://" not in (ROOT / lock).read_text()


def test_the_tests_run_on_the_versions_that_production_gets():
    assert specifiers("requirements.lock") - specifiers("requirements-dev.lock") == set()


@pytest.mark.parametrize(("folders", "ranges"), [(PACKAGES, "requirements.txt"), (DEVELOPMENT, "requirements-dev.txt")])
def test_every_imported_package_is_declared(folders, ranges):
    # The benchmarks' peers run in an environment of their own.
    files = [path for folder in folders for path in (ROOT / folder).rglob("*.py") if path.parent.name != "peers"]
    imported = {name.partition(".")[0] for path in files for name in imported_modules(ast.parse(path.read_bytes()))}
    declared = {name for name, _allowed in specifiers(ranges)}
    provided = {
        module for module, names in packages_distributions().items() if declared & set(map(canonicalize_name, names))
    }

    assert imported - provided - sys.stdlib_module_names - {*PACKAGES, *folders} == set()
