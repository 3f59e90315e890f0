"""Log lines: their two formats, and what is kept out of them."""

import json
import logging
import re
import traceback
from datetime import UTC, datetime
from typing import Any

from workspaces.background.tracing import current_request_id

_QUERY = re.compile(r"\?\S*")
# Links carry their tokens as one long segment. No route has a word that long, and an id is no secret.
_TOKEN = re.compile(r"(?<=/)(?![0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?:[/\s]|$))[^/\s]{25,}")
# Libraries whose warnings quote what a client or a model sent.
_QUOTING = ("mcp", "asyncio", "openai", "anthropic")


def logging_settings(log_format: str) -> dict[str, Any]:
    is_json = log_format == "json"
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": JsonFormatter}, "text": {}},
        "handlers": {"console": {"class": "logging.StreamHandler", "formatter": log_format}},
        "root": {"handlers": ["console"], "level": "WARNING"},
        "loggers": {
            "django": {"handlers": [], "level": "ERROR"},
            "django.request": {"filters": [hide_url_secrets]},
            "django.server": {"filters": [hide_url_secrets], "handlers": [], "level": "INFO", "propagate": True},
            "uvicorn.access": {"filters": [hide_url_secrets, skip_good_probes], "level": "INFO", "propagate": True},
            "studio": {"level": "INFO" if is_json else "WARNING"},
        },
    }


def hide_url_secrets(record: logging.LogRecord) -> bool:
    if isinstance(record.args, tuple):
        record.args = tuple(
            _TOKEN.sub("***", _QUERY.sub("", value)) if isinstance(value, str) else value for value in record.args
        )
    return True


def skip_good_probes(record: logging.LogRecord) -> bool:
    request = _request_fields(record)
    return not (request.get("path") in ("/healthz", "/metrics") and request["status"] == 200)


class JsonFormatter(logging.Formatter):
    """One object a line. A caller adds keys with `extra={"fields": {...}}`."""

    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info[1] if record.exc_info else None
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _message(record, error),
            "requestId": current_request_id(),
            **_request_fields(record),
            **getattr(record, "fields", {}),
            "exception": _causes(error) or None,
        }
        return json.dumps({key: value for key, value in line.items() if value not in (None, "")}, default=str)


def _request_fields(record: logging.LogRecord) -> dict[str, Any]:
    match record.name, record.args:
        case "uvicorn.access", (client, method, path, _, status):
            return {"event": "request", "client": client, "method": method, "path": path, "status": status}
    return {}


def _message(record: logging.LogRecord, error: BaseException | None) -> str:
    if record.name.partition(".")[0] in _QUOTING:
        return f"Logged at {record.filename}:{record.lineno}; the text is withheld."
    if record.name == "celery.app.trace" and isinstance(record.args, dict):
        return f"Task {record.args.get('name')} {record.args.get('description', 'failed')}."
    return record.getMessage().replace(repr(error), type(error).__name__) if error else record.getMessage()


def _causes(error: BaseException | None) -> list[dict[str, Any]]:
    """Types and places only: an exception's text can quote a row, a header or a customer's message."""
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return [
        {
            "type": f"{type(each).__module__}.{type(each).__qualname__}",
            "stack": [
                f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_name}"
                for frame, line in traceback.walk_tb(each.__traceback__)
            ],
        }
        for each in chain
    ]
