"""Queries whose SQL is built once. Building it costs Django several times what running it does.

Only the few that every turn and call repeats are worth this. They obey the open scope like any other query.
"""

from collections.abc import Callable, Hashable, Mapping
from contextlib import nullcontext
from copy import copy
from functools import cache
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.models import Expression, Field, Model, QuerySet, UUIDField
from django.db.models.constants import LOOKUP_SEP, OnConflict
from django.db.models.sql import InsertQuery, UpdateQuery
from django_scopes import get_scope, scope

Row = TypeVar("Row")
Stored = TypeVar("Stored", bound=Model)

_SCOPE, _WHERE, _SET = "scope", "where", "set"

_ROWS: dict[type[Model], "Prepared[Any]"] = {}


class RepeatedSql(str):
    """Tells a database backend that the statement is worth preparing on the server too."""


class _Slot(Expression):
    """Stands in the SQL's parameters for a value that comes with each run."""

    def __init__(self, clause: str, name: str, output_field: "Field[Any, Any]", index: int | None = None) -> None:
        super().__init__(output_field)
        self.clause, self.name, self.index = clause, name, index

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]

    def fill(self, given: Mapping[str, Mapping[str, Any]], connection: Any) -> Any:
        value = given[self.clause][self.name]
        if self.index is not None:
            value = value[min(self.index, len(value) - 1)]
        if self.clause == _SET:
            return self.output_field.get_db_prep_save(value, connection)
        if value is None:
            raise ValueError(f"{self.name}=None would match nothing. Put that condition in the base query.")
        return self.output_field.get_db_prep_value(value, connection)


class Prepared(Generic[Row]):
    """`base` must give the same query every time. A lookup takes an id, not an object, and `__in` a non-empty list."""

    def __init__(self, base: Callable[[], QuerySet[Any, Row]]) -> None:
        self._base = base
        self._compiled: dict[Hashable, tuple[QuerySet[Any, Row], Any, str, tuple[Any, ...]]] = {}

    def filter(self, **lookups: Any) -> list[Row]:
        return self._select(lookups, limit=None)

    def first(self, **lookups: Any) -> Row | None:
        """In the base query's order, if it has one."""
        return next(iter(self._select(lookups, limit=1)), None)

    def get(self, **lookups: Any) -> Row:
        """By a lookup that is unique."""
        if (row := self.first(**lookups)) is None:
            raise self._base().model.DoesNotExist
        return row

    def update(self, lookups: Mapping[str, Any], **values: Any) -> int:
        _rows, compiler = self._bind(lookups, values, limit=None)
        return _changed_rows(*compiler.as_sql())

    def _select(self, lookups: Mapping[str, Any], limit: int | None) -> list[Row]:
        template, compiler = self._bind(lookups, {}, limit)
        rows: Any = template.all()
        rows.query.get_compiler = lambda *args, **kwargs: compiler
        return list(rows)

    def _bind(
        self, lookups: Mapping[str, Any], values: Mapping[str, Any], limit: int | None
    ) -> tuple[QuerySet[Any, Row], Any]:
        """The query, and a compiler for this thread's connection that already knows its SQL."""
        connection, open_scope = connections[DEFAULT_DB_ALIAS], get_scope()
        is_scoped = open_scope.get("_enabled")
        widths = {name: _width(value) for name, value in lookups.items()}
        key = (connection.vendor, is_scoped, tuple(widths.items()), tuple(values), limit)
        if key not in self._compiled:
            with scope(workspace=_Slot(_SCOPE, "workspace", UUIDField())) if is_scoped else nullcontext():
                self._compiled[key] = self._compile(widths, values, limit)
        template, shared, sql, slots = self._compiled[key]
        given = {_SCOPE: open_scope, _WHERE: lookups, _SET: values}
        params = [slot.fill(given, connection) if isinstance(slot, _Slot) else slot for slot in slots]
        compiler = copy(shared)
        compiler.connection, compiler.as_sql = connection, lambda: (sql, params)
        return template, compiler

    def _compile(
        self, widths: Mapping[str, int | None], values: Mapping[str, Any], limit: int | None
    ) -> tuple[QuerySet[Any, Row], Any, str, tuple[Any, ...]]:
        rows = self._base().filter()
        rows = rows.filter(**{name: _slots(name, _field_of(rows, name), width) for name, width in widths.items()})[
            :limit
        ]
        query: Any = rows.query
        if values:
            query = query.chain(UpdateQuery)
            query.add_update_values({name: _Slot(_SET, name, _field_of(rows, name)) for name in values})
        compiler = query.get_compiler(DEFAULT_DB_ALIAS)
        sql, slots = compiler.as_sql()
        return rows, compiler, RepeatedSql(sql), tuple(slots)


def rows_of(model: type[Stored]) -> Prepared[Stored]:
    """A model's rows, with no further condition."""
    return _ROWS.get(model) or _ROWS.setdefault(model, Prepared(model._default_manager.all))


def insert_once(row: Model) -> bool:
    """Store a new row, with no signals. False if its key is taken, as by an attempt whose answer was lost."""
    connection = connections[DEFAULT_DB_ALIAS]
    sql, fields = _insert_statement(type(row), connection.vendor)
    inserted = _changed_rows(sql, [field.get_db_prep_save(field.pre_save(row, True), connection) for field in fields])
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return bool(inserted)


@cache
def _insert_statement(model: type[Model], vendor: str) -> tuple[str, list[Any]]:
    fields = model._meta.concrete_fields
    query: Any = InsertQuery(model, on_conflict=OnConflict.IGNORE)
    query.insert_values(fields, [model(*(_Slot(_SET, field.name, field) for field in fields))], raw=True)
    [(sql, slots)] = query.get_compiler(DEFAULT_DB_ALIAS).as_sql()
    return RepeatedSql(sql), [slot.output_field for slot in slots]


def _changed_rows(sql: str, params: list[Any]) -> int:
    with transaction.mark_for_rollback_on_error(), connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.rowcount


def _width(value: Any) -> int | None:
    """A list is padded to a power of two with its last item, so that a few statements serve every length."""
    return 1 << (len(value) - 1).bit_length() if isinstance(value, list) else None


def _slots(lookup: str, field: "Field[Any, Any]", width: int | None) -> _Slot | list[_Slot]:
    return [_Slot(_WHERE, lookup, field, index) for index in range(width)] if width else _Slot(_WHERE, lookup, field)


def _field_of(rows: QuerySet[Any, Any], lookup: str) -> "Field[Any, Any]":
    query: Any = rows.query
    _path, _final_field, [column], _rest = query.names_to_path(lookup.split(LOOKUP_SEP), query.get_meta())
    return column
