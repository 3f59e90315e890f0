"""Property-based tests try the same examples in every run."""

import importlib

import hypothesis

from tests.support.environment import ROOT
from tests.support.source import source_files

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[hypothesis.HealthCheck.too_slow]
)
hypothesis.settings.load_profile("seeded")


def pytest_collection_finish(session):
    """Hypothesis draws constants from the modules imported so far, so earlier tests would change its examples."""
    if any(item.get_closest_marker("hypothesis") for item in session.items):
        for path in source_files():
            importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"))
