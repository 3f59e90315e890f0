"""Limits on an agent and its conversations. docs/endpoints.md lists them."""

from datetime import timedelta

MAX_PROMPT_CHARS = 50_000
MAX_LOADED_TOOLS = 128

MAX_MESSAGE_CHARS = 16_000
MAX_TURN_TIME = timedelta(minutes=5)
MAX_RESUMES = 2
MAX_TOOL_ROUNDS = 5
MAX_CALLS_PER_ROUND = 16
TIME_TO_CONFIRM = timedelta(minutes=30)

# How much of a conversation the model is shown again. Past either limit, the older half is forgotten.
MAX_REMEMBERED_TURNS = 80
MAX_REMEMBERED_CHARS = 120_000
