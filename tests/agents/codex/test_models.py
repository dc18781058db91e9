"""The model that Codex is asked for while the service that lists a subscription's models is down."""

import json

import pytest

from copair.agents.codex import models, setup

SCRIPT = """#!/bin/sh
cd "$(dirname "$0")"
case "$*" in
    "login status") cat status ;;
    "debug models") cat served || cat bundled ;;
    "debug models --bundled") cat bundled ;;
esac
"""


@pytest.fixture
def codex(tmp_path, monkeypatch):
    """The folder of a fake Codex that, like the real one, falls back on the catalog in its binary."""
    for name in ("CODEX_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("CODEX_API_KEY", raising=False)
    monkeypatch.setattr(setup, "SYSTEM_FOLDER", tmp_path / "etc")
    (tmp_path / "codex").write_text(SCRIPT)
    (tmp_path / "codex").chmod(0o755)
    (tmp_path / "status").write_text("Logged in using ChatGPT")
    (tmp_path / "bundled").write_text(json.dumps({"models": [{"slug": "gpt-9-sol"}]}))
    return tmp_path


def model_of_new_command(codex, chosen=False):
    models._current_catalog.cache_clear()
    return models.model_choice(str(codex / "codex"), "sol", "high", chosen).model


def test_the_built_in_catalog_is_not_remembered(codex):
    assert model_of_new_command(codex) == "gpt-9-sol"
    (codex / "served").write_text(json.dumps({"models": [{"slug": "gpt-8-sol"}]}))
    assert model_of_new_command(codex) == "gpt-8-sol"
    (codex / "served").unlink()
    assert model_of_new_command(codex) == "gpt-8-sol"


def test_the_users_own_model_beats_a_guess_from_the_built_in_catalog(codex):
    (codex / "config.toml").write_text('model = "gpt-8-luna"\n')
    assert model_of_new_command(codex) is None
    assert model_of_new_command(codex, chosen=True) == "gpt-9-sol"
    (codex / "status").write_text("Logged in using an API key")
    assert model_of_new_command(codex) == "gpt-9-sol"
