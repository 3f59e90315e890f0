"""Why a model gave no usable answer: read from the provider's response, and put in words for an admin."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from django.utils.translation import gettext_lazy as _

from .protocol import ModelChoice

MAX_REASON_CHARACTERS = 300
KEY_FRAGMENT_LENGTH = 4
MASK = "[…]"

NO_QUOTA = re.compile(r"insufficient_quota|billing_error|spend_limit_reached|credit balance|specified api usage limit")
BAD_KEY = re.compile(r"invalid_api_key|api key not valid|valid api key|incorrect api key")
TOO_LONG = re.compile(
    r"context[ _](length|window|size|limit)|(prompt|input) is too long|maximum (number of tokens|prompt length)"
    r"|reduce the length of the messages"
)
UNKNOWN_MODEL = re.compile(r"model_not_found|invalid[ _]model|not a valid model")
ABOUT_IMAGES = re.compile(r"\b(image|vision\b|multi-?modal|mmproj)", re.IGNORECASE)
WAIT_IN_BODY = re.compile(r"(?:retrydelay\W+|(?:try again|retry) in )((?:\d{1,6}(?:\.\d+)?(?:ms|h|m|s)){1,3})")
UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
OUTAGES = ("unavailable", "unreachable", "timeout", "rate_limited")

MESSAGES = {
    "unknown_provider": _("Ese proveedor de IA no existe. Elige uno de la lista en la configuración del modelo."),
    "missing_key": _("Falta la clave de API del proveedor. Agrégala en la configuración del modelo."),
    "missing_model": _("Falta el nombre del modelo. Escríbelo en la configuración del agente."),
    "bad_base_url": _(
        "La dirección del servidor de modelos falta o no es correcta. Revísala en Ajustes → Modelos o, si es la de la "
        "instalación, avisa a quien la administra."
    ),
    "blocked_address": _("La dirección del servidor de modelos no es pública, así que no se le envió nada."),
    "bad_workspace_id": _(
        "Esta clave de Anthropic necesita un ID de workspace válido. Escríbelo en Ajustes → Modelos o usa una clave "
        "creada para un solo workspace."
    ),
    "bad_key": _("El proveedor no aceptó la clave de API. Revisa que esté completa y vigente, y guárdala de nuevo."),
    "forbidden": _(
        "La clave de API no tiene permiso para usar el modelo «%(model)s». Revisa sus permisos o elige otro modelo. "
        "El proveedor respondió: %(reason)s"
    ),
    "no_quota": _(
        "La cuenta del proveedor no tiene saldo o llegó a su límite de gasto. Revisa la facturación en su sitio."
    ),
    "unknown_model": _(
        "El proveedor no encuentra el modelo «%(model)s». Revisa el nombre y que tu cuenta tenga acceso a él."
    ),
    "rate_limited": _(
        "El proveedor recibió demasiadas solicitudes de esta cuenta. Espera un momento e inténtalo de nuevo."
    ),
    "unavailable": _("El proveedor de IA no está disponible en este momento. Inténtalo de nuevo en unos minutos."),
    "unreachable": _(
        "No se pudo conectar con el proveedor de IA. Inténtalo de nuevo; si sigue igual, revisa la red y la dirección "
        "del servidor de modelos."
    ),
    "timeout": _("El modelo no respondió a tiempo. Inténtalo de nuevo o elige un modelo más rápido."),
    "context_too_long": _(
        "La conversación es demasiado larga para este modelo. Empieza una nueva, acorta el prompt o desactiva "
        "algunas herramientas."
    ),
    "prompt_cut": _(
        "El servidor recortó la conversación porque no cabe en su contexto. Si usas Ollama, inícialo con "
        "OLLAMA_CONTEXT_LENGTH=64000."
    ),
    "refusal": _("El modelo se negó a responder por sus normas de contenido. Prueba con otro mensaje."),
    "cut_off": _(
        "La respuesta del modelo quedó incompleta y se descartó sin ejecutar sus llamadas. Inténtalo de nuevo con un "
        "pedido más breve."
    ),
    "malformed_answer": _(
        "El proveedor envió una respuesta que no se puede leer. Inténtalo de nuevo; si usas un servidor compatible, "
        "revisa su dirección."
    ),
    "empty_answer": _("El modelo envió una respuesta vacía. Inténtalo de nuevo o elige otro modelo."),
    "request_refused": _(
        "El proveedor rechazó la solicitud. Revisa el modelo y las herramientas del agente. Motivo: %(reason)s"
    ),
    "no_tool_calling": _(
        "El modelo «%(model)s» respondió, pero no llamó a la herramienta de prueba. Elige un modelo que admita "
        "herramientas o actívalas en tu servidor."
    ),
}


class ProviderError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class AttemptFailed(Exception):
    """Stays inside this package: `reason` is the provider's own text, which may quote the key."""

    def __init__(
        self, code: str, reason: str = "", *, transient: bool = False, wait: float | None = None, wording: str = ""
    ) -> None:
        super().__init__(code)
        self.code = code
        self.reason = reason
        self.transient = transient
        self.wait = wait
        self.wording = wording

    @property
    def is_outage(self) -> bool:
        return self.code in OUTAGES

    @property
    def may_be_about_photos(self) -> bool:
        """Servers share no way of saying so: a text-only model is a 400, OpenRouter's 404 or llama.cpp's 500."""
        if self.code == "unavailable":
            return bool(ABOUT_IMAGES.search(self.reason))
        return self.code in ("request_refused", "forbidden", "bad_base_url", "unknown_model", "refusal")

    def as_error(self, choice: ModelChoice) -> ProviderError:
        return ProviderError(self.code, provider_error(self.wording or self.code, choice, self.reason).message)


def provider_error(code: str, choice: ModelChoice, reason: str = "") -> ProviderError:
    key = choice.api_key.strip()
    model = choice.model.replace(key, MASK) if key else choice.model
    return ProviderError(code, str(MESSAGES[code]) % {"model": model, "reason": _without_key(reason, key)})


def _without_key(reason: str, key: str) -> str:
    """Providers quote a key whole or as `sk-ab***wxyz`, so drop every word that shares a piece with it."""
    size = min(KEY_FRAGMENT_LENGTH, len(key))
    fragments = {key[start : start + size] for start in range(len(key) - size + 1)} if key else set()
    printable = "".join(character if character.isprintable() else " " for character in reason[:MAX_REASON_CHARACTERS])
    words = printable.split()
    if len(reason) > MAX_REASON_CHARACTERS:
        words[-1:] = ["…"]
    return " ".join(
        MASK if re.search(r"\*{3}", word) or any(fragment in word for fragment in fragments) else word for word in words
    )


def failure_from_response(status: int, headers: Mapping[str, str], body: Any) -> AttemptFailed:
    reason, label = _describe(body)
    text = f"{label} {reason}".lower()
    if status == 402 or NO_QUOTA.search(text):
        return AttemptFailed("no_quota")
    # OpenAI answers 429 to a request that alone exceeds the tokens allowed in a minute, and no wait mends that.
    if status == 413 or "request too large" in text or (status != 429 and TOO_LONG.search(text)):
        return AttemptFailed("context_too_long")
    if status in (408, 409, 429) or status >= 500:
        code = {408: "timeout", 429: "rate_limited", 504: "timeout"}.get(status, "unavailable")
        wait = _wait_in_headers(headers) or _wait_in_body(body)
        return AttemptFailed(code, reason, transient=headers.get("x-should-retry") != "false", wait=wait)
    if "anthropic-workspace-id" in text:
        return AttemptFailed("bad_workspace_id")
    if status == 401 or BAD_KEY.search(text):
        return AttemptFailed("bad_key")
    if UNKNOWN_MODEL.search(text) or (status == 404 and "model" in text):
        return AttemptFailed("unknown_model")
    if status in (404, 405) or 300 <= status < 400:
        return AttemptFailed("bad_base_url")
    return AttemptFailed("forbidden" if status == 403 else "request_refused", reason or f"HTTP {status}")


def failure_inside_answer(error: Any) -> AttemptFailed:
    """Gateways send 200 before the model has run, and then put its failure in the body."""
    code = str(error.get("code")) if isinstance(error, dict) else ""
    text = " ".join(_describe(error)).lower()
    if re.fullmatch("[45][0-9][0-9]", code):
        status = int(code)
    elif "rate_limit" in text:
        status = 429
    else:
        status = 400 if "invalid_" in text or BAD_KEY.search(text) or UNKNOWN_MODEL.search(text) else 500
    return failure_from_response(status, {}, error)


def _describe(body: Any) -> tuple[str, str]:
    """The error's sentence, and its machine-readable labels."""
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict):
        body = body.get("error") or body
    if not isinstance(body, dict):
        return str(body or ""), ""
    reason = body.get("message") or body.get("detail") or ""
    details = body.get("details")
    cause = details.get("error_code") if isinstance(details, dict) else ""
    return str(reason), f"{body.get('type')} {body.get('code')} {cause}"


def _wait_in_headers(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        try:
            seconds = float(headers.get(name, "")) * unit
        except ValueError:
            continue
        if math.isfinite(seconds):
            return max(seconds, 0)
    date = parsedate_tz(headers.get("retry-after"))
    try:
        return max(mktime_tz(date) - time.time(), 0) if date else None
    except (ValueError, OverflowError):
        return None


def _wait_in_body(body: Any) -> float | None:
    """Gemini's `"retryDelay": "21s"`, or a sentence such as "try again in 1m3.5s"."""
    found = WAIT_IN_BODY.search(str(body).lower())
    parts = re.findall(r"([\d.]+)([a-z]+)", found[1]) if found else []
    return sum(float(number) * UNIT_SECONDS[unit] for number, unit in parts) or None
