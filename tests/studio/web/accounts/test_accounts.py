import re

import pytest
from django.test import Client
from django.urls import reverse

from tests.support.people import PASSWORD

NEW_PASSWORD = "otra-clave-bien-larga"


def sign_in(client, email, password=PASSWORD, **extra):
    return client.post(reverse("account_login"), {"login": email, "password": password, **extra})


def is_signed_in(client):
    return "_auth_user_id" in client.session


def reset_link(client, email, mailoutbox):
    client.post(reverse("account_reset_password"), {"email": email})
    return re.search(r"https?://\S+", mailoutbox[-1].body)[0]


def test_signing_in_returns_to_the_page_that_was_asked_for(client, workspace, owner):
    wanted = reverse("contact-list", args=[workspace.pk])
    assert f'name="next" value="{wanted}"' in client.get(wanted, follow=True).text
    assert sign_in(client, " Duena@Example.com ", next=wanted).url == wanted


def test_a_wrong_password_keeps_the_email(client, owner):
    page = sign_in(client, owner.email, "equivocada").text
    assert "El correo o la contraseña no son correctos." in page
    assert f'value="{owner.email}"' in page
    assert not is_signed_in(client)


def test_repeated_failures_pause_signing_in(client, owner):
    for _ in range(5):
        sign_in(client, owner.email, "equivocada")
    assert "Demasiados intentos" in sign_in(client, owner.email).text
    assert not is_signed_in(client)


def test_an_inactive_account_is_told_so(client, owner):
    owner.is_active = False
    owner.save()
    assert "desactivada" in client.get(sign_in(client, owner.email).url).text
    assert not is_signed_in(client)


def test_signing_out_takes_a_post(studio):
    assert studio.get(reverse("account_logout")).status_code == 200
    assert is_signed_in(studio)
    assert "Cerraste la sesión." in studio.post(reverse("account_logout"), follow=True).text
    assert not is_signed_in(studio)


def test_a_reset_link_sets_the_password_once(client, owner, mailoutbox):
    link = reset_link(client, owner.email, mailoutbox)
    assert mailoutbox[0].subject == "[Puente Studio] Elige una contraseña nueva"
    form_url = client.get(link).url
    done = client.post(form_url, {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD}, follow=True)
    assert "Cambiaste tu contraseña." in done.text
    assert "Este enlace ya se usó o venció." in Client().get(link, follow=True).text
    sign_in(client, owner.email, NEW_PASSWORD)
    assert is_signed_in(client)


def test_a_reset_link_uses_the_site_url(client, owner, mailoutbox, settings):
    settings.SITE_URL = "https://studio.example.com"
    assert reset_link(client, owner.email, mailoutbox).startswith("https://studio.example.com/cuenta/recuperar/")


def test_a_reset_does_not_reveal_who_has_an_account(client, db, mailoutbox):
    page = client.post(reverse("account_reset_password"), {"email": "nadie@example.com"}, follow=True)
    assert "Revisa tu correo" in page.text
    assert not mailoutbox


@pytest.mark.parametrize(
    ("old", "new", "repeated", "message", "stored"),
    [
        (PASSWORD, NEW_PASSWORD, NEW_PASSWORD, "Cambiaste tu contraseña.", NEW_PASSWORD),
        ("equivocada", NEW_PASSWORD, NEW_PASSWORD, "Esa no es tu contraseña actual.", PASSWORD),
        (PASSWORD, NEW_PASSWORD, "distinta", "Las dos contraseñas no coinciden.", PASSWORD),
        (PASSWORD, "x9z", "x9z", "demasiado corta", PASSWORD),
    ],
)
def test_changing_the_password(studio, owner, old, new, repeated, message, stored):
    data = {"oldpassword": old, "password1": new, "password2": repeated}
    assert message in studio.post(reverse("account_change_password"), data, follow=True).text
    owner.refresh_from_db()
    assert owner.check_password(stored)
    assert is_signed_in(studio)
