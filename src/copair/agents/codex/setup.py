"""What copair needs to know about the user's own Codex: its configuration, its models and where it is installed."""

import ast
import os
import re
import tomllib
from contextlib import suppress
from itertools import product
from pathlib import Path

import msgspec

from copair.agents.installed import cached, run_cli
from copair.agents.turn import Json, ModelChoice, SignIn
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


class _Catalog(msgspec.Struct):
    models: list[_Model]


def home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def configured(key: str) -> Json:
    """A table of the configuration, with the user's entries over the system's."""
    return {name: value for layer in _layers() for name, value in layer.get(key, {}).items()}


def custom_provider() -> Json | None:
    name = next((layer["model_provider"] for layer in reversed(_layers()) if "model_provider" in layer), "openai")
    return None if name == "openai" else configured("model_providers").get(name, {})


def own_permissions() -> Json:
    """The user's usual sandbox, spelt out: a thread that began in our profile will not resume without being told."""
    merged = {key: value for layer in _layers() for key, value in layer.items()}
    mode = merged.get("sandbox_mode", "workspace-write").removesuffix("-write")
    return {"default_permissions": merged.get("default_permissions", f":{mode}")}


def key_variables() -> list[str]:
    """They can have any name, so nothing else tells that they are secret."""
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
            given = {keyword.arg: keyword.value for keyword in call.keywords}
            with suppress(KeyError, ValueError):
                if ast.literal_eval(given["decision"]) == "forbidden":
                    choices = [[word] if isinstance(word, str) else word for word in ast.literal_eval(given["pattern"])]
                    patterns += [f"{' '.join(words)} *" for words in product(*choices)]
    return patterns


def model_choice(executable: str, model: str | None, effort: Effort, chosen: bool) -> ModelChoice:
    if model is None or (custom_provider() is not None and not chosen):
        return ModelChoice("codex", None, "xhigh" if effort == "max" else effort)  # not every model has max
    models = cached(f"models of {home()}", executable, list[_Model], lambda: _catalog(executable))
    family = [entry for entry in models if entry.visibility == "list" and entry.slug.endswith(f"-{model}")]
    named = next((entry for entry in models if entry.slug == model), None)
    entry = named or max(family, key=lambda entry: [int(n) for n in re.findall(r"\d+", entry.slug)], default=None)
    if entry is None:
        return ModelChoice("codex", model if chosen else None, effort)
    supported = {level.effort for level in entry.supported_reasoning_levels}
    fitting = [level for level in EFFORTS[: EFFORTS.index(effort) + 1] if level in supported]
    return ModelChoice("codex", entry.slug, fitting[-1] if fitting else effort)


def own_files(executable: str) -> list[str]:
    """What Codex must see inside its own sandbox to edit a file. `executable` may be a shim that lives elsewhere."""
    binary = Path(cached("binary", executable, str, lambda: _real_binary(executable)))
    if not binary.exists():
        binary = Path(_real_binary(executable))
    package = binary.parent.parent
    if (package / "codex-package.json").exists():
        return [str(package)]
    return [str(path) for path in binary.parent.glob("codex*")] or [str(binary)]


def skill_files(folder: Path) -> list[str]:
    """Every skill that a `$name` in a prompt would call up, when Codex works in `folder`."""
    roots = (Path.home() / ".agents", home(), SYSTEM_FOLDER, folder / ".agents", folder / ".codex")
    found, visited = [], set()
    for root in roots:
        for parent, folders, files in os.walk(root / "skills", followlinks=True):
            if (real := Path(parent).resolve()) in visited:
                folders.clear()
            elif "SKILL.md" in files:
                found.append(str((real / "SKILL.md").resolve()))
            visited.add(real)
    return sorted(found)


def sign_in_status(executable: str) -> SignIn:
    provider = custom_provider()
    if provider is not None and not provider.get("requires_openai_auth"):
        if (variable := provider.get("env_key")) and not os.environ.get(variable):
            return SignIn(False, f"its custom provider needs {variable}, which is not set", remedy=f"Set {variable}.")
        return SignIn(True, "uses a custom provider", variable)
    if os.environ.get("CODEX_API_KEY"):
        return SignIn(True, "uses a key", "CODEX_API_KEY")
    try:
        status = run_cli("sh", "-c", '"$0" login status 2>&1', executable, timeout=10)  # it answers on stderr
    except Failure:
        return SignIn(False, "not signed in")
    return SignIn(True, "signed in", "stored by `codex login`" if b"API key" in status else None)


def _layers() -> list[Json]:
    layers = []
    for path in (SYSTEM_FOLDER / "config.toml", home() / "config.toml", SYSTEM_FOLDER / "managed_config.toml"):
        try:
            layers.append(tomllib.loads(read_text(path)))
        except FileNotFoundError:
            continue
        except tomllib.TOMLDecodeError as error:
            raise Failure("agent_error", f"Codex's configuration in {path} is not valid: {error}.") from error
    return layers


def _catalog(executable: str) -> list[_Model]:
    # The account's own catalog needs the network. The one built into the binary does not.
    for options in ([], ["--bundled"]):
        with suppress(Failure, msgspec.DecodeError):
            output = run_cli(executable, "debug", "models", *options, timeout=5)
            return msgspec.json.decode(output, type=_Catalog).models
    return []


def _real_binary(executable: str) -> str:
    """Inside its sandbox, Codex offers `apply_patch` as a link to itself."""
    script = 'readlink "$(command -v apply_patch)"'
    try:
        output = run_cli(executable, "sandbox", "-P", ":read-only", "--", "sh", "-c", script, timeout=20)
    except CommandFailed:
        output = b""
    found = Path(os.fsdecode(output).strip()[:4096].partition("\n")[0])
    return str((found if found.is_absolute() else Path(executable)).resolve())
