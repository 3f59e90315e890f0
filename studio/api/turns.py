from uuid import UUID

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from agents.conversations.models import Conversation, Turn
from agents.conversations.services import turn_wait
from studio.api.base import Resource, operation
from studio.shapes.inputs import Input, as_choice, as_seconds, as_text
from studio.shapes.listing import Listing, where
from studio.shapes.schema import text
from studio.shapes.turns import MAX_WAIT_SECONDS, TURN, TURN_STATUS

WAIT = Input({"wait": as_seconds("Seconds to wait. The answer comes as soon as the turn ends.", MAX_WAIT_SECONDS)})
WAITED_RESPONSES = {200: TURN.schema, 202: TURN.schema}

_TURNS = Listing(
    TURN,
    {
        "status": where("status", as_choice(TURN_STATUS)),
        "externalId": where("external_id", as_text(text("Exactly this external id."))),
    },
    order=("sequence", "id"),
    descending=False,
)


def waited(turn: Turn, seconds: float) -> Response:
    if seconds and not turn.has_ended:
        turn = turn_wait(turn, seconds)
    return Response(TURN.of(turn), 200 if turn.has_ended else 202)


class TurnList(Resource):
    @operation("listTurns", "List a conversation's turns", {200: _TURNS.schema}, query=_TURNS.input)
    def get(self, request: Request, pk: UUID) -> Response:
        """Oldest first."""
        return self.page(_TURNS, Turn.objects.filter(conversation=Conversation.objects.get(pk=pk)))


class TurnDetail(Resource):
    @operation("getTurn", "Read a turn, or wait for it", WAITED_RESPONSES, query=WAIT)
    def get(self, request: Request, pk: UUID) -> Response:
        """Without `wait`, always a 200. With it, a 202 if the turn has still not ended."""
        turn = Turn.objects.get(pk=pk)
        return waited(turn, self.params["wait"]) if "wait" in self.params else Response(TURN.of(turn))


urlpatterns = [
    path("conversations/<uuid:pk>/turns/", TurnList.as_view(), name="api-turns"),
    path("turns/<uuid:pk>/", TurnDetail.as_view(), name="api-turn"),
]
