"""The gallery of ready-made tools."""

import re
from collections.abc import Mapping
from itertools import count
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from agents.links import tool_create_linked
from agents.models import Agent
from studio.web.shared.access import WorkspaceRequest, admin_view
from studio.web.shared.forms import Form, add_service_errors, submitted
from studio.web.shared.rows import CODE_INPUT
from studio.web.tools.editor import origin_agent, tools_url
from studio.web.tools.form import form_actor
from tools.credentials.services import credential_create
from tools.gallery import Question, Recipe, filled, recipes, suffix_of
from tools.models import Credential, Tool
from tools.rules.urls import clean_url
from workspaces.contacts.values import parse_value
from workspaces.scoping import writing_in

MAX_ANSWER_CHARS = 300


class AnswerField(forms.CharField):
    def __init__(self, question: Question) -> None:
        widget: forms.Widget = forms.TextInput({"placeholder": question.example, "autocomplete": "off"})
        if question.choices:
            widget = forms.Select(choices=[(label, label) for label in question.choices])
        super().__init__(
            label=question.label,
            help_text=question.help,
            initial=question.default,
            max_length=MAX_ANSWER_CHARS,
            widget=widget,
        )
        self._question = question

    def clean(self, value: Any) -> Any:
        question, text = self._question, super().clean(value)
        if question.choices:
            if text not in question.choices:
                raise ValidationError(_("Elige una de las opciones."))
            return question.choices[text]
        if "{{" in text:
            raise ValidationError(_("Aquí va un valor fijo, sin marcadores."))
        if question.pattern:
            if not (match := re.fullmatch(question.pattern, text)):
                raise ValidationError(_("Debe parecerse a este ejemplo: %s") % question.example)
            text = match[1]
        if question.type == "price":
            return _price(text)
        return int(text) if question.type == "integer" else text


class RecipeForm(Form):
    # Chosen when the page is opened, so that two open pages ask for the same names and add one copy.
    copy = forms.IntegerField(min_value=1, max_value=9999, widget=forms.HiddenInput)

    def __init__(self, data: QueryDict | None, recipe: Recipe, copy: int) -> None:
        super().__init__(data, initial={"copy": copy})
        self.recipe = recipe
        self.fields["address"] = AnswerField(recipe.address)
        self.fields.update({name: AnswerField(question) for name, question in recipe.questions.items()})
        kinds = [recipe.credential["values"]["kind"], *recipe.credential.get("also_accepts", [])]
        self.fields["credential"] = forms.ModelChoiceField(
            Credential.objects.filter(kind__in=kinds).order_by("name"),
            label=_("Cuál usar"),
            required=False,
            empty_label=_("Crear una nueva"),
            error_messages={"invalid_choice": _("Esa credencial ya no existe. Elige otra.")},
        )
        for name, asked in recipe.credential["asks"].items():
            attrs = CODE_INPUT | {"placeholder": asked.get("example", "")}
            widget: forms.Widget = forms.TextInput(attrs)
            if "lines" in asked:
                widget = forms.Textarea(attrs | {"rows": asked["lines"], "data-secret": True})
            elif name == "secret":
                widget = forms.PasswordInput(attrs | {"autocomplete": "new-password"}, render_value=True)
            self.fields[name] = forms.CharField(label=asked["label"], required=False, widget=widget)

    @property
    def questions(self) -> list[forms.BoundField]:
        return [self[name] for name in self.recipe.questions]

    @property
    def new_credential(self) -> list[forms.BoundField]:
        return [self[name] for name in self.recipe.credential["asks"]]

    def clean_address(self) -> str:
        typed = self.cleaned_data["address"]
        # People paste the page that they are on, which may be the shop's admin.
        base = re.split(r"[?#]|/(?:wp-admin|wp-json|admin)(?:/|$)", typed if "://" in typed else f"https://{typed}")[0]
        return clean_url(base, settings.EGRESS_ALLOW).rstrip("/")

    def clean(self) -> None:
        if self.cleaned_data.get("credential", "refused") is None:
            for field in self.new_credential:
                if self.cleaned_data.get(field.name) == "":
                    self.add_error(field.name, forms.Field.default_error_messages["required"])

    def add_tools(self, request: WorkspaceRequest, agent: Agent | None) -> list[Tool]:
        """The tools and their credential, or none of them."""
        typed, workspace, actor = self.cleaned_data, request.workspace, form_actor(request.user)
        answers = typed | {"suffix": suffix_of(typed["copy"]), "time_zone": workspace.time_zone}
        tools = []
        with writing_in(workspace.pk):
            credential = typed["credential"] or credential_create(
                workspace=workspace, values=self._credential_values(answers), actor=request.actor
            )
            for values in filled(self.recipe.tools, answers):
                values["settings"]["credentialId"] = str(credential.pk)
                values["name"] = _numbered(values["name"], typed["copy"])
                agent_ids = [agent.pk] if agent else []
                tools.append(tool_create_linked(workspace=workspace, values=values, agent_ids=agent_ids, actor=actor))
        return tools

    def _credential_values(self, answers: Mapping[str, Any]) -> dict[str, Any]:
        taken = set(Credential.objects.values_list("name", flat=True))
        names = (_numbered(self.recipe.service, number) for number in count(1))
        return {
            **filled(self.recipe.credential["values"], answers),
            **{name: answers[name] for name in self.recipe.credential["asks"]},
            "name": next(name for name in names if name not in taken),
            "hosts": [answers["address"]],
        }


@admin_view
def gallery(request: WorkspaceRequest) -> HttpResponse:
    agent, taken = origin_agent(request), set(Tool.objects.values_list("function_name", flat=True))
    cards = [(recipe, not taken.isdisjoint(recipe.function_names(1))) for recipe in recipes().values()]
    return render(request, "gallery/list.html", {"agent": agent, "cards": cards, "back_url": tools_url(request, agent)})


@never_cache
@sensitive_post_parameters()
@admin_view
def gallery_add(request: WorkspaceRequest, recipe: str) -> HttpResponse:
    if recipe not in recipes():
        raise Http404
    chosen, agent = recipes()[recipe], origin_agent(request)
    form = RecipeForm(submitted(request), chosen, _free_copy(chosen))
    if form.is_valid():
        try:
            tools = form.add_tools(request, agent)
        except ValidationError as error:
            _show_refusals(form, error)
        else:
            message = _("Agregaste %(names)s. Haz una prueba, y nombra %(functions)s en el prompt del agente.")
            names = _(" y ").join(f"«{tool.name}»" for tool in tools)
            functions = _(" y ").join(tool.function_name for tool in tools)
            messages.success(request, message % {"names": names, "functions": functions})
            return redirect(tools_url(request, agent))
    copy = _free_copy(chosen)
    earlier = [name for number in range(1, copy) for name in chosen.function_names(number)]
    linked = set(agent.links.values_list("tool_id", flat=True)) if agent else set()
    context = {
        "agent": agent,
        "recipe": chosen,
        "form": form,
        "function_names": chosen.function_names(copy),
        "added": [
            (tool, tool.pk in linked) for tool in Tool.objects.filter(function_name__in=earlier).order_by("name")
        ],
        "back_url": tools_url(request, agent),
    }
    return render(request, "gallery/add.html", context)


def _show_refusals(form: RecipeForm, error: ValidationError) -> None:
    copy = _free_copy(form.recipe)
    if Tool.objects.filter(function_name__in=form.recipe.function_names(form.cleaned_data["copy"])).exists():
        message = _("Ya se agregó después de que abriste esta página. Si quieres otra copia, envíala de nuevo.")
        error = ValidationError({NON_FIELD_ERRORS: message})
        form.data = form.data.copy()  # type: ignore[attr-defined]
        form.data["copy"] = copy
    places = {"settings.credentialId": "credential", "settings.endpointUrl": "address", "hosts": "address"}
    add_service_errors(form, error, places)


def _free_copy(recipe: Recipe) -> int:
    taken = set(Tool.objects.values_list("function_name", flat=True))
    return next(number for number in count(1) if taken.isdisjoint(recipe.function_names(number)))


def _numbered(name: str, number: int) -> str:
    return f"{name} {number}" if number > 1 else name


def _price(text: str) -> str:
    amount = parse_value("number", text.removeprefix("$"))
    if not isinstance(amount, int | float) or amount <= 0 or round(amount, 2) != amount:
        raise ValidationError(_("Escribe un precio mayor que cero, con dos decimales como mucho."))
    return f"{amount:.2f}"


urlpatterns = [
    path("herramientas/galeria/", gallery, name="tool-gallery"),
    path("herramientas/galeria/<slug:recipe>/", gallery_add, name="tool-gallery-add"),
]
