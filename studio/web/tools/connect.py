"""Connecting a service from outside a workspace's pages: connect links, and the return from OAuth."""

import secrets
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import wraps
from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from studio.web.shared.forms import Form, add_service_errors, submitted
from tools.integrations.gohighlevel.account import clean_id
from tools.integrations.gohighlevel.oauth import SCOPES
from tools.integrations.limits import CONNECT_LINK_LIFETIME
from tools.integrations.links import connect_link_by_digest, connect_link_find
from tools.integrations.models import Connection, ConnectLink, Provider
from tools.integrations.providers import INTEGRATIONS
from tools.integrations.services import connection_authorize, connection_create
from tools.integrations.status import status_of
from tools.limits import MAX_URL_CHARS
from workspaces.actors import Actor, Door
from workspaces.models import Membership, Role, Workspace
from workspaces.scoping import in_workspace

_SESSION_KEY = "oauth_attempts"
_MAX_OPEN_ATTEMPTS = 5
_CODE_INPUT = {"class": "mono", "autocapitalize": "none", "spellcheck": "false"}


def _token_field(label: Any, help_text: Any) -> forms.CharField:
    widget = forms.PasswordInput({**_CODE_INPUT, "autocomplete": "new-password"}, render_value=True)
    return forms.CharField(label=label, help_text=help_text, widget=widget)


class GoHighLevelTokenForm(Form):
    location_id = forms.CharField(
        label=_("ID de la subcuenta"),
        widget=forms.TextInput(_CODE_INPUT),
        help_text=_("El Location ID. También puedes pegar la dirección de cualquier página de la subcuenta."),
    )
    access_token = _token_field(
        _("Token de acceso"),
        _("Créalo en la subcuenta, en Settings → Private Integrations, con estos permisos:"),
    )
    scopes = SCOPES


class TiendaNubeTokenForm(Form):
    store_id = forms.CharField(
        label=_("ID de la tienda"),
        widget=forms.TextInput({**_CODE_INPUT, "inputmode": "numeric"}),
        help_text=_("El número que llega junto al token, con el nombre user_id."),
    )
    access_token = _token_field(
        _("Token de acceso"), _("El access_token de una aplicación instalada en tu tienda, con este permiso:")
    )
    scopes = ("read_products",)


TOKEN_FORMS: dict[str, type[forms.Form]] = {
    Provider.GOHIGHLEVEL: GoHighLevelTokenForm,
    Provider.TIENDANUBE: TiendaNubeTokenForm,
}


class AuthorizeForm(Form):
    agency_location = forms.CharField(
        label=_("Subcuenta (solo para agencias)"),
        required=False,
        max_length=MAX_URL_CHARS,
        widget=forms.TextInput(_CODE_INPUT),
        help_text=_("Si entras como usuario de una agencia, pega el ID de la subcuenta. Si no, déjalo vacío."),
    )

    def __init__(self, data: QueryDict | None, provider: str) -> None:
        super().__init__(data)
        if provider != Provider.GOHIGHLEVEL:
            del self.fields["agency_location"]

    def clean_agency_location(self) -> str:
        typed = self.cleaned_data["agency_location"]
        return clean_id(typed) if typed else ""


def connect_with_token(
    form: forms.Form, provider: str, workspace: Workspace, actor: Actor, link: ConnectLink | None = None
) -> Connection | None:
    """None leaves the reasons on the form."""
    if not form.is_valid():
        return None
    try:
        values = {"provider": provider, **form.cleaned_data}
        return connection_create(workspace=workspace, values=values, actor=actor, link=link)
    except ValidationError as error:
        add_service_errors(form, error)
        return None


@dataclass(frozen=True)
class _Attempt:
    """An OAuth round trip that this browser has started."""

    provider: str
    workspace_id: str
    link_digest: str | None
    expires: float
    account_id: str = ""


def begin_oauth(
    request: HttpRequest, form: AuthorizeForm, provider: str, workspace: Workspace, link: ConnectLink | None = None
) -> HttpResponse:
    state, expires = secrets.token_urlsafe(32), time.time() + CONNECT_LINK_LIFETIME.total_seconds()
    account_id = form.cleaned_data.get("agency_location", "")
    attempt = _Attempt(provider, str(workspace.pk), link.digest if link else None, expires, account_id)
    attempts = [*request.session.get(_SESSION_KEY, {}).items(), (state, asdict(attempt))]
    request.session[_SESSION_KEY] = dict(attempts[-_MAX_OPEN_ATTEMPTS:])
    return redirect(INTEGRATIONS[provider].authorization_url(state, _callback_url(request)))


def announce_connected(request: HttpRequest, connection: Connection) -> None:
    names = {"service": connection.get_provider_display(), "account": connection.account_name or connection.account_id}
    messages.success(request, _("Conectaste %(service)s con la cuenta «%(account)s».") % names)


def _secret_address(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        response = view(request, **kwargs)
        # With "no-referrer" the browser would also hide its Origin, which the CSRF check needs.
        response["Referrer-Policy"] = "strict-origin"
        response["X-Robots-Tag"] = "noindex"
        return response

    return never_cache(guarded)


@_secret_address
def link_page(request: HttpRequest, token: str) -> HttpResponse:
    if (link := connect_link_find(token)) is None:
        return _link_gone(request)
    form, authorize_form = None, AuthorizeForm(submitted(request), link.provider)
    if not INTEGRATIONS[link.provider].has_oauth:
        form = TOKEN_FORMS[link.provider](submitted(request))
        if connection := connect_with_token(form, link.provider, link.workspace, Actor(Door.STUDIO), link):
            return _finish(request, connection)
    elif authorize_form.is_valid():
        return begin_oauth(request, authorize_form, link.provider, link.workspace, link)
    with in_workspace(link.workspace_id):
        replaces = Connection.objects.filter(provider=link.provider).exists()
    context = {"link": link, "form": form, "authorize_form": authorize_form, "replaces": replaces}
    return render(request, "integrations/link.html", context)


@_secret_address
@require_GET
def oauth_callback(request: HttpRequest) -> HttpResponse:
    attempt = _take_attempt(request)
    if attempt is None:
        message = _(
            "Esta autorización venció, ya se usó o no empezó en este navegador. "
            "Empieza de nuevo desde Studio → Integraciones o desde tu enlace."
        )
        return _notice(request, _("No se conectó nada"), message, status=400)
    if attempt.link_digest:
        if (link := connect_link_by_digest(attempt.link_digest)) is None:
            return _link_gone(request)
        workspace, actor = link.workspace, Actor(Door.STUDIO)
    elif admin := _admin_membership(request, UUID(attempt.workspace_id)):
        link, workspace, actor = None, admin.workspace, Actor(Door.STUDIO, admin.user)
    else:
        return _notice(request, _("No se conectó nada"), _("Solo un administrador puede conectar."), status=403)
    try:
        if not (code := request.GET.get("code")):
            raise ValidationError(_("No se concedió el acceso, así que no se conectó nada."))
        connection = connection_authorize(
            workspace=workspace,
            provider=attempt.provider,
            code=code,
            redirect_uri=_callback_url(request),
            actor=actor,
            link=link,
            account_id=attempt.account_id,
        )
    except ValidationError as error:
        reason = " ".join(error.messages)
        if link:
            return _notice(request, _("No se conectó nada"), f"{reason} {_('Tu enlace sigue siendo válido.')}")
        messages.error(request, reason)
        return redirect("integration-list", workspace.pk)
    return _finish(request, connection)


def connected(request: HttpRequest) -> HttpResponse:
    return render(request, "integrations/done.html")


def _finish(request: HttpRequest, connection: Connection) -> HttpResponse:
    announce_connected(request, connection)
    if _admin_membership(request, connection.workspace_id):
        return redirect("integration-list", connection.workspace_id)
    if (status := status_of(connection)).pending_step:
        messages.info(request, f"{_('Falta un paso, que debe dar un administrador.')} {status.message}")
    return redirect("connect-done")


def _take_attempt(request: HttpRequest) -> _Attempt | None:
    attempts = request.session.get(_SESSION_KEY, {})
    if (stored := attempts.pop(request.GET.get("state", ""), None)) is None:
        return None
    # Saved at once, since the request goes on to wait for the service.
    request.session[_SESSION_KEY] = attempts
    request.session.save()
    attempt = _Attempt(**stored)
    return attempt if attempt.expires > time.time() else None


def _admin_membership(request: HttpRequest, workspace_id: UUID) -> Membership | None:
    if not request.user.is_authenticated:
        return None
    with in_workspace(workspace_id):
        return Membership.objects.select_related("workspace", "user").filter(user=request.user, role=Role.ADMIN).first()


def _callback_url(request: HttpRequest) -> str:
    callback = reverse("connect-callback")
    return settings.SITE_URL + callback if settings.SITE_URL else request.build_absolute_uri(callback)


def _link_gone(request: HttpRequest) -> HttpResponse:
    message = _("Un enlace de conexión sirve una sola vez y dura %(minutes)s minutos. Pide uno nuevo.")
    minutes = int(CONNECT_LINK_LIFETIME.total_seconds() // 60)
    return _notice(request, _("Este enlace ya no sirve"), message % {"minutes": minutes}, status=410)


def _notice(request: HttpRequest, title: Any, message: Any, status: int = 200) -> HttpResponse:
    return render(request, "integrations/notice.html", {"title": title, "message": message}, status=status)


urlpatterns = [
    path("conectar/retorno/", oauth_callback, name="connect-callback"),
    path("conectar/listo/", connected, name="connect-done"),
    path("conectar/<str:token>/", link_page, name="connect-link"),
]
