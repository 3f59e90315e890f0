"""Keeping secrets out of the lines that log a request."""

import logging
import re

_QUERY = re.compile(r"\?\S*")
# Links carry their tokens as one long segment. No route has a word that long, and an id is no secret.
_TOKEN = re.compile(r"(?<=/)(?![0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?:[/\s]|$))[^/\s]{25,}")


def hide_url_secrets(record: logging.LogRecord) -> bool:
    if isinstance(record.args, tuple):
        record.args = tuple(
            _TOKEN.sub("***", _QUERY.sub("", value)) if isinstance(value, str) else value for value in record.args
        )
    return True
