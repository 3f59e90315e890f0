"""Limits on an agent and its conversations. docs/endpoints.md lists them."""

from datetime import timedelta

MAX_PROMPT_CHARS = 50_000
MAX_LOADED_TOOLS = 128
MAX_NOTICE_CHARS = 500
MAX_RETURN_MINUTES = 7 * 24 * 60

MAX_MESSAGE_CHARS = 16_000
# A customer who never pauses is still answered.
MAX_BURST_TIME = timedelta(minutes=2)
MAX_BURST_CHARS = 2 * MAX_MESSAGE_CHARS
MAX_TURN_TIME = timedelta(minutes=5)
# After this, a turn goes ahead without the voice note or photo that is still being read.
MAX_MEDIA_WAIT = timedelta(seconds=60)
MAX_RESUMES = 2
MAX_TOOL_ROUNDS = 5
MAX_CALLS_PER_ROUND = 16
TIME_TO_CONFIRM = timedelta(minutes=30)

# How much of a conversation the model is shown again. Past either limit, the older half is forgotten.
MAX_REMEMBERED_TURNS = 80
MAX_REMEMBERED_CHARS = 120_000
# What people say to each other has no turns to count.
MAX_REMEMBERED_MESSAGES = 500
# Photos are shown again for at least this many turns, and fewer than twice as many.
PHOTO_TURNS = 5
MAX_PHOTOS_SHOWN = 10
