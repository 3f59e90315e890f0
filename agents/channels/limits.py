"""Limits on channels. docs/channels.md lists them."""

from datetime import timedelta

DEFAULT_MERGE_SECONDS = 3
MAX_MERGE_SECONDS = 30
MAX_WEBHOOK_BYTES = 4 * 1024 * 1024
# A webhook with more events is stored whole, and a worker takes them in.
MAX_EVENTS_AT_ONCE = 10

DOWNLOAD_TIMEOUT = timedelta(seconds=30)
# A webhook waits this long to learn who a new customer is.
PROFILE_TIMEOUT = timedelta(seconds=2)
SEND_TIMEOUT = timedelta(seconds=15)
# Only for a service that said it took nothing: "too many requests", or no connection.
RETRY_WAITS = tuple(timedelta(seconds=seconds) for seconds in (1, 4, 16, 60, 240, 900))

MAX_MEDIA_BYTES = 16 * 1024 * 1024
MAX_MEDIA_PER_MESSAGE = 10
MAX_PHOTO_PIXELS = 50_000_000
# A photo is shrunk to this many pixels on its longer side.
PHOTO_SIDE = 1568
TRANSCRIPTION_TIMEOUT = timedelta(minutes=2)
MEDIA_RETRY_WAITS = tuple(timedelta(seconds=seconds) for seconds in (2, 8, 30, 300))

# The web chat.
MAX_VISITOR_MESSAGE_CHARS = 4000
VISITOR_MESSAGES_A_MINUTE = 20
ADDRESS_MESSAGES_A_MINUTE = 60
# So that one network address cannot use up the channel's day.
ADDRESS_SHARE_OF_A_DAY = 0.25
DEFAULT_DAILY_MESSAGES = 2000
MIN_DAILY_MESSAGES = 100
MAX_DAILY_MESSAGES = 1_000_000
MAX_ORIGINS = 20
MAX_TOKEN_LIFE = timedelta(hours=24)
