from uuid import UUID

from agents.conversations import turn_state
from agents.conversations.leases import leased
from agents.conversations.live_turn import answer_turn
from agents.conversations.models import Turn
from tools.cpu_budget import one_cpu_budget
from workspaces.background.queueing import enqueue, workspace_task
from workspaces.background.tracing import traced
from workspaces.contacts.clearing import hide_deleted_values


@workspace_task(name="conversations.run_turn", queue="chat")
def run_turn(turn_id: UUID) -> None:
    if not (claim_id := turn_state.claim(turn_id)):
        _come_back_later(turn_id)
        return
    claimed = Turn.objects.select_related("workspace", "conversation__agent", "conversation__contact", "decides")
    with leased(turn_id, claim_id):
        for turn in claimed.filter(pk=turn_id, claim_id=claim_id):
            hide_deleted_values(turn.conversation.contact)
            with traced(turn.request_id), one_cpu_budget():
                answer_turn(turn)
            queue_next(turn)


def _come_back_later(turn_id: UUID) -> None:
    """For a turn whose burst went on. One that waits for another turn, or for media, is queued when that ends."""
    waiting = turn_state.first_in_line(Turn.objects.filter(pk=turn_id, starts_at__isnull=False))
    for workspace_id, starts_at in waiting.values_list("workspace", "starts_at"):
        enqueue(run_turn, workspace_id, turn_id, at=starts_at)


def queue_next(turn: Turn) -> None:
    open_turns = Turn.objects.filter(conversation=turn.conversation_id, finished_at=None).order_by("sequence")
    if next_id := open_turns.values_list("pk", flat=True).first():
        enqueue(run_turn, turn.workspace_id, next_id)
