from concurrent.futures import ThreadPoolExecutor

from django.db import connection
from django.utils import timezone

from tests.support.builders import make_contact
from tests.tools.actions.helpers import set_properties
from tools.actions.models import Delivery
from tools.actions.outbox import delete_deliveries_before
from tools.actions.services import action_delete
from workspaces.contacts.services import contact_delete
from workspaces.scoping import in_workspace

ROUNDS = 20


def test_contacts_and_actions_can_be_deleted_while_deliveries_go_out(workspace, make_action, worker, endpoint, actor):
    """Row locks are PostgreSQL's: that is where a wrong order would deadlock."""
    make_action()

    def churn_contact():
        contact = set_properties(make_contact(workspace, properties={"etapa": "nuevo"}), etapa="cliente")
        contact_delete(contact=contact, actor=actor)

    def churn_action():
        action_delete(action=make_action(), actor=actor)

    def repeat(step):
        try:
            with in_workspace(workspace.pk):
                for _ in range(ROUNDS):
                    step()
        finally:
            connection.close()

    steps = [churn_contact, churn_contact, churn_action, lambda: delete_deliveries_before(timezone.now())]
    with ThreadPoolExecutor(len(steps)) as pool:
        list(pool.map(repeat, steps))
    worker.drain()

    assert not Delivery.objects.exists()
    assert len({request.headers["webhook-id"] for request in endpoint.requests}) == len(endpoint.requests)
