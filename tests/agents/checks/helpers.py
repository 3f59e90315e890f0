from agents.checks.models import Replay, SavedTestRun
from agents.checks.results import summaries
from agents.checks.services import run_create, saved_test_create, saved_test_update
from agents.checks.tasks import replay_next_turn
from tests.agents.conversations.helpers import answer
from workspaces.actors import SYSTEM


def save(chat, name="Pedido"):
    return saved_test_create(agent=chat.agent, conversation=chat, name=name, actor=SYSTEM)


def talk(chat, model_server, text, *steps):
    model_server.script(*steps)
    turn = answer(chat, text)
    assert turn.status == "done", turn.error
    return turn


def change(test, **changes):
    return saved_test_update(test=test, changes=changes, actor=SYSTEM)


def change_call(test, turn=1, call=1, **changes):
    return change(test, expectations=[{"turn": turn, "calls": [{"call": call, **changes}]}])


def work_on(replay):
    replay_next_turn(str(replay.workspace_id), str(replay.pk))


def finish(run):
    """Run its tasks in this thread, one replay after another."""
    while replay := Replay.objects.filter(run=run, run__finished_at=None, passed=None).order_by("position").first():
        work_on(replay)
    return summaries([SavedTestRun.objects.get(pk=run.pk)])[0]


def replay(test, model_server, *steps, repeats=1, **changes):
    """The test's result when the model answers with these steps."""
    model_server.requests.clear()
    model_server.script(*steps)
    [result] = finish(
        run_create(agent=test.agent, changes=changes, test_ids=[test.pk], repeats=repeats, actor=SYSTEM)
    ).results
    return result


def codes(result):
    return [each["code"] for each in result.differences]
