"""Recording each request to a model, and setting budgets and prices."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from decimal import Decimal
from typing import Any, TypeVar
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db import IntegrityError, transaction
from django.db.models import Model, Sum
from django.utils.formats import number_format
from django.utils.translation import gettext as _

from agents.providers import RequestReport, Usage
from agents.usage.models import RATE_FIELDS, Basis, DailySpend, ModelRequest, OperatorPrice, Payer, Price
from agents.usage.prices import NANOS, listed_cost
from agents.usage.sums import add_to
from workspaces.actors import Actor
from workspaces.background.database import release_connection, retry_write
from workspaces.models import Workspace
from workspaces.scoping import in_workspace, locked, writing_in
from workspaces.validation import Problems, assign, save_valid

AnyPrice = TypeVar("AnyPrice", Price, OperatorPrice)


def request_record(*, workspace_id: UUID, report: RequestReport, zone: ZoneInfo | None = None, **origin: Any) -> None:
    """`origin` holds any of `agent_id`, `turn_id`, `step` and `is_test`. The workspace's `zone` saves a query."""
    row = ModelRequest(
        workspace_id=workspace_id,
        model=report.choice.name,
        paid_by=Payer.WORKSPACE if report.choice.own_key else Payer.OPERATOR,
        duration_ms=round(report.seconds * 1000),
        error_code=report.error_code,
        audio_seconds=report.audio_seconds,
        **(asdict(report.usage) if report.usage else {}),
        **origin,
    )
    basis, amounts = _amounts(report, row)

    @transaction.atomic
    def write() -> None:
        row.save(force_insert=True)
        if basis:
            day = row.created_at.astimezone(zone or row.workspace.zone).date()
            key = {name: getattr(row, name) for name in ("agent_id", "is_test", "model", "paid_by")}
            add_to(DailySpend, workspace_id, key | {"day": day, "basis": basis}, amounts)

    # The row exists if an earlier attempt was committed and its acknowledgement lost.
    with in_workspace(workspace_id), suppress(IntegrityError):
        retry_write(write)


def _amounts(report: RequestReport, row: ModelRequest) -> tuple[Basis | None, dict[str, int]]:
    if report.usage is None and report.audio_seconds is None:
        # Providers do not charge for a request that they refuse or fail.
        return None if report.error_code else Basis.UNREPORTED, {"requests": 1}
    used = asdict(report.usage) if report.usage else {"audio_ms": round((report.audio_seconds or 0) * 1000)}
    if (cost := listed_cost(report, row.created_at)) is None:
        return Basis.UNLISTED, {"requests": 1, **used}
    money = {"cost_nanos": round(cost.paid * NANOS), "saved_nanos": round(cost.saved * NANOS)}
    return Basis.LISTED, {"requests": 1, **used, **money}


@dataclass(frozen=True)
class CheckRecorder:
    """Watches the requests of a connection check or of an agent's saved tests. They count as tests."""

    workspace_id: UUID
    agent_id: UUID | None = None

    def requested(self, report: RequestReport) -> None:
        request_record(workspace_id=self.workspace_id, report=report, agent_id=self.agent_id, is_test=True)
        release_connection()

    def waiting(self, seconds: float) -> None:
        release_connection()


def usage_by_turn(turn_ids: Iterable[UUID]) -> dict[UUID, Usage]:
    """Failed requests count too. A turn whose provider reported no tokens is left out."""
    reported = ModelRequest.objects.filter(turn_id__in=turn_ids).exclude(input_tokens=None)
    sums = reported.values_list("turn_id").annotate(*(Sum(field.name) for field in fields(Usage)))
    return {turn_id: Usage(*map(int, tokens)) for turn_id, *tokens in sums}


def budget_set(*, workspace: Workspace, monthly_budget: Any, actor: Actor) -> Workspace:
    return _set_limit(workspace, "monthly_budget", monthly_budget)


def cap_set(*, workspace: Workspace, operator_cap: Any, actor: Actor) -> Workspace:
    """For the operator alone. None means the installation's default."""
    return _set_limit(workspace, "operator_cap", operator_cap)


@transaction.atomic
def _set_limit(workspace: Workspace, name: str, dollars: Any) -> Workspace:
    workspace, problems = locked(workspace), Problems()
    _assign_dollars(workspace, name, dollars, problems)
    save_valid(workspace, problems)
    return workspace


def price_create(*, workspace: Workspace, values: Mapping[str, Any], actor: Actor) -> Price:
    with writing_in(workspace.pk):
        return _save_rates(Price(workspace=workspace), values)


def price_update(*, price: Price, changes: Mapping[str, Any], actor: Actor) -> Price:
    with writing_in(price.workspace_id):
        return _save_rates(locked(price), changes)


def price_delete(*, price: Price | OperatorPrice, actor: Actor) -> None:
    price.delete()


@transaction.atomic
def operator_price_save(*, price: OperatorPrice, changes: Mapping[str, Any], actor: Actor) -> OperatorPrice:
    """`price` is a stored one, or a blank one."""
    return _save_rates(price if price._state.adding else locked(price), changes)


def _save_rates(price: AnyPrice, changes: Mapping[str, Any]) -> AnyPrice:
    problems = Problems()
    assign(price, {name: value for name, value in changes.items() if name not in RATE_FIELDS}, ["model"], problems)
    for name in RATE_FIELDS:
        _assign_dollars(price, name, changes.get(name, getattr(price, name)), problems)
    save_valid(price, problems)
    return price


def _assign_dollars(row: Model, name: str, value: Any, problems: Problems) -> None:
    field: Any = row._meta.get_field(name)
    if value is None and not field.null:
        problems.add(name, "required", _("Este campo es obligatorio."))
    elif value is None:
        setattr(row, name, None)
    elif type(value) not in (int, float, Decimal) or not (amount := Decimal(str(value))).is_finite():
        problems.add(name, "invalid", _("Debe ser un número."))
    else:
        lowest, highest = (rule.limit_value for rule in field.validators[:2])
        if lowest <= amount <= highest and amount == (rounded := round(amount, field.decimal_places)):
            setattr(row, name, abs(rounded))
        else:
            message = _("Debe ser un monto entre %(lowest)s y %(highest)s, con %(places)s decimales como mucho.")
            limits = {"lowest": number_format(lowest), "highest": highest, "places": field.decimal_places}
            problems.add(name, "out_of_range", message % limits)
