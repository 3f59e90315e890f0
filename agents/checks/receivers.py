from typing import Any

from django.dispatch import receiver

from agents.checks.models import SavedTest
from agents.conversations.messages import message_erased
from agents.conversations.models import Message
from workspaces.contacts.services import property_deleted


@receiver(property_deleted)
def forget_values(codename: str, **kwargs: Any) -> None:
    """Or a new property with the same codename would inherit them."""
    for test_id, values in SavedTest.objects.exclude(contact=None).values_list("pk", "contact_values"):
        if values.pop(codename, None) is not None:
            SavedTest.objects.filter(pk=test_id).update(contact_values=values)


@receiver(message_erased)
def forget_words(message: Message, **kwargs: Any) -> None:
    """Its turn could hardly go as it did, so it is only history from now on, unless the test has no other."""
    for test in SavedTest.objects.filter(conversation=message.conversation_id).select_for_update(no_key=True):
        for turn, expected in zip(test.turns, test.expectations, strict=True):
            for said in (each for each in turn["messages"] if each["sequence"] == message.sequence):
                said.update(text=message.text, remarks=[])
                expected["skip"] = test.checked_turns != [turn["number"]]
                test.save(update_fields=["turns", "expectations", "updated_at"])
