from decimal import Decimal

from agents.usage.budgets import spending
from agents.usage.models import OperatorPrice
from tests.agents.usage.helpers import spend
from tests.studio.support.pages import errors, open_form, url


def test_only_a_superuser_sets_a_workspaces_cap(support, root, workspace):
    def cap_after(client, typed):
        client.post(url(workspace), open_form(client, workspace) | {"operator_cap": typed})
        workspace.refresh_from_db()
        return workspace.operator_cap

    spend(workspace)
    assert [cap_after(root, "7.50"), cap_after(support, "900"), cap_after(root, "-1")] == [Decimal("7.5")] * 3
    assert "0,10 USD" in support.get(url(workspace)).text
    assert cap_after(root, "") is None


def test_a_superuser_prices_a_model_for_every_workspace(support, root, workspace):
    spend(workspace, model="compatible:llama")
    address, price = url(OperatorPrice, "add"), {"model": "compatible:llama", "input": "4", "output": "0"}
    assert support.post(address, price).status_code == 403

    assert root.post(address, price).status_code == 302
    assert spending(workspace).cap.spent == Decimal("0.2")
    assert errors(root.post(address, price))["model"][0][0] == "unique"

    row = OperatorPrice.objects.get()
    root.post(url(row), open_form(root, row) | {"input": "2"})
    assert spending(workspace).cap.spent == Decimal("0.1")
    root.post(url(row, "delete"), {"post": "yes"})
    assert spending(workspace).cap.is_partial
