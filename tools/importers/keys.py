"""Telling keys and people's data from ordinary values, so that they reach neither a URL nor the model."""

import re

from workspaces.text import snake_case

_KEY_NAME = re.compile(
    r"(^|_)(tkn|authorization|pwd|jwt|contrasena|credentials?|session_?id|app_?id|hmac)(_|$)"
    # `clave_producto`, `session_date` and `pass_type` are ordinary fields.
    r"|(^|_)(auth(_code)?|pass|sig|session|clave(_de)?(_api|_acceso|_secreta|_privada)?)$"
    r"|token|secret(?!ar)|passw|signature|(^|_|api|app|access|auth|private|subscription|license)key(_|\d|$)"
)
_PAGING_NAME = re.compile(r"(^|_)(page|next|sync|continuation|sort|max|idempotency)_?(token|key)")
_API_KEY_NAME = re.compile(r"(x_)?(authorization|(api|access|auth)_?(key|token))")
_PERSONAL_NAME = re.compile(
    r"mail|correo|phone|telefono|celular|whatsapp|apellido|domicilio|(first|last|full|user|sur)_?name"
    r"|(^|_)(tel|mobile|dni|cuit|cuil|rut|rfc|curp|cedula|ssn|pin|otp|cvv|cvc|iban|cbu|card_number)(_|$)"
)
_KEY_SHAPE = re.compile(r"(sk|pk|rk|ck|cs|ghp|shpat|xox[a-z])[_-][\w-]{8}|eyJ[\w-]{8}|AIza[\w-]{8}|Bearer ")
_LONG_RUN = re.compile(r"[A-Za-z0-9]{20,}")
_CAMEL_CASE = re.compile(r"(?:[A-Z]?[a-z]++)++")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def names_a_key(name: str) -> bool:
    words = snake_case(name)
    return bool(_KEY_NAME.search(words)) and not _PAGING_NAME.search(words)


def names_the_api_key(name: str) -> bool:
    """Unlike a bare `token`, which may be one that the customer was given."""
    return bool(_API_KEY_NAME.fullmatch(snake_case(name)))


def names_an_idempotency_key(name: str) -> bool:
    return "idempoten" in name.lower()


def names_something_private(name: str) -> bool:
    return names_a_key(name) or bool(_PERSONAL_NAME.search(snake_case(name)))


def shaped_like_a_key(value: str) -> bool:
    return bool(_KEY_SHAPE.match(value))


def is_opaque(value: str) -> bool:
    """A key or a record's id: there is no telling which."""
    mixed = any(not _CAMEL_CASE.fullmatch(run) for run in _LONG_RUN.findall(value))
    return mixed or shaped_like_a_key(value) or bool(_UUID.search(value))
