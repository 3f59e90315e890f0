"""Settings, read from the environment or a `.env` file. docs/configuration.md lists every variable."""

from pathlib import Path
from typing import Any

import platformdirs
from csp.constants import NONE, SELF

from studio.api.settings import REST_FRAMEWORK, SPECTACULAR_SETTINGS  # noqa: F401
from studio.configuration import addresses, keys, stores, variables
from studio.runtime.logs import logging_settings

PACKAGE_DIR = Path(__file__).resolve().parent
IS_CHECKOUT = (PACKAGE_DIR.parent / "manage.py").exists()

variables.load_file((PACKAGE_DIR.parent if IS_CHECKOUT else Path.cwd()) / ".env")
PRODUCTION = variables.flag("STUDIO_PRODUCTION")

_default_data_dir = PACKAGE_DIR.parent / ".data" if IS_CHECKOUT else platformdirs.user_data_path("puente-studio")
DATA_DIR = stores.data_folder(_default_data_dir, production=PRODUCTION)

SECRET_KEY = keys.secret_key(DATA_DIR, production=PRODUCTION)
ENCRYPTION_KEYS = keys.encryption_keys(DATA_DIR, production=PRODUCTION)

DEBUG = variables.flag("STUDIO_DEBUG")
if DEBUG and PRODUCTION:
    raise variables.mistake("STUDIO_DEBUG", "cannot be on in production, since debug pages can show decrypted tokens")

SITE_URL = addresses.site_url(production=PRODUCTION)
ALLOWED_HOSTS = addresses.allowed_hosts(SITE_URL, production=PRODUCTION)
CSRF_TRUSTED_ORIGINS = [SITE_URL] if SITE_URL else []
TRUSTED_PROXIES = addresses.trusted_proxies()

SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PRODUCTION
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = PRODUCTION
# Half a year. Browsers' preload lists ask for a whole one, so joining them stays the operator's choice.
_hsts_seconds = variables.number("STUDIO_HSTS_SECONDS", 180 * 86400, lowest=0, highest=730 * 86400)
SECURE_HSTS_SECONDS = _hsts_seconds if PRODUCTION else 0

INSTALLED_APPS = [
    "studio",
    "studio.support",
    "agents.channels",
    "agents.checks",
    "agents.conversations",
    "agents.usage",
    "agents",
    "tools.actions",
    "tools.integrations",
    "tools.stats",
    "tools",
    "workspaces.alerts",
    "workspaces.sheets",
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
    "studio.operations.middleware.answer_probes",
    "studio.operations.middleware.explain_untrusted_proxy",
    "django.middleware.security.SecurityMiddleware",
    "studio.operations.middleware.serve_static_files",
    "csp.middleware.CSPMiddleware",
    "studio.access.body_limits.refuse_large_bodies",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "studio.web.accounts.home.remember_workspace",
]

# Each route has a limit of its own, in studio/access/body_limits.py.
DATA_UPLOAD_MAX_MEMORY_SIZE = None
# Room for a tick on each operation of an imported document.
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
FORM_RENDERER = "studio.web.shared.forms.FormRenderer"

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

DATABASES = {"default": stores.database(DATA_DIR, production=PRODUCTION)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = stores.redis_url(production=PRODUCTION)
CACHES = {
    "default": {"BACKEND": "studio.runtime.cache.RedisOrMemoryCache", "LOCATION": REDIS_URL}
    if REDIS_URL
    else {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}
}

MAX_WORKER_CONCURRENCY = 10_000
# Tasks that one worker runs at once. A thread is made only when a task needs one.
WORKER_CONCURRENCY = variables.number(
    "STUDIO_WORKER_CONCURRENCY", 1000 if REDIS_URL else 200, lowest=1, highest=MAX_WORKER_CONCURRENCY
)
TURN_LEASE_SECONDS = variables.number("STUDIO_TURN_LEASE_SECONDS", 30, lowest=2, highest=120)
# Every worker may run a scheduler, so each job must be safe to run twice.
CELERY_BEAT_SCHEDULE: dict[str, dict[str, Any]] = {
    "actions.deliver_due": {"task": "actions.deliver_due", "schedule": 5},
    "alerts.deliver_due": {"task": "alerts.deliver_due", "schedule": 5},
    "alerts.watch": {"task": "alerts.watch", "schedule": 60},
    "channels.deliver_due": {"task": "channels.deliver_due", "schedule": 5},
    "channels.read_due": {"task": "channels.read_due", "schedule": 5},
    "channels.take_in_due": {"task": "channels.take_in_due", "schedule": 15},
    "checks.resume_runs": {"task": "checks.resume_runs", "schedule": 15},
    "contacts.resume_clearing": {"task": "contacts.resume_clearing", "schedule": 60},
    "channels.renew_due_tokens": {"task": "channels.renew_due_tokens", "schedule": 600},
    "conversations.return_due": {"task": "conversations.return_due", "schedule": 15},
    "inbox.email_due": {"task": "inbox.email_due", "schedule": 30},
    "sheets.sweep": {"task": "sheets.sweep", "schedule": 10},
    "mcp.check_due": {"task": "mcp.check_due", "schedule": 300},
    "stats.roll_up": {"task": "stats.roll_up", "schedule": 60},
    "usage.fold_activity": {"task": "usage.fold_activity", "schedule": 60},
    "conversations.enforce_retention": {"task": "conversations.enforce_retention", "schedule": 60},
}

AUTH_USER_MODEL = "workspaces.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
CSRF_FAILURE_VIEW = "studio.web.shared.access.csrf_failure"
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "studio.web.accounts.sign_in.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Puente Studio] "

EMAIL_TIMEOUT = 10
vars().update(stores.mail(production=PRODUCTION))
# On a developer's machine, reading the link in the console will do.
CAN_SEND_RESET_LINKS = bool(variables.text("EMAIL_URL")) or not PRODUCTION
DEFAULT_FROM_EMAIL = variables.text("STUDIO_FROM_EMAIL", "Puente Studio <no-reply@localhost>")

LANGUAGE_CODE = "es"
LANGUAGES = [("es", "Español")]
LOCALE_PATHS = [PACKAGE_DIR / "locale"]
TIME_ZONE = "UTC"

EGRESS_ALLOW = [pair.strip() for pair in variables.text("STUDIO_EGRESS_ALLOW").split(",") if pair.strip()]
EGRESS_CA_FILE = variables.text("STUDIO_EGRESS_CA_FILE") or None

DEFAULT_MODEL = variables.text("STUDIO_DEFAULT_MODEL")
OPERATOR_PROVIDER_KEYS = {
    "openai": variables.text("OPENAI_API_KEY"),
    "anthropic": variables.text("ANTHROPIC_API_KEY"),
    "compatible": variables.text("STUDIO_COMPATIBLE_KEY"),
}
OPERATOR_ANTHROPIC_WORKSPACE_ID = variables.text("ANTHROPIC_WORKSPACE_ID")
OPERATOR_CAP = variables.dollars("STUDIO_OPERATOR_CAP_USD")
PROVIDER_URLS = {
    "openai": addresses.service_url("OPENAI_BASE_URL") or None,
    "anthropic": addresses.service_url("ANTHROPIC_BASE_URL") or None,
    "compatible": addresses.service_url("STUDIO_COMPATIBLE_URL") or None,
}
TRANSCRIPTION = {
    "URL": addresses.service_url("STUDIO_TRANSCRIPTION_URL"),
    "KEY": variables.text("STUDIO_TRANSCRIPTION_KEY"),
    "MODEL": variables.text("STUDIO_TRANSCRIPTION_MODEL"),
}

API_RATE = variables.text("STUDIO_API_RATE", "6000/min")

GOHIGHLEVEL = {
    "API_URL": addresses.service_url("STUDIO_GOHIGHLEVEL_API_URL", "https://services.leadconnectorhq.com"),
    "OAUTH_URL": addresses.service_url("STUDIO_GOHIGHLEVEL_OAUTH_URL", "https://marketplace.gohighlevel.com"),
    "CLIENT_ID": variables.text("STUDIO_GOHIGHLEVEL_CLIENT_ID"),
    "CLIENT_SECRET": variables.text("STUDIO_GOHIGHLEVEL_CLIENT_SECRET"),
}
TIENDANUBE = {
    "API_URL": addresses.service_url("STUDIO_TIENDANUBE_API_URL", "https://api.tiendanube.com"),
    "OAUTH_URL": addresses.service_url("STUDIO_TIENDANUBE_OAUTH_URL", "https://www.tiendanube.com"),
    "CLIENT_ID": variables.text("STUDIO_TIENDANUBE_CLIENT_ID"),
    "CLIENT_SECRET": variables.text("STUDIO_TIENDANUBE_CLIENT_SECRET"),
}
META_API_VERSION = variables.text("STUDIO_META_API_VERSION", "v23.0")
WHATSAPP: dict[str, Any] = {
    "API_URL": addresses.service_url("STUDIO_WHATSAPP_API_URL", "https://graph.facebook.com"),
    "MEDIA_HOSTS": variables.words("STUDIO_WHATSAPP_MEDIA_HOSTS", [".fbsbx.com", ".fbcdn.net", ".whatsapp.net"]),
}
INSTAGRAM = {"API_URL": addresses.service_url("STUDIO_INSTAGRAM_API_URL", "https://graph.instagram.com")}

LOG_FORMAT = variables.choice("STUDIO_LOG_FORMAT", ["text", "json"], "json" if PRODUCTION else "text")
LOGGING = logging_settings(LOG_FORMAT)
METRICS_TOKEN = keys.metrics_token()
ALIVE_FILE = variables.text("STUDIO_ALIVE_FILE")
