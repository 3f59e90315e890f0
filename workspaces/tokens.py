import hashlib

from workspaces.text import storable


def token_digest(token: str) -> str:
    """What is stored in place of a token. A token is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(storable(token.strip()).encode()).hexdigest()
