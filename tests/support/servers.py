"""Throwaway PostgreSQL and Redis servers on free loopback ports."""

import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import psycopg

from tests.support.environment import clean_environment
from tests.support.processes import Process, find_program, free_port


class Server(Process):
    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *exception):
        self.close()

    def close(self):
        try:
            self.stop()
        finally:
            shutil.rmtree(self.log_path.parent, ignore_errors=True)


class PostgreSQL(Server):
    """`durable=True` keeps PostgreSQL's own fsync settings, as a benchmark needs.

    `copy_of` is the data folder of a stopped server, to start from in place of an empty one.
    """

    def __init__(self, *, durable=False, copy_of=None):
        # Debian and Homebrew keep the server's programs off PATH.
        folders = [*Path("/usr/lib/postgresql").glob("*/bin"), *Path("/opt/homebrew/opt").glob("postgresql*/bin")]
        initdb = find_program("initdb", folders=sorted(folders, reverse=True)).resolve()
        folder = Path(tempfile.mkdtemp(prefix="puente-postgresql-"))
        self.data_folder = folder / "data"
        if copy_of:
            shutil.copytree(copy_of, self.data_folder)
        options = {"cwd": folder, "env": clean_environment() | {"LC_ALL": "C"}}
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            for path in (folder, *folder.rglob("*")):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        if not copy_of:
            locale = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
            create = [initdb, "-D", "data", "-U", "puente", "-A", "trust", "--no-sync", "--locale", locale]
            subprocess.run(create, check=True, stdout=subprocess.DEVNULL, **options)

        self.port = free_port()
        settings = [f"port={self.port}", "listen_addresses=127.0.0.1", "unix_socket_directories=", "lc_messages=C"]
        if not durable:
            settings += ["fsync=off", "synchronous_commit=off", "full_page_writes=off"]
        super().__init__(
            [initdb.with_name("postgres"), "-D", "data", *(f"--{setting}" for setting in settings)],
            folder / "postgresql.log",
            ready="ready to accept connections",
            # SIGTERM would wait for every client to leave.
            stop_signal=signal.SIGINT,
            **options,
        )

    def url(self, database="postgres"):
        return f"postgres://puente@127.0.0.1:{self.port}/{database}"

    def create_database(self, name=None):
        """Return the URL of a new, empty database."""
        name = name or f"puente_{uuid.uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Server):
    """Saves nothing, so it restarts empty."""

    def __init__(self):
        program = find_program("redis-server", "valkey-server")
        folder = Path(tempfile.mkdtemp(prefix="puente-redis-"))
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        command = [program, "--bind", "127.0.0.1", "--port", self.port, "--save", "", "--dir", folder]
        super().__init__(command, folder / "redis.log", ready="Ready to accept connections")
