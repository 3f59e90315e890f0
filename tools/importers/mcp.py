"""From an MCP server's list to unsaved tools. A worker asks the server, while the caller waits."""

import uuid
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.importers.drafts import MAX_NAME_CHARS, Draft, ImportResult, Skipped, UniqueNames, prose
from tools.importers.errands import errand_answer, errand_run
from tools.limits import MAX_MCP_LIST_SECONDS
from tools.mcp.listing import Offer, list_tools
from tools.mcp.review import digests_of
from tools.models import Credential, CredentialKind, ToolType
from tools.rules.basics import shorten
from tools.rules.headers import clean_header_value
from tools.rules.mcp import refuse_path_parameters
from tools.rules.urls import clean_url, origin_of
from tools.templating.placeholders import SECRET
from workspaces.background.queueing import workspace_task
from workspaces.contacts.placeholders import PLACEHOLDER
from workspaces.models import Workspace
from workspaces.text import snake_case
from workspaces.validation import Problems, refusal

MCP_FORMAT = "mcp"


def offers_fetch(
    *, workspace: Workspace, url: str, credential: Credential | None = None, token: str = ""
) -> dict[str, Any]:
    """The server's tools as JSON, for `import_offers`. `token` is a Bearer token that is not saved yet.

    A refusal is keyed by `url`, `credential_id` or `token`.
    """
    problems = Problems()
    with problems.at("url"):
        url = clean_url(url, settings.EGRESS_ALLOW, path_parameters=True)
        refuse_path_parameters(url)
    with problems.at("token"):
        token = token and clean_header_value(token)
    problems.raise_if_any()
    _check_credential(url, credential)
    header = token if token.lower().startswith("bearer ") else f"Bearer {token}"
    credential_id = credential and str(credential.pk)
    request = {"url": url, "credentialId": credential_id, "headers": {"Authorization": header} if token else {}}
    answer = errand_run(list_offers, workspace, request, MAX_MCP_LIST_SECONDS)
    if answer is None:
        raise refusal("url", "unavailable", _("No pudimos consultar el servidor ahora. Inténtalo de nuevo."))
    if "code" in answer:
        about_access = answer["code"] in ("unauthorized", "credential_error")
        field = ("token" if token else "credential_id") if about_access else "url"
        raise refusal(field, answer["code"], answer["message"])
    return {"url": url, "credentialId": credential_id, **answer}


def import_offers(fetched: Mapping[str, Any]) -> ImportResult:
    names = UniqueNames()
    drafts = [_draft(Offer(**offer), fetched, names) for offer in fetched["offers"]]
    return ImportResult(drafts, [Skipped(**skipped) for skipped in fetched["skipped"]])


@workspace_task(name="mcp.list_offers", queue="chat")
def list_offers(errand_id: uuid.UUID) -> None:
    errand_answer(errand_id, _offers)


def _offers(request: Mapping[str, Any]) -> dict[str, Any]:
    credential = Credential.objects.filter(pk=request["credentialId"]).first() if request["credentialId"] else None
    listing = list_tools(request["url"], credential, request["headers"])
    offers, skipped = [], []
    for name in listing.tools:
        try:
            offers.append(asdict(listing.offer(name)))
        except ValidationError as error:
            skipped.append({"name": shorten(listing.masker.mask(name)), "reason": error.messages[0]})
    return {"offers": offers, "skipped": skipped}


def _check_credential(url: str, credential: Credential | None) -> None:
    if credential and (host := origin_of(url)) not in credential.hosts:
        message = _("La credencial «%(name)s» no se puede enviar a %(host)s. Agrega ese dominio a la credencial.")
        raise refusal("credential_id", "host_not_allowed", message % {"name": credential.name, "host": host})
    if (SECRET in url) != bool(credential and credential.kind == CredentialKind.PLACEHOLDER):
        message = _("Una credencial del tipo «%(kind)s» y {{secret}} en la ruta de la URL van siempre juntos.")
        raise refusal("credential_id", "placeholder", message % {"kind": CredentialKind.PLACEHOLDER.label})


def _draft(offer: Offer, fetched: Mapping[str, Any], names: UniqueNames) -> Draft:
    function_name = snake_case(offer.name) or "herramienta"
    tool_settings = {
        "endpointUrl": fetched["url"],
        "toolName": offer.name,
        "jsonSchema": offer.schema,
        **({"credentialId": fetched["credentialId"]} if fetched["credentialId"] else {}),
        "reviewed": digests_of(offer.description, offer.schema),
    }
    values = {
        "type": ToolType.MCP.value,
        "name": prose(offer.title, MAX_NAME_CHARS) or function_name.replace("_", " ").capitalize(),
        "function_name": names.claim(function_name),
        "description": offer.description,
        "settings": tool_settings,
    }
    notes = []
    if offer.claims_to_only_read:
        notes.append(_("El servidor dice que solo lee datos. Si le crees, márcala como de solo lectura."))
    if asked := sorted(set(PLACEHOLDER.findall(f"{offer.description} {offer.schema}"))):
        notes.append(_("Le pide al modelo estos datos del contacto: %(names)s.") % {"names": shorten(", ".join(asked))})
    return Draft(values, notes)
