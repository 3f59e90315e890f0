"""The suite's database: SQLite, or with STUDIO_TEST_DATABASE=postgresql a server of its own."""

import pytest
from django.conf import settings

from tests.support.servers import PostgreSQL


def pytest_configure():
    if settings.TEST_DATABASE not in ("sqlite", "postgresql"):
        raise pytest.UsageError("STUDIO_TEST_DATABASE must be sqlite or postgresql")


def pytest_report_header():
    return f"database: {settings.TEST_DATABASE}"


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
