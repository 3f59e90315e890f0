"""A month's figures, read from the daily sums."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q, QuerySet, Sum
from django.db.models.functions import Coalesce, TruncDate

from agents.models import OWN_SERVER, Agent, split_model
from agents.usage.models import Activity, Basis, DailySpend, Kind
from agents.usage.months import Month
from agents.usage.prices import AMOUNTS, Cost, EnteredPrices, Spent
from workspaces.models import Workspace
from workspaces.scoping import in_workspace
from workspaces.text import fold


class FunctionWrites(NamedTuple):
    function_name: str
    writes: int
    confirmed_writes: int


@dataclass
class Figures:
    conversations: int = 0
    resumed_conversations: int = 0
    turns: int = 0
    failed_turns: int = 0
    handovers: int = 0
    calls: int = 0
    failed_calls: int = 0
    writes: int = 0
    confirmed_writes: int = 0
    requests: int = 0
    requests_without_usage: int = 0
    requests_without_cost: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    known_cost: Decimal = Decimal(0)
    known_savings: Decimal = Decimal(0)
    _by_function: Counter[tuple[str, str]] = field(default_factory=Counter)

    def count(self, kind: str, function_name: str, times: int) -> None:
        setattr(self, kind, getattr(self, kind) + times)
        if function_name:
            self._by_function[function_name, kind] += times

    def spend(self, spent: Spent, cost: Cost | None) -> None:
        self.requests += spent.requests
        self.requests_without_usage += spent.requests if spent.basis == Basis.UNREPORTED else 0
        self.input_tokens += spent.input_tokens
        self.cached_tokens += spent.cached_tokens
        self.output_tokens += spent.output_tokens
        if cost is None:
            self.requests_without_cost += spent.requests
        else:
            self.known_cost += cost.paid
            self.known_savings += cost.saved

    @property
    def is_empty(self) -> bool:
        return self == Figures()

    @property
    def has_tokens(self) -> bool:
        """False when there were requests, and none reported any."""
        return not self.requests or self.requests > self.requests_without_usage

    @property
    def active_conversations(self) -> int:
        return self.conversations + self.resumed_conversations

    @property
    def estimated_cost(self) -> Decimal | None:
        return None if self.requests_without_cost else self.known_cost

    @property
    def cache_savings(self) -> Decimal | None:
        return None if self.requests_without_cost else self.known_savings

    @property
    def writes_by_function(self) -> list[FunctionWrites]:
        counts = self._by_function
        names = sorted({name for name, _kind in counts}, key=lambda name: (-counts[name, Kind.WRITE], name))
        return [FunctionWrites(name, counts[name, Kind.WRITE], counts[name, Kind.CONFIRMED_WRITE]) for name in names]


@dataclass
class Totals(Figures):
    """Customers' figures, with those of the tests apart."""

    tests: Figures = field(default_factory=Figures)

    @property
    def is_empty(self) -> bool:
        return self.tests.is_empty and not self.has_customers

    @property
    def has_customers(self) -> bool:
        return any(value for name, value in vars(self).items() if name in vars(self.tests))

    def side(self, is_test: bool) -> Figures:
        return self.tests if is_test else self


@dataclass
class AgentTotals(Totals):
    # None stands for what no agent did, such as a call made through the API.
    agent_id: UUID | None = None
    name: str = ""
    is_gone: bool = False


@dataclass
class ModelFigures(Figures):
    """Tests included."""

    model: str = ""

    @property
    def can_be_priced(self) -> bool:
        """Whether a price would help. Without tokens, only one of zero does, for a server that costs nothing."""
        may_be_free = split_model(self.model)[0] in (OWN_SERVER, "compatible")
        return self.requests_without_cost > (0 if may_be_free else self.requests_without_usage)


@dataclass
class Report(Totals):
    month: Month = field(kw_only=True)
    time_zone: str = field(kw_only=True)
    agents: list[AgentTotals] = field(default_factory=list)
    models: list[ModelFigures] = field(default_factory=list)
    days: dict[date, Totals] = field(default_factory=dict)


def monthly_report(workspace: Workspace, month: Month, *, agent_id: UUID | None = None) -> Report:
    report = Report(month=month, time_zone=workspace.time_zone, days={day: Totals() for day in month.days})
    agents: dict[UUID | None, AgentTotals] = defaultdict(AgentTotals)
    models: dict[str, ModelFigures] = {}
    whose = Q(agent_id=agent_id) if agent_id else Q()
    with in_workspace(workspace.pk):
        for day, agent, is_test, *counted in _activity(workspace, month, whose):
            for totals in (report, report.days[day], agents[agent]):
                totals.side(is_test).count(*counted)
        rows = DailySpend.objects.filter(whose, day__gte=month.first_day, day__lt=month.plus(1).first_day)
        columns = rows.values_list("day", "agent_id", "is_test", "model", "paid_by", "basis", *AMOUNTS)
        sums = [(day, agent, is_test, Spent(*rest)) for day, agent, is_test, *rest in columns]
        prices = EnteredPrices([spent for *_key, spent in sums])
        for day, agent, is_test, spent in sums:
            cost = spent.cost(prices.for_workspace(spent))
            models.setdefault(spent.model, ModelFigures(model=spent.model)).spend(spent, cost)
            for totals in (report, report.days[day], agents[agent]):
                totals.side(is_test).spend(spent, cost)
        for pk, totals in agents.items():
            totals.agent_id = pk
        for pk, (name, is_gone) in agent_names(workspace, [pk for pk in agents if pk]).items():
            agents[pk].name, agents[pk].is_gone = name, is_gone
    report.agents = sorted(agents.values(), key=lambda each: (not each.agent_id, fold(each.name), str(each.agent_id)))
    report.models = [models[name] for name in sorted(models)]
    return report


def _activity(workspace: Workspace, month: Month, whose: Q) -> QuerySet[Activity, tuple]:
    """One query for sums and events alike, so that folding meanwhile neither drops nor doubles any."""
    zone, following = workspace.zone, month.plus(1)
    folded = Q(day__gte=month.first_day, day__lt=following.first_day)
    events = Q(day=None, created_at__gte=month.start(zone), created_at__lt=following.start(zone))
    rows = Activity.objects.filter(folded | events, whose)
    dated = rows.annotate(date=Coalesce("day", TruncDate("created_at", tzinfo=zone)))
    return dated.values_list("date", "agent_id", "is_test", "kind", "function_name").annotate(Sum("times"))


def agent_names(workspace: Workspace, ids: Collection[UUID]) -> dict[UUID, tuple[str, bool]]:
    """Each one's name, and whether it was deleted or moved away. If so, the name is the last that it had here."""
    names = {pk: (name, False) for pk, name in Agent.objects.filter(pk__in=ids).values_list("pk", "name")}
    for pk in set(ids) - names.keys():
        versions = Agent.history.filter(id=pk, workspace_id=workspace.pk)
        names[pk] = (versions.values_list("name", flat=True).first() or "", True)
    return names
