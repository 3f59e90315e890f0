"""Limits on saved tests. docs/saved-tests.md lists them."""

MAX_TESTS_PER_AGENT = 50
MAX_NAME_CHARS = 100
# Of a long conversation, the latest turns are kept, and the latest of those are checked.
MAX_KEPT_TURNS = 40
TURNS_CHECKED_AT_FIRST = 20
MAX_PHRASES = 20
MAX_PHRASE_CHARS = 200

MAX_REPEATS = 10
MAX_OPEN_RUNS = 5
RUNS_KEPT_PER_AGENT = 20
# A run shares the provider's rate limit with real customers.
REPLAYS_AT_ONCE = 4
