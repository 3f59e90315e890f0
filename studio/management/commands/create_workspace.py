import json
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import transaction
from django.utils import translation

from studio.runtime.migrating import migrate
from workspaces.actors import SYSTEM
from workspaces.api_keys import api_key_create
from workspaces.models import User
from workspaces.services import workspace_create
from workspaces.text import storable
from workspaces.users import user_create


class Command(BaseCommand):
    help = "Add a workspace, its admin and an API key."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="the workspace's name")
        parser.add_argument("--email", required=True, help="the admin's e-mail address")
        parser.add_argument("--password", default="", help="the admin's password; an existing user keeps their own")
        parser.add_argument("--json", action="store_true", dest="as_json", help='print {"workspaceId", "apiKey"}')

    def handle(self, *args: Any, name: str, email: str, password: str, as_json: bool, **options: Any) -> None:
        migrate()
        with translation.override("en"):
            try:
                with transaction.atomic():
                    existing = self._find_user(email)
                    admin = existing or user_create(email=email, password=password, actor=SYSTEM)
                    workspace = workspace_create(values={"name": name}, admin=admin, actor=SYSTEM)
                    _, token = api_key_create(workspace=workspace, name="create_workspace", actor=SYSTEM)
            except ValidationError as error:
                reasons = (f"{field}: {' '.join(messages)}" for field, messages in error.message_dict.items())
                raise CommandError("\n".join(["Nothing was created.", *reasons])) from error

        if existing:
            self.stderr.write(f"{admin.email} already has an account, and keeps its password.")
        if as_json:
            self.stdout.write(json.dumps({"workspaceId": str(workspace.pk), "apiKey": token}))
        else:
            self.stdout.write(f"Created {workspace.name} ({workspace.pk}), with {admin.email} as its admin.")
            self.stdout.write(f"API key, shown only now: {token}")

    def _find_user(self, email: str) -> User | None:
        return User.objects.filter(email=storable(email).strip().lower()).first()
