"""Earlier versions logged a secret as it was, if it was written in a URL or a bound parameter."""

import json
from collections import defaultdict
from urllib.parse import parse_qsl

from django.db import migrations

from tools.masking import Masker
from tools.rules.written_secrets import secret_texts

COLUMNS = ("url", "request_body", "response_body", "result")
BATCH = 500


def mask_calls(apps, schema_editor):
    def rows(model):
        return apps.get_model("tools", model)._base_manager.using(schema_editor.connection.alias)

    # History also has the tools that were deleted, and the secrets that were replaced.
    secrets = defaultdict(set)
    for model in ("Tool", "HistoricalTool"):
        for tool_id, settings in rows(model).values_list("id", "settings").iterator():
            secrets[tool_id].update(secret_texts(settings))
    for tool_id, found in secrets.items():
        if found:
            masker = Masker(found)
            mask(rows("ToolCall").filter(tool_id=tool_id), lambda call, masker=masker: masker)
    # Probar may have run a draft that was never saved, of which only the request is left.
    mask(rows("ToolCall").filter(source="test"), masker_of_request)


def mask_attempts(apps, schema_editor):
    """A property action's receiver may have quoted its own URL."""
    alias = schema_editor.connection.alias
    for action in apps.get_model("actions", "PropertyAction")._base_manager.using(alias).only("url"):
        if found := secret_texts({"endpointUrl": action.url}):
            attempts = apps.get_model("actions", "Attempt")._base_manager.using(alias).filter(delivery__action=action)
            mask(attempts, lambda attempt, found=found: Masker(found), columns=("response",))


def masker_of_request(call):
    try:
        body = json.loads(call["request_body"])
    except (ValueError, RecursionError):
        body = dict(parse_qsl(call["request_body"]))
    return Masker(secret_texts({"endpointUrl": call["url"], "bodyTemplate": body}))


def mask(rows, masker_of, columns=COLUMNS):
    ids = list(rows.values_list("pk", flat=True))
    for start in range(0, len(ids), BATCH):
        for row in list(rows.filter(pk__in=ids[start : start + BATCH]).values("pk", *columns)):
            masker = masker_of(row)
            if changes := {name: text for name in columns if (text := masker.mask(row[name])) != row[name]}:
                rows.filter(pk=row["pk"]).update(**changes)


class Migration(migrations.Migration):
    # The log may be long, and masking a row twice does no harm.
    atomic = False

    dependencies = [("tools", "0007_left_out_secrets"), ("actions", "0002_column_names")]

    operations = [
        migrations.RunPython(mask_calls, migrations.RunPython.noop, elidable=True),
        migrations.RunPython(mask_attempts, migrations.RunPython.noop, elidable=True),
    ]
