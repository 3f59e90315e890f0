"""Who the customer is in GoHighLevel. It comes from the contact record, never from an argument."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from tools.calls.results import CallRefused
from tools.integrations.exchange import AccessDenied, ServiceError
from tools.integrations.gohighlevel.client import NOT_FOUND, Appointment, Client, RemoteContact
from tools.integrations.models import Booking, Customer, Problem
from tools.models import Outcome
from workspaces.background.database import release_connection, retry_write
from workspaces.contacts.identities import phone_identity, phone_spellings, same_identity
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
    return phone_identity(customer.identity) == phone_identity(customer.contact.whatsapp_number)


def bookings_of(customer: Customer) -> QuerySet[Booking]:
    """All that the contact asked for in this location, under whichever phone or e-mail they had then."""
    return Booking.objects.filter(customer__contact=customer.contact_id, customer__account_id=customer.account_id)


def aliases_of(client: Client, customer: Customer) -> list[Customer]:
    """The customer under each spelling of their number, then under each earlier identity that they booked with."""
    spelled = [customer, *_other_spellings(client, customer)]
    earlier = Customer.objects.filter(pk__in=bookings_of(customer).values("customer")).select_related("contact")
    return spelled + [each for each in earlier.order_by("created_at") if each not in spelled]


def remote_appointments(client: Client, customer: Customer) -> tuple[list[Appointment], bool]:
    """What may be upcoming under the customer's GoHighLevel contact, and whether that contact is proved to be them."""
    if customer.remote_id:
        try:
            listed = client.appointments(customer.remote_id)
            if not _has_changed_hands(client, customer, listed):
                return listed, is_vouched_for(customer)
        except ServiceError as error:
            # The business may have deleted or merged the contact.
            if error.response.status not in NOT_FOUND:
                raise
    found = _find(client, customer)
    _remember(customer, found.id if found else "")
    if found is None:
        return [], False
    # A second phone on a patient's record may be a relative's.
    is_main_number = found.phone is None or _is_number_of(customer, found.phone)
    return client.appointments(found.id), is_vouched_for(customer) and is_main_number


def customer_to_book(client: Client, customer: Customer) -> Customer:
    """The spelling that GoHighLevel knows, once the agenda has been read. If it knows none, the customer is added."""
    if known := next((each for each in [customer, *_other_spellings(client, customer)] if each.remote_id), None):
        return known
    _remember(customer, _upsert(client, customer))
    return customer


def _has_changed_hands(client: Client, customer: Customer, listed: list[Appointment]) -> bool:
    """Staff may have had this number on another person's contact, and corrected it since we matched the two."""
    booked_here = set(bookings_of(customer).values_list("appointment_id", flat=True))
    relies_on_number = is_vouched_for(customer) and any(each.id not in booked_here for each in listed)
    return relies_on_number and not _is_number_of(customer, client.phone_of(customer.remote_id))


def _is_number_of(customer: Customer, phone: object) -> bool:
    return isinstance(phone, str) and same_identity("phone_number", customer.identity, phone, "")


def _customer(client: Client, contact: Contact | None) -> Customer:
    # Read again, since the number may have changed while the model was thinking.
    contact = Contact.objects.filter(pk=contact.pk).first() if contact else None
    if contact is None:
        sentence = "Nothing was sent: this conversation has no contact, so appointments cannot be booked or changed"
        raise CallRefused(Outcome.MISSING_CONTACT_DATA, sentence)
    if not (identity := _identity_of(contact)):
        sentence = (
            "Nothing was sent: the customer's contact record has no phone or e-mail. "
            "They cannot be passed as arguments; the record must be completed first"
        )
        raise CallRefused(Outcome.MISSING_CONTACT_DATA, sentence)
    return _known_by(client, contact, identity)


def _identity_of(contact: Contact) -> str:
    return contact.whatsapp_number or contact.phone_number or contact.email


def _other_spellings(client: Client, customer: Customer) -> list[Customer]:
    """GoHighLevel compares phones as text, so it may hold a contact for each."""
    return [_known_by(client, customer.contact, spelling) for spelling in phone_spellings(customer.identity)[1:]]


def _known_by(client: Client, contact: Contact, identity: str) -> Customer:
    return Customer.objects.get_or_create(
        workspace_id=contact.workspace_id,
        connection=client.connection,
        contact=contact,
        identity=identity,
        defaults={"account_id": client.connection.account_id},
    )[0]


def _remember(customer: Customer, remote_id: str) -> None:
    customer.remote_id = remote_id
    Customer.objects.filter(pk=customer.pk).update(remote_id=remote_id)


def _find(client: Client, customer: Customer) -> RemoteContact | None:
    try:
        return client.find_contact(customer.identity)
    except AccessDenied as denial:
        if denial.problem != Problem.SCOPE_MISSING:
            raise
    # A token that may not search finds a contact only by writing it.
    return RemoteContact(_upsert(client, customer)) if customer.identity == _identity_of(customer.contact) else None


def _upsert(client: Client, customer: Customer) -> str:
    """An upsert overwrites whoever it matches, so it carries one identifier, and names only for a new contact."""
    identifier = {"email" if "@" in customer.identity else "phone": customer.identity}
    remote_id, is_new = client.upsert_contact(identifier)
    names = {"firstName": customer.contact.first_name, "lastName": customer.contact.last_name}
    if is_new and any(names.values()):
        remote_id, _is_new = client.upsert_contact(identifier | {key: name for key, name in names.items() if name})
    return remote_id
