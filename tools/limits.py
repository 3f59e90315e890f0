"""Limits on a tool and its calls. docs/endpoints.md lists them."""

MIN_DESCRIPTION_CHARS = 10
MAX_DESCRIPTION_CHARS = 1024
MAX_PARAMETERS = 100
MAX_HEADERS = 30
MAX_HEADER_VALUE_CHARS = 8192
MAX_URL_CHARS = 2000

# These two apply to a JSON Schema and to a call's arguments alike.
MAX_JSON_BYTES = 64 * 1024
MAX_JSON_DEPTH = 32
# The subschemas that apply to one value, counted each time that a reference reaches them.
MAX_SCHEMA_RULES = 5000

# A tool's templates together, and the values that one call may place in a template.
MAX_TEMPLATE_BYTES = 64 * 1024
MAX_RENDERED_CHARS = 1024 * 1024
MAX_EXPECTED_STATUSES = 20
MAX_SAVED_FIELDS = 20
MAX_PATTERN_CHARS = 500

# A confirmation's question as the admin writes it, and as the customer reads it.
MAX_QUESTION_TEMPLATE_CHARS = 500
MAX_QUESTION_CHARS = 3000

DEFAULT_TIMEOUT_MS = 30_000
MIN_TIMEOUT_MS = 100
MAX_TIMEOUT_MS = 120_000

MAX_RESULT_CHARS = 32_000
MAX_REDIRECTS = 3
MAX_FILTER_CHARS = 1000
# One evaluation of a filter gets these steps, and more for each character of the response.
FILTER_STEPS = 200_000
FILTER_STEPS_PER_CHAR = 4
MAX_FILTER_VALUE_CHARS = 4 * 1024 * 1024
MAX_CALLS_PER_CONTACT_PER_HOUR = 10_000

# An MCP server's list of tools, with all its pages. docs/mcp-servers.md lists these.
MAX_MCP_TOOLS = 500
MAX_MCP_PAGES = 50
MAX_MCP_LIST_BYTES = 5 * 1024 * 1024
MAX_MCP_LIST_SECONDS = 20
MAX_MCP_NAME_CHARS = 128
