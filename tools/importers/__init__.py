"""From a cURL command, an OpenAPI document or a Postman collection to unsaved tools."""

from tools.importers.drafts import Draft, ImportResult, Skipped
from tools.importers.importing import FORMATS, import_text

__all__ = ["FORMATS", "Draft", "ImportResult", "Skipped", "import_text"]
