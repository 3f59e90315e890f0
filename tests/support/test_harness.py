"""The fixtures that other tests lean on to catch faults."""

import os
import re
import subprocess
import sys

import pytest
from django.db import connection
from django.http import HttpResponse
from django.urls import path
from django_scopes import ScopeError

from studio import urls
from tests.support.processes import free_port
from tests.support.stack import ROOT
from workspaces.models import Membership

urlpatterns = [path("forgetful/", lambda request: HttpResponse(Membership.objects.count())), *urls.urlpatterns]


@pytest.mark.both_databases
def test_the_suite_runs_on_the_database_asked_for(db, settings):
    connection.ensure_connection()
    assert connection.vendor == settings.TEST_DATABASE


def test_a_test_sees_only_its_workspace(workspace, owner, viewer, outsider):
    assert {membership.user for membership in Membership.objects.all()} == {owner, viewer}


def test_a_view_that_opens_no_scope_fails(studio, settings):
    settings.ROOT_URLCONF = __name__
    with pytest.raises(ScopeError):
        studio.get("/forgetful/")
    assert Membership.objects.count() == 1


SKIPPING_TESTS = """
import pytest
from tests.support.servers import Redis
from tests.support.skips import NO_CONFORMANCE_DATA

def test_program():
    Redis()

def test_conformance(conformance_data):
    assert conformance_data.is_dir()

def test_excuse():
    pytest.skip(NO_CONFORMANCE_DATA)
"""


@pytest.mark.stack
@pytest.mark.parametrize(
    ("options", "names_the_folder", "exit_code", "outcomes"),
    [
        ([], False, 0, {"program": "SKIPPED", "conformance": "SKIPPED", "excuse": "SKIPPED"}),
        (["--no-skips"], False, 1, {"program": "FAILED", "conformance": "SKIPPED", "excuse": "SKIPPED"}),
        (["--no-skips"], True, 1, {"program": "FAILED", "conformance": "PASSED", "excuse": "FAILED"}),
    ],
)
def test_no_skips_allows_only_the_want_of_conformance_data(tmp_path, options, names_the_folder, exit_code, outcomes):
    (tests := tmp_path / "test_skipping.py").write_text(SKIPPING_TESTS)
    harness = ["-c", "pyproject.toml", "-p", "tests.support.skips", "-p", "no:cacheprovider", "-p", "no:schemathesis"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-v", *harness, tests, *options],
        env=os.environ | {"PATH": "", "STUDIO_CONFORMANCE_DATA": str(tmp_path) if names_the_folder else ""},
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert dict(re.findall(r"::test_(\w+) ([A-Z]+)", done.stdout)) == outcomes
    assert done.returncode == exit_code
    assert "redis-server is not installed" in done.stdout


def test_a_port_is_not_given_twice_before_its_server_starts():
    ours = [free_port(), free_port()]
    ask = "from tests.support.processes import free_port; print(free_port())"
    theirs = int(subprocess.check_output([sys.executable, "-c", ask], cwd=ROOT))
    assert len({*ours, theirs}) == 3
