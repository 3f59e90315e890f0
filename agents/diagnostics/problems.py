from dataclasses import dataclass
from enum import StrEnum
from uuid import UUID


class Action(StrEnum):
    RENAME_FUNCTION = "rename_function"
    RENAME_PLACEHOLDER = "rename_placeholder"
    ADD_SENTENCE = "add_sentence"
    LINK = "link"
    ENABLE = "enable"
    CONFIRM = "confirm"
    REAPPLY_SETTINGS = "reapply_settings"
    FOLLOW_REDIRECTS = "follow_redirects"
    SECURE_SECRET = "secure_secret"
    CREATE_PROPERTY = "create_property"
    STOP_SAVING = "stop_saving"
    DISMISS = "dismiss"


class Place(StrEnum):
    """Where a person has to go for a problem that one click cannot fix."""

    INTEGRATIONS = "integrations"
    MODELS = "models"
    TOOLS = "tools"
    TOOL = "tool"
    CALL = "call"
    CONTACT_DATA = "contact_data"


@dataclass(frozen=True)
class Remedy:
    label: str
    action: Action | None = None
    place: Place | None = None
    row_id: UUID | None = None
    """The tool or call that it is about."""
    old_text: str = ""
    new_text: str = ""


@dataclass(frozen=True)
class Problem:
    code: str
    message: str
    remedy: Remedy
    function_name: str | None = None
    suggestion: str | None = None
    """The nearest name for a misspelt one, or the sentence to add to the prompt."""

    @property
    def key(self) -> str:
        """Names this problem among an agent's."""
        return f"{self.code}:{self.function_name or ''}:{self.remedy.old_text}"
