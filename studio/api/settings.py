from typing import Any

# Keys, permissions and the rate limit are shared with MCP, so `Resource` applies them instead of DRF's classes.
REST_FRAMEWORK: dict[str, Any] = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "studio.api.reference.ResourceSchema",
}

SPECTACULAR_SETTINGS: dict[str, Any] = {
    "TITLE": "Puente Studio API",
    "VERSION": "1",
    "DESCRIPTION": (
        "Agents, their tools and their conversations. Send `Authorization: Bearer <key>` with a key made in Studio; "
        "it reaches one workspace.\n\n"
        "An unknown key or query parameter is a 400. A list's `next` is the URL of its next page. Every error is "
        "`{error: {code, message, fields}}`."
    ),
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "POSTPROCESSING_HOOKS": ["studio.serializers.schemas.finish_components"],
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "SORT_OPERATION_PARAMETERS": False,
    "APPEND_COMPONENTS": {"securitySchemes": {"apiKey": {"type": "http", "scheme": "bearer"}}},
}
