from django.utils import timezone

from agents.channels.media import read_attachment
from agents.conversations.models import Attachment
from tests.agents.channels.meta_helpers import post
from tests.support.media import VOICE, picture
from tests.support.meta_server import whatsapp_message, whatsapp_webhook


def hear(channel, *messages):
    assert post(channel, whatsapp_webhook(*messages)) == 200
    return messages[0]


def voice_note(whatsapp, content=VOICE):
    return whatsapp_message(whatsapp.add_file(content, "audio/ogg; codecs=opus") | {"voice": True}, "audio")


def photo(whatsapp, content=None, **more):
    return whatsapp_message(whatsapp.add_file(content or picture(), "image/jpeg") | more, "image")


def read_all():
    """Make one attempt at each unfinished attachment in this thread, without waiting for it to be due."""
    unfinished = Attachment.objects.exclude(due_at=None)
    unfinished.update(due_at=timezone.now())
    for attachment in unfinished:
        read_attachment(str(attachment.workspace_id), str(attachment.pk))
