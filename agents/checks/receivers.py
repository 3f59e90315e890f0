from typing import Any

from django.dispatch import receiver

from agents.checks.models import SavedTest
from workspaces.contacts.services import property_deleted


@receiver(property_deleted)
def forget_values(codename: str, **kwargs: Any) -> None:
    """Or a new property with the same codename would inherit them."""
    for test_id, values in SavedTest.objects.exclude(contact=None).values_list("pk", "contact_values"):
        if values.pop(codename, None) is not None:
            SavedTest.objects.filter(pk=test_id).update(contact_values=values)
