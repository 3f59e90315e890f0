"""What the demo keeps in the data folder between runs."""

import json
import secrets
from pathlib import Path

from studio.configuration.keys import stored_key


class Memory:
    def __init__(self, folder: Path) -> None:
        self.token_path = folder / "shop.token"
        self.token = stored_key(self.token_path, lambda: secrets.token_urlsafe(24))
        self.password = stored_key(folder / "password", lambda: "-".join(secrets.token_hex(2) for _ in range(4)))
        self._path = folder / "state.json"
        stored = json.loads(self._path.read_text()) if self._path.exists() else {}
        # Every port the shop has had, the latest last: a tool that points at any of them follows the shop.
        self.shop_ports: list[int] = stored.get("shop_ports", [])
        # One for each database that the demo has filled.
        self.workspace_ids: list[str] = stored.get("workspace_ids", [])

    def remember_port(self, port: int) -> None:
        self.shop_ports = [*(earlier for earlier in self.shop_ports if earlier != port), port]
        self._save()

    def remember_workspace(self, workspace_id: str) -> None:
        self.workspace_ids.append(workspace_id)
        self._save()

    def _save(self) -> None:
        draft = self._path.with_suffix(".draft")
        draft.write_text(json.dumps({"shop_ports": self.shop_ports, "workspace_ids": self.workspace_ids}))
        draft.replace(self._path)
