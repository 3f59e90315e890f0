"""Who the customer is in GoHighLevel. It comes from the contact record, never from an argument."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from tools.calls.results import CallRefused
from tools.integrations.exchange import ServiceError
from tools.integrations.gohighlevel.client import NOT_FOUND, Appointment, Client
from tools.integrations.models import Customer
from tools.models import Outcome
from workspaces.background.database import release_connection, retry_write
from workspaces.contacts.models import Contact

_LEASE_GRACE = timedelta(seconds=5)
_POLL_SECONDS = 0.1


@contextmanager
def lock_customer(client: Client, contact: Contact | None) -> Iterator[Customer]:
    """One call at a time for each customer, across processes, so that each sees what the last one did."""
    if not client.connection.allow_chat_booking:
        raise CallRefused(Outcome.CREDENTIAL_ERROR, "Nothing was sent: the business has switched off booking in chat")
    until = client.exchange.ends_at() + _LEASE_GRACE
    while True:
        # Found anew each time, since the contact or the row may be deleted during the wait.
        row = Customer.objects.filter(pk=_customer(client, contact).pk)
        if row.filter(Q(busy_until=None) | Q(busy_until__lt=timezone.now())).update(busy_until=until):
            break
        release_connection()
        client.exchange.pause(_POLL_SECONDS)
    try:
        yield row.select_related("contact").get()
    finally:
        retry_write(lambda: row.filter(busy_until=until).update(busy_until=None))


def is_vouched_for(customer: Customer) -> bool:
    """The channel proves a WhatsApp number. Another phone or an e-mail address may be anybody's."""
    return customer.identity == customer.contact.whatsapp_number


def remote_appointments(client: Client, customer: Customer) -> list[Appointment]:
    """What may be upcoming under the customer's GoHighLevel contact, which is found or made first if need be."""
    if customer.remote_id:
        try:
            listed = client.appointments(customer.remote_id)
            if not _has_changed_hands(client, customer, listed):
                return listed
        except ServiceError as error:
            # The business may have deleted or merged the contact.
            if error.response.status not in NOT_FOUND:
                raise
    customer.remote_id = _find_or_add(client, customer)
    customer.save(update_fields=["remote_id"])
    return client.appointments(customer.remote_id)


def _has_changed_hands(client: Client, customer: Customer, listed: list[Appointment]) -> bool:
    """Staff may have had this number on another person's contact, and corrected it since we matched the two."""
    booked_here = set(customer.bookings.values_list("appointment_id", flat=True))
    relies_on_number = is_vouched_for(customer) and any(each.id not in booked_here for each in listed)
    return relies_on_number and client.phone_of(customer.remote_id) != customer.identity


def _customer(client: Client, contact: Contact | None) -> Customer:
    # Read again, since the number may have changed while the model was thinking.
    contact = Contact.objects.filter(pk=contact.pk).first() if contact else None
    if contact is None:
        sentence = "Nothing was sent: this conversation has no contact, so appointments cannot be booked or changed"
        raise CallRefused(Outcome.MISSING_CONTACT_DATA, sentence)
    if not (identity := contact.whatsapp_number or contact.phone_number or contact.email):
        sentence = (
            "Nothing was sent: the customer's contact record has no phone or e-mail. "
            "They cannot be passed as arguments; the record must be completed first"
        )
        raise CallRefused(Outcome.MISSING_CONTACT_DATA, sentence)
    return Customer.objects.get_or_create(
        workspace_id=contact.workspace_id, connection=client.connection, contact=contact, identity=identity
    )[0]


def _find_or_add(client: Client, customer: Customer) -> str:
    """An upsert overwrites whoever it matches, so it carries one identifier, and names only for a new contact."""
    identifier = {"email" if "@" in customer.identity else "phone": customer.identity}
    remote_id, is_new = client.upsert_contact(identifier)
    names = {"firstName": customer.contact.first_name, "lastName": customer.contact.last_name}
    if is_new and any(names.values()):
        remote_id, _is_new = client.upsert_contact(identifier | {key: name for key, name in names.items() if name})
    return remote_id
