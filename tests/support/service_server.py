"""What the stand-ins for outside services share: TLS on loopback, routing, and scripted faults."""

import re
import threading
from urllib.parse import unquote

from tests.support.endpoint import Endpoint, Reply, ca_file


class ServiceServer:
    """`ROUTES` holds (method, path pattern, name of the method that answers)."""

    ROUTES = ()
    SETTING = ""
    CLIENT_ID = "4321"
    CLIENT_SECRET = "app-secret-7f3a9c"

    def __init__(self):
        self.endpoint = Endpoint()
        self.host_port = self.endpoint.host_port
        self.url = self.endpoint.url("")
        self._lock = threading.RLock()
        self.reset()

    def __enter__(self):
        return self

    def __exit__(self, *exc_info):
        self.endpoint.close()

    def reset(self):
        self.endpoint.reset()
        self.endpoint.handler = self._handle
        self.exchanges = []  # (route, request, the service's own reply)
        self.delays = {}  # seconds, by route
        self.left_out = {}  # names of fields, by route
        self._faults = {}

    def settings(self, *, oauth=False):
        app = (self.CLIENT_ID, self.CLIENT_SECRET) if oauth else ("", "")
        return {"API_URL": self.url, "OAUTH_URL": self.url, "CLIENT_ID": app[0], "CLIENT_SECRET": app[1]}

    def install(self, settings, *, oauth=False):
        """Point the product at this server, through pytest-django's `settings`."""
        setattr(settings, self.SETTING, self.settings(oauth=oauth))
        settings.EGRESS_ALLOW = [*settings.EGRESS_ALLOW, self.host_port]
        settings.EGRESS_CA_FILE = ca_file()
        return self

    def env(self, *, oauth=False):
        """The same for another process."""
        own = {f"STUDIO_{self.SETTING}_{name}": value for name, value in self.settings(oauth=oauth).items()}
        return own | {"STUDIO_EGRESS_ALLOW": self.host_port, "STUDIO_EGRESS_CA_FILE": ca_file()}

    def fail(self, route, answer, *, times=1, carried_out=False):
        """Give the route's next requests this Reply or handler, with or without doing what they ask."""
        self._faults.setdefault(route, []).extend([(answer, carried_out)] * times)

    def received(self, route):
        return [request for request in self.endpoint.requests if self._route(request)[0] == route]

    def _route(self, request):
        for method, pattern, name in self.ROUTES:
            if method == request.method and (match := re.fullmatch(pattern, request.path)):
                return name, [unquote(part) for part in match.groups()]
        return None, []

    def _handle(self, request):
        route, parts = self._route(request)
        if route is None:
            return Reply({"message": "Not Found"}, 404)
        with self._lock:
            fault, carried_out = self._faults[route].pop(0) if self._faults.get(route) else (None, True)
            if carried_out:
                reply = self.refusal(route, request, *parts) or getattr(self, route)(request, *parts)
                self.exchanges.append((route, request, reply))
        if fault:
            return fault(request) if callable(fault) else fault
        body = _without(reply.body, self.left_out.get(route, ()))
        return Reply(body, reply.status, reply.headers, self.delays.get(route, 0))


def _without(value, names):
    if isinstance(value, dict):
        return {key: _without(item, names) for key, item in value.items() if key not in names}
    return [_without(item, names) for item in value] if isinstance(value, list) else value
