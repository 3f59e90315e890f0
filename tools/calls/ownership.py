"""`ownerCheck`: whether a response is about the customer who is asking."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tools.rules.response_filter import FilterFailed, search_keeping_gaps
from workspaces.contacts.identities import same_identity
from workspaces.contacts.models import BUILT_IN_FIELDS
from workspaces.contacts.values import plain_text


@dataclass(frozen=True)
class Owner:
    """The contact's `value` for the placeholder `name`, which a response must hold at `path`."""

    path: str
    name: str
    value: str = field(repr=False)
    country: str

    def owns(self, body: str) -> bool:
        """Any doubt is a no: a body that cannot be read, a path that finds nothing, a record without an owner."""
        try:
            found = list(_leaves(search_keeping_gaps(self.path, body)))
        except (FilterFailed, RecursionError):
            return False
        if not all(isinstance(value, str | int | float) and not isinstance(value, bool) for value in found):
            return False
        column = BUILT_IN_FIELDS.get(self.name, "")
        return all(same_identity(column, self.value, text, self.country) for text in set(map(plain_text, found)))


def _leaves(found: Any) -> Iterator[Any]:
    """An empty list is a leaf too, so there is always at least one."""
    if isinstance(found, list) and found:
        for item in found:
            yield from _leaves(item)
    else:
        yield found
