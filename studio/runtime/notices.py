import logging

from django.conf import settings

logger = logging.getLogger(__name__)


def notify(message: str) -> None:
    """Tell the operator what a long-running command is doing, without breaking a stream of JSON lines."""
    if settings.LOG_FORMAT == "json":
        logger.info("%s", message)
    else:
        print(message, flush=True)
