"""From a cURL command or an OpenAPI document to unsaved tools. Nothing is saved, run, read from disk or fetched."""

from tools.importers.drafts import Draft, ImportResult, Skipped
from tools.importers.importing import FORMATS, import_text

__all__ = ["FORMATS", "Draft", "ImportResult", "Skipped", "import_text"]
