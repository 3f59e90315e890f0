"""Django's PostgreSQL backend, made to ride out a restart of the server and to prepare repeated statements."""

import select
from collections.abc import Callable
from typing import Any

from django.db import NotSupportedError, OperationalError
from django.db.backends.postgresql import base, operations
from psycopg import Connection, Cursor

from workspaces.prepared import RepeatedSql


class DatabaseOperations(operations.DatabaseOperations):
    def last_executed_query(self, cursor: Any, sql: Any, params: Any) -> Any:
        # For Django's query log. A cursor does not keep the text of a prepared statement.
        if isinstance(sql, RepeatedSql):
            return self.compose_sql(sql, params)
        return super().last_executed_query(cursor, sql, params)


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = DatabaseOperations

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers += [self._repeat_a_lost_read, self._prepare_on_the_server]

    def get_new_connection(self, conn_params: dict[str, Any]) -> Connection:
        # The pool's own check costs a round trip, and doubles a pause after each dead connection until it times out.
        while _was_hung_up_on(connection := super().get_new_connection(conn_params)) and self.pool:
            connection.close()
            self.pool.putconn(connection)
        return connection

    def _repeat_a_lost_read(self, execute: Callable[..., Any], sql: Any, params: Any, many: bool, context: Any) -> Any:
        try:
            return execute(sql, params, many, context)
        except OperationalError:
            wrapper = context["cursor"]
            is_lone_read = self.autocommit and str(sql).startswith("SELECT") and not hasattr(wrapper.cursor, "name")
            if not (is_lone_read and self.connection and self.connection.broken):
                raise
        self.close()
        wrapper.cursor = self.cursor().cursor
        return execute(sql, params, many, context)

    def _prepare_on_the_server(
        self, execute: Callable[..., Any], sql: Any, params: Any, many: bool, context: Any
    ) -> Any:
        """Not every statement: a page's filters need a plan made for their values."""
        if not isinstance(sql, RepeatedSql):
            return execute(sql, params, many, context)
        wrapper = context["cursor"]
        plain, wrapper.cursor = wrapper.cursor, Cursor(wrapper.cursor.connection)
        try:
            return execute(sql, params, many, context)
        except NotSupportedError:
            # A migration changed the type of a column that the prepared statement returns.
            if not self.autocommit:
                raise
        wrapper.cursor = plain
        return execute(sql, params, many, context)


def _was_hung_up_on(connection: Connection) -> bool:
    """An idle connection has nothing to read but the server's goodbye."""
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(0))
