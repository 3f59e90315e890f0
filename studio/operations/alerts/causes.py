"""What is wrong in a workspace now. Each check reads only the latest few rows of a log, however long that is.

The words are ours, with the names that admins gave. Nothing that a customer or an outside service wrote goes in.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from heapq import nlargest
from itertools import takewhile
from typing import Any, TypeVar

from django.db.models import F, QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.channels.models import Address, Channel, Progress, Send
from agents.channels.protocol import WINDOW_CLOSED
from agents.conversations.inbox import Tray
from agents.conversations.models import Conversation
from agents.model_access import OwnKeys, effective_model, is_available, own_keys
from agents.models import OWN_SERVER, SIMULATOR, Agent
from agents.providers import PROVIDER_LABELS
from agents.usage.budgets import cap_of, spending
from agents.usage.models import ModelRequest, Payer
from studio.operations.alerts.wording import with_status
from tools.actions.models import Attempt, AttemptOutcome, DeliveryStatus, PropertyAction
from tools.integrations.checking import problem_message
from tools.integrations.models import Connection
from tools.models import Tool, ToolCall
from tools.stats.health import HEALTH_WINDOW, Health, health_by_tool
from workspaces.alerts.models import Alert, AlertKind
from workspaces.alerts.services import Finding, Survey
from workspaces.models import Workspace, WorkspaceOwned

LONGEST_WAIT = timedelta(minutes=15)
FAILURES_IN_A_ROW = 3
# A channel retries within seconds at first. This many attempts take over a minute.
_STUCK_REPLY_ATTEMPTS = 5
_LATEST = 20
_KEY_REFUSALS = ("bad_key", "bad_workspace_id", "forbidden", "no_quota")
_UNDELIVERED = (Progress.FAILED, Progress.UNKNOWN, Progress.PENDING)

_Row = TypeVar("_Row", bound=WorkspaceOwned)
_Checked = Iterator[tuple[AlertKind, Any, Finding | None]]


def survey(workspace: Workspace) -> Survey:
    """Needs the workspace's scope."""
    checks = (_tools, _model_keys, _integrations, _channels, _actions, _waiting_customers, _budgets)
    return {(kind, str(subject)): found for check in checks for kind, subject, found in check(workspace)}


def _tools(workspace: Workspace) -> _Checked:
    names = dict(Tool.objects.filter(enabled=True).values_list("pk", "name"))
    failing = {pk: health for pk, health in health_by_tool(names).items() if health.mostly_fails}
    for pk, name in names.items():
        found = None
        if pk in failing:
            found = Finding(
                _("La herramienta «%(name)s» está fallando") % {"name": name},
                _("Falló la mayoría de sus últimas llamadas.") + _last_failure(failing[pk]),
                f"{_path(workspace, 'call-list')}?herramienta={pk}&resultado=fallos",
            )
        yield AlertKind.TOOL_FAILING, pk, found


def _last_failure(health: Health) -> str:
    call = ToolCall.objects.filter(pk__in=[health.last_failure_id]).only("outcome", "status_code").first()
    return f" {_failure_note(call)}" if call else ""


def _failure_note(failed: ToolCall | Attempt) -> str:
    return _("Último fallo: %(reason)s.") % {"reason": with_status(failed.get_outcome_display(), failed.status_code)}


def _model_keys(workspace: Workspace) -> _Checked:
    keys = own_keys()
    for provider, models in _models_in_use(keys).items():
        found = None
        if code := _key_refusal(provider, models, keys):
            name = _("Tu servidor de modelos") if provider == OWN_SERVER else PROVIDER_LABELS[provider]
            found = Finding(
                _("%(provider)s rechaza la clave de API") % {"provider": name},
                _key_advice(code, is_own=provider in keys),
                _path(workspace, "model-settings"),
            )
        yield AlertKind.MODEL_KEY_REFUSED, provider, found


def _models_in_use(keys: OwnKeys) -> dict[str, set[str]]:
    """As `provider:model`, by provider."""
    in_use = defaultdict(set)
    for first, second in Agent.objects.values_list("model", "fallback_model").distinct():
        for named in (first, second) if second else (first,):
            provider, model = effective_model(named, keys)
            if provider != SIMULATOR and is_available(provider, keys):
                in_use[provider].add(f"{provider}:{model}")
    return in_use


def _key_refusal(provider: str, models: set[str], keys: OwnKeys) -> str:
    """The code with which the key now in use was last refused. An outage says nothing of a key."""
    payer = Payer.WORKSPACE if provider in keys else Payer.OPERATOR
    # A request without an agent is a connection check, which may have tried a key that was never saved.
    requests = ModelRequest.objects.exclude(agent_id=None).order_by("-created_at")
    if provider in keys:
        requests = requests.filter(created_at__gte=keys[provider].updated_at)
    verdicts = []
    for model in models:
        latest = requests.filter(model=model).values_list("created_at", "error_code", "paid_by")[:_LATEST]
        verdicts += [(at, code) for at, code, paid_by in latest if paid_by == payer and code in ("", *_KEY_REFUSALS)][
            :1
        ]
    # A key may be forbidden one model and work for another. Otherwise its last use says all.
    if any(code == "forbidden" for _at, code in verdicts):
        return "forbidden"
    return max(verdicts)[1] if verdicts else ""


def _key_advice(code: str, *, is_own: bool) -> str:
    reasons = {
        "bad_key": _("La clave no es válida o ya no está vigente."),
        "bad_workspace_id": _("La clave necesita un ID de workspace válido."),
        "forbidden": _("La clave no tiene permiso para usar el modelo de un agente."),
        "no_quota": _("La cuenta no tiene saldo o llegó a su límite de gasto."),
    }
    theirs = _("Es la clave de la instalación: avisa a quien la administra o agrega una tuya.")
    return reasons[code] if is_own else f"{reasons[code]} {theirs}"


def _integrations(workspace: Workspace) -> _Checked:
    for connection in Connection.objects.only("provider", "problem"):
        found = None
        if connection.problem:
            found = Finding(
                _("%(service)s rechaza la conexión") % {"service": connection.get_provider_display()},
                problem_message(connection.provider, connection.problem),
                _path(workspace, "integration-list"),
            )
        yield AlertKind.INTEGRATION_REFUSED, connection.provider, found


def _channels(workspace: Workspace) -> _Checked:
    for channel in Channel.objects.defer("settings", "secrets"):
        names, path = {"name": channel}, _path(workspace, f"channel-{channel.kind}-edit", channel.pk)
        refused = undelivered = None
        if channel.problem or channel.refuses_webhooks:
            detail = _("Sus avisos llegan con una firma que no coincide, así que los mensajes no entran.")
            if channel.problem:
                detail = _("Hay un problema con su token o con su cuenta. La página del canal dice cuál.")
            refused = Finding(_("El canal «%(name)s» necesita atención") % names, detail, path)
        if failed := _failing_reply(channel):
            conversation_id = failed.message.conversation_id
            undelivered = Finding(
                _("Las respuestas del canal «%(name)s» no se están entregando") % names,
                _("Los últimos envíos fallaron o quedaron sin confirmar. La conversación dice por qué."),
                _path(workspace, "inbox-conversation", conversation_id),
                starts_alert=not channel.problem and not _was_refused_since(channel, failed),
            )
        yield AlertKind.CHANNEL_REFUSED, channel.pk, refused
        yield AlertKind.REPLIES_FAILING, channel.pk, undelivered


def _failing_reply(channel: Channel) -> Send | None:
    """The channel's latest send, if its replies keep failing. A customer's closed window is not the channel's fault."""
    chats = Conversation.objects.filter(channel_id=channel.pk).order_by("-last_message_at")
    addresses = Address.objects.filter(conversation__in=list(chats.values_list("pk", flat=True)[:_LATEST]))
    sends = Send.objects.filter(address__in=list(addresses.values_list("pk", flat=True)), attempts__gt=0)
    tried = sends.exclude(progress=Progress.SENDING).exclude(error_code=WINDOW_CLOSED)
    latest = _newest(tried.only("created_at", "progress", "attempts", "message"), FAILURES_IN_A_ROW)
    failed = list(takewhile(lambda send: send.progress in _UNDELIVERED, latest))
    if not failed or failed[0].created_at < timezone.now() - HEALTH_WINDOW:
        return None
    return failed[0] if len(failed) == FAILURES_IN_A_ROW or failed[0].attempts >= _STUCK_REPLY_ATTEMPTS else None


def _was_refused_since(channel: Channel, send: Send) -> bool:
    """Then its failure was told already, and is no news once the channel has been mended."""
    refusals = Alert.objects.filter(kind=AlertKind.CHANNEL_REFUSED, subject=str(channel.pk))
    return refusals.exclude(calm_since__lt=send.created_at).exists()


def _actions(workspace: Workspace) -> _Checked:
    for action in PropertyAction.objects.filter(enabled=True).only("name"):
        found = None
        if attempt := _failing_attempt(action):
            found = Finding(
                _("Los envíos de la acción «%(name)s» están fallando") % {"name": action},
                _failure_note(attempt),
                _path(workspace, "action-detail", action.pk),
            )
        yield AlertKind.ACTION_FAILING, action.pk, found


def _failing_attempt(action: PropertyAction) -> Attempt | None:
    """The action's latest attempt, if it failed and some delivery has failed over and over, or for good."""
    recent = action.deliveries.filter(created_at__gte=timezone.now() - HEALTH_WINDOW, attempt_count__gt=0)
    ids = list(recent.order_by("-created_at").values_list("pk", flat=True)[:_LATEST])
    ended = Attempt.objects.filter(delivery__in=ids).exclude(outcome=AttemptOutcome.SENDING).select_related("delivery")
    last = next(iter(_newest(ended.defer("response", "delivery__body"), 1)), None)
    if last is None or last.outcome == AttemptOutcome.SUCCESS:
        return None
    waiting = action.deliveries.filter(status=DeliveryStatus.PENDING, due_at__isnull=False)
    stuck = waiting.filter(attempt_count__gte=F("attempts_before_resend") + FAILURES_IN_A_ROW)
    return last if last.delivery.status == DeliveryStatus.FAILED or stuck.exists() else None


def _waiting_customers(workspace: Workspace) -> _Checked:
    """One alert for them all: the team has had an e-mail about each."""
    found = None
    if Conversation.objects.filter(is_test=False, waiting_since__lte=timezone.now() - LONGEST_WAIT).exists():
        detail = _("Al menos uno lleva más de %(minutes)s minutos sin respuesta.")
        found = Finding(
            _("Hay clientes esperando a una persona"),
            detail % {"minutes": LONGEST_WAIT // timedelta(minutes=1)},
            f"{_path(workspace, 'inbox')}?ver={Tray.WAITING}",
        )
    yield AlertKind.CUSTOMER_WAITING, "", found


def _budgets(workspace: Workspace) -> _Checked:
    limits = {}
    if workspace.monthly_budget is not None:
        limits["budget"] = _("presupuesto del mes"), _("Puedes aumentarlo en Resultados.")
    if cap_of(workspace) is not None and _models_in_use(keys := own_keys()).keys() - keys.keys():
        advice = _("Agrega tu propia clave o pide a quien administra la instalación que lo aumente.")
        limits["cap"] = _("tope mensual de la clave de la instalación"), advice
    if not limits:
        return
    spent, path = spending(workspace), _path(workspace, "budget-settings")
    for subject, (name, advice) in limits.items():
        percent = (spent.budget if subject == "budget" else spent.cap).percent or 0
        near = Finding(
            _("Ya se gastó el 80 %% del %(limit)s") % {"limit": name},
            f"{_('Cuando se agote, los agentes dejarán de responder.')} {advice}",
            path,
            starts_alert=percent < 100,
        )
        reached = Finding(
            _("Se agotó el %(limit)s") % {"limit": name},
            f"{_('Los agentes dejaron de responder y sus clientes pasan a la Bandeja.')} {advice}",
            path,
        )
        yield AlertKind.BUDGET_80, subject, near if percent >= 80 else None
        yield AlertKind.BUDGET_100, subject, reached if percent >= 100 else None


def _newest(rows: QuerySet[_Row], count: int) -> list[_Row]:
    """Sorted here. Asked to sort, the database may walk the whole table by date in search of the first few."""
    return nlargest(count, rows, key=lambda row: row.created_at)


def _path(workspace: Workspace, name: str, *args: Any) -> str:
    return reverse(name, args=[workspace.pk, *args])
