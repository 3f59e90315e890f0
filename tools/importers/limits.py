"""Limits on an import. docs/importing.md lists them."""

MEGABYTE = 1024 * 1024

MAX_DOCUMENT_BYTES = 5 * MEGABYTE
MAX_CURL_COMMANDS = 50
MAX_CURL_WORDS = 500
MAX_OPERATIONS = 20_000
MAX_YAML_DEPTH = 100
MAX_REFERENCE_CHAIN = 64
# Each level of fields takes two of JSON, and the tool's own schema wraps them.
MAX_FIELD_LEVELS = 14
MAX_FOLDER_DEPTH = 20

# References and YAML aliases let a small text stand for a huge one.
MAX_EXPANDED_OPERATION_BYTES = 256 * 1024
MAX_EXPANDED_DOCUMENT_BYTES = 20 * MEGABYTE
# Past this, the remaining operations start with their required fields, so that they fit in what is left.
MAX_EXPANDED_IN_FULL_BYTES = 15 * MEGABYTE

MAX_TOOLS_CREATED_AT_ONCE = 200
MAX_CREDENTIALS_PER_DOCUMENT = 50
MAX_FETCH_SECONDS = 20
