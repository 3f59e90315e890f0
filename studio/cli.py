"""The entry point of both `manage.py` and `puente`."""

import logging
import os
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "studio.settings")
    logging.captureWarnings(True)
    try:
        execute_from_command_line()
    except ImproperlyConfigured as error:
        sys.exit(str(error))
