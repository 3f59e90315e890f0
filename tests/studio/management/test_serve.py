"""`serve`, `runserver` and other servers, as real processes with no Redis."""

import signal
import socket
import uuid

import pytest
import requests
from django.urls import reverse

from tests.studio.runtime.probe.watching import ENV, get, marks, queue, release_and_wait, wait_for_marks
from tests.support.stack import Stack

pytestmark = pytest.mark.stack


@pytest.fixture(scope="module")
def running():
    with Stack(embedded=True, empty=True, env=ENV) as stack:
        yield stack


@pytest.fixture
def idle():
    with Stack(embedded=True, serve=False, empty=True, env=ENV) as stack:
        yield stack


def test_the_server_runs_tasks_and_periodic_jobs_itself(running):
    assert queue(running, "query") == 200
    assert wait_for_marks(running, "query")[0][0] == running.server.pid
    assert wait_for_marks(running, "tick", 2)[0][0] == running.server.pid
    assert "probe." not in running.server.log
    assert running.server.log.startswith(f"Puente Studio is running at {running.url}\n")


def test_the_access_log_keeps_ids_and_hides_queries_and_tokens(running):
    visible = f"/last/{uuid.uuid4()}/"
    get(f"{running.url}/reset/1-cxyz12-0123456789abcdef0123456789abcdef/?q=ana@example.com")
    get(running.url + visible)
    log = running.server.wait_for_log(visible).log
    assert "GET /reset/***/ HTTP" in log
    assert "0123456789abcdef" not in log
    assert "example.com" not in log


def test_a_taken_port_gets_one_sentence(idle):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = idle.manage("serve", "--port", taken.getsockname()[1], check=False)
    assert done.returncode == 1
    assert "is in use" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("command", ["worker", "scheduler"])
def test_a_separate_process_needs_redis(idle, command):
    done = idle.manage(command, check=False)
    assert done.returncode == 1
    assert "Set REDIS_URL" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_lets_running_tasks_finish(number):
    with Stack(embedded=True, env=ENV) as stack:
        queue(stack, "hold")
        wait_for_marks(stack, "holding")
        stack.server.send_signal(number)
        stack.server.wait_for_log("Stopping")
        assert release_and_wait(stack, stack.server) == 0
        assert len(marks(stack, "held")) == 1
        assert "Traceback" not in stack.server.log


def test_a_second_ctrl_c_does_not_wait():
    with Stack(embedded=True, env=ENV) as stack:
        queue(stack, "hold")
        wait_for_marks(stack, "holding")
        stack.server.send_signal(signal.SIGINT)
        stack.server.wait_for_log("Stopping")
        stack.server.send_signal(signal.SIGINT)
        assert stack.server.wait() == 130
        assert not marks(stack, "held")


def test_djangos_own_commands_work(idle):
    password = {"DJANGO_SUPERUSER_PASSWORD": "caballo-bateria-grapa"}
    idle.manage("migrate")
    idle.manage("createsuperuser", "--noinput", "--email", "soporte@example.com", env=password)
    assert not marks(idle, "tick")

    server = idle.launch("runserver", "--noreload", idle.port, ready="Quit the server", env={"PYTHONUNBUFFERED": "1"})
    server.wait_until_ready()
    with requests.Session() as session:
        session.trust_env = False
        url = idle.url + reverse("account_login")
        token = session.get(url).cookies["csrftoken"]
        form = {"login": "soporte@example.com", "password": "caballo-bateria-grapa", "csrfmiddlewaretoken": token}
        assert session.post(url, form, allow_redirects=False).status_code == 302

    queue(idle, "hold")
    assert wait_for_marks(idle, "holding")[0][0] == server.pid
    server.wait_for_log('"GET /queue/hold HTTP')
    server.send_signal(signal.SIGINT)
    assert release_and_wait(idle, server) == 0
    assert len(marks(idle, "held")) == 1
