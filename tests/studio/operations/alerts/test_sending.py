"""A destination is told once of an alert's start and once of its end, whatever happens in between."""

from datetime import timedelta

import pytest
from django.utils import timezone
from standardwebhooks import Webhook

from studio.operations.alerts import outbox
from studio.operations.alerts.causes import survey
from studio.operations.alerts.destinations import destination_delete, destination_send_trial
from studio.operations.alerts.watching import check, watch
from studio.operations.retention import enforce_retention
from tests.studio.operations.alerts.helpers import (
    add,
    log_calls,
    seen,
    send_due,
    statuses,
    stay_calm,
    time_passes,
    told,
)
from tests.support.call_rows import ago
from tests.support.pages import url
from tests.tools.helpers import at_once
from tools.actions.limits import MAX_ATTEMPTS
from tools.services import tool_delete, tool_update
from workspaces.actors import SYSTEM
from workspaces.alerts.models import Alert, AlertNotice
from workspaces.alerts.services import CALM, alerts_refresh
from workspaces.services import workspace_update

BOTH = ["alert.started", "alert.ended"]


@pytest.fixture
def mailbox(workspace, mail_server):
    return add(workspace, email="guardia@example.com")[0]


@pytest.fixture
def failing(tool):
    log_calls(tool, "timeout")
    return tool


def recover(tool):
    log_calls(tool, "success")
    stay_calm(tool.workspace)


def die(*args):
    raise SystemExit


def test_a_worker_tells_a_url_and_an_address_of_the_start_and_of_the_end(
    mailbox, worker, workspace, endpoint, failing, mail_server
):
    _hook, secret = add(workspace, url=endpoint.url("/alertas"))
    for _scheduler in range(3):
        watch.delay()
    worker.drain()
    recover(failing)
    worker.drain()

    started, ended = (Webhook(secret).verify(each.body, dict(each.headers)) for each in endpoint.requests)
    alert = Alert.objects.get()
    link = f"https://studio.example.com{url(workspace, 'call-list')}?herramienta={failing.pk}&"
    assert [(each["type"], each["data"]["id"], each["data"]["ending"]) for each in (started, ended)] == [
        ("alert.started", str(alert.pk), None),
        ("alert.ended", str(alert.pk), "cleared"),
    ]
    assert started["data"]["link"].startswith(link)
    assert [(to, message["Subject"].strip()) for to, message in mail_server.messages] == [
        (["guardia@example.com"], f"[Puente Studio] {start} en Tienda Aurora: {alert.title}")
        for start in ("Alerta", "Terminó la alerta")
    ]
    assert all(link in message.get_content() for _to, message in mail_server.messages)


def test_workers_that_check_and_send_at_the_same_moment_send_each_notice_once(
    transactional_db, workspace, endpoint, hook, mailbox, failing, mail_server
):
    def work():
        check(workspace)
        send_due()

    at_once(4, work)
    tool_delete(tool=failing, actor=SYSTEM)
    at_once(4, work)
    assert (told(endpoint), len(mail_server.messages), Alert.objects.count()) == (BOTH, 2, 1)


def test_a_worker_that_saw_a_problem_just_before_it_went_opens_nothing(workspace, failing):
    stale = survey(workspace)
    tool_delete(tool=failing, actor=SYSTEM)
    readings = iter([stale, survey(workspace)])
    alerts_refresh(workspace=workspace, survey=lambda each: next(readings))
    assert not Alert.objects.exists()


def test_a_tool_that_keeps_coming_and_going_is_one_alert_and_a_later_spell_is_another(workspace, endpoint, hook, tool):
    for _flap in range(3):
        log_calls(tool, "timeout", 12)
        assert seen(workspace) == ["tool_failing"]
        log_calls(tool, "success")
        stay_calm(workspace, CALM - timedelta(minutes=1))
        send_due()
    assert told(endpoint) == ["alert.started"]
    stay_calm(workspace)
    log_calls(tool, "timeout", 12)
    check(workspace)
    send_due()
    assert (told(endpoint), Alert.objects.count()) == ([*BOTH, "alert.started"], 2)


def test_a_renamed_and_then_deleted_cause_ends_its_alert_with_a_link_that_works(workspace, endpoint, hook, failing):
    check(workspace)
    tool_update(tool=failing, changes={"name": "Pedidos"}, actor=SYSTEM)
    check(workspace)
    tool_delete(tool=failing, actor=SYSTEM)
    check(workspace)
    send_due()
    ended = endpoint.requests[-1].json["data"]
    assert (told(endpoint), ended["ending"], "«Pedidos»" in ended["title"]) == (BOTH, "removed", True)
    assert ended["link"].endswith(url(workspace, "alert-list"))


def test_the_sweep_sends_what_an_emptied_queue_left(workspace, endpoint, hook, failing, worker):
    alerts_refresh(workspace=workspace, survey=survey)
    for _scheduler in range(3):
        outbox.deliver_due()
    worker.drain()
    assert told(endpoint) == ["alert.started"]


def test_a_crash_before_the_notices_are_stored_leaves_no_untold_alert(workspace, endpoint, hook, failing, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr("workspaces.alerts.services.owe_notices", die)
        check(workspace)
    check(workspace)
    send_due()
    assert told(endpoint) == ["alert.started"]


def test_a_webhook_is_retried_under_its_id_and_the_end_waits_behind_the_start(workspace, endpoint, hook, failing):
    endpoint.respond("Zoraida", 503, {"Retry-After": "3600"})
    check(workspace)
    recover(failing)
    send_due()
    start = hook.last_notice
    assert (told(endpoint), start.error) == (["alert.started"], "El servidor respondió con un error (HTTP 503)")
    assert start.due_at > timezone.now() + timedelta(minutes=59)

    endpoint.respond()
    time_passes()
    first, again, end = endpoint.requests
    assert first.headers["webhook-id"] == again.headers["webhook-id"] != end.headers["webhook-id"]
    assert (again.json["data"]["endedAt"], statuses()) == (None, ["delivered"] * 2)


@pytest.mark.parametrize(("status", "attempts"), [(500, MAX_ATTEMPTS), (410, 1)])
def test_retries_come_to_an_end(workspace, endpoint, hook, failing, status, attempts):
    endpoint.respond(status=status)
    check(workspace)
    for _retry in range(MAX_ATTEMPTS + 1):
        time_passes()
    assert (len(endpoint.requests), statuses()) == (attempts, ["failed"])


def test_an_address_that_is_no_longer_allowed_gets_nothing(workspace, endpoint, hook, failing, settings):
    settings.EGRESS_ALLOW = []
    check(workspace)
    send_due()
    assert (endpoint.connections, statuses()) == (0, ["failed"])
    assert "no es pública" in hook.last_notice.error


@pytest.mark.parametrize(("dies_in", "posts", "mail_status"), [("wording", 1, "delivered"), ("_settle", 2, "unknown")])
def test_after_a_crash_an_email_is_not_repeated_and_a_webhook_keeps_its_id(
    workspace, endpoint, hook, mailbox, mail_server, failing, monkeypatch, dies_in, posts, mail_status
):
    check(workspace)
    for destination in (hook, mailbox):
        with monkeypatch.context() as patch, pytest.raises(SystemExit):
            for name in ("body_for", "email_for") if dies_in == "wording" else (dies_in,):
                patch.setattr(outbox, name, die)
            outbox.deliver(str(workspace.pk), str(destination.pk))
    for _sweep in range(3):
        time_passes()
    assert (len(endpoint.requests), len({each.headers["webhook-id"] for each in endpoint.requests})) == (posts, 1)
    assert (len(mail_server.messages), mailbox.last_notice.shown_status) == (1, mail_status)


@pytest.mark.parametrize(("fault", "status"), [("refuse", "delivered"), ("password", "delivered"), ("drop", "unknown")])
def test_an_email_is_tried_again_only_if_the_server_surely_did_not_take_it(
    workspace, mailbox, mail_server, failing, settings, fault, status
):
    password = settings.EMAIL_HOST_PASSWORD
    mail_server.fault, settings.EMAIL_HOST_PASSWORD = fault, "otra" if fault == "password" else password
    check(workspace)
    send_due()
    mail_server.fault, settings.EMAIL_HOST_PASSWORD = None, password
    time_passes()
    assert (statuses(), len(mail_server.messages)) == ([status], status == "delivered")


def test_names_stay_text_in_an_email(workspace, mailbox, mail_server, failing):
    workspace_update(workspace=workspace, changes={"name": "A & <B>", "time_zone": "America/Lima"}, actor=SYSTEM)
    type(failing).objects.update(name="Uno\r\nBcc: otro@example.com")
    seen(workspace)
    send_due()
    [(recipients, message)] = mail_server.messages
    assert (recipients, message["Bcc"]) == (["guardia@example.com"], None)
    assert "A & <B>" in message["Subject"] and "A & <B>" in message.get_content()
    assert f"{Alert.objects.get().created_at.astimezone(workspace.zone):%H:%M} (America/Lima)" in message.get_content()


def test_a_new_destination_hears_of_what_is_open_and_a_removed_one_hears_no_more(workspace, endpoint, failing):
    check(workspace)
    hook, _secret = add(workspace, url=endpoint.url("/alertas"))
    send_due()
    recover(failing)
    destination_delete(destination=hook, actor=SYSTEM)
    outbox.deliver(str(workspace.pk), str(hook.pk))
    assert told(endpoint) == ["alert.started"]


def test_a_restored_backup_repeats_no_email(workspace, hook, mailbox, failing):
    check(workspace)
    assert outbox.give_up_restored_emails() == 1
    assert (hook.last_notice.status, mailbox.last_notice.status) == ("pending", "unknown")


@pytest.mark.both_databases
@pytest.mark.parametrize(("retention_days", "kept_days"), [(None, 90), (365, 90), (7, 7)])
def test_old_alerts_and_trials_are_deleted_but_not_open_or_untold_ones(workspace, hook, retention_days, kept_days):
    workspace_update(workspace=workspace, changes={"retention_days": retention_days}, actor=SYSTEM)
    old, recent = ago(days=kept_days + 1), ago(days=kept_days - 1)
    destination_send_trial(destination=hook, actor=SYSTEM)
    send_due()
    AlertNotice.objects.update(created_at=old)
    for title, ended_at in {"old": old, "recent": recent, "open": None, "untold": old}.items():
        alert = Alert.objects.create(workspace=workspace, title=title, created_at=old, ended_at=ended_at)
    hook.notices.create(workspace=workspace, alert=alert, event="ended", due_at=timezone.now())
    enforce_retention()
    assert set(Alert.objects.values_list("title", flat=True)) == {"recent", "open", "untold"}
    assert AlertNotice.objects.get().alert == alert
