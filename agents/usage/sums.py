"""Adding to a row of sums, which is made when it is first needed."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID, uuid5

from django.db.models import F

from workspaces.models import WorkspaceOwned


def add_to(model: type[WorkspaceOwned], workspace_id: UUID, key: Mapping[str, Any], amounts: Mapping[str, int]) -> None:
    # The id comes from the key, because a unique constraint would not compare its nulls.
    pk = uuid5(workspace_id, repr(sorted((name, str(value)) for name, value in key.items())))
    row, more = model.objects.filter(pk=pk), {name: F(name) + amount for name, amount in amounts.items()}
    if not row.update(**more):
        model.objects.bulk_create([model(id=pk, workspace_id=workspace_id, **key)], ignore_conflicts=True)
        row.update(**more)
