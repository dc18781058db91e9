"""Reads git's own settings."""

from copair.git.store import Store

Settings = list[tuple[str, str]]


def settings_matching(store: Store, pattern: str) -> Settings:
    """Return the settings whose keys match a regular expression, as they resolve in the user's repository."""
    return parse_settings(store.query("config", "--null", "--get-regexp", pattern) or "")


def parse_settings(output: str) -> Settings:
    """Parse what `git config --null` prints. A key without a value means true."""
    parts = (entry.partition("\n") for entry in output.split("\0")[:-1])
    return [(key, value if has_value else "true") for key, has_value, value in parts]
