"""Recording each request to a model, and setting budgets and prices."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from decimal import Decimal
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import Sum
from django.utils.translation import gettext as _

from agents.models import split_model, validate_model
from agents.providers import RequestReport, Usage
from agents.usage.models import RATE_FIELDS, Basis, DailySpend, ModelRequest, OperatorPrice, Payer, Price, Rates
from agents.usage.prices import NANOS, listed_cost
from agents.usage.sums import add_to
from workspaces.actors import Actor
from workspaces.background.database import release_connection, retry_write
from workspaces.models import Workspace
from workspaces.scoping import in_workspace, locked, writing_in
from workspaces.validation import Problems, assign, save_valid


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


def budget_set(*, workspace: Workspace, monthly_budget: Decimal | None, actor: Actor) -> Workspace:
    return _set_limit(workspace, "monthly_budget", monthly_budget)


def cap_set(*, workspace: Workspace, operator_cap: Decimal | None, actor: Actor) -> Workspace:
    """For the operator alone. None means the installation's default."""
    return _set_limit(workspace, "operator_cap", operator_cap)


@transaction.atomic
def _set_limit(workspace: Workspace, name: str, dollars: Decimal | None) -> Workspace:
    workspace = locked(workspace)
    setattr(workspace, name, dollars)
    save_valid(workspace)
    return workspace


def price_set(*, workspace: Workspace, values: Mapping[str, Any], actor: Actor) -> Price:
    """`values` holds `model` and its rates, which replace any that it had."""
    with writing_in(workspace.pk):
        # Two first prices of one model wait for each other here.
        locked(workspace)
        price = Price(workspace=workspace)
        problems = _assign_rates(price, values)
        if not problems and (earlier := Price.objects.filter(model=price.model).first()):
            price = earlier
            _assign_rates(price, dict.fromkeys(RATE_FIELDS) | dict(values))
        save_valid(price, problems)
        return price


def price_delete(*, price: Price | OperatorPrice, actor: Actor) -> None:
    price.delete()


def operator_price_save(*, price: OperatorPrice, changes: Mapping[str, Any], actor: Actor) -> OperatorPrice:
    """`price` is a stored one, or a blank one."""
    problems = _assign_rates(price, changes)
    if not problems and OperatorPrice.objects.filter(model=price.model).exclude(pk=price.pk).exists():
        problems.add("model", "unique", _("Ese modelo ya tiene un precio. Cámbialo en su página."))
    save_valid(price, problems)
    return price


def _assign_rates(price: Rates, values: Mapping[str, Any]) -> Problems:
    problems = Problems()
    assign(price, values, ("model", *RATE_FIELDS), problems)
    if price.model:
        with problems.at("model"):
            validate_model(price.model)
            provider, name = split_model(price.model)
            if not name:
                raise ValidationError(_("Falta el nombre del modelo."), code="required")
            price.model = f"{provider}:{name}"
    return problems
