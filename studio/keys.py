"""Keys generated once into the data folder, for installs that configure none."""

import contextlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path


def stored_key(path: Path, generate: Callable[[], str]) -> str:
    if not path.exists():
        # A link publishes the whole file or fails, so processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, contextlib.suppress(FileExistsError):
            draft.write(generate())
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text().strip()
