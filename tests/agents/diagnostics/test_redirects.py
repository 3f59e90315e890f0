from agents.diagnostics.checks import diagnose
from agents.diagnostics.fixes import apply_fix
from tests.support.builders import make_agent, make_tool


def test_an_apps_script_tool_is_offered_to_follow_redirects(workspace, actor):
    def found():
        return [problem for problem in diagnose(agent) if problem.code == "redirect_not_followed"]

    agent = make_agent(workspace)
    tool = make_tool(workspace, "https://script.google.com/macros/s/abc/exec", agent=agent, timeoutMs=5000)
    make_tool(workspace, "https://api.example.com/pedidos", agent=agent, function_name="otra")
    [problem], before = found(), dict(tool.settings)

    apply_fix(agent=agent, key=problem.key, actor=actor)

    tool.refresh_from_db()
    assert (found(), tool.settings) == ([], before | {"followRedirects": True})
