from agents.providers import ModelChoice, RequestReport, Usage
from agents.usage.services import request_record

# By the list, a thousand of its input tokens cost a fifth of a cent.
LISTED = "openai:gpt-6.2-sol"


def spend(workspace, tokens=(50_000, 0, 0, 0), model=LISTED, *, own_key=False, url=None, seconds=None, **origin):
    """Record a request. By default it costs ten cents."""
    choice = ModelChoice(*model.split(":", 1), base_url=url, own_key=own_key)
    report = RequestReport(choice, tokens and Usage(*tokens), 1, "", seconds)
    request_record(workspace_id=workspace.pk, report=report, **origin)
