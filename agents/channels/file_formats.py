"""Making a stranger's file safe to keep and show. Its own bytes say what it is, never its declared type."""

import io
import re
import threading
from dataclasses import dataclass, field

from django.utils.translation import gettext as _
from PIL import Image, ImageOps

from agents.channels.limits import MAX_PHOTO_PIXELS, PHOTO_SIDE
from agents.channels.protocol import NoFile

# How each begins, and the ending of its name. OpenAI takes Opus only as `.ogg`.
_AUDIO = {
    "audio/ogg": (rb"OggS", "ogg"),
    "audio/mp4": (rb"....ftyp", "m4a"),
    "audio/aac": (rb"\xff[\xf0\xf1\xf8\xf9]", "aac"),
    "audio/mpeg": (rb"ID3|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]", "mp3"),
    "audio/amr": (rb"#!AMR", "amr"),
    "audio/wav": (rb"RIFF....WAVE", "wav"),
    "audio/flac": (rb"fLaC", "flac"),
    "audio/webm": (rb"\x1a\x45\xdf\xa3", "webm"),
}
_PHOTO_FORMATS = ("JPEG", "PNG", "WEBP", "GIF")
# A small file can take hundreds of megabytes once decoded, and a worker has a thousand threads.
_decoding = threading.Semaphore(2)


@dataclass(frozen=True)
class File:
    content: bytes = field(repr=False)
    content_type: str
    """In lower case, with no parameters: `audio/ogg`."""


def file_name(content_type: str) -> str:
    return f"audio.{_AUDIO[content_type][1]}" if content_type in _AUDIO else "foto.jpg"


def as_audio(content: bytes) -> File:
    for content_type, (beginning, _ending) in _AUDIO.items():
        if re.match(beginning, content, re.DOTALL):
            return File(content, content_type)
    raise _unreadable()


def as_photo(content: bytes) -> File:
    """A new JPEG of its pixels alone, upright and shrunk: nothing of where or with what it was taken."""
    try:
        with _decoding, Image.open(io.BytesIO(content), formats=_PHOTO_FORMATS) as image:
            if image.width * image.height > MAX_PHOTO_PIXELS:
                raise Image.DecompressionBombError
            _flattened(image).save(jpeg := io.BytesIO(), "JPEG", quality=85)
    except Image.DecompressionBombError:
        message = _("La foto tiene más de %(limit)s megapíxeles.") % {"limit": MAX_PHOTO_PIXELS // 1_000_000}
        raise NoFile("too_large", message) from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise _unreadable() from None
    return File(jpeg.getvalue(), "image/jpeg")


def _flattened(image: Image.Image) -> Image.Image:
    if image.mode == "I;16":
        # Converting would clip every grey to white.
        image = image.point(lambda level: level / 257)
    if image.mode not in ("RGB", "RGBA") or "transparency" in image.info:
        image = image.convert("RGBA")
    image.thumbnail((PHOTO_SIDE, PHOTO_SIDE))
    image = ImageOps.exif_transpose(image)
    flat = Image.new("RGB", image.size, "white")
    flat.paste(image, mask=image if image.mode == "RGBA" else None)
    return flat


def _unreadable() -> NoFile:
    return NoFile("unreadable", _("El archivo está dañado o tiene un formato que no se admite."))
