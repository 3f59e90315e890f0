import pytest

from agents.usage.budgets import spending
from agents.usage.models import OperatorPrice
from tests.agents.usage.helpers import LISTED, spend
from tests.support.api_client import ApiClient, make_key

pytestmark = pytest.mark.both_databases
PRICE = {"model": "own:llama", "input": 0.1, "output": 2}


@pytest.fixture
def api(workspace):
    return ApiClient(make_key(workspace))


def cost(api, name="estimatedCost"):
    return api.get("usage/").json()[name]


def test_a_listed_model_is_priced_with_what_its_cache_saved(workspace, api):
    # At 2 for input, 0.10 to read the cache, 2.50 to write to it and 10 for output.
    spend(workspace, (10_000, 6000, 1000, 500))
    assert (cost(api), cost(api, "cacheSavings")) == (0.0141, 0.0109)


def test_each_request_is_priced_alone_since_a_long_one_pays_more(workspace, api):
    for _half in range(2):
        spend(workspace, (75_000, 0, 0, 0), "anthropic:claude-haiku-5-5")
    assert cost(api) == 0.015
    spend(workspace, (150_000, 0, 0, 0), "anthropic:claude-haiku-5-5")
    assert cost(api) == 0.09


def test_a_compatible_server_is_priced_by_its_address_and_audio_by_its_length(workspace, api):
    spend(workspace, None, "openai:gpt-transcribe", seconds=120)
    assert cost(api) == 0.009
    spend(workspace, model="own:openai/gpt-oss-120b", url="https://api.groq.com/openai/v1")
    assert cost(api) > 0.009


@pytest.mark.parametrize(
    "request_",
    [
        {"model": "openai:gpt-del-futuro"},
        {"model": "compatible:gpt-6.2-sol", "url": "https://ia.example.com/v1"},
        {"model": "openai:gpt-transcribe"},
        {"tokens": None},
        {"tokens": (10, 20, 0, 0)},
    ],
)
def test_an_unknown_cost_is_null_and_the_known_part_is_given_apart(workspace, api, request_):
    spend(workspace)
    spend(workspace, **request_)
    shown = api.get("usage/").json()
    assert (shown["estimatedCost"], shown["agents"][0]["estimatedCost"], shown["cacheSavings"]) == (None, None, None)
    assert (shown["knownCost"], shown["requestsWithoutCost"]) == (0.1, 1)
    assert api.get("budget/").json()["isPartial"]


def test_an_entered_price_applies_to_the_past_and_can_be_corrected_or_removed(workspace, other_workspace, api):
    spend(workspace, (1_000_000, 400_000, 0, 500_000), "own:llama", own_key=True)
    ApiClient(make_key(other_workspace)).post("prices/", PRICE)
    assert cost(api) is None
    address = f"prices/{api.post('prices/', PRICE).json()['id']}/"
    assert (cost(api), cost(api, "cacheSavings")) == (1.1, 0)
    assert api.patch(address, {"cached": 0}).json()["input"] == 0.1
    assert (cost(api), cost(api, "cacheSavings")) == (1.06, 0.04)
    api.delete(address)
    assert cost(api) is None


def test_only_a_free_model_has_a_known_cost_without_tokens(workspace, api):
    spend(workspace, None, "own:llama")
    address = f"prices/{api.post('prices/', PRICE).json()['id']}/"
    assert cost(api) is None
    api.patch(address, {"input": 0, "output": 0})
    assert (cost(api), cost(api, "requestsWithoutUsage")) == (0, 1)


def test_entered_audio_needs_a_price_by_the_minute(workspace, api):
    spend(workspace, None, "own:llama", seconds=90)
    address = f"prices/{api.post('prices/', PRICE).json()['id']}/"
    assert cost(api) is None
    api.patch(address, {"audioMinute": 0.01})
    assert cost(api) == 0.015


@pytest.mark.parametrize(("model", "counted"), [(LISTED, 0.1), ("openai:gpt-del-futuro", 0.5)])
def test_a_workspaces_price_cannot_lift_the_operators_cap(workspace, api, model, counted):
    api.post("prices/", {"model": model, "input": 0, "output": 0})
    spend(workspace, model=model)
    assert api.get("budget/").json()["spentOfCap"] == counted


def test_the_operators_price_counts_only_where_the_operator_pays(workspace):
    OperatorPrice.objects.create(model="openai:nuevo", input=20, output=0)
    spend(workspace, model="openai:nuevo")
    spend(workspace, model="openai:nuevo", own_key=True)
    spent = spending(workspace)
    assert (spent.cap.spent, spent.budget.spent, spent.budget.is_partial) == (1, 1, True)


@pytest.mark.parametrize(
    ("changes", "field", "code"),
    [
        ({"model": " OWN: llama"}, "model", "unique"),
        ({"model": "llama"}, "model", "invalid"),
        ({"input": None}, "input", "required"),
        ({"input": "2"}, "input", "invalid"),
        ({"input": True}, "input", "invalid"),
        ({"output": -1}, "output", "out_of_range"),
        ({"output": 1e300}, "output", "out_of_range"),
        ({"cacheWrite": 1e-7}, "cacheWrite", "out_of_range"),
    ],
)
def test_a_bad_price_is_refused(api, changes, field, code):
    api.post("prices/", PRICE)
    refused = api.post("prices/", PRICE | {"model": "own:otro"} | changes).json()["error"]["fields"]
    assert [(each["field"], each["code"]) for each in refused] == [(field, code)]
