"""A form that could not be saved is kept, and its page shows it again.

What was typed waits in the cache, encrypted, for the person whose ticket it carries. The page then gets it as
`request.POST` of a GET, so the usual `SomeForm(submitted(request))` shows it, and never accepts it.
"""

from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext as _

from studio.web.shared.addresses import is_local, nearest_list, previous_page
from studio.web.shared.forms import KeptData
from studio.web.shared.tickets import ticket_holder
from workspaces.encryption import Secret, UnreadableSecret

KEPT_SECONDS = 12 * 3600
MAX_KEPT_FORMS = 3
MAX_KEPT_CHARS = 1_000_000

_SHOWING = "showing_kept_form"


class NotSaved(HttpResponseRedirect):
    """Unlike other redirects, it does not mean that the form has acted."""


def keep(request: HttpRequest, address: str, typed: Mapping[str, list[str]] | None = None) -> None:
    """Keep the posted form for the page at `address`."""
    if (user_id := ticket_holder(request)) is None:
        return
    typed = dict(request.POST.lists()) if typed is None else typed
    fits = sum(len(name) + len(value) for name in typed for value in typed[name]) <= MAX_KEPT_CHARS
    others = [(other, form) for other, form in _kept_for(user_id).items() if other != address]
    forms = [*others, (address, {"typed": typed if fits else None, "page": previous_page(request)})]
    _store(user_id, dict(forms[-MAX_KEPT_FORMS:]))


def show_again(request: HttpRequest, address: str, notice: str) -> HttpResponse:
    messages.warning(request, notice)
    request.session[_SHOWING] = address
    return NotSaved(address)


def sign_in_first(request: HttpRequest) -> HttpResponse:
    """For a form that was sent after its session had ended."""
    keep(request, request.get_full_path())
    onward = f"{reverse('form-resume')}?{urlencode({'a': request.get_full_path()})}"
    if request.user.is_authenticated:
        return redirect(onward)
    messages.info(request, _("Tu sesión terminó. Entra de nuevo para seguir donde estabas."))
    return redirect_to_login(onward)


@login_required
def resume(request: HttpRequest) -> HttpResponse:
    if not is_local(address := request.GET.get("a", "")):
        return redirect("home")
    notice = _("Tu sesión había terminado, así que el último cambio no se guardó. Revísalo y vuelve a enviarlo.")
    return show_again(request, address, notice)


def with_kept_form(request: HttpRequest, answer: Callable[[], HttpResponse]) -> HttpResponse:
    """Answer a GET, with the form that `show_again` has sent here if there is one."""
    address = request.get_full_path()
    if request.session.get(_SHOWING) != address:
        return answer()
    del request.session[_SHOWING]
    forms = _kept_for(request.user.pk)
    kept = forms.pop(address, {})
    _store(request.user.pk, forms)
    if kept.get("typed"):
        request.POST = KeptData.of(kept["typed"])  # type: ignore[assignment]
    response = answer()
    if isinstance(response, HttpResponseNotAllowed):
        # A button, such as a switch, whose address has no page.
        return redirect(kept.get("page") or nearest_list(request))
    add_never_cache_headers(response)
    return response


def _kept_for(user_id: Any) -> dict[str, Any]:
    sealed = cache.get(f"kept-forms:{user_id}")
    try:
        return Secret(sealed).reveal() if sealed else {}
    except UnreadableSecret:
        return {}


def _store(user_id: Any, forms: dict[str, Any]) -> None:
    cache.set(f"kept-forms:{user_id}", Secret.seal(forms).ciphertext, KEPT_SECONDS)


urlpatterns = [path("cuenta/continuar/", resume, name="form-resume")]
