import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from tools.actions.models import Delivery
from tools.actions.services import action_update
from tools.actions.tasks import deliver_due
from workspaces.actors import SYSTEM
from workspaces.contacts.services import contact_update


def set_properties(contact, **properties):
    return contact_update(contact=contact, changes={"properties": properties}, actor=SYSTEM)


def update(action, **changes):
    return action_update(action=action, changes=changes, actor=SYSTEM)


def sweep(worker):
    deliver_due.delay()
    worker.drain()


def skip_the_wait(worker):
    worker.drain()
    Delivery.objects.filter(due_at__isnull=False).update(due_at=timezone.now())
    sweep(worker)


def outcomes(delivery):
    return list(delivery.attempts.order_by("number").values_list("outcome", flat=True))


def refusals(write):
    with pytest.raises(ValidationError) as caught:
        write()
    return {field: errors[0].code for field, errors in caught.value.error_dict.items()}
