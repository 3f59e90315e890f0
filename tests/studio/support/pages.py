"""Addresses and forms of the admin, and a row of every model to look at."""

import uuid

from django.db import models
from django.urls import reverse
from django.utils import timezone

from studio.support.group import project_apps
from tools.models import ToolCall
from workspaces.encryption import Secret, SecretField
from workspaces.models import User

TOKEN = "token-plantado-7391"
DIGEST = "d1ge57" * 10
MODELS = [model for app in project_apps() for model in app.get_models()]


def url(target, page="change"):
    """Of a model's list, or of a row's page."""
    name = f"admin:{target._meta.app_label}_{target._meta.model_name}"
    if isinstance(target, type):
        return reverse(f"{name}_{'changelist' if page == 'change' else page}")
    return reverse(f"{name}_{page}", args=[target.pk])


def open_form(client, row):
    """What a browser would submit if nothing were touched."""
    data = {}
    for field in client.get(url(row)).context["adminform"].form:
        data[field.name] = data[field.html_initial_name] = "" if field.value() is None else field.value()
    return data


def errors(response):
    form = response.context["adminform"].form
    return {name: [(error.code, error.messages[0]) for error in found] for name, found in form.errors.as_data().items()}


def act(client, action, row):
    return client.post(url(type(row)), {"action": action, "_selected_action": row.pk}, follow=True)


def log_call(workspace, **values):
    values = {"function_name": "consultar_pedido", "source": "chat", "outcome": "success", **values}
    return ToolCall.objects.create(workspace=workspace, deadline=timezone.now(), **values)


def plant(model):
    """A row of any model, with something in each of its secrets."""
    # A new password would sign out whoever is looking.
    row = model._base_manager.filter(**({"is_staff": False} if model is User else {})).first() or model()
    for field in model._meta.fields:
        if isinstance(field, SecretField):
            setattr(row, field.name, Secret.seal(TOKEN))
        elif "digest" in field.name or "password" in field.name:
            setattr(row, field.name, DIGEST)
        elif getattr(row, field.attname) is None and _is_needed(field):
            setattr(row, field.name, _any_value(field))
    row.save()
    return row


def _is_needed(field):
    return field.name == "workspace" or not (field.null or field.primary_key)


def _any_value(field):
    if field.is_relation:
        return plant(field.related_model)
    if isinstance(field, models.UUIDField):
        return uuid.uuid4()
    return timezone.now() if isinstance(field, models.DateField) else 1
