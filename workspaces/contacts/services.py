from collections.abc import Mapping
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.dispatch import Signal
from django.utils.translation import gettext as _

from workspaces.actors import Actor
from workspaces.background.queueing import enqueue
from workspaces.contacts.clearing import clear_batch, finish_clearing, hide_deleted_values
from workspaces.contacts.identities import normalize_identity
from workspaces.contacts.matching import choose_match, contacts_matching, match_keys
from workspaces.contacts.merging import gained_sources, gained_values, move_relations
from workspaces.contacts.models import BUILT_IN_FIELDS, IDENTITY_FIELDS, Contact, DeletedProperty, PropertyDefinition
from workspaces.contacts.search import search_text_of
from workspaces.contacts.sources import Source, record_source, source_of_actor
from workspaces.contacts.tasks import clear_property
from workspaces.contacts.values import parse_value
from workspaces.deleting import deleting, lock_for_deletion
from workspaces.models import Workspace
from workspaces.scoping import in_workspace, locked, writing_in
from workspaces.validation import Problems, assign, refusal, save_valid

MAX_PROPERTIES = 100


# Sent inside the write's transaction with `contact`, `actor` and `changes`, a dict of codename to (old, new).
# An empty value is None, and a new contact's values count as changes from None.
# A bulk write adds `fire_actions`.
contact_changed = Signal()
# Sent inside the deletion's transaction with `codename` and `actor`.
property_deleted = Signal()


def contact_create(
    *, workspace: Workspace, values: Mapping[str, Any], actor: Actor, source: Source | None = None
) -> Contact:
    with writing_in(workspace.pk):
        return _save_contact(Contact(workspace=workspace), values, actor, source)


def contact_update(
    *, contact: Contact, changes: Mapping[str, Any], actor: Actor, source: Source | None = None
) -> Contact:
    """`changes["properties"]` merges codename by codename; an empty value removes one.

    The values that change get `source`, which by default follows from the actor's door.
    """
    with writing_in(contact.workspace_id):
        # Properties before contacts, the order in which deleting a property locks them.
        lock_types(changes.get("properties"))
        return _save_contact(locked(contact), changes, actor, source)


def contact_find_or_create(
    *, workspace: Workspace, values: Mapping[str, Any], actor: Actor, source: Source | None = None
) -> tuple[Contact, bool]:
    """Find the contact with this WhatsApp number, e-mail or Instagram name, untouched, or else create it."""
    wanted = Contact(workspace=workspace)
    with writing_in(workspace.pk):
        problems = Problems()
        apply_changes(wanted, values, problems)
        problems.raise_if_any()
        if not match_keys(wanted):
            raise refusal(NON_FIELD_ERRORS, "required", _("Indica un WhatsApp, un correo o un usuario de Instagram."))
        if found := _find(wanted):
            return found, False
        try:
            return _save_contact(Contact(workspace=workspace), values, actor, source), True
        except ValidationError:
            # A customer's first two messages can arrive together.
            if found := _find(wanted):
                return found, False
            raise


def contact_merge(*, contact: Contact, duplicate: Contact, actor: Actor) -> Contact:
    """`contact` gains the values that it lacks and all that pointed at `duplicate`, which is then deleted."""
    if contact.pk == duplicate.pk:
        raise refusal("contact_id", "invalid", _("Elige otro contacto: no se puede unir uno consigo mismo."))
    with writing_in(contact.workspace_id):
        types = lock_types(Contact.objects.get(pk=duplicate.pk).properties)
        # In the order of their ids, or two merges of one pair in opposite directions would deadlock.
        rows = {row.pk: locked(row) for row in sorted([contact, duplicate], key=lambda row: row.pk)}
        contact, duplicate = rows[contact.pk], rows[duplicate.pk]
        lock_for_deletion(duplicate)
        types |= lock_types({name: value for name, value in duplicate.properties.items() if name not in types})
        Contact.objects.filter(pk=duplicate.pk).update(**dict.fromkeys([*IDENTITY_FIELDS, "whatsapp_identity"], ""))
        gained = gained_values(contact, duplicate, types)
        _save_contact(contact, gained, actor, inherited=gained_sources(duplicate, gained))
        move_relations(duplicate, contact)
        duplicate.delete()
    return contact


def contact_delete(*, contact: Contact, actor: Actor) -> None:
    """The contact's conversations and logged calls go with it."""
    with deleting(contact) as contact:
        contact.delete()


def property_definition_create(*, workspace: Workspace, values: Mapping[str, Any], actor: Actor) -> PropertyDefinition:
    definition = PropertyDefinition(workspace=workspace)
    problems = Problems()
    assign(definition, values, ("codename", "label", "type"), problems)
    if not problems:
        with in_workspace(workspace.pk):
            finish_clearing(definition.codename)
    with writing_in(workspace.pk):
        if PropertyDefinition.objects.count() >= MAX_PROPERTIES:
            message = _("Un espacio de trabajo admite hasta %(limit)s propiedades.") % {"limit": MAX_PROPERTIES}
            raise refusal(NON_FIELD_ERRORS, "too_many", message)
        save_valid(definition, problems)
        # Its namesake may have been deleted just now.
        finish_clearing(definition.codename)
    return definition


def property_definition_update(
    *, definition: PropertyDefinition, changes: Mapping[str, Any], actor: Actor
) -> PropertyDefinition:
    with writing_in(definition.workspace_id):
        definition = locked(definition)
        codename, old_type = definition.codename, definition.type
        problems = Problems()
        assign(definition, changes, ("codename", "label", "type"), problems)
        if definition.codename != codename:
            problems.add("codename", "immutable", _("El código no se puede cambiar: las herramientas lo usan."))
        if definition.type != old_type and Contact.objects.filter(properties__has_key=codename).exists():
            problems.add("type", "in_use", _("El tipo no se puede cambiar mientras haya contactos con un valor."))
        save_valid(definition, problems)
    return definition


def property_definition_delete(*, definition: PropertyDefinition, actor: Actor) -> None:
    """Its values are hidden at once. A worker removes them from all but the first batch of contacts."""
    with writing_in(definition.workspace_id):
        definition = locked(definition)
        deleted = DeletedProperty.objects.create(workspace_id=definition.workspace_id, codename=definition.codename)
        if clear_batch(deleted.pk):
            enqueue(clear_property, deleted.workspace_id, deleted.pk)
        definition.delete()
        property_deleted.send(sender=PropertyDefinition, codename=definition.codename, actor=actor)


def _find(wanted: Contact) -> Contact | None:
    return choose_match(wanted, contacts_matching([wanted]))


def _save_contact(
    contact: Contact,
    changes: Mapping[str, Any],
    actor: Actor,
    source: Source | None = None,
    inherited: Mapping[str, Source | None] | None = None,
) -> Contact:
    """`inherited` has the source of each value that comes from another contact."""
    hide_deleted_values(contact)
    before = contact.values_by_codename()
    problems = Problems()
    apply_changes(contact, changes, problems)
    changed = note_changes(contact, before, source or source_of_actor(actor))
    for codename, original in (inherited or {}).items():
        record_source(contact, [codename], original)
    save_valid(contact, problems)
    if changed:
        contact_changed.send(sender=Contact, contact=contact, changes=changed, actor=actor)
    return contact


def note_changes(contact: Contact, before: Mapping[str, Any], source: Source | None) -> dict[str, tuple[Any, Any]]:
    """Bring what follows from the values up to date, without saving. Returns the changes, for `contact_changed`."""
    contact.search_text = search_text_of(contact)
    after = contact.values_by_codename()
    changed = {
        name: (before.get(name), after.get(name)) for name in {**before, **after} if before.get(name) != after.get(name)
    }
    record_source(contact, changed, source)
    return changed


def apply_changes(
    contact: Contact, changes: Mapping[str, Any], problems: Problems, types: Mapping[str, str] | None = None
) -> None:
    """Set the values in their stored form. A caller that passes the properties' `types` locks them itself."""
    fields = {name: value for name, value in changes.items() if name != "properties"}
    assign(contact, fields, BUILT_IN_FIELDS.values(), problems)
    for name in fields:
        if name not in problems:
            with problems.at(name):
                setattr(contact, name, normalize_identity(name, getattr(contact, name), contact.workspace.country))
    properties = changes.get("properties")
    if not isinstance(properties, Mapping | None):
        problems.add("properties", "invalid", _("Debe ser un objeto con un valor por código."))
    elif properties:
        _apply_properties(contact, properties, problems, lock_types(properties) if types is None else types)


def _apply_properties(
    contact: Contact, properties: Mapping[str, Any], problems: Problems, types: Mapping[str, str]
) -> None:
    merged = dict(contact.properties)
    for codename, raw in properties.items():
        with problems.at(f"properties.{codename}"):
            if codename not in types:
                raise ValidationError(_("No existe una propiedad con este código."), code="unknown")
            merged[codename] = parse_value(types[codename], raw)
    contact.properties = {codename: value for codename, value in merged.items() if value is not None}


def lock_types(properties: object) -> dict[str, str]:
    """The type of each property named. None of them is deleted or retyped until the transaction ends."""
    if not isinstance(properties, Mapping) or not properties:
        return {}
    named = [
        codename for codename in PropertyDefinition.objects.values_list("codename", flat=True) if codename in properties
    ]
    definitions = PropertyDefinition.objects.filter(codename__in=named).order_by("pk").select_for_update(no_key=True)
    return dict(definitions.values_list("codename", "type"))
