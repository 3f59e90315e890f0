"""Django's PostgreSQL backend, made to ride out a restart of the server."""

import select
import time
from collections.abc import Callable
from typing import Any

from django.db import NotSupportedError, OperationalError
from django.db.backends.postgresql import base
from psycopg import Connection

# A crashing server ends its connections one by one, so the next may be about to die too.
_READ_RETRY_PAUSES = (0, 0.1, 0.5, 1, 2)


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._repeat_a_lost_read)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Connection:
        # The pool's own check costs a round trip, and doubles a pause after each dead connection until it times out.
        while _was_hung_up_on(connection := super().get_new_connection(conn_params)) and self.pool:
            connection.close()
            self.pool.putconn(connection)
        return connection

    def _repeat_a_lost_read(self, execute: Callable[..., Any], sql: Any, params: Any, many: bool, context: Any) -> Any:
        wrapper = context["cursor"]
        for pause in _READ_RETRY_PAUSES:
            try:
                return execute(sql, params, many, context)
            except (OperationalError, NotSupportedError) as error:
                if isinstance(error, NotSupportedError) and self.connection:
                    # A migration changed the type of a column that a prepared statement returns.
                    self.connection.close()
                is_lone_read = self.autocommit and str(sql).startswith("SELECT") and not hasattr(wrapper.cursor, "name")
                if not (is_lone_read and self.connection and self.connection.closed):
                    raise
            self.close()
            time.sleep(pause)
            wrapper.cursor = self.cursor().cursor
        return execute(sql, params, many, context)


def _was_hung_up_on(connection: Connection) -> bool:
    """An idle connection has nothing to read but the server's goodbye."""
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(0))
