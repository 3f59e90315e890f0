"""A web server and two workers on a durable PostgreSQL and Redis, and the ways to break them."""

import signal
from contextlib import contextmanager

import psycopg

from tests.faults.clinic import Clinic, Outside
from tests.faults.relay import Relay
from tests.support.endpoint import Endpoint
from tests.support.meta_server import WhatsAppServer
from tests.support.model_server import ModelServer
from tests.support.stack import Stack, env_for

CONCURRENCY = 6
# Short enough to wait out, and long enough for a live worker on a busy machine to renew.
LEASE_SECONDS = 12
SHORT_LEASE = {"STUDIO_TURN_LEASE_SECONDS": str(LEASE_SECONDS)}


class Deployment:
    def __init__(self, stack, relay, outside):
        self.stack, self.relay, self.outside = stack, relay, outside
        self.redis, self.postgresql = stack.redis, stack.postgresql
        self._database_url = stack.env["DATABASE_URL"]
        stack.env["DATABASE_URL"] = self._database_url.replace(f":{self.postgresql.port}/", f":{relay.port}/")
        self.server = stack.launch("serve", "--port", stack.port, ready="is running at").wait_until_ready()
        self.workers = [
            stack.launch(
                "worker", "--concurrency", CONCURRENCY, ready="Worker ready", env={"STUDIO_COMPATIBLE_KEY": str(index)}
            )
            for index in range(2)
        ]
        self.clinic = Clinic(stack, outside)
        for worker in self.workers:
            worker.wait_until_ready()

    def worker_of(self, booking):
        return self.workers[int(self.outside.model_keys[booking.reference])]

    def sql(self, statement, *values):
        with psycopg.connect(self._database_url) as connection:
            return connection.execute(statement, values).fetchall()

    def stop_postgresql(self, mode):
        self.postgresql.send_signal({"fast": signal.SIGINT, "immediate": signal.SIGQUIT}[mode])
        self.postgresql.wait()

    def repair(self):
        self.outside.release_all()
        stopped = [each for each in (self.postgresql, self.redis, self.server, *self.workers) if not each.running]
        for process in stopped:
            process.launch()
        for process in stopped:
            process.wait_until_ready()


@contextmanager
def frozen(*processes):
    for process in processes:
        process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for process in processes:
            process.send_signal(signal.SIGCONT)


@contextmanager
def outside_world():
    """Gives the model, the endpoint and WhatsApp, and the variables that point a stack at them."""
    with Endpoint() as endpoint, ModelServer() as model, WhatsAppServer() as whatsapp:
        outside = Outside(endpoint, model, whatsapp)
        reach = whatsapp.env() | {"STUDIO_EGRESS_ALLOW": f"{endpoint.host_port},{whatsapp.host_port}"}
        try:
            yield outside, env_for(endpoint=endpoint, model_server=model) | reach
        finally:
            outside.release_all()


@contextmanager
def deploy():
    with (
        outside_world() as (outside, env),
        Stack(serve=False, workers=0, durable=True, env=env | SHORT_LEASE) as stack,
        Relay(stack.postgresql.port) as relay,
    ):
        yield Deployment(stack, relay, outside)
