"""What copair needs to know about the user's own Codex: its configuration, its models and where it is installed."""

import ast
import os
import re
import tomllib
from contextlib import suppress
from functools import cache
from itertools import product
from pathlib import Path

import msgspec

from copair.agents.installed import cached, run_cli
from copair.agents.turn import Json, ModelChoice, SignIn
from copair.base import records
from copair.base.errors import Failure
from copair.base.process.command import CommandFailed
from copair.base.text import read_text
from copair.config.model import EFFORTS, Effort

SYSTEM_FOLDER = Path("/etc/codex")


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


def home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def configured(key: str) -> Json:
    """Return a table of the configuration, with the user's entries over the system's."""
    return {name: value for layer in _layers() for name, value in layer.get(key, {}).items()}


def custom_provider() -> Json | None:
    """Return the settings of the user's model provider, or None if that is OpenAI."""
    name = _top_level_settings().get("model_provider", "openai")
    if name == "openai":
        return None
    provider: Json = configured("model_providers").get(name, {})
    return provider


def own_permissions() -> Json:
    """Return the user's usual sandbox as a setting. A thread that began in our profile will not resume without one."""
    merged = _top_level_settings()
    mode = merged.get("sandbox_mode", "workspace-write").removesuffix("-write")
    return {"default_permissions": merged.get("default_permissions", f":{mode}")}


def key_variables() -> list[str]:
    """Return the variables that hold a custom provider's keys. Their names need not show that they are secret."""
    provider = custom_provider() or {}
    return [name for name in (provider.get("env_key"), *provider.get("env_http_headers", {}).values()) if name]


def denied_commands() -> list[str]:
    """Return the commands that the user's rule files forbid. Those are Starlark, which parses as Python does."""
    patterns = []
    for file in (home() / "rules").glob("*.rules"):
        try:
            calls = [node for node in ast.walk(ast.parse(read_text(file))) if isinstance(node, ast.Call)]
        except SyntaxError as error:
            raise Failure("agent_error", f"Codex's rules in {file} are not valid: {error}.") from error
        for call in calls:
            patterns += _forbidden_by(call)
    return patterns


def _forbidden_by(rule: ast.Call) -> list[str]:
    """Return the patterns for one `prefix_rule(...)`. A list in its pattern stands for any one of those words."""
    arguments = {keyword.arg: keyword.value for keyword in rule.keywords}
    with suppress(KeyError, ValueError):
        if ast.literal_eval(arguments["decision"]) == "forbidden":
            choices = [[word] if isinstance(word, str) else word for word in ast.literal_eval(arguments["pattern"])]
            return [f"{' '.join(words)} *" for words in product(*choices)]
    return []


def model_choice(executable: str, model: str | None, effort: Effort, chosen: bool) -> ModelChoice:
    """Return the model to ask for, at the highest effort up to `effort` that it supports."""
    if model is None or (custom_provider() is not None and not chosen):
        return _own_model(effort)
    catalog = _catalog(executable)
    if not catalog:
        if not chosen and "model" in _top_level_settings():  # the user's plan may lack what the binary lists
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
    settings = _top_level_settings()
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


def own_files(executable: str) -> list[str]:
    """Return the files of its own that Codex must see in its sandbox to edit a file. `executable` may be a shim."""
    binary = Path(cached("binary", executable, str, lambda: _real_binary(executable)))
    if not binary.exists():
        binary = Path(_real_binary(executable))
    package = binary.parent.parent
    if (package / "codex-package.json").exists():
        return [str(package)]
    return [str(path) for path in binary.parent.glob("codex*")] or [str(binary)]


def skill_files(folder: Path) -> list[str]:
    """Return every skill that a `$name` in a prompt would call up, when Codex works in `folder`."""
    roots = (Path.home() / ".agents", home(), SYSTEM_FOLDER, folder / ".agents", folder / ".codex")
    found, visited = [], set()
    for root in roots:
        for parent, folders, files in os.walk(root / "skills", followlinks=True):
            real = Path(parent).resolve()
            if real in visited:
                folders.clear()
            elif "SKILL.md" in files:
                found.append(str((real / "SKILL.md").resolve()))
            visited.add(real)
    return sorted(found)


def sign_in_status(executable: str) -> SignIn:
    """Return how Codex would sign in. Fail if it rejects its own configuration."""
    provider = custom_provider()
    if provider is not None and not provider.get("requires_openai_auth"):
        variable = provider.get("env_key")
        if variable and not os.environ.get(variable):
            return SignIn(False, f"its custom provider needs {variable}, which is not set", remedy=f"Set {variable}.")
        _require_valid_configuration(executable)
        return SignIn(True, "uses a custom provider", variable)
    if os.environ.get("CODEX_API_KEY"):
        _require_valid_configuration(executable)
        return SignIn(True, "uses a key", "CODEX_API_KEY")
    status = _login_status(executable)
    if status is None:
        return SignIn(False, "not signed in")
    if b"API key" in status:
        return SignIn(True, "signed in", "stored by `codex login`")
    return SignIn(True, "signed in")


def _login_status(executable: str) -> bytes | None:
    """Return what Codex says of its sign-in, or None if it has none. This makes it load its configuration."""
    try:
        return run_cli("sh", "-c", '"$0" login status 2>&1', executable, timeout=10)  # it answers on stderr
    except Failure as failure:
        if rejected := re.search(r"Error loading configuration: (.*)", failure.message):
            raise Failure("agent_error", f"Codex rejects its configuration: {rejected[1].rstrip('.')}.") from failure
        return None


def _require_valid_configuration(executable: str) -> None:
    def loads() -> bool:
        _login_status(executable)
        return True

    cached(f"loads {records.digest(repr(_layers()))}", executable, bool, loads)


def _top_level_settings() -> Json:
    return {key: value for layer in _layers() for key, value in layer.items()}


def _layers() -> list[Json]:
    """Return the configuration files that exist, the weakest first."""
    layers = []
    for path in (SYSTEM_FOLDER / "config.toml", home() / "config.toml", SYSTEM_FOLDER / "managed_config.toml"):
        try:
            layers.append(tomllib.loads(read_text(path)))
        except FileNotFoundError:
            continue
        except tomllib.TOMLDecodeError as error:
            raise Failure("agent_error", f"Codex's configuration in {path} is not valid: {error}.") from error
    return layers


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


def _real_binary(executable: str) -> str:
    """Return the binary behind a shim. Inside its sandbox, Codex offers `apply_patch` as a link to that."""
    script = 'readlink "$(command -v apply_patch)"'
    try:
        output = run_cli(executable, "sandbox", "-P", ":read-only", "--", "sh", "-c", script, timeout=20)
    except CommandFailed:
        output = b""
    found = Path(os.fsdecode(output).strip()[:4096].partition("\n")[0])
    if not found.is_absolute():
        found = Path(executable)
    return str(found.resolve())
