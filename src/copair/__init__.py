"""Claude Code and Codex as an engineering pair."""

__version__ = "0.1.0"
