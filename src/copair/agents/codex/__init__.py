"""Codex, driven through `codex exec --json`."""
