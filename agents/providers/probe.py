"""Checks that a model really calls tools: some servers answer normally and drop `tools` without a word."""

from .asking import ask
from .errors import provider_error
from .protocol import CustomerText, FunctionSpec, ModelChoice, Prompt

PROBE = FunctionSpec(
    name="confirm_connection",
    description="Confirms that the connection works.",
    parameters={
        "type": "object",
        "properties": {"code": {"type": "string", "description": "The code to confirm."}},
        "required": ["code"],
    },
)


def check_tool_calling(choice: ModelChoice, *, deadline: float) -> None:
    # The call is asked for but not forced, as in a real turn.
    request = f"Call the {PROBE.name} tool with the code 1042."
    if choice.provider == "simulator":
        request = f'/{PROBE.name} {{"code": "1042"}}'
    prompt = Prompt("This is a connection test. Answer only by calling the tool.", [CustomerText(request)], [PROBE])
    if not any(call.name == PROBE.name for call in ask(choice, prompt, deadline=deadline).calls):
        raise provider_error("no_tool_calling", choice)
