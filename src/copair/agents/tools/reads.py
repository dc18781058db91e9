"""Tells from a command and its output whether it read anything, and which files."""

import re

from copair.agents.tools.command_rules import words_in
from copair.agents.turn import SANDBOX_DENIAL, Fence, Transcript
from copair.base.folders import exists

_ERROR_LINE = rf"[\w/-]+: .*(?:{SANDBOX_DENIAL}|No such file|not found).*|(?:bwrap|sandbox-exec): .*"
_READS_NOTHING = r"(?:echo|printf|pwd|true)\b[^;&|`(<\n]*"
# `grep` and `diff` exit with 1 when they have read their files.
_EXIT_CODES_OF_A_READ = (0, 1)


def note_command(transcript: Transcript, fence: Fence, command: str, output: str, code: int | None) -> None:
    """Count a command as a read that worked or failed. A pipeline's exit code hides a failure, so its output counts."""
    if re.fullmatch(_READS_NOTHING, command.strip()):
        return
    names = words_in(command)
    lines = [line for line in output.split("\n") if line.strip()]
    errors = [line for line in lines if re.fullmatch(_ERROR_LINE, line)]
    if not errors:
        transcript.note_read(fence, names, failed=code not in _EXIT_CODES_OF_A_READ)
        return
    unread = _names_in(errors)
    read = [name for name in names if name and name not in unread and exists(fence.folder / name)]
    only_errors = len(errors) == len(lines)
    transcript.note_read(fence, read, failed=only_errors or not read)


def note_trial(transcript: Transcript, fence: Fence, command: str, output: str, code: int | None) -> None:
    """Count what a command read on the new side. An experiment that fails is no failure to read."""
    trial = Transcript()
    note_command(trial, fence, command, output, code)
    if trial.good_reads:
        transcript.note_read(fence, trial.opened, failed=False)


def _names_in(errors: list[str]) -> set[str]:
    """Return everything in some error messages that could be a file's name, which may hold spaces."""
    pieces = [piece for line in errors for piece in (*line.split(), *line.split(": "))]
    return {piece.strip(":'\"\u2018\u2019") for piece in pieces}
