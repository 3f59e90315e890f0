"""Re-encrypting stored secrets with the first key, while the product keeps serving."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.apps import apps
from django.conf import settings
from django.db.models import Model

from workspaces.encryption import Secret, SecretField

BATCH_ROWS = 500


@dataclass(frozen=True)
class StoredSecret:
    model: type[Model]
    column: str
    pk: Any
    secret: Secret

    def __str__(self) -> str:
        return f"{self.model._meta.label}.{self.column} of {self.pk}"

    def opens_with(self, cipher: Fernet | MultiFernet) -> bool:
        try:
            cipher.decrypt(self.secret.ciphertext.encode())
        except InvalidToken:
            return False
        return True


@dataclass
class Rotation:
    rewritten: int = 0
    current: int = 0
    unreadable: list[StoredSecret] = field(default_factory=list)


def secret_columns() -> list[tuple[type[Model], str]]:
    return [
        (model, column.name)
        for model in apps.get_models()
        for column in model._meta.local_concrete_fields
        if isinstance(column, SecretField)
    ]


def stored_secrets() -> Iterator[StoredSecret]:
    for model, column in secret_columns():
        # The base manager sees every workspace.
        rows = model._base_manager.filter(**{f"{column}__isnull": False}).order_by("pk").values_list("pk", column)
        batch = list(rows[:BATCH_ROWS])
        while batch:
            yield from (StoredSecret(model, column, pk, secret) for pk, secret in batch)
            batch = list(rows.filter(pk__gt=batch[-1][0])[:BATCH_ROWS])


def unreadable_secrets() -> list[StoredSecret]:
    every_key = MultiFernet([Fernet(key) for key in settings.ENCRYPTION_KEYS])
    return [stored for stored in stored_secrets() if not stored.opens_with(every_key)]


def rotate() -> Rotation:
    """Each value is its own write, and one that the first key opens is skipped, so a stopped run can be repeated."""
    keys = [Fernet(key) for key in settings.ENCRYPTION_KEYS]
    every_key, rotation = MultiFernet(keys), Rotation()
    for stored in stored_secrets():
        if stored.opens_with(keys[0]):
            rotation.current += 1
        elif stored.opens_with(every_key):
            fresh = Secret(every_key.rotate(stored.secret.ciphertext).decode())
            # A value that someone saved meanwhile is newer, and stays.
            unchanged = stored.model._base_manager.filter(pk=stored.pk, **{stored.column: stored.secret})
            unchanged.update(**{stored.column: fresh})
            rotation.rewritten += 1
        else:
            rotation.unreadable.append(stored)
    return rotation
