"""The tools that a turn is offered, and what each of them does."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from copair.agents.inherited import skills, subagents
from copair.agents.inherited.catalog import GENERAL_PURPOSE, Catalog, listing
from copair.agents.tools import command_rules, files, reads
from copair.agents.turn import SANDBOX_DENIAL, Agent, Fence, Json, Tick, Transcript
from copair.base.errors import Failure, Refused
from copair.base.secrets import mask
from copair.base.text import duration, one_line
from copair.sandbox import backend
from copair.sandbox.output import OutputBuffer
from copair.sandbox.shell import CommandRunner, script

COMMAND_SECONDS = 3600
MAX_COMMAND_BYTES = 120_000  # Linux takes no longer argument
# Past about 45,000, Codex 0.177 cuts a result itself, and Claude Code 2.1.358 replaces it with a file.
MAX_OUTPUT_CHARACTERS = 30_000

_RUN = (
    "Run a bash command in your working folder, and get its output and exit code. This is your only shell. Each call "
    "starts afresh: `cd`, variables and background processes do not last, so start a server and use it in one "
    "command. There is no terminal, and no input. Long output is cut in the middle, and secrets read [masked]."
)
_RUN_LIMITS = {
    "read": "The folder is read-only; only $HOME and $TMPDIR can be written.",
    "write": "It can write the folder, except .git and agent settings, and a private $HOME and $TMPDIR.",
}
_RUN_ON_A_SIDE = (
    "To build or run the code, or to use git, give `side`. The command then runs at the root of a writable copy of the "
    "project, with its installed dependencies and its git history. Each side's copy is yours alone and keeps what you "
    "write there, also in $HOME and $TMPDIR, until this conversation ends. Nothing that you do there reaches the user "
    "or anyone else. Compiled output may be missing, so build before you run."
)
_SIDE_MEANINGS = {
    "new": "`new` for the code as it is in your working folder",
    "old": "`old` for the code before the change",
}
_CHECK = (
    "Run the job's checks exactly as they will be run when your turn ends: in a clean copy of the project, with only "
    "those of your files that can be committed. Returns each one's result and output."
)


class Tool(NamedTuple):
    description: str
    parameters: dict[str, str]
    """Each parameter's description. All are strings, and the first is required."""
    call: Callable[[dict[str, str], Tick], str]
    read_only: bool

    @property
    def required(self) -> list[str]:
        return list(self.parameters)[:1]

    def listing(self, name: str) -> Json:
        """Return the tool as MCP's `tools/list` describes it."""
        properties = {key: {"type": "string", "description": text} for key, text in self.parameters.items()}
        return {
            "name": name,
            "description": self.description,
            "inputSchema": {"type": "object", "properties": properties, "required": self.required},
            "annotations": {"readOnlyHint": self.read_only},
        }


class Toolbox:
    def __init__(
        self, agent: Agent, fence: Fence, transcript: Transcript, *, catalog: Catalog, runner: subagents.SubagentRunner
    ) -> None:
        self.agent = agent
        self.fence = fence
        self.transcript = transcript
        self.catalog = catalog
        self.runner = runner

    def tools(self) -> dict[str, Tool]:
        """Return the tools for this fence by name. An agent that keeps its own set-up gets none."""
        fence = self.fence
        if fence.commands is None or fence.permissions.unrestricted:
            return {}
        # `run` is offered even with no shell: a call to a missing tool would fail unseen, and could not be counted.
        tools = {"run": Tool(self._describe_run(), self._run_parameters(), self._run, read_only=not fence.may_edit)}
        if fence.old_file:
            tools["read_old"] = Tool(files.READ_OLD, files.READ_PARAMETERS, self._read_old, read_only=True)
        if fence.check:
            tools["check"] = Tool(_CHECK, {}, self._check, read_only=False)
        if self.catalog.skills:
            tools["skill"] = Tool(skills.DESCRIPTION, skills.PARAMETERS, self._skill, read_only=True)
        if self.catalog.subagents:
            tools["subagent"] = Tool(subagents.DESCRIPTION, subagents.PARAMETERS, self._subagent, read_only=False)
        if self._why_no_shell and not self.agent.has_file_tools:
            for name, (description, parameters, action) in files.TOOLS.items():
                tools[name] = Tool(description, parameters, self._file_tool(action), read_only=True)
        return tools

    @property
    def _why_no_shell(self) -> str | None:
        if not self.fence.has_shell:
            return "This code may only be read"
        if backend.problem():
            return "This machine has no sandbox"
        return None

    @property
    def _sides(self) -> list[str]:
        """The values that `run` takes for `side`."""
        if self.fence.side_shells is None or self._why_no_shell:
            return []
        return self.fence.side_shells.sides

    def _run_parameters(self) -> dict[str, str]:
        parameters = {"command": "The command."}
        if self._sides:
            meanings = ", or ".join(_SIDE_MEANINGS[side] for side in self._sides)
            parameters["side"] = f"{meanings}. Leave it out to read and search your working folder, which is quicker."
        return parameters

    def _describe_run(self) -> str:
        permissions = self.fence.permissions
        if self._why_no_shell:
            sentences = [f"{self._why_no_shell}, so this tool refuses commands. Use your tools for files."]
        else:
            network = "It has the network." if permissions.network else "It has no network but loopback."
            limits = _RUN_LIMITS["write" if self.fence.may_edit else "read"]
            sentences = [_RUN, limits, network]
        if self._sides:
            sentences.append(_RUN_ON_A_SIDE)
        if permissions.allow:
            named = ", ".join(f"`{command}`" for command in permissions.allow)
            sentences.append(f"On their own, without pipes or redirections, these run with no such limits: {named}.")
        return " ".join(sentences)

    def _run(self, arguments: dict[str, str], tick: Tick) -> str:
        command, side, commands = arguments["command"], arguments.get("side"), self.fence.commands
        assert commands
        # On a side, even a command that the user allowed stays in the sandbox, since it could run the model's files.
        sandboxed = bool(side) or not command_rules.is_allowed(command, self.fence.permissions.allow)
        try:
            self._check_command(command, sandboxed)
            shell = self._shell_of(side, tick) if side else self._adjusted(commands.shell(sandboxed))
        except Refused as refusal:
            self.transcript.refused.append(command)
            if not side:
                self.transcript.note_read(self.fence, [], failed=True)
            return f"The command was not run. {refusal.message}"
        self.transcript.activity = f"running {one_line(mask(command), 200)}"
        output = OutputBuffer(MAX_OUTPUT_CHARACTERS)
        try:
            code = shell.run(script(command), COMMAND_SECONDS, output.add, tick)
        finally:
            remark = commands.after_command()
        self.transcript.activity = "thinking"
        text = output.text()
        if code and re.search(SANDBOX_DENIAL, text):
            self.transcript.refused.append(command)
        if side == "new":
            reads.note_trial(self.transcript, self.fence, command, text, code)
        elif not side:
            reads.note_command(self.transcript, self.fence, command, text, code)
        ending = f"[exit code {code}]"
        if code is None:
            ending = f"[stopped after {duration(COMMAND_SECONDS)}]"
        return "\n".join(filter(None, (text, remark, ending)))

    def _adjusted(self, shell: CommandRunner) -> CommandRunner:
        """Return a shell that can read the skills' folders, and that holds a read-only subagent to reading."""
        if shell.policy is None:
            return shell
        readable = [*shell.policy.readable, *self.catalog.readable]
        if self.fence.is_read_only:
            readable.append(self.fence.folder)  # of two rules for one path, the stricter wins
        policy = replace(shell.policy, readable=readable, hidden=[*shell.policy.hidden, *self.catalog.hidden])
        return replace(shell, policy=policy)

    def _shell_of(self, side: str, tick: Tick) -> CommandRunner:
        if self.fence.side_shells is None:
            raise Refused("This job does not let you run the code on a side. Leave `side` out.")
        if side not in self._sides:
            raise Refused(f"`side` takes {' or '.join(self._sides)}.")
        self.transcript.activity = f"preparing a workspace of the {side} side"
        try:
            return self.fence.side_shells.shell(side, tick)
        except (Failure, OSError) as error:
            raise Refused(f"No workspace could be made: {one_line(mask(str(error)), 300)}") from error

    def _check_command(self, command: str, sandboxed: bool) -> None:
        """Refuse a command that cannot be run, that the user denies, or that needs a sandbox where there is none."""
        if not self.fence.has_shell:
            raise Refused(f"{self._why_no_shell}. Use your tools for files.")
        if "\0" in command or len(command.encode()) > MAX_COMMAND_BYTES:
            raise Refused(f"A command is text of at most {MAX_COMMAND_BYTES:,} bytes. Write a large file in several.")
        if rule := command_rules.denying_rule(command, self.agent.denied_commands()):
            raise Refused(f"The user's own settings deny `{rule}`. Do not look for a way around that.")
        if sandboxed and (problem := backend.problem()):
            raise Refused(problem)

    def _check(self, _: dict[str, str], tick: Tick) -> str:
        assert self.fence.check
        self.transcript.activity = "running the checks"
        report = self.fence.check(tick)
        self.transcript.activity = "thinking"
        return _clipped(report)

    def _skill(self, arguments: dict[str, str], _: Tick) -> str:
        skill = self.catalog.skills.get(arguments["name"])
        if skill is None:
            return _clipped(mask(f"The skills are:\n{listing(self.catalog.skills)}"))
        return _clipped(skills.loaded(skill))

    def _subagent(self, arguments: dict[str, str], tick: Tick) -> str:
        subagent = self.catalog.subagents.get(arguments.get("name") or GENERAL_PURPOSE.name)
        if subagent is None:
            return _clipped(mask(f"The subagents are:\n{listing(self.catalog.subagents)}"))
        return _clipped(self.runner.answer(subagent, arguments["task"], tick))

    def _read_old(self, arguments: dict[str, str], _: Tick) -> str:
        try:
            return _clipped(files.read_old(self.fence, arguments))
        except Failure as failure:
            return f"That failed: {failure}"

    def _file_tool(self, action: files.Action) -> Callable[[dict[str, str], Tick], str]:
        def call(arguments: dict[str, str], _: Tick) -> str:
            try:
                text = action(self.fence, arguments)
            except (Refused, OSError, ValueError) as error:
                self.transcript.note_read(self.fence, [], failed=True)
                return f"That failed: {error}"
            self.transcript.note_read(self.fence, [arguments.get("path", ".")], failed=False)
            return _clipped(mask(text))

        return call


def _clipped(text: str) -> str:
    output = OutputBuffer(MAX_OUTPUT_CHARACTERS)
    for line in text.split("\n"):
        output.add(line)
    return output.text()
