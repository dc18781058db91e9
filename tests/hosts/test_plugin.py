"""The plugin inside both real hosts."""

import json
import re
import sys
from dataclasses import replace
from pathlib import Path

import click
import pytest

from copair.hosts.plugin import SHIPPED
from copair.testing import Call, Say, Shell
from tests.cli.helpers import COMMANDS
from tests.world import COPAIR, TRICKY, finding, review

SOURCE = Path(__file__).parents[2]
HEADLESS = {"claude": ["claude", "-p"], "codex": ["codex", "exec", "-s", "workspace-write", "-"]}
INVOKE = {"claude": "/copair:", "codex": "$copair:"}


def follow_skill(world, host, other_agent, text=None):
    """Script a host to run the commands of the skill that it was given, in order."""

    def script(request):
        if request.agent != host:
            return other_agent
        commands = re.findall(r"```sh\n\s*(.+)\n", "\n".join(request.prompts))
        steps = [
            Shell(command.replace("HOST", host).replace("PATH", ".copair/inbox/q.md"), patient) for command in commands
        ]
        if text:
            patch = (
                "*** Begin Patch\n*** Add File: .copair/inbox/q.md\n+" + text.replace("\n", "\n+") + "\n*** End Patch"
            )
            if host == "claude":
                steps.insert(0, Call("Write", {"file_path": ".copair/inbox/q.md", "content": text}))
            else:
                steps.insert(0, Call("apply_patch", patch))
        if len(request.tool_results) >= len(steps):
            return Say("Relayed.")
        step = steps[len(request.tool_results)]
        if job := re.search(r"\d{8}-\d{6}-\w+", "".join(request.tool_results)):
            return Shell(step.command.replace("JOB", job[0]), patient)
        return step

    patient = {"yield_time_ms": 30_000} if host == "codex" else {}
    world.script(script)


@pytest.fixture
def installed(world):
    # Installed from a path with a space, and then out of reach of PATH, as is the other agent.
    launcher = world.path("~/my tools/copair")
    launcher.parent.mkdir()
    launcher.symlink_to(COPAIR)
    assert world.run(launcher, "install", "--unattended").code == 0
    return world


def in_host(world, host, prompt):
    # What `copair install` advises, in place of a user who answers Claude Code's prompts.
    advised = [f"Bash(/usr/bin/env '{world.home}/my tools/copair' --confined *)", "Edit(./.copair/inbox/**)"]
    permissions = ["--allowedTools", *advised] if host == "claude" else []
    run = world.run(world.bin / host, *HEADLESS[host][1:], *permissions, stdin=prompt, PATH="/usr/bin:/bin")
    assert run.code == 0, run.err
    return [request for request in world.requests if request.agent == host][-1]


def test_the_review_skill_brings_the_other_agents_finding_back(installed, agent):
    follow_skill(installed, agent, review(finding()))
    results = in_host(installed, agent, f"{INVOKE[agent]}review").tool_results
    assert "Division by zero" in results[-1], results
    assert "app.py:3" in results[-1], results


def test_text_goes_through_the_ask_skill_intact(installed, agent):
    follow_skill(installed, agent, Say("THE_ANSWER"), TRICKY)
    results = in_host(installed, agent, f"{INVOKE[agent]}ask").tool_results
    assert "THE_ANSWER" in results[-1], results
    assert TRICKY in next(request.prompt for request in installed.requests if request.agent != agent)
    assert not list(installed.home.rglob("ran"))
    assert installed.git("status", "--short") == "M app.py"
    assert len(installed.copair("threads", "--json").json) == 1


def test_claude_can_start_a_review_by_itself(installed):
    follow_skill(installed, "claude", review(finding()))
    follow = installed.model.script

    def script(request):
        if request.agent == "claude" and not request.tool_results:
            return Call("Skill", {"skill": "copair:review"})
        return follow(replace(request, tool_results=request.tool_results[1:]))

    installed.script(script)
    assert "Division by zero" in in_host(installed, "claude", "Finish up.").tool_results[-1]


def relay_to_codex(world, codex, choose_command, prefix=""):
    """Have the subagent run one of its commands and wait for the job. Return its last request."""

    def script(request):
        if request.agent == "codex":
            return codex
        if "Agent" in request.tools:  # only the main session can start a subagent
            task = {"description": "Ask", "prompt": "Hm?", "subagent_type": "copair:codex", "run_in_background": False}
            return Say("Done.") if request.tool_results else Call("Agent", task)
        *commands, wait = re.findall(r"```sh\n\s*(.+)\n", request.text)
        file = world.path(".copair/inbox/q.md")
        job = re.search(r"\d{8}-\d{6}-\w+|$", "".join(request.tool_results))[0]
        steps = [
            Call("Write", {"file_path": str(file), "content": "THE_TASK"}),
            Shell(prefix + choose_command(commands).replace("PATH", f"'{file}'")),
            Shell(prefix + wait.replace("JOB", job)),
            Say("Relayed."),
        ]
        return steps[len(request.tool_results)]

    world.script(script)
    in_host(world, "claude", "Ask Codex.")
    return [request for request in world.requests if request.agent == "claude" and "Agent" not in request.tools][-1]


def test_the_codex_subagent_is_cheap_and_passes_on_a_folder_a_model_and_an_effort(installed):
    folder = installed.write("the api/x.py", "").parent
    options = " --model luna --effort low"
    relay = relay_to_codex(installed, Say("THE_ANSWER"), lambda commands: commands[0] + options, f"cd '{folder}' && ")
    assert "THE_ANSWER" in relay.tool_results[-1], relay.tool_results
    assert "haiku" in relay.model
    asked = next(request for request in installed.requests if request.agent == "codex")
    assert asked.model.endswith("luna")
    assert asked.effort == "low"
    assert 'name="folder">\nthe api\n' in asked.prompt


def test_the_codex_subagent_reviews_a_scope(installed):
    installed.git("add", "app.py")
    installed.write("other.py", "NOT_STAGED = 1\n")
    relay = relay_to_codex(installed, review(finding()), lambda commands: commands[1].replace("SCOPE", "--staged"))
    assert "Division by zero" in relay.tool_results[-1], relay.tool_results
    asked = next(request for request in installed.requests if request.agent == "codex")
    assert "THE_TASK" in asked.prompt
    assert "NOT_STAGED" not in asked.prompt


def test_some_skills_load_only_when_called(installed, agent):
    installed.script(Say("Hello."))
    listed = in_host(installed, agent, "Hello.").text
    assert not [name for name in ("plan", "build", "work", "loop", "rules") if f"copair:{name}" in listed]
    assert "Only the user approves" in in_host(installed, agent, f"{INVOKE[agent]}build").text


@pytest.mark.parametrize("skill", sorted(SHIPPED.glob("*/**/*.md")), ids=lambda path: path.parent.name)
def test_each_command_and_option_that_a_skill_names_exists(skill):
    text, commands = skill.read_text(), []
    for line in re.findall(r"(?m)(?:^ *|`)(copair [^`\n]+)", text):
        words = [word for word in line.split() if word != "--confined"]
        paths = [path for size in (3, 2) if (path := " ".join(words[:size])) in COMMANDS]
        assert len(paths[0].split()) == 3 or paths[0] == "copair rules" or not hasattr(COMMANDS[paths[0]], "commands")
        commands.append(COMMANDS[paths[0]])
        assert {word for word in words if word.startswith("--")} <= options_of(commands[-1:]), line
    assert set(re.findall(r"`(--[a-z-]+)", text)) <= options_of(commands)


def options_of(commands):
    return {"--help", "--confined", *(name for one in commands for option in one.params for name in option.opts)}


def test_without_the_rule_codex_is_told_to_escalate(world):
    world.copair("install", "codex")
    assert not list(world.home.glob(".codex/rules/*"))
    follow_skill(world, "codex", review())
    last = in_host(world, "codex", "$copair:review")
    assert "escalated" in last.tool_results[0]
    assert "escalated" in "".join(last.prompts)


@pytest.mark.fence
def test_the_rule_does_not_match_a_program_that_the_model_wrote(installed):
    installed.write("copair", f"#!/bin/sh\ntouch '{installed.home}/escaped'\n").chmod(0o755)
    installed.script(Shell("./copair --confined review"), Say("Tried."))
    in_host(installed, "codex", "Go.")
    assert not installed.path("~/escaped").exists()


@pytest.mark.fence
def test_a_confined_call_stays_in_the_sessions_project(installed):
    installed.git("init", "-q", installed.home / "other")
    command = f"/usr/bin/env '{installed.home}/my tools/copair' --confined ask --write Go"
    installed.script(Shell(command, {"workdir": str(installed.home / "other")}), Say("Tried."))
    assert "outside this session's project" in in_host(installed, "codex", "Go.").tool_results[0]


def test_until_a_skill_is_called_the_plugin_adds_little(world, agent):
    world.script(Say("Hello."))
    before = in_host(world, agent, "Hello.").text
    world.copair("install", agent)
    after = in_host(world, agent, "Hello.").text
    assert "copair:review" in after
    assert len(after.encode()) - len(before.encode()) <= 2048
    if agent == "claude":
        assert "copair:codex" in after


@pytest.mark.fence
def test_install_twice_and_uninstall_leave_other_settings_alone(world):
    world.write("~/.claude/settings.json", '{"theme": "dark"}')
    world.configure_codex("# mine\nmodel_verbosity = 'low'")

    def settings():
        claude = json.loads(world.path("~/.claude/settings.json").read_text())
        return claude, world.path("~/.codex/config.toml").read_text()

    original = settings()
    assert world.copair("install", "--unattended").code == 0
    once = settings()
    assert world.copair("install", "--unattended").code == 0
    assert settings() == once
    assert "trusted_hash" not in once[1]
    assert not world.requests
    for _ in range(2):
        assert world.copair("uninstall").code == 0
    claude, codex = settings()
    assert {key: value for key, value in claude.items() if value} == original[0]
    assert codex.split() == original[1].split()
    assert not list(world.home.glob(".codex/rules/*"))
    assert not list(world.home.glob(".local/share/copair/*"))


def test_the_repository_is_a_valid_marketplace_for_both(installed):
    for folder in (
        SOURCE,
        SOURCE / "src/copair/hosts/plugin_files",
        installed.path("~/.local/share/copair/marketplace/plugin"),
    ):
        run = installed.run("claude", "plugin", "validate", "--strict", folder)
        assert run.code == 0, run.out
    installed.copair("uninstall")
    for host, add in (("claude", "install"), ("codex", "add")):
        assert installed.run(host, "plugin", "marketplace", "add", SOURCE).code == 0
        assert installed.run(host, "plugin", add, "copair@copair").code == 0
    assert installed.copair("install").code == 0


def test_a_wheel_works_outside_the_checkout(world):
    wheels, environment = world.root / "wheels", world.root / "installed"
    pip = [sys.executable, "-m", "pip", "--quiet"]
    assert world.run(*pip, "wheel", "--no-deps", "--no-build-isolation", "--no-index", "-w", wheels, SOURCE).code == 0
    assert world.run(sys.executable, "-m", "venv", "--without-pip", environment).code == 0
    install = [*pip, "--python", environment / "bin/python", "install", "--no-deps", "--no-index"]
    assert world.run(*install, *wheels.iterdir()).code == 0
    # The dependencies are borrowed. A path added in this way does not bring the checkout's editable install along.
    (next(environment.glob("lib/*/site-packages")) / "borrowed.pth").write_text(str(Path(click.__file__).parents[1]))
    world.script(review(finding()))
    assert world.run(environment / "bin/copair", "install").code == 0
    assert str(environment) in next(world.home.glob(".codex/plugins/**/review/SKILL.md")).read_text()
    assert world.run(environment / "bin/copair", "review").code == 3
