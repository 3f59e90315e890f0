"""Limits on a contacts file and its import. docs/contacts-import.md lists them."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from workspaces.validation import refusal

MAX_FILE_BYTES = 20 * 2**20
MAX_ROWS = 200_000
MAX_COLUMNS = 200
# A workbook can name one long text in every cell.
MAX_CHARS = 60_000_000
# The rows, from the first that is not empty, among which the header is looked for.
HEAD_ROWS = 30

MAX_ACTIVE_IMPORTS = 3
MAX_WAITING_IMPORTS = 5
KEPT_FOR = timedelta(hours=24)

BATCH_ROWS = 500
# An import that has stored nothing for this long has lost its worker.
LEASE = timedelta(seconds=30)
MAX_ATTEMPTS = 5


def too_many_rows() -> ValidationError:
    return refusal("file", "too_many_rows", _("El archivo tiene más de 200.000 filas. Divídelo en varios."))


def too_large() -> ValidationError:
    return refusal("file", "too_large", _("El archivo pesa más de 20 MB. Divídelo en varios."))


def too_much_inside() -> ValidationError:
    message = _("El archivo contiene demasiados datos. Copia solo los contactos a uno nuevo, o divídelo en varios.")
    return refusal("file", "too_large", message)
