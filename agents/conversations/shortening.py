"""Making a prompt shorter for a model that refused it. Old results go first, then photos, and words go last."""

from collections.abc import Sequence
from dataclasses import replace

from agents.providers.protocol import Answer, CustomerText, Entry, FunctionResult, has_photos, without_photos

CUT_MARK = "\n[Result cut: it was too long for this model]"
# This turn's results are cut to the first length before any words are dropped, and to the second after.
_USEFUL_CHARS, _LEAST_CHARS = 2000, 200

Entries = Sequence[Entry]


def shortened(history: Entries, done: Entries) -> tuple[Entries, Entries] | None:
    """A shorter history or shorter results of this turn, or None when nothing is left to drop."""
    steps = [index for index, entry in enumerate(history) if isinstance(entry, Answer) and entry.calls]
    if steps:
        until = steps[len(steps) // 2] if len(steps) > 1 else len(history)
        return [*(entry for entry in history[:until] if not _is_step(entry)), *history[until:]], done
    if has_photos(history):
        return without_photos(history), done
    longest = max((len(entry.content) for entry in done if isinstance(entry, FunctionResult)), default=0)
    starts = [index for index, entry in enumerate(history) if isinstance(entry, CustomerText)]
    if longest > (_USEFUL_CHARS if len(starts) > 1 else _LEAST_CHARS):
        return history, [_cut(entry, longest // 2) for entry in done]
    return (history[starts[len(starts) // 2] :], done) if len(starts) > 1 else None


def _is_step(entry: Entry) -> bool:
    return isinstance(entry, FunctionResult) or (isinstance(entry, Answer) and bool(entry.calls))


def _cut(entry: Entry, limit: int) -> Entry:
    if isinstance(entry, FunctionResult) and len(entry.content) > limit:
        return replace(entry, content=entry.content[: limit - len(CUT_MARK)] + CUT_MARK)
    return entry
