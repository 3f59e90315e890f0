"""Where Tienda Nube tells the operator's app of an uninstall or a privacy request."""

import json

from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from tools.integrations.exchange import text_of
from tools.integrations.models import Connection, Provider
from tools.integrations.services import connection_delete_if_revoked
from tools.integrations.tiendanube.webhooks import CUSTOMER_EVENTS, PATH, STORE_EVENTS, is_signed
from workspaces.actors import SYSTEM
from workspaces.scoping import across_workspaces


@csrf_exempt
@require_POST
def receive(request: HttpRequest, event: str) -> HttpResponse:
    if event not in (*STORE_EVENTS, *CUSTOMER_EVENTS):
        raise Http404
    if not is_signed(request.body, request.headers.get("X-Linkedstore-Hmac-Sha256", "")):
        return HttpResponse(status=401)
    if event in CUSTOMER_EVENTS:
        # Only products are read from a store, so none of its customers' data is here to erase or report.
        return HttpResponse()
    try:
        store_id = text_of(json.loads(request.body)["store_id"])
    except (ValueError, LookupError, TypeError):
        return HttpResponse(status=400)
    with across_workspaces():
        connections = list(Connection.objects.filter(provider=Provider.TIENDANUBE, account_id=store_id))
    status = 200
    for connection in connections:
        try:
            connection_delete_if_revoked(connection=connection, actor=SYSTEM)
        except ValidationError:
            # The store could not be asked. Tienda Nube sends the notice again.
            status = 503
    return HttpResponse(status=status)


urlpatterns = [path(f"{PATH}<slug:event>/", receive, name="tiendanube-webhook")]
