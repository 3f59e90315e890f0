"""The real embedded worker and web server, in threads of the test process."""

import threading

import pytest
from celery import signals
from django.conf import settings
from django.test import Client

from studio.runtime import embedded, internals
from studio.runtime.server import WebServer


class WatchedWorker:
    """`failures` holds what tasks raised. Any left there fails the test."""

    def __init__(self):
        self.failures = []
        self._unfinished = set()
        self._delayed = set()
        self._changed = threading.Condition()
        self.receivers = [
            (signals.before_task_publish, self._published),
            (signals.task_prerun, self._started),
            (signals.task_postrun, self._finished),
            (signals.task_revoked, self._expired),
            (signals.task_failure, self._failed),
        ]

    def drain(self, timeout=30, *, delayed=False):
        """Wait for every queued task, and those it queues. Tasks with a countdown count only if `delayed`."""
        with self._changed:
            if not self._changed.wait_for(lambda: not (self._unfinished or (delayed and self._delayed)), timeout):
                raise AssertionError(f"Tasks still unfinished after {timeout} s: {self._unfinished | self._delayed}")

    def _published(self, headers, **kwargs):
        with self._changed:
            (self._delayed if headers["eta"] else self._unfinished).add((headers["id"], headers["retries"]))

    def _started(self, task, **kwargs):
        with self._changed:
            self._unfinished.add((task.request.id, task.request.retries))

    def _finished(self, task, **kwargs):
        self._forget((task.request.id, task.request.retries))

    def _expired(self, request, **kwargs):
        self._forget((request.id, request.retries))

    def _failed(self, exception, **kwargs):
        self.failures.append(exception)

    def _forget(self, attempt):
        with self._changed:
            self._unfinished.discard(attempt)
            self._delayed.discard(attempt)
            self._changed.notify_all()


class Site:
    def __init__(self, url):
        self.url = url

    def sign_in(self, page, user):
        """Give the browser a session, without the sign-in form."""
        client = Client()
        client.force_login(user)
        name = settings.SESSION_COOKIE_NAME
        page.context.add_cookies([{"name": name, "value": client.cookies[name].value, "url": self.url}])


@pytest.fixture(autouse=True)
def _empty_queues():
    """A test without a worker leaves its tasks in the queue."""
    internals.Channel.queues.clear()


@pytest.fixture
def worker(transactional_db, settings, request):
    """Runs no periodic job: a test calls the one it is about."""
    # Set up first, so that they and their settings outlast the last task.
    for name in {"endpoint", "model_server", "whatsapp", "instagram"} & set(request.fixturenames):
        request.getfixturevalue(name)
    watched = WatchedWorker()
    for signal, receiver in watched.receivers:
        signal.connect(receiver)
    embedded.start(scheduler=False)
    yield watched
    try:
        watched.drain(timeout=60)
    finally:
        embedded.stop()
        for signal, receiver in watched.receivers:
            signal.disconnect(receiver)
    if watched.failures:
        raise ExceptionGroup("Tasks failed in the worker", watched.failures)


@pytest.fixture
def site(worker):
    server = WebServer("127.0.0.1", 0, access_log=False)
    server.start()
    assert server.is_alive(), "The web server did not start"
    yield Site(server.url)
    server.stop()
