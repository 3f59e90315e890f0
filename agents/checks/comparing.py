"""How a replayed turn differs from what its test expects, as pure functions."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

from django.utils.translation import gettext as _

from agents.checks.expectations import CallExpectation, Match, Swap, TurnExpectation
from agents.checks.recording import RecordedCall, RecordedTurn
from tools.bounded_json import compact
from tools.calls.arguments import Arguments
from tools.models import Outcome
from tools.rules.basics import shorten
from workspaces.contacts.placeholders import fill
from workspaces.text import fold, tidy


class Difference(TypedDict):
    turn: int
    code: str
    message: str
    function_name: str | None
    argument: str | None
    expected: Any
    actual: Any


def difference(turn: int, code: str, message: str, **details: Any) -> Difference:
    empty = Difference(
        turn=turn, code=code, message=message, function_name=None, argument=None, expected=None, actual=None
    )
    return empty | details  # type: ignore[return-value]


@dataclass(frozen=True, eq=False)
class MadeCall:
    function_name: str
    arguments: Arguments
    declared: Collection[str]
    """The names in the function's schema."""
    outcome: str
    is_refused: bool = False
    """A live turn would have sent nothing: the function is not loaded, or the arguments are not valid."""


class Expected(NamedTuple):
    recorded: RecordedCall
    rules: CallExpectation


@dataclass(frozen=True)
class Comparison:
    """For one turn of a test."""

    turn: RecordedTurn
    expectation: TurnExpectation
    forbidden_functions: Collection[str]
    allow_other_calls: bool
    contact_values: Mapping[str, str]
    loaded_functions: Collection[str]

    @property
    def expected_calls(self) -> list[Expected]:
        return list(map(Expected, self.turn["calls"], self.expectation["calls"]))

    def fits(self, made: MadeCall, expected: Expected) -> bool:
        return made.function_name == expected.recorded["function_name"] and not self._unmet(made, expected.rules)

    def differences(self, made: Sequence[MadeCall], reply: str) -> list[Difference]:
        return [*self._of_calls(made), *self._of_words(reply)]

    def _of_calls(self, made: Sequence[MadeCall]) -> Iterator[Difference]:
        """Their order does not count."""
        for name in dict.fromkeys(call.function_name for call in made):
            if name in self.forbidden_functions:
                yield self._about(name, "forbidden_call", _("Llamó a %(name)s, que está prohibida en esta prueba."))
        made = [call for call in made if call.function_name not in self.forbidden_functions]
        wanted = [each for each in self.expected_calls if not each.recorded["confirmed"]]
        wanted = [each for each in wanted if each.recorded["function_name"] not in self.forbidden_functions]
        # The required ones choose first.
        wanted.sort(key=lambda each: not self._is_required(each))
        pairs = self._pairs([call for call in made if not call.is_refused], wanted)
        left = [call for call in made if call not in pairs and not self._is_harmless(call)]
        for expected in wanted:
            if self._is_required(expected) and expected not in pairs.values():
                yield from self._unmatched(expected, left, made)
        for call in [] if self.allow_other_calls else left:
            message = _("Llamó a %(name)s, y la prueba no espera esa llamada.")
            yield self._about(call.function_name, "unexpected_call", message, actual=call.arguments)

    def _is_required(self, expected: Expected) -> bool:
        """What followed a result need not follow the error that takes its place."""
        swapped = [each.recorded["step"] for each in self.expected_calls if each.rules["error"] != Swap.NONE]
        return expected.rules["required"] and all(expected.recorded["step"] <= step for step in swapped)

    def _is_harmless(self, call: MadeCall) -> bool:
        """A slip in calling the right function, a repeat that is never sent, or a second try after a failure."""
        same_function = [each for each in self.expected_calls if each.recorded["function_name"] == call.function_name]
        if call.is_refused:
            return bool(same_function)
        if call.outcome == Outcome.REPEATED:
            return True
        was_swapped = any(each.rules["error"] != Swap.NONE and self.fits(call, each) for each in same_function)
        # After a write that got no answer, a second try could book twice.
        return was_swapped and call.outcome != Outcome.UNKNOWN

    def _pairs(self, made: Sequence[MadeCall], wanted: Sequence[Expected]) -> dict[MadeCall, Expected]:
        """As many as can be made. A loose expectation gives its call up to a strict one that has no other."""
        pairs: dict[MadeCall, Expected] = {}
        fitting = {each.rules["call"]: [call for call in made if self.fits(call, each)] for each in wanted}

        def place(expected: Expected, tried: set[MadeCall]) -> bool:
            for call in fitting[expected.rules["call"]]:
                if call not in tried:
                    tried.add(call)
                    if call not in pairs or place(pairs[call], tried):
                        pairs[call] = expected
                        return True
            return False

        for expected in wanted:
            place(expected, set())
        return pairs

    def _unmatched(self, expected: Expected, left: list[MadeCall], made: Sequence[MadeCall]) -> Iterator[Difference]:
        """Takes out of `left` the call that came closest, if one did."""
        name = expected.recorded["function_name"]
        if near := [call for call in left if call.function_name == name]:
            left.remove(closest := min(near, key=lambda call: len(self._unmet(call, expected.rules))))
            yield from (
                self._of_argument(closest, expected.rules, each) for each in self._unmet(closest, expected.rules)
            )
        elif name not in self.loaded_functions:
            yield self._about(name, "missing_function", _("El agente ya no tiene la función %(name)s."))
        elif any(call.is_refused and call.function_name == name for call in made):
            yield self._about(name, "invalid_arguments", _("Llamó a %(name)s con datos que la función no acepta."))
        else:
            values = {argument: rule["value"] for argument, rule in expected.rules["arguments"].items()}
            yield self._about(name, "missing_call", _("No llamó a %(name)s."), expected=values)

    def _unmet(self, made: MadeCall, rules: CallExpectation) -> list[str]:
        """The arguments that break their rule, or that have none."""
        unmet = [name for name, rule in rules["arguments"].items() if not self._meets(made.arguments.get(name), **rule)]
        others = [name for name in made.arguments if name not in rules["arguments"]]
        # Where a function lists its arguments, it drops any other.
        others = [name for name in others if name in made.declared or not made.declared]
        return unmet if rules["allowOtherArguments"] else unmet + others

    def _meets(self, actual: Any, match: str, value: Any) -> bool:
        if match == Match.ANY or actual is None:
            return match == Match.ANY
        actual, value = fill(actual, self.contact_values), fill(value, self.contact_values)
        if match == Match.CONTAINS:
            return fold(_text(value)) in fold(_text(actual))
        return _comparable(actual) == _comparable(value)

    def _of_argument(self, made: MadeCall, rules: CallExpectation, name: str) -> Difference:
        actual, rule = made.arguments.get(name), rules["arguments"].get(name)
        if rule is None:
            message = _("En %(name)s envió además %(argument)s: «%(actual)s».")
        elif actual is None:
            message = _("En %(name)s no envió %(argument)s, y se esperaba «%(expected)s».")
        elif rule["match"] == Match.CONTAINS:
            message = _("En %(name)s, %(argument)s fue «%(actual)s», que no contiene «%(expected)s».")
        else:
            message = _("En %(name)s, %(argument)s fue «%(actual)s», y se esperaba «%(expected)s».")
        details = {"argument": name, "expected": rule and rule["value"], "actual": actual}
        return self._about(made.function_name, "different_argument", message, **details)

    def _of_words(self, reply: str) -> Iterator[Difference]:
        number = self.turn["number"]
        for words in self.expectation["requiredWords"]:
            if not _says(reply, words):
                yield difference(number, "missing_words", _("La respuesta no dice «%s».") % words, expected=words)
        for words in self.expectation["forbiddenWords"]:
            if _says(reply, words):
                yield difference(number, "forbidden_words", _("La respuesta dice «%s».") % words, actual=words)

    def _about(self, function_name: str, code: str, message: str, **details: Any) -> Difference:
        quoted = {key: shorten(_text(value)) for key, value in {"name": function_name, **details}.items()}
        return difference(self.turn["number"], code, message % quoted, function_name=function_name, **details)


def _text(value: Any) -> str:
    return tidy(value) if isinstance(value, str) else compact(value)


def _comparable(value: Any) -> Any:
    """1042 and "1042" are the same, since a call mends the type before it sends."""
    if isinstance(value, dict):
        return {name: _comparable(item) for name, item in value.items() if item is not None}
    if isinstance(value, list):
        return list(map(_comparable, value))
    return _text(int(value) if isinstance(value, float) and value.is_integer() else value)


def _says(reply: str, words: str) -> bool:
    """Whole words, so that "no" is not found in "bueno". Case, accents and spacing do not count."""
    said, wanted = (" ".join(fold(text).split()) for text in (reply, words))
    start, end = (r"\b" if re.fullmatch(r"\w", edge) else "" for edge in (wanted[:1], wanted[-1:]))
    return bool(re.search(start + re.escape(wanted) + end, said))
