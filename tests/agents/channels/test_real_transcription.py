"""A Spanish voice note on a real speech model. It runs only when STUDIO_TEST_TRANSCRIPTION_URL names a server."""

import os
import shutil
import subprocess

import pytest

from agents.conversations.models import Attachment
from tests.agents.channels.media_helpers import hear, read_all, voice_note
from tests.agents.channels.meta_helpers import answer_all, connect, texts
from tests.support.builders import make_agent
from workspaces.text import fold

pytestmark = pytest.mark.real_model("STUDIO_TEST_TRANSCRIPTION_URL")

SPOKEN = "Hola, buenas tardes. Quiero saber dónde está mi pedido número mil cuarenta y dos. Muchas gracias."


@pytest.fixture
def recording():
    if not (shutil.which("espeak-ng") and shutil.which("opusenc")):
        pytest.skip("espeak-ng or opusenc is missing")
    wav = subprocess.check_output(["espeak-ng", "-v", "es-419", "-s", "140", "--stdout", SPOKEN])
    return subprocess.check_output(["opusenc", "--quiet", "--ignorelength", "--bitrate", "16", "-", "-"], input=wav)


def test_the_words_of_a_whatsapp_voice_note_reach_the_agent(recording, workspace, whatsapp, model_server, settings):
    names = ("URL", "KEY", "MODEL")
    settings.TRANSCRIPTION = {name: os.environ.get(f"STUDIO_TEST_TRANSCRIPTION_{name}", "") for name in names}
    hear(connect(make_agent(workspace), whatsapp), voice_note(whatsapp, recording))
    read_all()
    answer_all()
    assert (Attachment.objects.get().error, len(whatsapp.sent)) == ("", 1)
    assert texts()[0] in model_server.requests[0].customer_texts[0]
    # whisper-small mishears this voice's "pedido" and its number.
    assert [words for words in ("buenas tardes", "quiero saber", "gracias") if words not in fold(texts()[0])] == []
