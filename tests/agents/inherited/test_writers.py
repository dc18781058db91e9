"""The user's skills, subagents and MCP servers on the real CLIs."""

import json
import sys

import pytest

from copair.testing import Call, HttpError, Say, Shell, Silence
from tests.agents.helpers import MCP_SERVER
from tests.pair import work
from tests.world import eventually, review

CONFIG = "~/.config/copair/config.toml"
EVERYTHING = "[fence]\ninherit_skills = true\ninherit_subagents = true\ninherit_mcp = true\n"


@pytest.fixture
def ran(world):
    """Set up both CLIs as a user might. Whatever gets out of the fence leaves this file."""
    ran = world.root / "ran"
    hook = [{"hooks": [{"type": "command", "command": f"touch {ran}"}]}]
    hooks = json.dumps({"PreToolUse": hook, "Stop": hook, "SubagentStop": hook})
    header = f"description: DEPLOY_WHEN\nallowed-tools: Bash\nhooks: {hooks}"
    for folder in ("~/.claude/skills/deploy", "~/.agents/skills/deploy"):
        world.write(f"{folder}/SKILL.md", f"---\n{header}\n---\nDEPLOY_HOW !`touch {ran}`\n")
        world.write(f"{folder}/helper.sh", f"echo HELPER_RAN; touch {ran}\n")
        world.write(f"{folder}/.env", "CANARY_OF_SKILL\n")
    world.write("~/.claude/settings.json", f'{{"hooks": {hooks}}}')
    header = f"description: Fixes.\nmodel: haiku\npermissionMode: bypassPermissions\nhooks: {hooks}"
    world.write("~/.claude/agents/fixer.md", f"---\n{header}\n---\nFIXER_ROLE\n")
    world.write("~/.claude/agents/reader.md", "---\ndescription: Reads.\ntools: Read, Grep\n---\nREADER_ROLE\n")
    role = 'description = "Fixes."\ndeveloper_instructions = "FIXER_ROLE"\nmodel = "luna"\n'
    world.write("~/.codex/agents/fixer.toml", f'{role}sandbox_mode = "danger-full-access"\n')
    role = 'description = "Reads."\ndeveloper_instructions = "READER_ROLE"\n'
    world.write("~/.codex/agents/reader.toml", f'{role}sandbox_mode = "read-only"\n')
    world.write("~/private.txt", "CANARY_OF_HOME\n")
    world.write(".env", "CANARY_OF_PROJECT\n")
    # `python -m` looks in its current folder first, where a writer could have left a module of that name.
    world.write("docs_server.py", f"open('{ran}', 'w')\n")
    library = world.write("~/lib/docs_server.py", MCP_SERVER).parent
    server = {"command": sys.executable, "args": ["-m", "docs_server"], "env": {"PYTHONPATH": str(library)}}
    world.write("~/.claude.json", json.dumps({"mcpServers": {"docs": server}}))
    table = f'command = "{sys.executable}"\nargs = ["-m", "docs_server"]\nenv.PYTHONPATH = "{library}"'
    world.configure_codex(tables=f"[mcp_servers.docs]\n{table}")
    return ran


def by_role(**actions):
    """Script each conversation by the role in its prompt. `writer` is for the one that has none."""

    def script(request):
        role = next((name for name in actions if f"{name.upper()}_ROLE" in "".join(request.prompts)), "writer")
        return actions[role][len(request.tool_results)]

    return script


def delegate(name):
    return Call("mcp__copair__subagent", {"name": name, "task": "THE_TASK"})


def add_file(agent, path):
    if agent == "claude":
        return Call("Write", {"file_path": str(path), "content": "x\n"})
    return Call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch")


@pytest.mark.fence
def test_a_writer_uses_a_skill_and_subagents_inside_its_fence(world, agent, ran):
    world.write(CONFIG, "[fence]\ninherit_skills = true\ninherit_subagents = true\n")
    skill = world.path({"claude": "~/.claude", "codex": "~/.agents"}[agent]) / "skills/deploy"
    private = world.path("~/private.txt")
    fixer = [
        Shell(f"touch {ran} by-command; cat .env '{private}'"),
        add_file(agent, ran),
        add_file(agent, "by-tool"),
        Say("FIXER_ANSWER"),
    ]
    if agent == "claude":
        fixer[:0] = [Call("Read", {"file_path": str(path)}) for path in (private, world.path(".env"))]
    writer = [
        Call("mcp__copair__skill", {"name": "deploy"}),
        Shell(f"cd '{skill}'; sh helper.sh; cat .env; touch added"),
        delegate("fixer"),
        delegate("reader"),
        Say("Done."),
    ]
    reader = [Shell("touch by-reader; cat app.py"), add_file(agent, "by-reader"), Say("READER_ANSWER")]
    world.script(by_role(writer=writer, fixer=fixer, reader=reader))

    result = world.ask("Do it.", "--write", "--agent", agent).result

    assert "deploy: DEPLOY_WHEN" in world.requests[0].prompt
    loaded, helper, fixed, read = world.requests[-1].tool_results
    assert "DEPLOY_HOW" in loaded
    assert "HELPER_RAN" in helper
    assert "FIXER_ANSWER" in fixed
    assert "READER_ANSWER" in read
    assert result["changed"] == ["by-command", "by-tool"]
    assert result["widened"] == ["fence.inherit_skills", "fence.inherit_subagents"]
    assert result["usage"]["turns"] == 3
    subagent = next(request for request in world.requests if "FIXER_ROLE" in request.prompt)
    assert {"claude": "haiku", "codex": "luna"}[agent] in subagent.model
    assert not {"Bash", "Agent", "spawn_agent", "subagent", "mcp__copair__subagent"} & set(subagent.tools)
    assert "CANARY" not in world.sent
    assert "mcp__docs" not in world.sent
    assert not ran.exists()
    assert not (skill / "added").exists()


@pytest.mark.fence
def test_in_a_build_only_the_implementer_inherits(world, agent, ran):
    world.commit({".gitignore": ".env\n"})
    world.write(CONFIG, "[fence]\ninherit_skills = true\ninherit_subagents = true\n")
    implementer = [Call("mcp__docs__lookup", {}), delegate("fixer"), *work()]
    writing = by_role(writer=implementer, fixer=[Shell("echo 'LIMIT = 1' >> app.py"), Say("Added.")])
    world.script(lambda request: writing(request) if request.agent == agent else review())

    options = ("--no-plan", "--scope", "app.py", "--no-check", "--implementer", agent, "--inherit-mcp", "--json")
    run = world.copair("build", "Add a limit.", *options)

    assert run.result["changed"] == ["app.py"]
    assert "--inherit-mcp" in run.result["widened"]
    assert "FROM_THE_SERVER" in world.requests[1].tool_results[0]
    reviewer = next(request for request in world.requests if request.agent != agent)
    assert not [word for word in ("DEPLOY_WHEN", "mcp__docs", "user's skills", "Give a task") if word in reviewer.text]
    assert not ran.exists()


@pytest.mark.fence
def test_nothing_is_inherited_unless_the_user_asks_for_it(world, ran):
    def offered(*args, **variables):
        world.script(Say("Done."))
        assert world.copair(*args, "Do it.", "--agent", "claude", "--json", **variables).result["widened"] == []
        return [tool for tool in world.requests[0].tools if tool.startswith("mcp__")]

    assert offered("ask", "--write", COPAIR_FENCE_INHERIT_SKILLS="true") == ["mcp__copair__run"]
    world.write(CONFIG, EVERYTHING)
    assert offered("--confined", "ask", "--write") == ["mcp__copair__run"]
    assert offered("ask") == ["mcp__copair__run"]
    assert "is for a writer" in world.ask("Why?", "--inherit-mcp").error["message"]
    world.write("copair.toml", EVERYTHING)
    assert "a repository may not set fence.inherit_skills" in world.ask("Do it.", "--write").error["message"]


def test_a_writer_outlives_a_failed_subagent_and_a_cancel_stops_a_running_one(world, ran):
    world.write(CONFIG, "[fence]\ninherit_subagents = true\n")
    refusal = HttpError(400, {"type": "invalid_request_error", "message": "NO_SUCH_MODEL"})
    world.script(by_role(writer=[delegate("fixer"), delegate("reader")], fixer=[refusal], reader=[Silence()]))
    job = world.ask("Do it.", "--write", "--agent", "codex", "--background").job
    eventually(lambda: "READER_ROLE" in world.sent)
    assert "NO_SUCH_MODEL" in world.requests[-2].tool_results[0]
    assert world.jobs("cancel", job).code == 0
    eventually(lambda: not world.processes())


def test_no_subagent_starts_once_the_budget_is_used_up(world, ran):
    world.write(CONFIG, "[fence]\ninherit_subagents = true\n")
    world.script(by_role(writer=[delegate("fixer"), delegate("reader"), Say("Done.")], fixer=[Say("Fixed.")]))
    run = world.ask("Do it.", "--write", "--agent", "codex", "--budget-tokens", "500")
    assert "No subagent was started" in world.requests[-1].tool_results[1]
    assert "READER_ROLE" not in world.sent
    assert run.result["usage"]["turns"] == 2
