"""Money on the pages of cost and results."""

from django import template

from agents.usage.budgets import Allowance
from agents.usage.report import Figures
from studio.web.results.money import cost_text, dollars_text, exact_text

register = template.Library()
register.filter("dollars", dollars_text)
register.filter("exact", exact_text)


@register.filter
def cost(figures: Figures) -> str:
    return cost_text(figures.known_cost, figures.estimated_cost is None)


@register.filter
def spent(allowance: Allowance) -> str:
    return cost_text(allowance.spent, allowance.is_partial)
