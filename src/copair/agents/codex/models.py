"""Codex's catalog of models, and what to ask for given that."""

import re
from functools import cache

import msgspec

from copair.agents.codex.setup import custom_provider, home, sign_in_status, top_level_settings
from copair.agents.installed import cached, run_cli
from copair.agents.turn import ModelChoice
from copair.base.errors import Failure
from copair.config.model import EFFORTS, Effort


class _Level(msgspec.Struct):
    effort: str


class _Model(msgspec.Struct):
    slug: str
    visibility: str = "list"
    supported_reasoning_levels: list[_Level] = []
    context_window: int | None = None
    max_context_window: int | None = None


class _Catalog(msgspec.Struct):
    models: list[_Model]


def model_choice(executable: str, model: str | None, effort: Effort, chosen: bool) -> ModelChoice:
    """Return the model to ask for, at the highest effort up to `effort` that it supports."""
    if model is None or (custom_provider() is not None and not chosen):
        return _own_model(effort)
    catalog = _catalog(executable)
    if not catalog:
        if not chosen and "model" in top_level_settings():  # the user's plan may lack what the binary lists
            return _own_model(effort)
        catalog = _bundled_catalog(executable)
    entry = _find_model(catalog, model)
    if entry is None:
        return ModelChoice("codex", model if chosen else None, effort)
    supported = {level.effort for level in entry.supported_reasoning_levels}
    candidates = reversed(EFFORTS[: EFFORTS.index(effort) + 1])
    return ModelChoice("codex", entry.slug, next((level for level in candidates if level in supported), effort))


def largest_window(executable: str, model: str | None) -> int | None:
    """Return the window that the user has configured, or else the largest that the catalog allows the model."""
    settings = top_level_settings()
    if isinstance(tokens := settings.get("model_context_window"), int):
        return tokens
    entry = _find_model(_catalog(executable) or _bundled_catalog(executable), model or settings.get("model", ""))
    if entry is None:
        return None
    return entry.max_context_window or entry.context_window


def _catalog(executable: str) -> list[_Model]:
    return cached(f"models of {home()}", executable, list[_Model], lambda: _current_catalog(executable))


def _bundled_catalog(executable: str) -> list[_Model]:
    return _models_in(_catalog_text(executable, "--bundled"))


def _own_model(effort: Effort) -> ModelChoice:
    """Return the choice that leaves the model to the user's own set-up."""
    if effort == "max":  # not every model has it
        effort = "xhigh"
    return ModelChoice("codex", None, effort)


def _find_model(catalog: list[_Model], name: str) -> _Model | None:
    """Return the model of this name or, for the name of a family, its newest listed model."""
    for model in catalog:
        if model.slug == name:
            return model
    family = [model for model in catalog if model.visibility == "list" and model.slug.endswith(f"-{name}")]
    return max(family, key=lambda model: [int(number) for number in re.findall(r"\d+", model.slug)], default=None)


@cache
def _current_catalog(executable: str) -> list[_Model]:
    """Return the models that the user can call, or none if the service did not say.

    A subscription has a catalog of its own. When that cannot be fetched, Codex silently lists the one in its binary.
    """
    output = _catalog_text(executable)
    has_own_catalog = custom_provider() is None and not sign_in_status(executable).api_key
    if has_own_catalog and output == _catalog_text(executable, "--bundled"):
        return []
    return _models_in(output)


def _catalog_text(executable: str, *options: str) -> bytes:
    try:
        return run_cli(executable, "debug", "models", *options, timeout=5)
    except Failure:
        return b""


def _models_in(catalog: bytes) -> list[_Model]:
    try:
        return msgspec.json.decode(catalog, type=_Catalog).models
    except msgspec.DecodeError:
        return []
