from django.http import HttpResponse
from django.urls import include, path
from kombu.exceptions import OperationalError

from agents.conversations.services import conversation_start, message_post, turn_wait
from agents.models import Agent
from tests.studio.runtime.probe import tasks
from workspaces.actors import SYSTEM
from workspaces.contacts.models import Contact
from workspaces.models import Workspace
from workspaces.scoping import in_workspace


def queue(request, name):
    try:
        for _ in range(int(request.GET.get("times", 1))):
            getattr(tasks, name).delay()
    except OperationalError:
        return HttpResponse(status=503)
    return HttpResponse()


def chat(request):
    """Write to the only agent as the only contact, and answer with how the last turn ended."""
    with in_workspace(Workspace.objects.get().pk):
        conversation = conversation_start(agent=Agent.objects.get(), contact=Contact.objects.get(), actor=SYSTEM)
        for text in request.GET.getlist("text"):
            turn = turn_wait(message_post(conversation=conversation, text=text, actor=SYSTEM), 25)
        return HttpResponse(turn.status)


urlpatterns = [path("chat", chat), path("queue/<name>", queue), path("", include("studio.urls"))]
