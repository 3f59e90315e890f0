"""Which environment variables would carry a developer's own configuration into a test."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

_PRODUCT = ("STUDIO_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL", "OPENAI_", "ANTHROPIC_", "CELERY_", "PG")
_HARNESS = ("STUDIO_TEST_", "STUDIO_CONFORMANCE_DATA")


# A closed loopback port, which the address guard refuses: no test can reach a real service by forgetting its server.
NO_REAL_SERVICES = {
    f"STUDIO_{service}_{kind}_URL": "https://127.0.0.1:9"
    for service in ("GOHIGHLEVEL", "TIENDANUBE")
    for kind in ("API", "OAUTH")
} | {f"STUDIO_{service}_API_URL": "https://127.0.0.1:9" for service in ("WHATSAPP", "INSTAGRAM")}


def is_configuration(name):
    return name.upper().endswith("_PROXY") or (name.startswith(_PRODUCT) and not name.startswith(_HARNESS))


def clean_environment():
    """For a child process: no configuration, no `.env` file and the product's own settings."""
    kept = {name: value for name, value in os.environ.items() if not is_configuration(name)}
    return kept | NO_REAL_SERVICES | {"STUDIO_ENV_FILE": os.devnull, "DJANGO_SETTINGS_MODULE": "studio.settings"}
