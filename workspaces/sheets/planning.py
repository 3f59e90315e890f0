"""What importing some rows would do. The preview, a dry run and the import itself all ask here."""

import time
import uuid
from collections import ChainMap, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar
from unicodedata import normalize

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from workspaces.contacts.bulk import Write, draft_contact, plan_write
from workspaces.contacts.clearing import codenames_being_cleared, drop_values
from workspaces.contacts.fields import as_changes, refusals_by_name
from workspaces.contacts.identities import phone_identity, phone_spellings
from workspaces.contacts.matching import choose_match, contacts_matching, match_keys
from workspaces.contacts.models import Contact
from workspaces.contacts.sources import Source, SourceKind
from workspaces.sheets.cells import Cell, Row, read_cell, unquoted
from workspaces.sheets.columns import ID_TARGET, Fields, column_title
from workspaces.sheets.models import ContactImport
from workspaces.text import fold
from workspaces.validation import Problems, refusal

_SECONDS_BETWEEN_PAUSES = 0.002

_Item = TypeVar("_Item")


@dataclass
class Line:
    """One row on its way. `outcome` is the name of the import's counter that it adds to."""

    number: int
    cells: list[Cell]
    draft: Contact | None = None
    exported_id: uuid.UUID | None = None
    outcome: str = "rejected"
    reason: str = ""


@dataclass
class Plan:
    writes: list[Write] = field(default_factory=list)
    people: dict[str, int] = field(default_factory=dict)


def with_pauses(items: Iterable[_Item]) -> Iterator[_Item]:
    """A thread that only computes makes each of the worker's other threads wait 5 ms after every query."""
    pause_at = 0.0
    for item in items:
        if time.monotonic() > pause_at:
            time.sleep(0)
            pause_at = time.monotonic() + _SECONDS_BETWEEN_PAUSES
        yield item


def read_lines(job: ContactImport, rows: Iterable[Row], fields: Fields) -> list[Line]:
    """Check each row by itself. This is the slow part, and needs no transaction."""
    types = {name: each.type for name, each in fields.items()}
    lines = [Line(number, cells) for number, cells in rows]
    for line in with_pauses(lines):
        try:
            _read(line, job, types)
        except ValidationError as error:
            titles = {name: column_title(job.headers, index) for index, name in enumerate(job.targets)}
            reasons = refusals_by_name(error).items()
            line.reason = " ".join(f"{titles[name]}: {why}" if name in titles else why for name, why in reasons)
    return lines


def plan_lines(job: ContactImport, lines: Sequence[Line], earlier: dict[str, int], *, lock: bool = False) -> Plan:
    """Find each line's contact, and set its outcome. `earlier` has the `people` of the plans before this one."""
    plan, source = Plan(), Source(SourceKind.IMPORT, job.name)
    stored, people = _Stored(job.workspace_id, lines, lock=lock), ChainMap(plan.people, earlier)
    for line in with_pauses(lines):
        if not (draft := line.draft):
            continue
        keys = _keys(draft)
        try:
            _refuse_repeat(keys, people)
            match = stored.match(draft, line.exported_id)
            if match:
                # Not the identities that it had, which a stored duplicate shares.
                keys = (keys - _keys(match)) | {match.pk.hex}
            elif line.exported_id:
                keys.add(draft.pk.hex)
            _refuse_repeat(keys, people)
        except ValidationError as error:
            line.outcome, line.reason = "rejected", " ".join(error.messages)
            continue
        plan.people |= dict.fromkeys(keys, line.number)
        if match and _has_the_name_in_one_cell(draft, match):
            draft.first_name, draft.last_name = match.first_name, match.last_name
        plan.writes.append(write := plan_write(draft, match, source))
        line.outcome = "created" if not match else "updated" if write.changes else "unchanged"
    return plan


def _read(line: Line, job: ContactImport, types: Mapping[str, str]) -> None:
    if len(line.cells) > len(job.headers):
        message = _("Tiene más celdas que el encabezado. Si un dato lleva una coma, ponlo entre comillas.")
        raise refusal(NON_FIELD_ERRORS, "invalid", message)
    values, problems = {}, Problems()
    for index, (name, cell) in enumerate(zip(job.targets, line.cells, strict=False)):
        if name and cell != "":
            with problems.at(name):
                if name == ID_TARGET:
                    line.exported_id = _as_id(cell)
                else:
                    values[name] = read_cell(cell, name, types[name], among_month_first=index in job.month_first)
    if not line.exported_id:
        # macOS can store an accent apart from its letter. An exported row stays as it was.
        values = {name: normalize("NFC", each) if isinstance(each, str) else each for name, each in values.items()}
    with problems.at():
        draft = draft_contact(job.workspace, as_changes(values), types)
    problems.raise_if_any()
    if not (line.exported_id or _keys(draft)):
        raise refusal(NON_FIELD_ERRORS, "required", _("Falta el WhatsApp, el teléfono, el correo o el Instagram."))
    if line.exported_id:
        # If the id is another workspace's, a second import must find the contact that the first one made.
        draft.pk = uuid.uuid5(job.workspace_id, line.exported_id.hex)
    line.draft = draft


def _as_id(cell: Cell) -> uuid.UUID:
    try:
        return uuid.UUID(unquoted(str(cell)))
    except ValueError:
        raise ValidationError(_("Déjalo como se exportó, o vacío si es un contacto nuevo.")) from None


def _keys(contact: Contact) -> set[str]:
    keys = {f"{column[0]}:{value}" for column, value in match_keys(contact).items()}
    if not keys and contact.phone_number:
        return {f"p:{phone_identity(contact.phone_number)}:{_name(contact)}"}
    return keys


def _name(contact: Contact) -> str:
    return " ".join(fold(f"{contact.first_name} {contact.last_name}").split())


def _has_the_name_in_one_cell(draft: Contact, stored: Contact) -> bool:
    """A column of full names would otherwise turn Ana Paz into Ana Paz Paz."""
    is_split = bool(stored.first_name and stored.last_name)
    return is_split and not (draft.first_name and draft.last_name) and _name(draft) == _name(stored)


def _refuse_repeat(keys: Iterable[str], people: Mapping[str, int]) -> None:
    """Letting the later row win would rename a patient whose child has the same phone."""
    if rows := [people[key] for key in keys if key in people]:
        message = _("Repite el contacto de la fila %(row)s. Deja una sola fila por persona.")
        raise ValidationError(message % {"row": min(rows)})


class _Stored:
    """The stored contacts that some lines may be."""

    def __init__(self, workspace_id: uuid.UUID, lines: Sequence[Line], *, lock: bool) -> None:
        drafts = [line.draft for line in lines if line.draft]
        ids = {pk for line in lines if line.draft and line.exported_id for pk in (line.exported_id, line.draft.pk)}
        phones = {draft.phone_number for draft in drafts if draft.phone_number and not match_keys(draft)}
        spellings = {spelling for phone in phones for spelling in phone_spellings(phone)}
        queries: list[QuerySet[Contact]] = [
            contacts_matching(drafts),
            Contact.objects.filter(pk__in=ids),
            Contact.objects.filter(phone_number__in=spellings).exclude(phone_number=""),
            Contact.objects.filter(whatsapp_identity__in=spellings),
        ]
        found = {pk for query in queries for pk in query.values_list("pk", flat=True)}
        # In the order of their ids, as a merge locks them.
        contacts = Contact.objects.filter(pk__in=found).order_by("pk")
        self._by_id = {each.pk: each for each in (contacts.select_for_update(no_key=True) if lock else contacts)}
        self._by_key: defaultdict[tuple[str, str], set[Contact]] = defaultdict(set)
        deleted = codenames_being_cleared(workspace_id)
        for contact in self._by_id.values():
            drop_values(contact, deleted)
            for key in [*match_keys(contact).items(), ("phone_number", phone_identity(contact.phone_number))]:
                self._by_key[key].add(contact)

    def match(self, draft: Contact, exported_id: uuid.UUID | None) -> Contact | None:
        keys = match_keys(draft).items()
        if exported_id and (own := self._by_id.get(exported_id) or self._by_id.get(draft.pk)):
            if any(key in self._by_key for key in keys - match_keys(own).items()):
                raise ValidationError(_("Otro contacto ya tiene este WhatsApp, correo o Instagram."))
            return own
        if keys:
            return choose_match(draft, [contact for key in keys for contact in self._by_key.get(key, ())])
        return self._match_by_phone(draft) if draft.phone_number else None

    def _match_by_phone(self, draft: Contact) -> Contact | None:
        """A household shares its phone, so the name must fit too."""
        phone, name = phone_identity(draft.phone_number), _name(draft)
        sharing = {each for key in ("phone_number", "whatsapp_identity") for each in self._by_key.get((key, phone), ())}
        fitting = [each for each in sharing if _name(each) == name]
        return choose_match(draft, fitting or [each for each in sharing if not (name and _name(each))])
