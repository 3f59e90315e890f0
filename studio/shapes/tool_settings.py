"""A tool's `settings`, described for people and for models."""

from studio.shapes.schema import array, boolean, choice, identifier, integer, mapping, nullable, record, text
from tools import limits
from tools.rules.parameters import ITEM_TYPES, MAX_ENUM_VALUES, STRUCTURED_TYPES
from tools.rules.settings import BODY_FORMATS, METHODS
from workspaces.encryption import MASK

_PARAMETER = record(
    {
        "name": text("The argument's name."),
        "type": choice("Defaults to `string`. A `date` is ISO 8601, with or without a time.", STRUCTURED_TYPES),
        "description": text("Tells the model what to send.", maxLength=limits.MAX_DESCRIPTION_CHARS),
        "required": boolean("Defaults to false."),
        "itemType": choice("The type of an array's items.", ITEM_TYPES),
        "enum": array("The only values allowed.", {"type": ["string", "number"]}, maxItems=MAX_ENUM_VALUES),
    },
    ["name"],
    title="Parameter",
)
_BOUND_PARAMETER = record(
    {
        "name": text("The argument's name."),
        "value": {
            "type": ["string", "number", "boolean"],
            "description": "A constant, or a placeholder such as `{{contact.whatsappNumber}}`.",
        },
        "required": boolean("If the value comes out empty, send nothing. Defaults to true."),
    },
    ["name", "value"],
    title="BoundParameter",
)
HEADERS = mapping(
    f"Values by header name. They are write-only: a read shows `{MASK}`, and writing that back keeps the stored "
    "value. The object is replaced whole, so a header left out is removed.",
    {"type": "string", "maxLength": limits.MAX_HEADER_VALUE_CHARS},
    maxProperties=limits.MAX_HEADERS,
)
_DROPPED = "Every save of the tool's form in Studio drops it; set it again afterwards."

_SETTINGS = {
    "endpointUrl": text(
        "A public HTTPS URL. The path may hold parameters, as in `/pedidos/{numero}`. Changing its host or port needs "
        "every header value again.",
        maxLength=limits.MAX_URL_CHARS,
    ),
    "method": choice("Defaults to POST.", METHODS),
    "headers": HEADERS,
    "parameters": array(
        "The arguments that the model fills. Replaced whole. Not together with `jsonSchema`: to switch, set that "
        "to null.",
        _PARAMETER,
        maxItems=limits.MAX_PARAMETERS,
    ),
    "jsonSchema": mapping(
        "The arguments as a JSON Schema of type object, with local references only. Not together with `parameters`: "
        "to switch, set that to null."
    ),
    "timeoutMs": integer(
        f"Time limit of the whole call, in milliseconds. Defaults to {limits.DEFAULT_TIMEOUT_MS}. {_DROPPED}",
        minimum=limits.MIN_TIMEOUT_MS,
        maximum=limits.MAX_TIMEOUT_MS,
    ),
    "metadataInBody": boolean(
        "True, the default, adds `_metadata` to a JSON body. False sends only the arguments, with the metadata in the "
        f"X-Tool-Metadata header: use it for an API that refuses unknown fields. {_DROPPED}"
    ),
    "boundParameters": array(
        "Arguments that the server fills. The model neither sees nor overrides them, so use them for the customer's "
        "identity. Replaced whole.",
        _BOUND_PARAMETER,
        maxItems=limits.MAX_PARAMETERS,
    ),
    "queryParameters": array("Names of parameters sent in the query string instead of the body.", {"type": "string"}),
    "bodyFormat": choice("How the body is encoded. Defaults to `json`; a DELETE has no body without it.", BODY_FORMATS),
    "credentialId": identifier("A stored credential to authenticate with. It must list the URL's host."),
    "responseFilter": text(
        "A JMESPath expression applied to a successful JSON response before the model sees it.",
        maxLength=limits.MAX_FILTER_CHARS,
    ),
    "followRedirects": boolean(f"Follow up to {limits.MAX_REDIRECTS} redirects. Defaults to false."),
    "sign": boolean("Send an HS256 JWT under the tool's signing secret in X-Tool-Signature. Defaults to false."),
    "maxCallsPerContactPerHour": integer(
        "Calls past this number send nothing. No limit by default.",
        minimum=1,
        maximum=limits.MAX_CALLS_PER_CONTACT_PER_HOUR,
    ),
}

SETTINGS = record(
    _SETTINGS, ["endpointUrl"], title="ToolSettings", description="An optional key that is absent has its default."
)
SETTINGS_CHANGES = record(
    {name: nullable(rule) for name, rule in _SETTINGS.items()},
    title="ToolSettingsChanges",
    description="Merged key by key: a key left out keeps its value, and null removes it.",
)
DROPPED_SETTINGS = mapping("Values that a save in Studio dropped. Write them to `settings` to apply them again.")
