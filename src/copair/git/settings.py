"""Reads git's own settings, and gives it others."""

import os

from copair.git.store import Store

Settings = list[tuple[str, str]]


def settings_matching(store: Store, pattern: str) -> Settings:
    """Return the settings whose keys match a regular expression, as they resolve in the user's repository."""
    return parse_settings(store.query("config", "--null", "--get-regexp", pattern) or "")


def parse_settings(output: str) -> Settings:
    """Parse what `git config --null` prints. A key without a value means true."""
    parts = (entry.partition("\n") for entry in output.split("\0")[:-1])
    return [(key, value if has_value else "true") for key, has_value, value in parts]


def as_only_configuration(settings: Settings) -> dict[str, str]:
    """Return the variables that give git these settings and no others."""
    variables = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_PARAMETERS": ""}
    for number, (key, value) in enumerate(settings):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables | {"GIT_CONFIG_COUNT": str(len(settings))}


def quoted(text: str) -> str:
    """Quote text for a configuration file. Control characters stay as they are: git rejects JSON's escapes."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'
