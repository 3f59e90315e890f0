"""Key files, which only their owner can read and nobody sees half written."""

import contextlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path


def stored_key(path: Path, generate: Callable[[], str]) -> str:
    if not path.exists():
        # A link publishes the whole file or fails, so processes that start together agree on one key.
        with contextlib.suppress(FileExistsError):
            _publish(path, generate(), os.link)
    return path.read_text().strip()


def replace_key(path: Path, content: str) -> None:
    _publish(path, content, os.replace)


def _publish(path: Path, content: str, put: Callable[[Path, Path], None]) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / path.name
        draft.touch(mode=0o600)
        with draft.open("w") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        # A rotation run by root must leave a file that the server's user can read.
        if hasattr(os, "chown") and path.exists():
            os.chown(draft, path.stat().st_uid, -1)
        put(draft, path)
