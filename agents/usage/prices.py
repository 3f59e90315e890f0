"""What requests cost: by the list that genai-prices ships, and else by a price that someone entered."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from agents.providers import RequestReport
from agents.usage.models import Basis, OperatorPrice, Payer, Price, Rates

# Sums are stored as whole billionths of a dollar, since SQLite would add decimals as floats.
NANOS = 10**9
# What is added up of a day's requests.
AMOUNTS = (
    "requests",
    "input_tokens",
    "cached_tokens",
    "cache_write_tokens",
    "output_tokens",
    "audio_ms",
    "cost_nanos",
    "saved_nanos",
)

_MILLION = 10**6
_MINUTE_MS = 60_000
_LISTED_BY_NAME = ("openai", "anthropic")


class Cost(NamedTuple):
    """In US dollars. `saved` is negative when writing to the cache cost more than reading from it saved."""

    paid: Decimal
    saved: Decimal = Decimal(0)


def listed_cost(report: RequestReport, at: datetime) -> Cost | None:
    """Each request is priced alone, since a long one may pay a higher rate."""
    # It takes 12 MB, and only workers need it.
    from genai_prices import Usage, calc_price
    from genai_prices.types import ModelPrice

    choice, tokens = report.choice, report.usage
    # A compatible server is known by its address: the same model is free on one's own machine.
    where: dict[str, Any] = {"provider_api_url": choice.base_url or ""}
    if choice.provider in _LISTED_BY_NAME:
        where = {"provider_id": choice.provider}
    plain: dict[str, Any] = {"audio_seconds": report.audio_seconds}
    cache = {}
    if tokens:
        plain = {"input_tokens": tokens.input_tokens, "output_tokens": tokens.output_tokens}
        cache = {"cache_read_tokens": tokens.cached_tokens, "cache_write_tokens": tokens.cache_write_tokens}
    try:
        price = calc_price(Usage(**plain, **cache), choice.model.strip(), genai_request_timestamp=at, **where)
        uncached = price.model_price.calc_price(Usage(**plain))["total_price"]
    except (LookupError, ValueError):
        return None
    # A model that is priced by the minute comes out free when its server reports tokens.
    if not uncached and any(plain.values()) and price.model_price != ModelPrice():
        return None
    return Cost(price.total_price, uncached - price.total_price)


@dataclass(frozen=True)
class Spent:
    """The sum of some `DailySpend` rows."""

    model: str
    paid_by: str
    basis: str
    requests: int
    input_tokens: int
    cached_tokens: int
    cache_write_tokens: int
    output_tokens: int
    audio_ms: int
    cost_nanos: int
    saved_nanos: int

    def cost(self, rates: Rates | None) -> Cost | None:
        """None when it is unknown. `rates` count only where the list had no price."""
        if self.basis == Basis.LISTED:
            return Cost(Decimal(self.cost_nanos) / NANOS, Decimal(self.saved_nanos) / NANOS)
        if rates is None:
            return None
        if self.basis == Basis.UNREPORTED:
            return Cost(Decimal(0)) if rates.is_free else None
        if self.audio_ms and rates.audio_minute is None and not rates.is_free:
            return None
        saved = sum(
            tokens * (rates.input - rate)
            for tokens, rate in [(self.cached_tokens, rates.cached), (self.cache_write_tokens, rates.cache_write)]
            if rate is not None
        )
        uncached = self.input_tokens * rates.input + self.output_tokens * rates.output
        audio = self.audio_ms * (rates.audio_minute or Decimal(0)) / _MINUTE_MS
        # A server may report more cached tokens than input.
        return Cost(max(uncached - saved, Decimal(0)) / _MILLION + audio, Decimal(saved) / _MILLION)


class EnteredPrices:
    """Those that some sums need. Needs the workspace's scope."""

    def __init__(self, sums: Collection[Spent]) -> None:
        unlisted = {each.model for each in sums if each.basis != Basis.LISTED}
        self._own = {price.model: price for price in Price.objects.filter(model__in=unlisted)}
        self._operators = {price.model: price for price in OperatorPrice.objects.filter(model__in=unlisted)}

    def for_workspace(self, spent: Spent) -> Rates | None:
        operators = self._operators.get(spent.model) if spent.paid_by == Payer.OPERATOR else None
        return operators or self._own.get(spent.model)

    def for_cap(self, spent: Spent) -> Rates | None:
        """Never the workspace's own price, with which it could lift the cap."""
        if spent.model not in self._operators and spent.model.partition(":")[0] in _LISTED_BY_NAME:
            # A model too new for the list is surely not free, so it counts as a dear one.
            return OperatorPrice(input=Decimal(10), output=Decimal(50), audio_minute=Decimal("0.01"))
        return self._operators.get(spent.model)
