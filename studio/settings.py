"""Settings, read from the environment or a `.env` file. docs/configuration.md lists every variable."""

import secrets
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
import platformdirs
from cryptography.fernet import Fernet
from csp.constants import NONE, SELF

from studio.api.settings import REST_FRAMEWORK, SPECTACULAR_SETTINGS  # noqa: F401
from studio.keys import stored_key
from studio.runtime.logs import hide_url_secrets

PACKAGE_DIR = Path(__file__).resolve().parent
IS_CHECKOUT = (PACKAGE_DIR.parent / "manage.py").exists()

env = environ.Env()
env.read_env(env.str("STUDIO_ENV_FILE", "") or (PACKAGE_DIR.parent if IS_CHECKOUT else Path.cwd()) / ".env")

_default_data_dir = PACKAGE_DIR.parent / ".data" if IS_CHECKOUT else platformdirs.user_data_path("puente-studio")
DATA_DIR = Path(env.str("STUDIO_DATA_DIR", "") or _default_data_dir).expanduser().resolve()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

SECRET_KEY = env.str("STUDIO_SECRET_KEY", "") or stored_key(DATA_DIR / "secret.key", lambda: secrets.token_urlsafe(50))
# The first key encrypts and all of them decrypt.
ENCRYPTION_KEYS = (
    (
        env.str("STUDIO_ENCRYPTION_KEYS", "")
        or stored_key(DATA_DIR / "encryption.key", lambda: Fernet.generate_key().decode())
    )
    .replace(",", " ")
    .split()
)

# Django's debug pages print local variables, which can hold decrypted tokens.
DEBUG = env.bool("STUDIO_DEBUG", False)
SITE_URL = env.str("STUDIO_SITE_URL", "").strip().rstrip("/")
ALLOWED_HOSTS = [
    *(host.strip() for host in env.list("STUDIO_ALLOWED_HOSTS", default=["localhost", "127.0.0.1", "[::1]"])),
    *([urlsplit(SITE_URL).hostname] if SITE_URL else []),
]
CSRF_TRUSTED_ORIGINS = [SITE_URL] if SITE_URL else []

INSTALLED_APPS = [
    "studio",
    "studio.support",
    "agents.conversations",
    "agents",
    "tools.actions",
    "tools.integrations",
    "tools.stats",
    "tools",
    "workspaces.contacts",
    "workspaces",
    "allauth",
    "allauth.account",
    "csp",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
    "simple_history",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "studio.web.home.remember_workspace",
]

# Room for a 5 MB OpenAPI document once a form has encoded it, and for a tick on each of its operations.
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000

ROOT_URLCONF = "studio.urls"
WSGI_APPLICATION = "studio.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [(PACKAGE_DIR.parent if IS_CHECKOUT else PACKAGE_DIR) / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["django.templatetags.i18n", "django.templatetags.static", "studio.templatetags.studio"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "studio.web.forms.FormRenderer"

STATIC_URL = "/static/"
# Files are served from the installed packages, so no install needs `collectstatic`.
SERVESTATIC_USE_FINDERS = True

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "base-uri": [NONE],
        "object-src": [NONE],
        "frame-ancestors": [NONE],
    }
}


def _database() -> dict[str, Any]:
    database = env.db_url_config(env.str("DATABASE_URL", "") or "sqlite://")
    options = database.setdefault("OPTIONS", {})
    if "sqlite" in database["ENGINE"]:
        if database["NAME"] == ":memory:":
            database["NAME"] = DATA_DIR / "studio.sqlite3"
        # With SQLite's defaults, concurrent transactions fail instead of waiting.
        options.update(init_command="PRAGMA journal_mode=WAL", transaction_mode="IMMEDIATE", timeout=30)
    else:
        options["pool"] = {"min_size": 1, "max_size": env.int("STUDIO_DATABASE_POOL_SIZE", 16), "timeout": 30}
        database["CONN_HEALTH_CHECKS"] = True
    return database


DATABASES = {"default": _database()}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = env.str("REDIS_URL", "").strip()
CACHES = {
    "default": {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": REDIS_URL}
    if REDIS_URL
    else {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}
}

# Tasks that one worker runs at once. A thread is made only when a task needs one.
WORKER_CONCURRENCY = int(env.str("STUDIO_WORKER_CONCURRENCY", "") or (1000 if REDIS_URL else 200))
# Every worker may run a scheduler, so each job must be safe to run twice.
CELERY_BEAT_SCHEDULE: dict[str, dict[str, Any]] = {
    "conversations.recover": {"task": "conversations.recover", "schedule": 5},
    "actions.deliver_due": {"task": "actions.deliver_due", "schedule": 5},
    "stats.roll_up": {"task": "stats.roll_up", "schedule": 60},
    "conversations.enforce_retention": {"task": "conversations.enforce_retention", "schedule": 60},
}

AUTH_USER_MODEL = "workspaces.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "studio.web.accounts.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Puente Studio] "

vars().update(env.email_url_config(env.str("EMAIL_URL", "") or "consolemail://"))
DEFAULT_FROM_EMAIL = env.str("STUDIO_FROM_EMAIL", "Puente Studio <no-reply@localhost>")

LANGUAGE_CODE = "es"
LANGUAGES = [("es", "Español")]
TIME_ZONE = "UTC"

EGRESS_ALLOW = [pair.strip() for pair in env.list("STUDIO_EGRESS_ALLOW", default=[]) if pair.strip()]
EGRESS_CA_FILE = env.str("STUDIO_EGRESS_CA_FILE", "") or None

DEFAULT_MODEL = env.str("STUDIO_DEFAULT_MODEL", "").strip()
OPERATOR_PROVIDER_KEYS = {
    "openai": env.str("OPENAI_API_KEY", "").strip(),
    "anthropic": env.str("ANTHROPIC_API_KEY", "").strip(),
    "compatible": env.str("STUDIO_COMPATIBLE_KEY", "").strip(),
}
PROVIDER_URLS = {
    "openai": env.str("OPENAI_BASE_URL", "").strip() or None,
    "anthropic": env.str("ANTHROPIC_BASE_URL", "").strip() or None,
    "compatible": env.str("STUDIO_COMPATIBLE_URL", "").strip() or None,
}

API_RATE = env.str("STUDIO_API_RATE", "").strip() or "6000/min"

GOHIGHLEVEL = {
    "API_URL": env.str("STUDIO_GOHIGHLEVEL_API_URL", "").strip() or "https://services.leadconnectorhq.com",
    "OAUTH_URL": env.str("STUDIO_GOHIGHLEVEL_OAUTH_URL", "").strip() or "https://marketplace.gohighlevel.com",
    "CLIENT_ID": env.str("STUDIO_GOHIGHLEVEL_CLIENT_ID", "").strip(),
    "CLIENT_SECRET": env.str("STUDIO_GOHIGHLEVEL_CLIENT_SECRET", "").strip(),
}
TIENDANUBE = {
    "API_URL": env.str("STUDIO_TIENDANUBE_API_URL", "").strip() or "https://api.tiendanube.com",
    "OAUTH_URL": env.str("STUDIO_TIENDANUBE_OAUTH_URL", "").strip() or "https://www.tiendanube.com",
    "CLIENT_ID": env.str("STUDIO_TIENDANUBE_CLIENT_ID", "").strip(),
    "CLIENT_SECRET": env.str("STUDIO_TIENDANUBE_CLIENT_SECRET", "").strip(),
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "django.request": {"filters": [hide_url_secrets]},
        "django.server": {"filters": [hide_url_secrets], "handlers": [], "level": "INFO", "propagate": True},
        "uvicorn.access": {"filters": [hide_url_secrets], "level": "INFO", "propagate": True},
    },
}
