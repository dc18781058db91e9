"""Recognises a script that says nothing about how the code behaves, so that it proves nothing."""

import posixpath
import re
from collections.abc import Collection

from copair.agents.tools.command_rules import programs_in
from copair.workflows.review.change.source_files import is_source_file
from copair.workflows.review.findings import ScriptRun

# With these alone a script can look at the source, and cannot run it.
_TEXT_TOOLS = frozenset(
    """[ [[ : awk cat cd cmp cut diff done echo egrep exit false fgrep fi find for git grep head ls md5sum printf rg
    sed set sha1sum sha256sum shasum sort stat tail test tr true uniq wc""".split()  # noqa: SIM905
)
# The patterns are not compiled here, since a review without scripts needs none of them.
_TEXT_TOOL_RUNS_A_FILE = r"\b(?:awk|sed)(?: +-\w+)* +-[nE]*f\b|\bgit +check-(?:ignore|attr)\b"
_READS_A_FILE = r"""
    (?<!exec\()(?<!eval\()(?<!compile\()
    \b(?:open|readFileSync|ReadFile|read_to_string|File\.read) \(\s* \\?['"] {path} \\?['"]
    | \bPath\(\s* \\?['"] {path} \\?['"] \)\.read_
    | \b(?:[ef]?grep|rg) (?:\ +-[\w-]+)* \ +(?:'[^']*'|"[^"]*"|[^\s'"|;&-][^\s|;&]*) \ +['"]? {path} (?![\w./-])
"""
# Uncommitted work makes the new side's checkout dirty, whatever the script did before it asks.
_ASKS_IF_DIRTY = r"\bgit +(?:diff|status)\b[^\n;&|]* --(?:quiet|exit-code|porcelain)\b"
_MAKES_ITS_OWN_STATE = r"\bgit\b[^\n;&|]* (?:init|clone|add|commit)\b"
_SHELL_CANNOT_RUN_IT = (126, 127)
_NOTHING_RAN = r"""
    command\ not\ found | :\ not\ found$ | syntax\ error\ near\ unexpected | unexpected\ EOF\ while\ looking
    | ^(?:ModuleNotFound|Import|Syntax|Indentation)Error\b | ^E\ +(?:ModuleNotFound|Import)Error\b | No\ module\ named
    | can't\ open\ file | ERROR:\ (?:file\ or\ directory\ )?not\ found | ^no\ tests\ ran
    | module\ \S+\ has\ no\ attribute | errors?\ during\ collection | \[(?:attr-defined|import-not-found|call-arg)\]
    | is\ not\ a\ (?:function|constructor) | Failed\ to\ (?:resolve\ import|load\ url) | uninitialized\ constant
    | Cannot\ find\ (?:module|package) | ERR_MODULE_NOT_FOUND | ERR_REQUIRE_ESM | does\ not\ provide\ an\ export\ named
    | Missing\ script: | No\ rule\ to\ make\ target | cannot\ load\ such\ file | Can't\ locate\ \S+\ in\ @INC
    | :\d+(?::\d+)?:\ (?:fatal\ )?error: | undefined\ reference\ to | Undefined\ symbols | error\ TS\d+
    | ^error\[E\d+\] | could\ not\ compile | \[(?:build|setup)\ failed\] | \.go:\d+:\d+:\ undefined
    | CMake\ Error | COMPILATION\ ERROR | Compilation\ (?:failed|error) | error\ CS\d+
    | Could\ not\ find\ or\ load\ main\ class | \bcd:\ .*:\ No\ such\ file\ or\ directory
"""


def only_reads_source(script: str, changed: Collection[str]) -> bool:
    """Tell whether a script looks at the text of the change, which differs between the sides whatever it does."""
    programs = set(programs_in(script))
    if programs <= _TEXT_TOOLS and not re.search(_TEXT_TOOL_RUNS_A_FILE, script):
        names_a_file = any(posixpath.basename(path) in script for path in changed)
        return names_a_file or not programs.isdisjoint({"git", "grep", "rg", "find"})
    if "inspect.getsource" in script:
        return True
    if re.search(_ASKS_IF_DIRTY, script) and not re.search(_MAKES_ITS_OWN_STATE, script):
        return True
    named = [r"(?:\./)?" + re.escape(path) for path in changed if path in script and is_source_file(path)]
    return any(re.search(_READS_A_FILE.format(path=path), script, re.VERBOSE) for path in named)


def missed_the_code(run: ScriptRun) -> bool:
    """Tell whether a run failed for want of a command, an import or a build."""
    if run.exit_code in (0, None):
        return False
    return run.exit_code in _SHELL_CANNOT_RUN_IT or bool(re.search(_NOTHING_RAN, run.output, re.MULTILINE | re.VERBOSE))
