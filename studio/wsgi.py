import os
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.core.wsgi import get_wsgi_application

from studio.operations.request_ids import trace_wsgi
from studio.runtime import embedded

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "studio.settings")
_django = get_wsgi_application()


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    # Not on import: a server may fork after it, and threads do not survive a fork.
    if embedded.is_due():
        embedded.start()
    return trace_wsgi(_django, environ, start_response)
