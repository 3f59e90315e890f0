"""A database that the released code filled and today's migrations upgraded, in place of the suite's own."""

import json
import re
import shutil
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psycopg
import pytest
from django.conf import global_settings, settings
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from tests.support.api_client import ApiClient
from workspaces.scoping import in_workspace

DATA = Path(__file__).parent / "data"


class Recording:
    """The recorded files, as if they had been written between one and two hours ago, about today's endpoint."""

    def __init__(self, endpoint):
        installation = json.loads((DATA / "installation.json").read_text())
        age = datetime.now(UTC) - datetime.fromisoformat(installation["recorded_at"])
        self._shift = timedelta(hours=age // timedelta(hours=1) - 1)
        self._host_port = endpoint.host_port
        self.migrations = list(installation["migrations"].items())
        self.ids, self.secrets = installation["ids"], installation["secrets"]
        self.rows, self.answers, self.refusals = map(self._read, ["rows.json", "answers.json", "refusals.json"])

    def _read(self, name):
        text = (DATA / name).read_text(encoding="utf-8").replace("<endpoint>", self._host_port)
        return json.loads(re.sub(r"\d{4}-\d\d-\d\dT\d\d", self._shifted, text))

    def _shifted(self, hour):
        return f"{datetime.fromisoformat(hour[0]) + self._shift:%Y-%m-%dT%H}"


def _new_database(folder, *, copy_of=None):
    name = f"upgrade_{uuid.uuid4().hex}"
    if connection.vendor == "sqlite":
        return str(shutil.copy(copy_of, folder / name) if copy_of else folder / name)
    server = {key.lower(): connection.settings_dict[key] for key in ("HOST", "PORT", "USER")}
    with psycopg.connect(dbname="postgres", autocommit=True, **server) as admin:
        admin.execute(f"CREATE DATABASE {name} TEMPLATE {copy_of or 'template0'}")
    return name


def _switch_to(name):
    connection.close()
    if connection.vendor == "postgresql":
        connection.close_pool()
    connection.settings_dict["NAME"] = settings.DATABASES["default"]["NAME"] = name
    ContentType.objects.clear_cache()


@contextmanager
def _using(name):
    usual = connection.settings_dict["NAME"]
    _switch_to(name)
    try:
        yield
    finally:
        _switch_to(usual)


@transaction.atomic
def _fill(released_apps, rows_by_model):
    models = [released_apps.get_model(label) for label in rows_by_model]
    for model, rows in zip(models, rows_by_model.values(), strict=True):
        for row in rows:
            values = {field.attname: field.to_python(row.get(field.attname)) for field in model._meta.concrete_fields}
            # As `loaddata` saves, so that no date is set to now.
            model(**values).save_base(raw=True, force_insert=True)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


@pytest.fixture(scope="session")
def recording(_shared_endpoint):
    return Recording(_shared_endpoint)


@pytest.fixture(scope="session")
def _upgraded_once(recording, django_db_setup, django_db_blocker, tmp_path_factory):
    name = _new_database(tmp_path_factory.mktemp("upgrade"))
    with django_db_blocker.unblock(), _using(name):
        _fill(MigrationExecutor(connection).migrate(recording.migrations).apps, recording.rows)
        call_command("migrate", verbosity=0)
    return name


@pytest.fixture
def upgraded(_upgraded_once, recording, transactional_db, endpoint, settings, tmp_path):
    """A copy for this test, with the shop's scope open. Ask for it before `worker`, which must stop first."""
    settings.ENCRYPTION_KEYS = [recording.secrets["encryption_key"]]
    settings.SECRET_KEY = recording.secrets["secret_key"]
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS
    with _using(_new_database(tmp_path, copy_of=_upgraded_once)), in_workspace(uuid.UUID(recording.ids["workspace"])):
        yield recording


@pytest.fixture
def api(upgraded):
    return ApiClient(upgraded.secrets["key"])
