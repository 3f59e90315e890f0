from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from django.core.exceptions import ValidationError
from django.urls import path
from django.utils.translation import gettext as _
from rest_framework.request import Request
from rest_framework.response import Response

from studio.api.base import Resource, operation
from studio.api.bodies import MAX_BODY_BYTES
from studio.api.tools import NEW_TOOL
from studio.shapes.inputs import Input, Parsed, as_choice
from studio.shapes.schema import Json, array, choice, mapping, nullable, record, text, to_camel
from tools.importers import FORMATS, import_text
from tools.importers.drafts import UniqueNames
from tools.importers.limits import MAX_DOCUMENT_BYTES
from tools.models import Tool
from workspaces.background.database import release_connection


def _verbatim(value: Any) -> str:
    if not isinstance(value, str):
        raise ValidationError(_("Debe ser un texto."), code="invalid")
    return value


_SOURCE = Input(
    {
        "format": as_choice(choice("What `text` is.", FORMATS)),
        "text": Parsed(text("cURL commands, or an OpenAPI 3.0 or 3.1 document in JSON or YAML."), _verbatim),
        "baseUrl": Parsed(text("Stands for an OpenAPI document's servers."), _verbatim),
    },
    ["format", "text"],
    "ImportSource",
    {"format": "curl", "text": "curl 'https://api.example.com/pedidos?numero=1042'"},
)
_ADVICE = {
    "functionName": text("The draft that it is about."),
    "notes": array("What to check before saving, in Spanish.", {"type": "string"}),
    "credential": nullable(mapping("Add its secret, post it to `credentials/` and set the draft's `credentialId`.")),
}
_SKIPPED = {"name": text("The command or operation."), "reason": text("In Spanish.")}
_RESULT = {
    "drafts": array("Each can be posted to `tools/` as it is. Headers hold what was pasted.", NEW_TOOL.schema),
    "advice": array("One for each draft, in the same order.", record(_ADVICE, _ADVICE)),
    "skipped": array("What could not become a tool.", record(_SKIPPED, _SKIPPED)),
}


class ToolImport(Resource):
    # JSON escapes can make a document's text three times as long.
    max_body_bytes = 3 * MAX_DOCUMENT_BYTES + MAX_BODY_BYTES

    @operation("importTools", "Draft tools", {200: record(_RESULT, _RESULT, title="ImportResult")}, body=_SOURCE)
    def post(self, request: Request) -> Response:
        """From cURL or OpenAPI. Saves and fetches nothing. A function name that is taken gets a number."""
        names = UniqueNames(Tool.objects.values_list("function_name", flat=True))
        release_connection()
        result = import_text(**self.values)
        drafts, advice = [], []
        for draft in result.drafts:
            named = {"functionName": names.claim(draft.values["function_name"])}
            drafts.append(_camel(draft.values) | named)
            advice.append({**named, "notes": draft.notes, "credential": draft.credential and _camel(draft.credential)})
        return Response({"drafts": drafts, "advice": advice, "skipped": [asdict(each) for each in result.skipped]})


def _camel(values: Mapping[str, Any]) -> Json:
    return {to_camel(name): value for name, value in values.items()}


urlpatterns = [path("tools/import/", ToolImport.as_view(), name="api-tool-import")]
