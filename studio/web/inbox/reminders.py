"""Choosing and filling a WhatsApp template, for a customer who can no longer be sent free text."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from agents.channels.models import Address, Kind
from agents.channels.reminders import reminder_send, template_list
from agents.channels.whatsapp.templates import Template, find_template
from agents.conversations.models import Conversation
from studio.web.shared.access import WorkspaceRequest, inbox_view, redirect_to
from studio.web.shared.forms import Form, add_service_errors, submitted


class ValuesForm(Form):
    def __init__(self, request: WorkspaceRequest, template: Template) -> None:
        super().__init__(submitted(request))
        self.template = template
        for name in template.variables:
            label = capfirst(name.replace("_", " ")) if template.is_named else _("Valor %(name)s") % {"name": name}
            help_text = _("Va en lugar de %(variable)s.") % {"variable": "{{" + name + "}}"}
            self.fields[f"value_{name}"] = forms.CharField(label=label, help_text=help_text)

    def send(self, request: WorkspaceRequest, address: Address) -> bool:
        if not self.is_valid():
            return False
        template = self.template
        values = {name: self.cleaned_data[f"value_{name}"] for name in template.variables}
        try:
            reminder_send(
                channel=address.channel,
                contact=address.contact,
                conversation=address.conversation,
                template={"name": template.name, "language": template.language, "parameters": values},
                actor=request.actor,
            )
        except ValidationError as error:
            add_service_errors(self, error, {f"template.parameters.{name}": f"value_{name}" for name in values})
            return False
        return True


@inbox_view
@require_http_methods(["GET", "HEAD", "POST"])
def send_template(request: WorkspaceRequest, conversation_id: UUID) -> HttpResponse:
    conversation = Conversation.objects.get(pk=conversation_id, is_test=False)
    addresses = Address.objects.filter(conversation=conversation, channel__kind=Kind.WHATSAPP)
    if (address := addresses.select_related("channel", "contact").first()) is None:
        messages.error(request, _("Esta conversación no está conectada a un canal de WhatsApp."))
        return redirect_to(request, "inbox-conversation", conversation.pk)
    context: dict[str, object] = {"conversation": conversation}
    try:
        if name := request.GET.get("nombre"):
            form = ValuesForm(request, find_template(address.channel, name, request.GET.get("idioma", "")))
            if form.send(request, address):
                return redirect_to(request, "inbox-conversation", conversation.pk)
            context["form"] = form
        else:
            context["templates"] = template_list(channel=address.channel)
    except ValidationError as error:
        context["failure"] = " ".join(error.messages)
        context["typed"] = [value for key, value in request.POST.items() if key.startswith("value_")]
    return render(request, "inbox/template.html", context)


urlpatterns = [path("bandeja/<uuid:conversation_id>/plantilla/", send_template, name="inbox-template")]
