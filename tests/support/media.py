"""Small photos and voice notes."""

import io
import wave

from PIL import Image

# Enough for whatever does not decode it.
VOICE = b"OggS\x00\x02" + bytes(range(256))


def picture(size=(40, 30), color="red", mode="RGB", format="JPEG", **options):
    Image.new(mode, size, color).save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def opened(content):
    return Image.open(io.BytesIO(content))


def silence(seconds):
    """A WAV file, which a browser can play."""
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000 * seconds))
    return file.getvalue()
