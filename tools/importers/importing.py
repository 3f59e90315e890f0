from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.importers.curl.commands import import_curl
from tools.importers.drafts import ImportResult
from tools.importers.limits import MAX_DOCUMENT_BYTES, MEGABYTE
from tools.importers.openapi.operations import import_openapi
from tools.importers.openapi.servers import clean_base_url
from tools.importers.postman import import_postman
from tools.rules.basics import clean_choice
from workspaces.text import validate_storable
from workspaces.validation import Problems

FORMATS = ("curl", "openapi", "postman")


def import_text(format: str, text: str, *, base_url: str | None = None, for_form: bool = False) -> ImportResult:
    """`base_url` stands for a document's own address. A refusal is keyed by `format`, `text` or `base_url`.

    `for_form` shapes a cURL draft for a person: a parameter for each nested field, so that any can be fixed, and a
    credential for a key in the path. Scripts rely on nested objects as arguments, and on saving a draft as it is.
    """
    problems = Problems()
    with problems.at("format"):
        format = clean_choice(format, FORMATS)
    with problems.at("text"):
        text = _clean_text(text)
    with problems.at("base_url"):
        base_url = clean_base_url(base_url) if base_url and base_url.strip() else None
    problems.raise_if_any()
    try:
        if format == "curl":
            return import_curl(text, for_form=for_form)
        return import_openapi(text, base_url) if format == "openapi" else import_postman(text, base_url)
    except ValidationError as error:
        raise ValidationError({"text": error.error_list}) from None


def too_large() -> ValidationError:
    message = _("El documento supera el límite de %(limit)s MB.") % {"limit": MAX_DOCUMENT_BYTES // MEGABYTE}
    return ValidationError(message, code="too_large")


def _clean_text(text: str) -> str:
    # Browsers submit CRLF, which must not push a document over the limit.
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if len(text.encode(errors="replace")) > MAX_DOCUMENT_BYTES:
        raise too_large()
    validate_storable(text)
    if not text.strip():
        raise ValidationError(_("No hay nada que importar: el texto está vacío."), code="required")
    return text
