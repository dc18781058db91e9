"""Matches a model's command against the user's rules: what --allow lets out of the sandbox, and what they deny."""

import os
import re

_MAX_WORDS = 200
# Outside quotes, these end one command and may begin another.
_SEPARATOR = r"[;&|()`{}\n]"
_TOKEN = rf"""(?P<word>(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?!{_SEPARATOR})[^\s'"<>])+)|(?P<separator>{_SEPARATOR})"""
# These words, their options and any assignments come before the program that really runs.
_LEADING = re.compile(
    r"\w+=.*|-.*|[\d.]+[smh]?|!|if|then|elif|else|while|until|do|time|env|command|exec|nice|nohup|sudo|timeout|xargs"
)
_SHELLS = ("sh", "bash", "zsh", "dash", "eval")


def is_allowed(command: str, allowed: list[str]) -> bool:
    """Tell whether this is a single command that begins with the words of one that the user allowed."""
    # Outside single quotes, these could start another command or redirect this one. A comment could hide a quote.
    unquoted = re.sub(r"""\\.|'[^']*'|"[^"$`\\]*\"""", "", command.strip())
    if re.search(r"""[;&|<>`$()\n'"]|\s#""", unquoted):
        return False
    return any(f"{command.strip()} ".startswith(f"{start} ") for start in allowed)


def denying_rule(command: str, denied: list[str]) -> str | None:
    """Return the first of the user's deny rules that any part of a command line matches."""
    if not denied:
        return None
    parts = _simple_commands(command)
    for rule in denied:
        pattern = re.escape(rule.removesuffix(" *")).replace(r"\*", ".*")
        if rule.endswith(" *"):
            pattern += "(?: .*)?"  # as in Claude Code, `git push *` also matches a bare `git push`
        if any(re.fullmatch(pattern, part, re.DOTALL) for part in parts):
            return rule
    return None


def words_in(command: str) -> list[str]:
    """Return the first words of a command line without their quotes. Some of them may name files."""
    words = [_unquoted(token["word"]) for token in re.finditer(_TOKEN, command) if token["word"]]
    return words[:_MAX_WORDS]


def programs_in(script: str) -> list[str]:
    """Return the name of the program of each command in a script."""
    without_comments = re.sub(r"(?m)^\s*#.*", "", script)
    first_words = [command.split()[0] for command in _simple_commands(without_comments)[1:] if command.strip()]
    listed_again = r"/.*|\$|\$\(.*|`.*"  # a path by its name, and a substitution by the command inside it
    return [word for word in first_words if not _LEADING.fullmatch(word) and not re.fullmatch(listed_again, word)]


def _simple_commands(command: str) -> list[str]:
    """Return each command in a line, also as it reads without the wrappers and the folder before its program."""
    groups: list[list[str]] = [[]]
    found = [command.strip()]
    for token in re.finditer(_TOKEN, command):
        if token["separator"]:
            groups.append([])
            continue
        word = _unquoted(token["word"])
        groups[-1].append(word)
        was_quoted = word != token["word"]
        if was_quoted and ("$(" in word or "`" in word or _starts_a_shell(groups[-1])):
            found += _simple_commands(word)
    for words in filter(None, groups):
        for start, word in enumerate(words):
            found.append(" ".join(words[start:]))
            found.append(" ".join([os.path.basename(word), *words[start + 1 :]]))  # noqa: PTH119
            if not _LEADING.fullmatch(word):
                break
    return found


def _starts_a_shell(words: list[str]) -> bool:
    program = next((word for word in words if not _LEADING.fullmatch(word)), "")
    return program.rpartition("/")[2] in _SHELLS


def _unquoted(word: str) -> str:
    return re.sub(r"""\\(.)|'([^']*)'|"((?:\\.|[^"\\])*)\"""", lambda part: "".join(part.groups("")), word)
