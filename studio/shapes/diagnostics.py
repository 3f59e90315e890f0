from agents.diagnostics import Problem, diagnose
from agents.models import Agent
from studio.shapes.schema import Json, array, nullable, record, text

_PROBLEM = record(
    {
        "code": text("Stable, such as `unknown_function`, `not_linked`, `disabled` or `not_mentioned`."),
        "functionName": text("Absent when the problem is not about one function."),
        "message": text("In Spanish, as Studio shows it."),
        "suggestion": nullable(text("The nearest name for a misspelt one, or a sentence to add to the prompt.")),
    },
    ["code", "message", "suggestion"],
    title="Problem",
)
DIAGNOSTICS_SCHEMA = record({"problems": array("Empty when all is well.", _PROBLEM)}, ["problems"], title="Diagnostics")


def diagnostics(agent: Agent) -> Json:
    return {"problems": [_shown(problem) for problem in diagnose(agent)]}


def _shown(problem: Problem) -> Json:
    function = {"functionName": problem.function_name} if problem.function_name else {}
    return {"code": problem.code, **function, "message": problem.message, "suggestion": problem.suggestion}
