"""What every provider hands over when it is connected."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from workspaces.encryption import Secret


@dataclass(frozen=True)
class Grant:
    account_id: str
    access_token: str = field(repr=False)
    refresh_token: str | None = field(default=None, repr=False)
    expires_at: datetime | None = None
    agency_id: str = ""

    def columns(self) -> dict[str, Any]:
        return {
            "access_token": Secret.seal(self.access_token),
            "refresh_token": Secret.seal(self.refresh_token) if self.refresh_token else None,
            "token_expires_at": self.expires_at,
            "agency_id": self.agency_id,
            "refreshing_until": None,
        }


@dataclass(frozen=True)
class Authorization:
    """What an OAuth round trip came back with."""

    code: str = field(repr=False)
    redirect_uri: str
    # Where the person named the account before leaving, since an agency's grant may not say which.
    account_id: str = ""


@dataclass(frozen=True)
class Account:
    name: str
    details: dict[str, Any]
