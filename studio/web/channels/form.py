"""What the page of every kind of channel shares. Its template extends channels/base.html."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from agents.channels.limits import DEFAULT_MERGE_SECONDS, MAX_MERGE_SECONDS
from agents.channels.models import Channel, Kind
from agents.channels.services import channel_create, channel_update
from agents.models import Agent
from studio.web.channels.kinds import KINDS, state_of
from studio.web.shared.access import WorkspaceRequest
from studio.web.shared.editing import EditForm
from studio.web.shared.forms import add_service_errors, is_secret, make_read_only, submitted


class ChannelForm(EditForm):
    """A kind adds its fields, named as its service names them."""

    kind: Kind
    merges = True
    default_merge_seconds = DEFAULT_MERGE_SECONDS

    name = forms.CharField(
        label=_("Nombre"),
        required=False,
        widget=forms.TextInput({"autocomplete": "off"}),
        help_text=_("Opcional. Solo lo ve tu equipo."),
    )
    agent_id = forms.ChoiceField(
        label=_("Agente que responde"),
        error_messages={
            "required": _("Elige el agente que responderá."),
            "invalid_choice": _("Ese agente ya no está en este espacio de trabajo. Elige otro."),
        },
    )
    merge_seconds = forms.IntegerField(
        label=_("Segundos de espera antes de responder"),
        required=False,
        min_value=0,
        max_value=MAX_MERGE_SECONDS,
        help_text=_("Los mensajes que el cliente envía seguidos reciben una sola respuesta."),
    )

    def __init__(self, request: WorkspaceRequest, channel: Channel | None) -> None:
        agents = [(str(pk), name) for pk, name in Agent.objects.order_by("name").values_list("pk", "name")]
        initial: dict[str, Any] = {"merge_seconds": self.default_merge_seconds}
        if channel:
            initial = {"name": channel.name, "agent_id": str(channel.agent_id or ""), **self.own_initial(channel)}
            initial["merge_seconds"] = channel.merge_seconds
        elif len(agents) == 1:
            initial["agent_id"] = agents[0][0]
        super().__init__(submitted(request), initial=initial, row=channel)
        self.request, self.channel, self.has_agents = request, channel, bool(agents)
        self.fields["agent_id"].choices = [("", _("Elige un agente")), *agents]  # type: ignore[attr-defined]
        for field in self.fields.values():
            field.show_hidden_initial = channel is not None and not is_secret(field)
        if not request.can_edit:
            make_read_only(self)

    def own_initial(self, channel: Channel) -> dict[str, Any]:
        return {}

    def clean_merge_seconds(self) -> int:
        typed = self.cleaned_data["merge_seconds"]
        return self.default_merge_seconds if typed is None else int(typed)

    def values(self) -> dict[str, Any]:
        """For a channel that exists, only what this person changed: the rest may have been changed by another."""
        return {name: self.cleaned_data[name] for name in (self.changed_data if self.channel else self.fields)}

    def save(self) -> Channel | None:
        """None when nothing was sent, or when the form now shows why it was refused."""
        if not self.is_valid():
            return None
        workspace, actor = self.request.workspace, self.request.actor
        try:
            if self.channel:
                return channel_update(channel=self.channel, changes=self.values(), actor=actor)
            return channel_create(workspace=workspace, values={"kind": self.kind, **self.values()}, actor=actor)
        except ValidationError as error:
            add_service_errors(self, error)
            return None


def render_channel(form: ChannelForm, template: str, context: dict[str, Any] | None = None) -> HttpResponse:
    state = state_of(form.channel) if form.channel else None
    shared = {"form": form, "channel": form.channel, "state": state, "pages": KINDS[form.kind]}
    return render(form.request, template, shared | (context or {}))
