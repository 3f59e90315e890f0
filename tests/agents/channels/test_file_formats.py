"""What is kept of a customer's file."""

import pytest
from PIL import ExifTags, Image

from agents.channels.file_formats import as_audio, as_photo, file_name
from agents.channels.protocol import NoFile
from tests.support.media import VOICE, opened, picture, silence

PAGE = b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'


def test_a_photo_is_turned_upright_and_shrunk_and_loses_its_metadata():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Make] = 6, "Secreto"
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSAreaInformation: "Secreto"}
    sent = picture((3200, 1600), exif=exif, comment="Secreto", xmp=b"Secreto") + b"Secreto"
    kept = as_photo(sent).content
    assert (opened(kept).size, dict(opened(kept).getexif()), b"Secreto" in kept) == ((784, 1568), {}, False)


@pytest.mark.parametrize(
    ("content", "color"),
    [
        (picture(color=(0, 0, 0, 0), mode="RGBA", format="PNG"), (255, 255, 255)),
        (picture(color="black", format="PNG", transparency=(0, 0, 0)), (255, 255, 255)),
        (picture(color=128 * 257, mode="I;16", format="PNG"), (128, 128, 128)),
        (picture(color=(0, 255, 255, 0), mode="CMYK"), (255, 0, 0)),
        (picture(color=90, mode="L"), (90, 90, 90)),
        (picture(color="blue", format="WEBP"), (0, 0, 255)),
        (picture(color="blue", format="GIF"), (0, 0, 255)),
    ],
    ids=["alpha", "transparent colour", "16 bits", "cmyk", "grey", "webp", "gif"],
)
def test_every_usual_kind_of_picture_becomes_a_jpeg_that_looks_the_same(content, color):
    image = opened(as_photo(content).content)
    assert (image.format, image.size, image.getpixel((5, 5))) == ("JPEG", (40, 30), pytest.approx(color, abs=4))


@pytest.mark.parametrize(
    "content", [b"", PAGE, VOICE, picture((400, 400))[:900], picture(format="TIFF")], ids=lambda each: repr(each[:4])
)
def test_what_is_no_whole_photo_is_refused(content):
    with pytest.raises(NoFile, match="unreadable"):
        as_photo(content)


def test_a_small_file_of_too_many_pixels_is_refused():
    with pytest.raises(NoFile) as caught:
        as_photo(picture((8000, 8000), 0, "1", "PNG"))
    assert caught.value.reason == "La foto tiene más de 50 megapíxeles."


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (VOICE, "audio.ogg"),
        (b"\x00\x00\x00\x1cftypisom", "audio.m4a"),
        (b"ID3\x04", "audio.mp3"),
        (b"\xff\xfb\x90", "audio.mp3"),
        (b"\xff\xf1\x50", "audio.aac"),
        (b"#!AMR\n", "audio.amr"),
        (silence(0), "audio.wav"),
    ],
    ids=lambda each: repr(each[:9]),
)
def test_audio_is_named_for_what_it_is(content, name):
    assert file_name(as_audio(content).content_type) == name


@pytest.mark.parametrize("content", [b"", PAGE, picture()], ids=["empty", "page", "photo"])
def test_what_is_no_audio_is_refused(content):
    with pytest.raises(NoFile, match="unreadable"):
        as_audio(content)
