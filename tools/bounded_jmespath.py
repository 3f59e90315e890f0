"""Evaluating JMESPath within a budget of steps and size."""

from typing import Any

from jmespath import Options
from jmespath.functions import Functions
from jmespath.visitor import TreeInterpreter

from tools.bounded_json import WrittenFloat
from tools.cpu_budget import CpuMeter, TooCostly
from tools.limits import FILTER_STEPS, FILTER_STEPS_PER_CHAR, MAX_FILTER_VALUE_CHARS

_CHARS_PER_STEP = 2
_STEPS_PER_CONTAINER = 8
_STEPS_BETWEEN_CPU_CHECKS = 1000
# These do not look inside their arguments.
_CONSTANT_TIME = ("length", "not_null", "to_array", "type")


def evaluate(tree: dict[str, Any], document: Any, *, chars: int, functions: Functions) -> Any:
    """`chars` is the length of the document's text. Raises TooCostly."""
    interpreter = _Interpreter(functions, steps=FILTER_STEPS + FILTER_STEPS_PER_CHAR * chars)
    found = interpreter.visit(tree, document)
    # The caller is about to write it out.
    interpreter.read(found)
    return found


class _Interpreter(TreeInterpreter):
    """A value is measured as it would be written. In memory `[@,@]` is two pointers, but it has doubled."""

    def __init__(self, functions: Functions, steps: int) -> None:
        super().__init__(Options(custom_functions=functions))
        self._call = functions.call_function
        self._steps_left = self._next_cpu_check = steps
        self._cpu = CpuMeter()
        # Each value is kept with its size, so that its id is not given to another.
        self._sizes: dict[int, tuple[int, Any]] = {}

    def visit(self, node: Any, *args: Any, **kwargs: Any) -> Any:
        self._spend(1)
        value = super().visit(node, *args)
        if isinstance(value, list | dict | str) and self._size(value) > MAX_FILTER_VALUE_CHARS:
            raise TooCostly
        return value

    def visit_function_expression(self, node: Any, value: Any) -> Any:
        name, arguments = node["value"], [self.visit(child, value) for child in node["children"]]
        if name not in _CONSTANT_TIME:
            self.read(*arguments)
        match name, arguments:
            case "join", [str(separator), list(items)]:
                self._spend(len(separator) * len(items) // _CHARS_PER_STEP)
        return self._call(name, arguments)

    def visit_comparator(self, node: Any, value: Any) -> Any:
        left, right = (self.visit(child, value) for child in node["children"])
        self._spend(min(self._size(left), self._size(right)) // _CHARS_PER_STEP)
        operands = [{"type": "literal", "value": operand} for operand in (left, right)]
        return super().visit_comparator({**node, "children": operands}, value)

    def read(self, *values: Any) -> None:
        self._spend(sum(map(self._size, values)) // _CHARS_PER_STEP)

    def _size(self, value: Any) -> int:
        if isinstance(value, str):
            return len(value) + 2
        if isinstance(value, WrittenFloat):
            return len(value.text)
        if not isinstance(value, list | dict):
            return value.bit_length() // 3 + 1 if isinstance(value, int) else 4
        if id(value) not in self._sizes:
            self._spend(_STEPS_PER_CONTAINER + len(value))
            parts = [*value, *value.values()] if isinstance(value, dict) else value
            self._sizes[id(value)] = (sum(map(self._size, parts)) + len(parts) + 1, value)
        return self._sizes[id(value)][0]

    def _spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise TooCostly
        if self._steps_left < self._next_cpu_check:
            self._next_cpu_check = self._steps_left - _STEPS_BETWEEN_CPU_CHECKS
            self._cpu.check()
