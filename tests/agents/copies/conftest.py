import pytest

from tests.agents.copies.shop import make_shop
from tests.support.api_client import ApiClient, make_key


@pytest.fixture
def shop(workspace, endpoint):
    return make_shop(workspace, endpoint)


@pytest.fixture
def here(workspace):
    return ApiClient(make_key(workspace))


@pytest.fixture
def there(other_workspace):
    return ApiClient(make_key(other_workspace))


@pytest.fixture
def document(shop, here):
    return here.get(f"agents/{shop.pk}/export/").json()
