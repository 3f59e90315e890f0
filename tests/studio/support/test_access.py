import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group, Permission
from django.core.management import call_command
from django.urls import reverse

from agents.conversations.models import Conversation, Message, Step, Turn
from tests.studio.support.pages import MODELS, act, errors, plant, url
from tests.support.people import PASSWORD
from tools.actions.models import Attempt, Delivery
from tools.models import Tool, ToolCall
from workspaces.models import Membership, User


def test_signing_in_goes_through_studios_limited_page(client, staff):
    target = url(Tool)
    assert client.get(target, follow=True).redirect_chain[-1][0] == f"{reverse('account_login')}?next={target}"
    client.post("/admin/login/", {"username": staff.email, "password": PASSWORD})
    assert "_auth_user_id" not in client.session
    for _ in range(6):
        client.post(reverse("account_login"), {"login": staff.email, "password": "equivocada"})
    client.post(reverse("account_login"), {"login": staff.email, "password": PASSWORD})
    assert "_auth_user_id" not in client.session


def test_staff_cannot_try_another_password_at_the_admins_own_pages(support, staff, root):
    support.post("/admin/login/", {"username": "raiz@example.com", "password": PASSWORD})
    assert support.session["_auth_user_id"] == str(staff.pk)
    assert support.post("/admin/password_change/").url == reverse("account_change_password")


def test_a_workspaces_admin_is_not_staff(studio, tool):
    for target in ("/admin/", url(Tool), url(tool)):
        assert studio.get(target, follow=True).status_code == 403


def test_migrate_puts_the_group_back_in_step(db):
    group = Group.objects.get(name="Soporte")
    group.permissions.set(Permission.objects.filter(codename="change_user"))
    call_command("migrate", verbosity=0, skip_checks=True)
    changeable = "agent apikey connection contact invitation propertyaction propertydefinition tool workspace"
    assert set(group.permissions.values_list("codename", flat=True)) == {
        *(f"view_{model._meta.model_name}" for model in (*MODELS, LogEntry)),
        *(f"change_{name}" for name in changeable.split()),
    }


def test_support_cannot_widen_anyones_access(support, staff, workspace, owner):
    own = Membership.objects.create(workspace=workspace, user=staff, role="viewer")
    before = list(User.objects.order_by("pk").values()), list(Membership.objects.order_by("pk").values())
    data = {"is_superuser": "on", "email": "x@example.com", "password": "x", "role": "admin", "user": staff.pk}
    for target in (url(staff), url(owner), url(User, "add"), url(Membership, "add"), url(own), url(own, "delete")):
        assert support.post(target, data).status_code == 403
    for action in ("grant_support", "disable"):
        act(support, action, owner)
    assert support.get("/admin/auth/group/").status_code == 404
    assert before == (list(User.objects.order_by("pk").values()), list(Membership.objects.order_by("pk").values()))


@pytest.mark.parametrize("model", [ToolCall, Conversation, Turn, Message, Step, Delivery, Attempt, Tool.history.model])
def test_not_even_a_superuser_changes_a_log(root, tool, model):
    row = plant(model)
    for target in (url(row), url(row, "delete"), url(model, "add")):
        assert root.post(target, {"post": "yes"}).status_code == 403


def test_a_superuser_adds_and_withdraws_support_staff(root, client, mailoutbox):
    assert errors(root.post(url(User, "add"), {"email": "RAIZ@example.com"}))["email"][0][0] == "unique"
    root.post(url(User, "add"), {"email": "Nueva@example.com"})
    user = User.objects.get(email="nueva@example.com")
    client.post(reverse("account_reset_password"), {"email": user.email})
    assert mailoutbox[0].to == [user.email]
    client.force_login(user)
    act(root, "grant_support", user)
    assert client.get(url(Tool)).status_code == 200
    act(root, "withdraw_support", user)
    assert client.get(url(Tool), follow=True).status_code == 403


def test_an_account_made_by_invitation_is_not_made_staff(root):
    user = User.objects.create_user("ana@example.com", PASSWORD, email_unproven=True)
    assert "nadie ha comprobado" in act(root, "grant_support", user).text
    assert not User.objects.get(pk=user.pk).is_staff
