import errno
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import connections
from django.http.request import validate_host

from studio.management.options import whole_number
from studio.runtime.migrating import migrate
from studio.runtime.server import WebServer
from studio.runtime.supervisor import Service, Supervisor, notify


class Command(BaseCommand):
    help = "Migrate the database, then serve Studio. Without REDIS_URL, also run the worker."
    access_log = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: %(default)s)")
        parser.add_argument("--port", type=whole_number(0, 65535), default=8000, help="default: %(default)s")

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        server = self._listen(host, port)
        try:
            migrate()
            companions = self.prepare()
        except KeyboardInterrupt:
            raise CommandError("Interrupted before the server started.", returncode=130) from None
        connections.close_all()
        Supervisor(server, *companions).run(announce=lambda: self.announce(server))

    def prepare(self) -> list[Service]:
        """Return what else runs in this process. It is stopped after the web server."""
        return []

    def announce(self, server: WebServer) -> None:
        if not (settings.SITE_URL or validate_host(server.host, settings.ALLOWED_HOSTS)):
            notify(f"Requests for {server.host} will be refused until it is in STUDIO_ALLOWED_HOSTS.")
        notify(f"Puente Studio is running at {server.url}")

    def _listen(self, host: str, port: int) -> WebServer:
        try:
            return WebServer(host, port, access_log=self.access_log)
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                message = f"Port {port} is in use. Stop the program that has it, or choose another with --port."
            else:
                message = f"Cannot listen on {host}, port {port}: {error.strerror}"
            raise CommandError(message) from error
