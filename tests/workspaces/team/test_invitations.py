import logging
import re
import socket
from functools import partial

import pytest
from django.core import serializers
from django.core.exceptions import ValidationError
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from tests.support.people import PASSWORD
from workspaces import invitations
from workspaces.actors import SYSTEM, Actor, Door
from workspaces.invitations import invitation_accept, invitation_sign_up
from workspaces.members import member_remove, member_set_role, workspaces_of
from workspaces.models import Invitation, Membership, Role, User
from workspaces.services import workspace_create

CHOSEN = "una-frase-muy-larga"
SIGN_UP = {"password": CHOSEN, "repeated": CHOSEN}


def post_invitation(studio, workspace, email="nueva@example.com"):
    return studio.post(reverse("member-list", args=[workspace.pk]), {"email": email, "role": "admin"})


def test_a_new_person_joins_through_the_emailed_link(studio, client, workspace, mailoutbox, settings):
    settings.SITE_URL = "https://studio.example.com"
    response = post_invitation(studio, workspace, " Nueva@Example.com ")
    link, token = re.search(r"https://studio\.example\.com(/invitacion/(.+)/)", mailoutbox[0].body).groups()
    assert mailoutbox[0].to == ["nueva@example.com"]
    assert link in response.text
    assert "no-store" in response["Cache-Control"]
    assert token not in studio.get(reverse("member-list", args=[workspace.pk])).text
    assert token not in serializers.serialize("json", Invitation.objects.all())

    assert [client.get(link).status_code for _ in range(2)] == [200, 200]
    assert client.post(link, SIGN_UP).url == f"/w/{workspace.pk}/"
    assert client.get(reverse("api-key-list", args=[workspace.pk])).status_code == 200
    assert User.objects.get(email="nueva@example.com").check_password(CHOSEN)
    assert Client().get(link).status_code == 404


@pytest.mark.parametrize("backend", ["console", "smtp"])
def test_without_working_mail_the_link_is_shown_and_not_logged(studio, workspace, settings, capsys, caplog, backend):
    settings.EMAIL_BACKEND = f"django.core.mail.backends.{backend}.EmailBackend"
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        settings.EMAIL_HOST, settings.EMAIL_PORT = not_listening.getsockname()
        response = post_invitation(studio, workspace)
    assert "No pudimos enviar el correo" in response.text
    assert response.context["link"] in response.text
    assert "/invitacion/" not in capsys.readouterr().out + caplog.text


@pytest.mark.parametrize("logger", ["uvicorn.access", "django.server", "django.request"])
def test_request_logs_hide_the_token(invite, caplog, logger):
    _invitation, link = invite()
    for target in (link, link.rstrip("/"), f"/cuenta/entrar/?next={link}"):
        logging.getLogger(logger).error("%s", target)
    assert caplog.messages == ["/invitacion/***/", "/invitacion/***", "/cuenta/entrar/"]


@pytest.mark.parametrize(("email", "code"), [("ana@", "invalid"), ("LECTOR@example.com", "already_member")])
def test_a_bad_address_is_refused_and_kept(studio, workspace, viewer, email, code):
    response = post_invitation(studio, workspace, email)
    assert response.context["form"].has_error("email", code)
    assert f'value="{email}"' in response.text


def test_the_daily_limit_is_named(studio, workspace, monkeypatch):
    monkeypatch.setattr(invitations, "MAX_INVITATIONS_PER_DAY", 1)
    post_invitation(studio, workspace)
    assert "hasta 1 invitaciones" in post_invitation(studio, workspace).text


@pytest.mark.parametrize("typed", [{"password": "12345", "repeated": "12345"}, {**SIGN_UP, "repeated": "otra"}, {}])
def test_a_refused_password_leaves_the_link_working(client, invite, typed):
    _invitation, link = invite()
    assert client.post(link, typed).context["form"].errors
    assert client.post(link, SIGN_UP).status_code == 302


def test_an_existing_account_must_sign_in_and_keeps_its_password(client, studio, workspace, outsider, invite):
    invitation, link = invite(outsider.email)
    assert client.post(link, SIGN_UP).context["step"] == "sign_in"
    assert studio.post(link, SIGN_UP).context["step"] == "sign_out"
    with pytest.raises(ValidationError):
        invitation_sign_up(invitation=invitation, password=CHOSEN, actor=SYSTEM)
    assert (
        client.post(reverse("account_login"), {"login": outsider.email, "password": PASSWORD, "next": link}).url == link
    )
    assert client.get(link).context["step"] == "accept"
    assert workspace not in workspaces_of(outsider)
    client.post(link, SIGN_UP)
    assert Membership.objects.get(user=outsider).role == Role.VIEWER
    assert User.objects.get(pk=outsider.pk).check_password(PASSWORD)


@pytest.mark.parametrize("ending", ["expired", "revoked", "replaced", "removed", "demoted", "deactivated"])
def test_a_link_stops_working(client, studio, workspace, partner, invite, ending):
    invitation, link = invite(by=partner)
    inviter = Membership.objects.get(user=partner)
    {
        "expired": lambda: Invitation.objects.update(expires_at=timezone.now()),
        "revoked": lambda: studio.post(reverse("invitation-revoke", args=[workspace.pk, invitation.pk])),
        "replaced": invite,
        "removed": lambda: member_remove(membership=inviter, actor=SYSTEM),
        "demoted": lambda: member_set_role(membership=inviter, role=Role.VIEWER, actor=SYSTEM),
        "deactivated": lambda: User.objects.filter(pk=partner.pk).update(is_active=False),
    }[ending]()
    assert client.post(link, SIGN_UP).status_code == 404
    with pytest.raises(ValidationError, match="ya se usó"):
        invitation_sign_up(invitation=invitation, password=CHOSEN, actor=SYSTEM)
    assert not User.objects.filter(email=invitation.email).exists()


def test_a_request_under_way_cannot_invite_once_its_admin_is_removed(partner, invite):
    member_remove(membership=Membership.objects.get(user=partner), actor=SYSTEM)
    with pytest.raises(ValidationError, match="Solo un administrador"):
        invite(by=partner)


@pytest.mark.parametrize("has_account", [False, True])
def test_a_link_used_many_times_at_once_works_once(race, invite, outsider, has_account):
    if has_account:
        use = partial(invitation_accept, invitation=invite(outsider.email)[0], actor=Actor(Door.STUDIO, outsider))
    else:
        use = partial(invitation_sign_up, invitation=invite()[0], password=CHOSEN, actor=SYSTEM)
    assert race(use, use, use) == ["not_pending", "not_pending", "ok"]


def test_an_account_made_from_a_link_is_told_who_else_may_know_its_password(client, invite, other_workspace, outsider):
    client.post(invite("ana@example.com")[1], SIGN_UP)
    link = invite("ana@example.com", by=outsider, to=other_workspace)[1]
    assert "Si otra persona eligió tu contraseña" in client.get(link).text
    User.objects.update(email_unproven=False)
    assert "Si otra persona eligió tu contraseña" not in client.get(link).text


def test_an_inviter_who_takes_the_account_gains_no_other_workspace(invite, other_workspace, outsider, mailoutbox):
    inviter, rightful = Client(), Client()
    inviter.post(invite("ana@example.com")[1], SIGN_UP)
    account = User.objects.get(email="ana@example.com")
    _invitation, link = invite(account.email, by=outsider, to=other_workspace)
    other_page = reverse("member-list", args=[other_workspace.pk])
    assert inviter.get(other_page).status_code == 404
    with pytest.raises(ValidationError, match="nadie ha comprobado"):
        workspace_create(values={"name": "De Ana"}, admin=account, actor=SYSTEM)

    assert reverse("account_reset_password") in rightful.get(link).text
    rightful.post(reverse("account_reset_password"), {"email": account.email})
    reset_form = rightful.get(re.search(r"/cuenta/recuperar/\S+", mailoutbox[-1].body)[0]).url
    rightful.post(reset_form, {"password1": PASSWORD, "password2": PASSWORD})
    rightful.post(reverse("account_login"), {"login": account.email, "password": PASSWORD})
    rightful.post(link)
    assert rightful.get(other_page).status_code == 200
    assert inviter.get(other_page).url.startswith(reverse("account_login"))
    assert not User.objects.get(pk=account.pk).email_unproven
