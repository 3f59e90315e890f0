from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import locks
from django.core.management import CommandError
from django.urls import reverse

from studio.demo import samples
from studio.demo.memory import Memory
from studio.demo.shop import HOST, Shop, origin
from studio.management.commands import serve
from studio.runtime.scheduler import Scheduler
from studio.runtime.server import WebServer
from studio.runtime.supervisor import Service
from studio.runtime.worker import Worker


class Command(serve.Command):
    help = "Like serve, with a sample workspace and a sample shop API for its agent to call."
    # The shop's requests are what there is to watch.
    access_log = False

    def handle(self, *args: Any, **options: Any) -> None:
        if settings.PRODUCTION:
            raise CommandError("The demo adds a sample account, so it does not run with STUDIO_PRODUCTION. Use serve.")
        self._folder = settings.DATA_DIR / "demo"
        self._folder.mkdir(mode=0o700, exist_ok=True)
        with (self._folder / "lock").open("w") as lock:
            # A second demo would point the tools at its own shop, which the first may not call.
            if not locks.lock(lock, locks.LOCK_EX | locks.LOCK_NB):
                raise CommandError(f"The demo is already running on {settings.DATA_DIR}. Stop it first.")
            super().handle(*args, **options)

    def prepare(self) -> list[Service]:
        self._memory = memory = Memory(self._folder)
        last_port = memory.shop_ports[-1] if memory.shop_ports else 0
        self._shop = shop = Shop(port=last_port, token=memory.token, report=lambda line: self._say(f"shop: {line}"))
        memory.remember_port(shop.port)
        self._trust(shop)
        samples.create_once(memory)
        for name in samples.follow_shop(memory):
            self.stderr.write(f"The tool {name} could not be pointed at the shop's new port. Edit its URL in Studio.")
        self._chat = samples.sample_chat(memory)
        self._sign_in = self._describe_sign_in()
        # Only this process may call the shop, so it runs a worker even with Redis.
        return [Scheduler(), Worker(), shop] if settings.REDIS_URL else [shop]

    def announce(self, server: WebServer) -> None:
        super().announce(server)
        self._say(
            *self._sign_in,
            "",
            *self._describe_chat(server),
            "Ask about order 1042, or for a person: that conversation then waits in Studio's Bandeja.",
            'With no model key, a simulator stands in: send /consultar_pedido {"numero": "1042"}',
            "",
            f"The sample shop is at {origin(self._shop.port)}, and its Bearer token is in {self._memory.token_path}",
            *(["Stop any other worker on this Redis: it could not call the shop."] if settings.REDIS_URL else []),
            "Its requests appear below. Ctrl-C stops the demo.",
        )

    def _trust(self, shop: Shop) -> None:
        """Exempt the shop's one address and trust its authority, in this process alone."""
        operators = Path(settings.EGRESS_CA_FILE).read_bytes() if settings.EGRESS_CA_FILE else b""
        ca_file = self._folder / "ca.pem"
        ca_file.write_bytes(shop.ca_pem + operators)
        settings.EGRESS_CA_FILE = str(ca_file)
        settings.EGRESS_ALLOW = [*settings.EGRESS_ALLOW, f"{HOST}:{shop.port}"]

    def _describe_sign_in(self) -> list[str]:
        user = samples.sample_user()
        if user is None or not user.is_active:
            return ["  The sample account was removed or disabled. Sign in with your own, or run create_workspace."]
        if user.check_password(self._memory.password):
            password = self._memory.password
        else:
            password = f"you changed it; `changepassword {user.email}` sets another"
        return [f"  E-mail:   {user.email}", f"  Password: {password}"]

    def _describe_chat(self, server: WebServer) -> list[str]:
        if self._chat is None:
            return ["Add a web chat under Canales, or open the agent's test chat and choose the contact Ana."]
        address = (settings.SITE_URL or server.url) + reverse("web-chat", args=[self._chat.pk])
        lines = [f"The customers' chat is at {address}"]
        if token := samples.customers_token(self._chat):
            lines.append(f"As Ana, who can also change her delivery date: {address}#token={token}")
        return [*lines, ""]

    def _say(self, *lines: str) -> None:
        self.stdout.write("\n".join(lines))
        self.stdout.flush()
