"""Turning a credential into what a request carries."""

from dataclasses import dataclass, field

from tools.credentials.tokens import CredentialError, access_token, basic_token
from tools.masking import credential_parts
from tools.models import Credential, CredentialKind
from tools.rules.urls import origin_of


@dataclass(frozen=True, repr=False)
class Authorization:
    headers: dict[str, str] = field(default_factory=dict)
    query: dict[str, str] = field(default_factory=dict)
    secrets: tuple[str, ...] = ()
    placeholder: str = ""
    """What `{{secret}}` stands for."""
    access_token: str = ""


def authorize(credential: Credential | None, url: str, deadline: float) -> Authorization:
    if credential is None:
        return Authorization()
    if origin_of(url) not in credential.hosts:
        raise CredentialError("The tool's credential is not allowed for this host")
    secret: str = credential.secret.reveal()
    match credential.kind:
        case CredentialKind.PLACEHOLDER:
            return Authorization(placeholder=secret, secrets=(secret,))
        case CredentialKind.QUERY:
            return Authorization(query={credential.key_name: secret}, secrets=(secret,))
        case CredentialKind.HEADER:
            return Authorization({credential.key_name: secret}, secrets=tuple(credential_parts(secret)))
        case CredentialKind.BASIC:
            encoded = basic_token(credential.username, secret)
            return Authorization({"Authorization": f"Basic {encoded}"}, secrets=(secret, encoded))
        case CredentialKind.BEARER:
            return Authorization({"Authorization": f"Bearer {secret}"}, secrets=(secret,))
    token = access_token(credential, deadline)
    headers = {credential.token_header: token} if credential.token_header else {"Authorization": f"Bearer {token}"}
    # The API never sees a service account's key, and a mask that long would eat the end of a cut response.
    is_google = credential.kind == CredentialKind.GOOGLE_SERVICE_ACCOUNT
    return Authorization(headers, secrets=(token,) if is_google else (secret, token), access_token=token)
