"""How much of this month's budget, and of the operator's cap, a workspace has spent."""

from dataclasses import dataclass
from decimal import Decimal

from django.conf import settings
from django.db.models import Sum
from django.utils.translation import gettext as _

from agents.models import SIMULATOR
from agents.providers import ModelChoice, ProviderError
from agents.usage.models import DailySpend, Payer
from agents.usage.months import Month
from agents.usage.prices import AMOUNTS, EnteredPrices, Spent
from workspaces.models import Workspace
from workspaces.scoping import in_workspace

BUDGET_REACHED = "budget_reached"
CAP_REACHED = "cap_reached"
LIMIT_CODES = (BUDGET_REACHED, CAP_REACHED)


@dataclass(frozen=True)
class Allowance:
    """In US dollars, tests included. Without a `limit` it never runs out."""

    limit: Decimal | None
    spent: Decimal
    is_partial: bool
    """Some requests have no known cost, and are not in `spent`."""

    @property
    def is_reached(self) -> bool:
        return self.limit is not None and self.spent >= self.limit

    @property
    def percent(self) -> int | None:
        """Rounded down, so it is 100 or more only once the limit is reached."""
        if self.limit is None:
            return None
        return int(100 * self.spent / self.limit) if self.limit else 100


@dataclass(frozen=True)
class Spending:
    month: Month
    budget: Allowance
    """The workspace's own limit, on all of its requests."""
    cap: Allowance
    """The operator's limit, on the requests that the operator's keys pay."""


def cap_of(workspace: Workspace) -> Decimal | None:
    return settings.OPERATOR_CAP if workspace.operator_cap is None else workspace.operator_cap


def spending(workspace: Workspace) -> Spending:
    """It reads daily sums, so it takes no longer in a busy month."""
    month = Month.current(workspace.zone)
    with in_workspace(workspace.pk):
        rows = DailySpend.objects.filter(day__gte=month.first_day, day__lt=month.plus(1).first_day)
        grouped = rows.values_list("model", "paid_by", "basis").annotate(*(Sum(name) for name in AMOUNTS))
        sums = [Spent(*row) for row in grouped]
        prices = EnteredPrices(sums)
    every = [each.cost(prices.for_workspace(each)) for each in sums]
    operators = [each.cost(prices.for_cap(each)) for each in sums if each.paid_by == Payer.OPERATOR]
    budget, cap = (
        Allowance(limit, sum((cost.paid for cost in costs if cost), Decimal(0)), None in costs)
        for limit, costs in [(workspace.monthly_budget, every), (cap_of(workspace), operators)]
    )
    return Spending(month, budget, cap)


def refuse_past_limit(workspace: Workspace, choice: ModelChoice) -> None:
    """Raises ProviderError if the model may not be asked. Where no limit applies, it makes no query."""
    is_capped = not choice.own_key and cap_of(workspace) is not None
    if choice.provider == SIMULATOR or not (is_capped or workspace.monthly_budget is not None):
        return
    spent = spending(workspace)
    if spent.budget.is_reached:
        message = _("Se agotó el presupuesto de este mes. Auméntalo en Resultados o espera al mes siguiente.")
        raise ProviderError(BUDGET_REACHED, message)
    if is_capped and spent.cap.is_reached:
        message = _(
            "Se alcanzó el tope de este mes con la clave de la instalación. Agrega tu propia clave en Ajustes → "
            "Modelos o pide a quien administra la instalación que lo aumente."
        )
        raise ProviderError(CAP_REACHED, message)
