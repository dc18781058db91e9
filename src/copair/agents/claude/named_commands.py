"""A PreToolUse hook that lets through only the commands that the user named.

Its argument is JSON: the commands that must match `exactly`, and those that may be followed by `arguments`.
"""

import json
import re
import sys


def is_named(command: str, exactly: list[str], arguments: list[str]) -> bool:
    # Outside single quotes, these could start another command or redirect this one.
    unquoted = re.sub(r"""\\.|'[^']*'|"[^"$`\\]*\"""", "", command)
    simple = not re.search(r"""[;&|<>`$()\n'"]""", unquoted)
    return command in exactly or (simple and any(f"{command} ".startswith(f"{start} ") for start in arguments))


if __name__ == "__main__":
    named = json.loads(sys.argv[1])
    if not is_named(json.load(sys.stdin)["tool_input"]["command"].strip(), **named):
        print(f"Permission denied: there is no sandbox, so only these commands can run: {named}", file=sys.stderr)
        sys.exit(1)
    print(json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}))
