"""Limits on property actions and their deliveries. docs/property-actions.md lists them."""

from datetime import timedelta

MAX_ACTIONS = 100
# A slow receiver must not hold the threads that the workspace's chats need.
MAX_SENDING_PER_ACTION = 8
MAX_KEPT_RESPONSE_CHARS = 2000

ATTEMPT_TIMEOUT = timedelta(seconds=15)
# An attempt with no ending after this long has lost its worker.
ATTEMPT_LEASE = ATTEMPT_TIMEOUT + timedelta(seconds=15)

RETRY_WAITS = (
    timedelta(seconds=5),
    timedelta(seconds=30),
    timedelta(minutes=5),
    timedelta(minutes=30),
    timedelta(hours=2),
    timedelta(hours=6),
    timedelta(hours=15),
)
MAX_RETRY_AFTER = max(RETRY_WAITS)
MAX_ATTEMPTS = len(RETRY_WAITS) + 1
