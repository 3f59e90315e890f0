import time
from functools import partial

import pytest
from django.urls import reverse

from workspaces import members
from workspaces.actors import SYSTEM
from workspaces.members import member_remove, member_set_role
from workspaces.models import Membership, Role, User
from workspaces.scoping import across_workspaces


def roles():
    return dict(Membership.objects.values_list("user__email", "role"))


def url(name, workspace, user=None):
    return reverse(name, args=[workspace.pk, *([Membership.objects.get(user=user).pk] if user else [])])


def test_an_admin_changes_a_role_and_removes_a_member(studio, client, workspace, viewer):
    client.force_login(viewer)
    studio.post(url("member-role", workspace, viewer), {"role": "admin"})
    assert roles()[viewer.email] == "admin"
    assert studio.get(url("member-delete", workspace, viewer)).status_code == 200
    assert viewer.email in roles()
    studio.post(url("member-delete", workspace, viewer))
    assert client.get(url("member-list", workspace)).status_code == 404


@pytest.mark.parametrize("role", ["", "owner", "admin\x00"])
def test_an_unknown_role_changes_nothing(studio, workspace, viewer, role):
    assert studio.post(url("member-role", workspace, viewer), {"role": role}).status_code == 302
    assert roles()[viewer.email] == "viewer"


def test_a_viewer_can_leave_and_nothing_else(client, workspace, owner, viewer, invite):
    invitation, _link = invite()
    client.force_login(viewer)
    page = client.get(url("member-list", workspace)).text
    assert owner.email in page
    assert invitation.email not in page
    for target in (
        url("member-role", workspace, viewer),
        url("member-delete", workspace, owner),
        url("member-list", workspace),
        reverse("invitation-revoke", args=[workspace.pk, invitation.pk]),
    ):
        assert client.post(target, {"role": "admin", "email": "otra@example.com"}).status_code == 403
    assert client.get(url("member-leave", workspace)).status_code == 200
    assert viewer.email in roles()
    assert client.post(url("member-leave", workspace)).url == "/"
    assert roles() == {owner.email: "admin"}


def test_another_workspaces_member_is_not_found(studio, workspace, other_workspace):
    with across_workspaces():
        foreign = Membership.objects.get(workspace=other_workspace)
    for name in ("member-role", "member-delete"):
        assert studio.post(reverse(name, args=[workspace.pk, foreign.pk]), {"role": "viewer"}).status_code == 404
    assert studio.post(url("member-leave", other_workspace)).status_code == 404


def test_the_last_admin_stays(studio, workspace, owner, viewer, partner):
    User.objects.filter(pk=partner.pk).update(is_active=False)
    for target in (url("member-leave", workspace), *(url(f"member-{x}", workspace, owner) for x in ("role", "delete"))):
        assert "al menos un administrador" in studio.post(target, {"role": "viewer"}, follow=True).text
    assert roles()[owner.email] == "admin"


def test_spaces_around_the_role_do_not_get_the_last_admin_out(studio, workspace, owner):
    answer = studio.post(url("member-role", workspace, owner), {"role": " viewer "}, follow=True)
    assert "al menos un administrador" in answer.text
    assert roles()[owner.email] == "admin"


@pytest.mark.parametrize("step_down", [member_remove, partial(member_set_role, role=Role.VIEWER)])
def test_two_admins_stepping_down_at_once_leave_one(race, workspace, partner, step_down, monkeypatch):
    check = members.is_last_admin

    def slow_check(membership):
        answer = check(membership)
        time.sleep(0.1)
        return answer

    monkeypatch.setattr(members, "is_last_admin", slow_check)
    calls = [partial(step_down, membership=row, actor=SYSTEM) for row in Membership.objects.all()]
    assert race(*calls) == ["last_admin", "ok"]
    assert list(roles().values()).count("admin") == 1
