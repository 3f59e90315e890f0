import threading

from tests.support.builders import make_tool, run
from tests.support.endpoint import Reply
from tools.direct_calls import run_start, run_wait
from tools.models import Source
from workspaces.background.fair_share import FairShare


def test_a_busy_workspace_leaves_room_for_the_next():
    share = FairShare(lambda: 27)
    assert [sum(share.enter(name, job) for job in range(100)) for name in "abcde"] == [18, 6, 2, 1, 1]


def test_held_back_jobs_come_back_once_each_and_in_order():
    share = FairShare(lambda: 3)
    assert [share.enter("a", job) for job in (1, 2, 3, 4, 3, 5)] == [True, True, False, False, False, False]
    assert [share.leave("a"), share.leave("a")] == [[3, 4], [5]]


def test_a_flood_in_one_workspace_neither_blocks_another_nor_is_lost(
    workspace, other_workspace, worker, endpoint, settings
):
    settings.WORKER_CONCURRENCY = 3
    gate = threading.Event()
    endpoint.handler = lambda request: Reply(str(request.path == "/otra" or gate.wait(20)))
    slow = make_tool(workspace, endpoint.url())
    flood = [run_start(workspace=workspace, tool=slow, arguments="", contact=None, source=Source.API) for _ in range(8)]
    endpoint.wait_for(2)
    assert run(make_tool(other_workspace, endpoint.url("/otra"))).outcome == "success"
    assert len(endpoint.requests) == 3
    gate.set()
    assert [run_wait(record).result for record in flood] == ["True"] * 8
