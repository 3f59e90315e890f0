"""Databases that are migrated once in a run, for every stack to copy."""

import atexit
import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.environment import ROOT, clean_environment
from tests.support.servers import PostgreSQL

_FOLDER_VARIABLE = "STUDIO_TEST_TEMPLATES"
_DATABASE = "puente_migrated"

# Made on import, so that the workers of a parallel run inherit one folder from the process that starts them.
if _FOLDER_VARIABLE not in os.environ:
    os.environ[_FOLDER_VARIABLE] = tempfile.mkdtemp(prefix="puente-templates-")
    atexit.register(shutil.rmtree, os.environ[_FOLDER_VARIABLE], ignore_errors=True)


def copy_sqlite(data_folder):
    data_folder.mkdir(mode=0o700)
    shutil.copy(_template("studio.sqlite3", _build_sqlite), data_folder)


def postgresql(*, durable=False):
    """A server that is not yet started, and the URL of its migrated database."""
    server = PostgreSQL(durable=durable, copy_of=_template("cluster", _build_cluster))
    return server, server.url(_DATABASE)


def _template(name, build):
    path = Path(os.environ[_FOLDER_VARIABLE], name)
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                build(Path(scratch)).rename(path)
    return path


def _build_sqlite(scratch):
    _migrate(scratch)
    return scratch / "studio.sqlite3"


def _build_cluster(scratch):
    with PostgreSQL() as server:
        _migrate(scratch, DATABASE_URL=server.create_database(_DATABASE))
        server.stop()
        return Path(shutil.move(server.data_folder, scratch / "cluster"))


def _migrate(scratch, **env):
    command = [sys.executable, ROOT / "manage.py", "migrate", "--verbosity", "0", "--skip-checks"]
    subprocess.run(command, env=clean_environment() | {"STUDIO_DATA_DIR": str(scratch), **env}, check=True)
