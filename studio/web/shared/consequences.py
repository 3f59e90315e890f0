"""Wording for confirm.html's list of what an action will break."""

from collections.abc import Iterable

from django.utils.translation import gettext as _

MAX_NAMED = 12


def naming(sentence: object, rows: Iterable[object]) -> list[str]:
    """The sentence with the rows in place of its `%(names)s`, or nothing if there are none."""
    names = [f"«{row}»" for row in rows]
    listed = ", ".join(names[:MAX_NAMED])
    if len(names) > MAX_NAMED:
        listed = _("%(names)s y %(count)s más") % {"names": listed, "count": len(names) - MAX_NAMED}
    return [str(sentence) % {"names": listed}] if names else []
