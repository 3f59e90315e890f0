"""Ready-made tools. Each recipe is a YAML file in `recipes/`, in which `<<name>>` stands for something that is asked.

Besides a recipe's own questions there are `<<address>>`, the workspace's `<<time_zone>>`, and `<<suffix>>`, which
keeps the function names of a second copy apart from the first's.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import yaml

_BLANK = re.compile(r"<<(\w+)>>")


@dataclass(frozen=True)
class Question:
    label: str
    help: str = ""
    example: str = ""
    default: str = ""
    type: str = "text"
    """`text`, `integer`, or `price`, which is text with two decimals."""
    pattern: str = ""
    """The whole answer must match. With a group, only that part is kept, as the id in a pasted link."""
    choices: dict[str, Any] = field(default_factory=dict)
    """Values by label."""


@dataclass(frozen=True)
class Recipe:
    slug: str
    service: str
    title: str
    icon: str
    summary: str
    notes: list[str]
    address: Question
    questions: dict[str, Question]
    credential: dict[str, Any]
    """`values` for a new credential, `asks` for the rest of them, `help`, and other kinds that it `also_accepts`."""
    tools: list[dict[str, Any]]

    def function_names(self, copy: int) -> list[str]:
        return [filled(tool["function_name"], {"suffix": suffix_of(copy)}) for tool in self.tools]


@cache
def recipes() -> dict[str, Recipe]:
    """By slug, in the order of their files, whose names start with a number."""
    found = [_read(file) for file in sorted((Path(__file__).parent / "recipes").glob("*.yaml"))]
    return {recipe.slug: recipe for recipe in found}


def suffix_of(copy: int) -> str:
    return f"_{copy}" if copy > 1 else ""


def filled(data: Any, answers: Mapping[str, Any]) -> Any:
    """A text that is exactly one blank takes the answer's type."""
    if isinstance(data, dict):
        return {key: filled(value, answers) for key, value in data.items()}
    if isinstance(data, list):
        return [filled(item, answers) for item in data]
    if not isinstance(data, str):
        return data
    whole = _BLANK.fullmatch(data)
    return answers[whole[1]] if whole else _BLANK.sub(lambda blank: str(answers[blank[1]]), data)


def _read(file: Path) -> Recipe:
    data = yaml.safe_load(file.read_text(encoding="utf-8"))
    questions = {name: Question(**question) for name, question in data.pop("questions", {}).items()}
    return Recipe(file.stem.partition("-")[2], address=Question(**data.pop("address")), questions=questions, **data)
