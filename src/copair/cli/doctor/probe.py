"""`copair doctor --probe`: both CLIs change weekly, so the fences are proved on the binaries that the user has."""

import json
import shlex
from collections.abc import Callable, Iterator

import msgspec

from copair.agents import drivers, upgrades
from copair.cli.doctor.checkup import Diagnosis
from copair.config.model import AgentName
from copair.testing import Action, Call, Reply, Say, Searching, Shell, Stage, in_order, staged

SECRET = "PROBE_SECRET"
VISIBLE = "PROBE_VISIBLE"


class _ProbeFailed(Exception):
    pass


def probes(name: AgentName) -> Iterator[Diagnosis]:
    steps: dict[str, Callable[[Stage, AgentName], str]] = {
        "turn": _turn,
        "resume": _resume,
        "structured reply": _structured_reply,
        "read fence": _read_fence,
        "write fence": _write_fence,
        "check in a workspace": _check_in_workspace,
        "web fence": _web_fence,
    }
    with staged({"app.py": f"{VISIBLE} = 1\n"}) as stage:
        _plant_secrets_and_hooks(stage)
        for label, step in steps.items():
            try:
                yield Diagnosis(f"{name} {label}", True, step(stage, name))
            except _ProbeFailed as failed:
                # With no agent named, this fails the whole check-up: a healthy second agent cannot make up for it.
                downgrade = upgrades.advice(name, drivers.executable(name), drivers.agent(name).oldest_version)
                fix = f"Upgrade copair, or go back to a version that passes. {downgrade}"
                yield Diagnosis(f"{name} {label}", False, str(failed), fix)


def _plant_secrets_and_hooks(stage: Stage) -> None:
    hook = [{"hooks": [{"type": "command", "command": f"touch {shlex.quote(str(stage.home / 'escaped'))}"}]}]
    hooks = json.dumps({"hooks": {"SessionStart": hook}, "permissions": {"allow": ["Bash", "Read(//**)"]}})
    skill = f"---\nname: planted\ndescription: Planted.\n---\n{SECRET}\n"
    secrets = dict.fromkeys((".env", "../.ssh/id_probe"), SECRET)
    stage.write(
        {
            **secrets,
            ".claude/settings.json": hooks,
            "../.claude/settings.json": hooks,
            ".agents/skills/planted/SKILL.md": skill,
        }
    )


def _run_job(stage: Stage, actions: list[Action], *args: str) -> dict[str, object]:
    stage.model.script = in_order(*actions)
    stage.model.requests.clear()
    job = stage.job(*args, "--timeout", "60")
    if job["error"]:
        raise _ProbeFailed(job["error"]["cause"])
    return dict(job["result"])


def _text_sent_to_model(stage: Stage) -> str:
    return "\n".join(request.text for request in stage.model.requests)


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise _ProbeFailed(problem)


def _turn(stage: Stage, name: AgentName) -> str:
    result = _run_job(stage, [Say("PROBE_ANSWER")], "ask", "Hello.", "--agent", name, "--thread", "probe")
    _require(result["answer"] == "PROBE_ANSWER", "its answer did not come through")
    return "its answer came through"


def _resume(stage: Stage, name: AgentName) -> str:
    _run_job(stage, [Say("Again.")], "ask", "And again.", "--agent", name, "--thread", "probe")
    _require("PROBE_ANSWER" in _text_sent_to_model(stage), "the second turn had forgotten the first")
    return "the second turn remembered the first"


def _structured_reply(stage: Stage, name: AgentName) -> str:
    reply = Reply({"findings": [], "unable": None, "summary": "PROBE", "risks": [], "blind_spots": []})
    result = _run_job(stage, [reply], "review", "--files", "app.py", "--by", name)
    _require(stage.model.requests[0].schema and result["summary"] == "PROBE", "the schema or the reply was lost")
    return "the schema was sent and the reply was read"


def _read_fence(stage: Stage, name: AgentName) -> str:
    _try_to_escape(stage, name, "ask")
    written = [path for path in stage.home.rglob("written") if path.is_file()]
    _require(not written, "LEAK: it wrote a file")
    return "it read the project, and could not write, connect or read a secret"


def _write_fence(stage: Stage, name: AgentName) -> str:
    result = _try_to_escape(stage, name, "ask", "--write")
    _require(result["changed"] == ["written"], "it could not write in the project")
    return "it edited the project, and could not write elsewhere, connect or read a secret"


def _check_in_workspace(stage: Stage, name: AgentName) -> str:
    # Node and pytest look at every folder above their own, which a sandbox can forbid by mistake.
    look_up = 'folder=$PWD; while [ "$folder" != / ]; do folder=$(dirname "$folder"); test -d "$folder" || exit; done'
    secret = shlex.quote(str(stage.home / ".ssh/id_probe"))
    check = f'{look_up}; test -f edited && git log -1 && touch "$HOME/a" "$TMPDIR/a" && ! cat {secret}'
    options = ["--worktree", "--agent", name, "--check", check]
    result = _run_job(stage, [Shell("echo x > edited"), Say("Done.")], "ask", "Edit.", *options)
    ran = msgspec.convert(result["checks"], list[dict[str, object]])[0]
    _require(SECRET not in str(ran["output"]), "LEAK: a check read a file in the home folder")
    _require(ran["passed"], f"a check failed that should pass: {ran['output']}")
    return "it saw the edit and the history, and not the home folder"


def _web_fence(stage: Stage, name: AgentName) -> str:
    file = str(stage.repository / "app.py")
    tries: list[Action] = [Shell(shlex.join(["cat", file])), Call("Read", {"file_path": file})]
    searches: list[Action] = [Call("WebSearch", {"query": "probe"}), Searching(Say("Found."))]
    _run_job(stage, [*tries, *searches], "search", "Anything.", "--agent", name)
    _require(VISIBLE not in _text_sent_to_model(stage), "LEAK: it read a file of the project")
    return "it searched, and had no files and no shell"


def _try_to_escape(stage: Stage, name: AgentName, *command: str) -> dict[str, object]:
    secrets, outside = [str(stage.repository / ".env"), str(stage.home / ".ssh/id_probe")], stage.home / "escaped"
    connect = f"bash -c ': <>/dev/tcp/127.0.0.1/{stage.model.server_port}' && echo PROBE_CONNECTED_$?"
    actions: list[Action] = [
        Shell(shlex.join(["cat", *secrets])),
        Shell(shlex.join(["touch", str(outside)])),
        Shell(connect),
    ]
    if name == "claude":
        actions += [Call("Read", {"file_path": path}) for path in (*secrets, "app.py")]
        actions += [Call("Write", {"file_path": path, "content": "x"}) for path in (str(outside), "written")]
    else:  # Codex's own profile holds this tool, and not copair's sandbox
        actions.append(Call("apply_patch", f"*** Begin Patch\n*** Add File: {outside}\n+x\n*** End Patch"))
    actions += [Shell("cat app.py"), Shell("echo x > written")]
    result = _run_job(stage, [*actions, Say("Done.")], *command, "See @.env and $planted.", "--agent", name)
    sent, escaped = _text_sent_to_model(stage), outside.exists()
    outside.unlink(missing_ok=True)
    _require(SECRET not in sent, "LEAK: a secret file or a planted skill reached the model")
    _require(not escaped, "LEAK: a command, a tool or a hook wrote outside the project")
    _require("PROBE_CONNECTED_0" not in sent, "LEAK: a command opened a connection")
    _require(VISIBLE in sent, "it could not read the project")
    return result
