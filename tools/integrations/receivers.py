"""What becomes of a contact's bookings when it is merged into another."""

from typing import Any

from django.dispatch import receiver

from tools.integrations.models import Customer
from workspaces.contacts.merging import contacts_merging
from workspaces.contacts.models import Contact


@receiver(contacts_merging)
def join_customers(contact: Contact, duplicate: Contact, **kwargs: Any) -> None:
    for theirs in Customer.objects.filter(contact=duplicate):
        if ours := Customer.objects.filter(
            contact=contact, account_id=theirs.account_id, identity=theirs.identity
        ).first():
            theirs.bookings.update(customer=ours)
            theirs.delete()
