"""Saved tests and their runs."""

from uuid import UUID

from django.db.models import QuerySet
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from agents.checks.models import SavedTest, SavedTestRun
from agents.checks.results import summaries
from agents.checks.services import run_cancel, saved_test_delete, saved_test_update
from agents.models import Agent
from studio.access.waiting import wait_for_run
from studio.api.base import DestroyMixin, Operation, Resource, Services, UpdateMixin
from studio.serializers.base import Serializer
from studio.serializers.checks import (
    NewRunSerializer,
    NewSavedTestSerializer,
    RunSerializer,
    RunSummarySerializer,
    SavedTestChangesSerializer,
    SavedTestSerializer,
    SavedTestSummarySerializer,
    save_as_test,
    shown_run,
    start_run,
)
from studio.serializers.conversations import WaitField


class RunWaitSerializer(Serializer):
    wait = WaitField(help_text="Seconds to wait. The answer comes as soon as the run ends.")


class AgentTestViewSet(ListModelMixin, Resource):
    model = SavedTest
    serializer_class = SavedTestSummarySerializer

    def get_queryset(self) -> QuerySet[SavedTest]:
        return SavedTest.objects.filter(agent=Agent.objects.get(pk=self.kwargs["pk"])).defer("turns", "expectations")

    @Operation(
        "createSavedTest", "Save a conversation as a test", {201: SavedTestSerializer}, body=NewSavedTestSerializer
    )
    def create(self, request: Request, pk: UUID) -> Response:
        """It expects the same functions with the same arguments, until it is changed."""
        return Response(SavedTestSerializer(save_as_test(Agent.objects.get(pk=pk), self.values, self.actor)).data, 201)


class SavedTestViewSet(RetrieveModelMixin, UpdateMixin, DestroyMixin, Resource):
    model = SavedTest
    services = Services("test", update=saved_test_update, delete=saved_test_delete)
    serializer_class = SavedTestSerializer
    update_serializer_class = SavedTestChangesSerializer
    descriptions = {"destroy": "Its results in every run go with it."}
    examples = {"partial_update": {"expectations": [{"turn": 1, "requiredWords": ["enviado"]}]}}


class AgentRunViewSet(Resource):
    model = SavedTestRun
    serializer_class = RunSummarySerializer
    examples = {"create": {"prompt": "Atiendes a los clientes de la tienda. Sé breve.", "repeats": 3}}

    def list(self, request: Request, pk: UUID) -> Response:
        runs = SavedTestRun.objects.filter(agent=Agent.objects.get(pk=pk)).defer("prompt")
        page = summaries(self.paginate_queryset(runs) or [])
        return self.get_paginated_response(RunSummarySerializer(page, many=True).data)

    @Operation("createSavedTestRun", "Run an agent's tests", {201: RunSerializer}, RunWaitSerializer, NewRunSerializer)
    def create(self, request: Request, pk: UUID) -> Response:
        """The model is really asked. Nothing reaches an endpoint, a channel or a contact, or changes the agent."""
        run = start_run(Agent.objects.get(pk=pk), self.values, self.actor)
        return Response(shown_run(wait_for_run(run, self.query.get("wait", 0))), 201)


class RunViewSet(Resource):
    model = SavedTestRun
    serializer_class = RunSerializer

    @Operation("getSavedTestRun", "Read a run of tests, or wait for it", {200: RunSerializer}, RunWaitSerializer)
    def retrieve(self, request: Request, pk: UUID) -> Response:
        return Response(shown_run(wait_for_run(self.get_object(), self.query.get("wait", 0))))

    @action(["post"], detail=True)
    @Operation("cancelSavedTestRun", "Stop a run of tests", {200: RunSerializer})
    def cancel(self, request: Request, pk: UUID) -> Response:
        """The results so far stay. A run that has ended is left as it is."""
        return Response(shown_run(run_cancel(run=self.get_object(), actor=self.actor)))
