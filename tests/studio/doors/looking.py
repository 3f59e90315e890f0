"""Everything that can be read: the database, and each door's answers."""

from django.db import connection
from django.urls import reverse

from studio.support.site import site
from tests.support.routes import routes
from workspaces.scoping import across_workspaces


def database_rows():
    """`(table, {column: value})` for every row, as stored."""
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            columns = [column[0] for column in cursor.description]
            yield from ((table, dict(zip(columns, row, strict=True))) for row in cursor.fetchall())


def whole(response):
    return f"{dict(response.headers)}\n{response.cookies}\n{response.text}"


def admin_addresses():
    """Every list of the admin, and every page of every row."""
    yield reverse("admin:index")
    for model in site._registry:
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        yield reverse(f"{name}_changelist")
        with across_workspaces():
            keys = list(model._base_manager.values_list("pk", flat=True))
        yield from (reverse(f"{name}_{page}", args=[pk]) for pk in keys for page in ("change", "history", "delete"))


def addresses(door, *ids):
    """The door's routes, once for each set of ids that makes a difference."""
    return dict.fromkeys(route.address(each) for route in routes() if route.door == door for each in ids)
