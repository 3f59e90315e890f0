"""The fixtures that other tests lean on to catch faults."""

import os
import subprocess
import sys

import pytest
from django.db import connection
from django.http import HttpResponse
from django.urls import path
from django_scopes import ScopeError

from studio import urls
from tests.support.stack import ROOT
from workspaces.models import Membership

urlpatterns = [path("forgetful/", lambda request: HttpResponse(Membership.objects.count())), *urls.urlpatterns]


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


@pytest.mark.stack
@pytest.mark.parametrize(("options", "exit_code"), [([], 0), (["--no-skips"], 1)])
def test_a_missing_program_skips_unless_skips_are_forbidden(options, exit_code):
    needs_redis = "tests/studio/management/test_worker.py::test_publishing_gives_up_on_a_frozen_redis"
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", needs_redis, *options],
        env=os.environ | {"PATH": ""},
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == exit_code
    assert "redis-server is not installed" in done.stdout
