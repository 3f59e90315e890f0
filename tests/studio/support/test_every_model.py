import uuid

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils.functional import Promise

from studio.support.reading import is_secret
from studio.support.site import site
from tests.studio.support.pages import DIGEST, MODELS, TOKEN, plant, url
from tools.services import tool_update
from workspaces.encryption import MASK, SecretField

every_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: model._meta.label)
FERNET_PREFIX = "gAAAA"


def test_every_model_is_registered(client):
    client.get("/admin/")
    assert [model._meta.label for model in MODELS if not site.is_registered(model)] == []
    assert site.check(None) == []


@every_model
def test_it_is_listed_found_and_shown_without_secrets(support, root, tool, model):
    row = plant(model)
    secrets = [field.name for field in model._meta.fields if isinstance(field, SecretField)]
    for client in (support, root):
        listed, shown = client.get(url(model)), client.get(url(row))
        assert row in listed.context["cl"].result_list
        assert listed.context["cl"].has_filters
        assert shown.status_code == 200
        text = listed.text + shown.text + client.get(url(row, "history"), follow=True).text
        for secret in (TOKEN, DIGEST, FERNET_PREFIX, "md5$", *(f'field-{name}"' for name in secrets)):
            assert secret not in text
        assert MASK not in listed.text

    def found(**query):
        return row in support.get(url(model), query).context["cl"].result_list

    assert not found(q="no existe '%")
    assert not found(q=uuid.uuid4())
    if not isinstance(row.id, int):
        assert found(q=f" {row.id} ")
    if hasattr(row, "workspace"):
        assert found(workspace=row.workspace_id)
        assert found(workspace=row.workspace.name[2:].lower())
        assert not found(workspace="ninguno\x00")


@every_model
def test_a_list_cannot_be_filtered_by_a_hidden_column(support, model):
    for name in ("digest", "password", "header_values", "workspace__apikey__digest", "user__password"):
        assert support.get(url(model), {f"{name}__startswith": "a"}).status_code == 400


@every_model
def test_no_list_counts_or_scans_for_its_filters(support, tool, model):
    plant(model)
    with CaptureQueriesContext(connection) as queries:
        support.get(url(model), {"_facets": "True"})
    for sql in (query["sql"] for query in queries):
        assert "DISTINCT" not in sql
        assert "COUNT(" not in sql or "LIMIT 1000" in sql


def test_no_label_is_left_in_english(client):
    client.get("/admin/")
    shown = [field for model in MODELS for field in model._meta.fields if not is_secret(field)]
    made_up = {field.name for field in shown if not isinstance(field.verbose_name, Promise) and not field._verbose_name}

    assert made_up == {"id", "history_type"}
    assert all(isinstance(model._meta.verbose_name_plural, Promise) for model in MODELS)


def test_a_history_names_each_kind_of_change(support, tool, actor):
    tool_update(tool=tool, changes={"enabled": False}, actor=actor)

    for kind, name in {"+": "Creación", "~": "Edición"}.items():
        page = support.get(url(tool.history.model), {"change": kind})
        assert [row.history_type for row in page.context["cl"].result_list] == [kind]
        assert f'<td class="field-change_kind">{name}</td>' in page.text


def test_a_history_row_is_titled_without_english(support, tool):
    version = tool.history.get()

    assert f"&rsaquo; {tool.name} · {version.history_date:%Y-%m-%d}" in support.get(url(version)).text
