import time
from collections.abc import Callable
from typing import TypeVar

from django.db import InterfaceError, OperationalError, connection

Result = TypeVar("Result")

_RETRY_PAUSES = (0.2, 1, 2, 4, 8)


def release_connection() -> None:
    """Hand the connection back before a wait. The next query takes one again."""
    if not connection.in_atomic_block:
        connection.close()


def retry_write(write: Callable[[], Result]) -> Result:
    """Run a write that is safe to repeat, riding out a database restart."""
    for pause in _RETRY_PAUSES:
        try:
            return write()
        except (OperationalError, InterfaceError):
            if connection.in_atomic_block:
                raise
            connection.close()
            time.sleep(pause)
    return write()
