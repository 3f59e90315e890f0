"""Count what is still stored from before there were sums. Earlier turns recorded no tokens, so their cost is unknown."""

from zoneinfo import ZoneInfo

from django.db import migrations
from django.db.models import Count, F, Q
from django.db.models.functions import TruncDate


def count_earlier_activity(apps, schema_editor):
    activity, spend = apps.get_model("usage", "Activity"), apps.get_model("usage", "DailySpend")
    for workspace in apps.get_model("workspaces", "Workspace").objects.all():
        if activity.objects.filter(workspace=workspace).exists():
            continue

        def rows(app, name, workspace=workspace, **renamed):
            day = TruncDate("created_at", tzinfo=ZoneInfo(workspace.time_zone))
            return apps.get_model(app, name).objects.filter(workspace=workspace).annotate(day=day, **renamed)

        turns = rows("conversations", "Turn", agent_id=F("conversation__agent"), is_test=F("conversation__is_test"))
        calls = rows("tools", "ToolCall", is_test=Q(source__in=["test", "test_chat"]))
        calls = calls.exclude(outcome__in=["queued", "sending", "asked"])
        confirmed, wrote = Q(confirmation_id__isnull=False), Q(sent=True, read_only=False) & ~Q(method="GET")
        counted = {
            "conversations": rows("conversations", "Conversation"),
            "turns": turns,
            "failed_turns": turns.filter(status="failed").exclude(error_code__in=["cancelled", "taken_over"]),
            "calls": calls,
            "failed_calls": calls.exclude(outcome="success"),
            "writes": calls.filter(confirmed | wrote, outcome="success"),
            "confirmed_writes": calls.filter(confirmed, outcome="success"),
        }
        key = ["day", "agent_id", "is_test"]
        for kind, found in counted.items():
            sums = found.values(*key, *["function_name"] * kind.endswith("writes")).annotate(times=Count("pk"))
            activity.objects.bulk_create([activity(workspace=workspace, kind=kind, **each) for each in sums], 500)
        answered = turns.exclude(model="").exclude(model__startswith="Simulador")
        unknown = {"workspace": workspace, "paid_by": "workspace", "basis": "unreported"}
        sums = answered.values(*key, "model").annotate(requests=Count("pk"))
        spend.objects.bulk_create([spend(**unknown, **each) for each in sums], 500)


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0010_inbox"),
        ("tools", "0010_saved_to_contact"),
        ("usage", "0003_sums_and_prices"),
    ]

    operations = [migrations.RunPython(count_earlier_activity, migrations.RunPython.noop)]
