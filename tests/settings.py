"""The product's settings, cut off from the developer's own configuration, in a folder of this process alone."""

import atexit
import os
import shutil
import tempfile

from tests.support.environment import NO_REAL_SERVICES, is_configuration

for name in filter(is_configuration, list(os.environ)):
    del os.environ[name]

_folder = tempfile.mkdtemp(prefix="puente-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
os.environ.update(NO_REAL_SERVICES, STUDIO_ENV_FILE=os.devnull, STUDIO_DATA_DIR=_folder)

TEST_DATABASE = os.environ.get("STUDIO_TEST_DATABASE") or "sqlite"
if TEST_DATABASE == "postgresql":
    # The port is filled in once the server is up.
    os.environ["DATABASE_URL"] = "postgres://puente@127.0.0.1:1/puente"

from studio.settings import *  # noqa: E402, F403
from studio.settings import DATA_DIR, DATABASES, MIDDLEWARE  # noqa: E402

if TEST_DATABASE == "sqlite":
    # Threads cannot wait for each other's writes on an in-memory database.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += ";PRAGMA synchronous=OFF"

MIDDLEWARE = ["tests.support.scopes.without_inherited_scope", *MIDDLEWARE]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Find a static file when it is asked for. Otherwise every new test client would first list them all.
SERVESTATIC_AUTOREFRESH = True
