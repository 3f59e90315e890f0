import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.exceptions import ValidationError
from django.db import connections

from tests.support.people import PASSWORD
from workspaces.actors import Actor, Door
from workspaces.invitations import invitation_create
from workspaces.models import Membership, Role, User


@pytest.fixture
def partner(workspace):
    """A second admin."""
    user = User.objects.create_user("socia@example.com", PASSWORD)
    Membership.objects.create(workspace=workspace, user=user, role=Role.ADMIN)
    return user


@pytest.fixture
def invite(workspace, owner):
    """Returns the invitation and the path of its link."""

    def invite(email="nueva@example.com", *, role=Role.VIEWER, by=owner, to=workspace):
        invitation, token = invitation_create(workspace=to, email=email, role=role, actor=Actor(Door.STUDIO, by))
        return invitation, f"/invitacion/{token}/"

    return invite


@pytest.fixture
def race(transactional_db):
    """Runs the calls at once. Returns each one's refusal code, or "ok"."""

    def race(*calls):
        start = threading.Barrier(len(calls))

        def run(call):
            start.wait()
            try:
                call()
            except ValidationError as error:
                return next(iter(error.error_dict.values()))[0].code
            finally:
                connections.close_all()
            return "ok"

        with ThreadPoolExecutor(len(calls)) as pool:
            return sorted(pool.map(run, calls))

    return race
