"""The product's own Python files."""

from tests.support.environment import ROOT

PACKAGES = ("studio", "agents", "tools", "workspaces")


def source_files():
    return [path for package in PACKAGES for path in sorted((ROOT / package).rglob("*.py"))]
