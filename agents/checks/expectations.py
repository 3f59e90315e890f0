"""What a test expects of each turn. It is stored as the API shows it, so its keys are in camel case."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any, TypedDict

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.checks.limits import MAX_PHRASE_CHARS, MAX_PHRASES, TURNS_CHECKED_AT_FIRST
from agents.checks.recording import RecordedCall, RecordedTurn, has_photo, is_transfer
from tools import bounded_json
from tools.calls.arguments import Arguments, parse_arguments
from tools.calls.results import CallRefused
from tools.calls.saving import is_blank
from tools.models import Outcome
from tools.rules.basics import (
    clean_boolean,
    clean_choice,
    clean_integer,
    clean_list,
    clean_object,
    clean_text,
    refuse_unknown_keys,
    shorten,
)
from tools.rules.names import SAVE_CONTACT_DATA
from workspaces.validation import Problems

# The model's own slips, which a better answer would not repeat.
_SLIPS = (Outcome.INVALID_ARGUMENTS, Outcome.UNKNOWN_FUNCTION, Outcome.REPEATED)


class Match(models.TextChoices):
    EQUALS = "equals", gettext_lazy("Es igual a")
    CONTAINS = "contains", gettext_lazy("Contiene")
    ANY = "any", gettext_lazy("Da igual")


class Swap(models.TextChoices):
    """What the model gets in place of a call's recorded result."""

    NONE = "none", gettext_lazy("Lo mismo que en la conversación")
    SERVER_ERROR = "server_error", gettext_lazy("Un error: el servicio falló")
    NOT_FOUND = "not_found", gettext_lazy("Un error: no se encontró")
    TIMEOUT = "timeout", gettext_lazy("Un error: no respondió a tiempo")


class ArgumentRule(TypedDict):
    match: str
    value: Any


class CallExpectation(TypedDict):
    call: int
    required: bool
    arguments: dict[str, ArgumentRule]
    allowOtherArguments: bool
    error: str


class TurnExpectation(TypedDict):
    turn: int
    skip: bool
    requiredWords: list[str]
    forbiddenWords: list[str]
    calls: list[CallExpectation]


def given_arguments(text: str) -> Arguments:
    """Models write null or an empty text for an argument that they mean to leave out."""
    try:
        return {name: value for name, value in parse_arguments(text).items() if not is_blank(value)}
    except CallRefused:
        return {}


def can_be_swapped(call: RecordedCall) -> bool:
    """Only what reaches an outside service can fail as one. A call that asks first does so once it is confirmed."""
    is_ours = is_transfer(call) or (call["function_name"] == SAVE_CONTACT_DATA and not call["is_tool"])
    return not is_ours and call["outcome"] not in (Outcome.ASKED, *_SLIPS)


def default_expectations(turns: Sequence[RecordedTurn]) -> list[TurnExpectation]:
    """The same functions with the same arguments. A turn that failed shows nothing to expect."""
    answered = [turn for turn in turns if turn["ending"] != "failure"]
    # Without its photo, a turn could hardly go as it did.
    fair = [turn for turn in answered if not has_photo(turn)] or answered
    checked = [turn["number"] for turn in fair[-TURNS_CHECKED_AT_FIRST:]]
    return [
        TurnExpectation(
            turn=turn["number"],
            skip=turn["number"] not in checked,
            requiredWords=[],
            forbiddenWords=[],
            calls=list(map(_default_of_call, turn["calls"])),
        )
        for turn in turns
    ]


def _default_of_call(call: RecordedCall) -> CallExpectation:
    given = {} if call["confirmed"] else given_arguments(call["arguments"])
    # No model words the reason for a handover twice alike.
    loose = list(given) if is_transfer(call) else call["dropped_arguments"]
    return CallExpectation(
        call=call["number"],
        required=not call["confirmed"] and call["outcome"] not in _SLIPS,
        arguments={
            name: ArgumentRule(match=Match.ANY if name in loose else Match.EQUALS, value=value)
            for name, value in given.items()
        },
        allowOtherArguments=is_transfer(call),
        error=Swap.NONE,
    )


def changed_expectations(
    current: Sequence[TurnExpectation], changes: Any, turns: Sequence[RecordedTurn], problems: Problems
) -> list[TurnExpectation]:
    """`changes` has the same shape, with only the turns, calls, arguments and keys that change."""
    merged: list[Any] = deepcopy(list(current))
    for path, number, change in _numbered(changes, "turn", len(merged), "expectations", problems):
        expected, recorded = merged[number - 1], turns[number - 1]["calls"]
        refuse_unknown_keys(change, TurnExpectation.__annotations__, path, problems)
        cleaners = {"skip": clean_boolean, "requiredWords": _phrases, "forbiddenWords": _phrases}
        _assign(expected, change, cleaners, path, problems)
        for at, call, values in _numbered(change.get("calls", []), "call", len(recorded), f"{path}.calls", problems):
            _change_call(expected["calls"][call - 1], values, recorded[call - 1], at, problems)
    if all(each["skip"] for each in merged):
        problems.add("expectations", "required", _("Deja al menos un mensaje para probar."))
    return merged


def _numbered(items: Any, key: str, count: int, path: str, problems: Problems) -> Iterator[tuple[str, int, Any]]:
    found = []
    with problems.at(path):
        for index, item in enumerate(clean_list(items, count)):
            with problems.at(f"{path}.{index}"):
                clean_object(item)
                with problems.at(f"{path}.{index}.{key}"):
                    found.append((f"{path}.{index}", clean_integer(item.get(key), 1, count), item))
    return iter(found)


def _assign(target: Any, change: Mapping[str, Any], cleaners: Mapping[str, Any], path: str, problems: Problems) -> None:
    for key in cleaners.keys() & change.keys():
        with problems.at(f"{path}.{key}"):
            target[key] = cleaners[key](change[key])


def _change_call(
    expected: CallExpectation, change: Mapping[str, Any], call: RecordedCall, path: str, problems: Problems
) -> None:
    refuse_unknown_keys(change, CallExpectation.__annotations__, path, problems)
    cleaners = {
        "required": clean_boolean,
        "allowOtherArguments": clean_boolean,
        "error": lambda value: clean_choice(value, Swap.values),
    }
    _assign(expected, change, cleaners, path, problems)
    if expected["error"] != Swap.NONE and not can_be_swapped(call):
        problems.add(
            f"{path}.error", "not_sent", _("Esta llamada no llega a ningún servicio, así que no puede fallar.")
        )
    if expected["required"] and call["confirmed"]:
        problems.add(f"{path}.required", "confirmed", _("Esta llamada la envía el sí del cliente, no el modelo."))
    with problems.at(f"{path}.arguments"):
        rules = clean_object(change.get("arguments", {}))
        refuse_unknown_keys(rules, expected["arguments"], f"{path}.arguments", problems)
        for name in rules.keys() & expected["arguments"].keys():
            _change_rule(expected["arguments"][name], rules[name], f"{path}.arguments.{shorten(name)}", problems)


def _change_rule(rule: ArgumentRule, change: Any, path: str, problems: Problems) -> None:
    with problems.at(path):
        refuse_unknown_keys(clean_object(change), ArgumentRule.__annotations__, path, problems)
        cleaners = {"match": lambda value: clean_choice(value, Match.values), "value": _storable_value}
        _assign(rule, change, cleaners, path, problems)
        if rule["match"] != Match.ANY and is_blank(rule["value"]):
            problems.add(f"{path}.value", "required", _("Escribe el valor que esperas, o elige «Da igual»."))


def _storable_value(value: Any) -> Any:
    try:
        bounded_json.check(value)
    except ValueError:
        raise ValidationError(_("El valor es demasiado grande, o no es válido."), code="invalid") from None
    return value


def _phrases(value: Any) -> list[str]:
    phrases = (clean_text(each, MAX_PHRASE_CHARS) for each in clean_list(value, MAX_PHRASES))
    return list(dict.fromkeys(filter(None, phrases)))
