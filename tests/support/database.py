"""The suite's database: SQLite, or with STUDIO_TEST_DATABASE=postgresql a server of its own."""

import os

import pytest
from django.conf import settings

from tests.support.servers import PostgreSQL


def pytest_configure():
    if settings.TEST_DATABASE not in ("sqlite", "postgresql"):
        raise pytest.UsageError("STUDIO_TEST_DATABASE must be sqlite or postgresql")


def pytest_report_header():
    return f"database: {settings.TEST_DATABASE}"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """A test commits so that other threads see its rows, and the two databases make threads wait in different ways."""
    for item in items:
        if _commits(item) and "browser" not in item.fixturenames:
            item.add_marker("both_databases")
    if left_out := [item for item in items if _cannot_run(item)]:
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if not _cannot_run(item)]


def _cannot_run(item):
    if item.get_closest_marker("needs_postgresql") and settings.TEST_DATABASE != "postgresql":
        return True
    marker = item.get_closest_marker("real_model")
    return bool(marker) and not os.environ.get(marker.args[0] if marker.args else "STUDIO_TEST_MODEL_URL")


def _commits(item):
    marker = item.get_closest_marker("django_db")
    return "transactional_db" in item.fixturenames or (marker and marker.kwargs.get("transaction"))


@pytest.fixture(scope="session")
def postgresql():
    with PostgreSQL() as server:
        yield server


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if settings.TEST_DATABASE == "postgresql":
        settings.DATABASES["default"]["PORT"] = request.getfixturevalue("postgresql").port


@pytest.fixture(scope="session")
def django_db_keepdb():
    """The database goes with its temporary folder, so there is no need to drop it."""
    return True
