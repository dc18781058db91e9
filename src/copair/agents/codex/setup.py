"""What copair needs to know about the user's own Codex: its configuration, its sign-in and where it is installed."""

import ast
import os
import re
import tomllib
from contextlib import suppress
from itertools import product
from pathlib import Path

from copair.agents.installed import cached, run_cli
from copair.agents.turn import Json, SignIn
from copair.base import records
from copair.base.errors import Failure
from copair.base.process.command import CommandFailed
from copair.base.text import read_text

SYSTEM_FOLDER = Path("/etc/codex")


def home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def configured(key: str) -> Json:
    """Return a table of the configuration, with the user's entries over the system's."""
    return {name: value for layer in _layers() for name, value in layer.get(key, {}).items()}


def top_level_settings() -> Json:
    """Return the configuration's top-level values, each from the strongest file that sets it."""
    return {key: value for layer in _layers() for key, value in layer.items()}


def custom_provider() -> Json | None:
    """Return the settings of the user's model provider, or None if that is OpenAI."""
    name = top_level_settings().get("model_provider", "openai")
    if name == "openai":
        return None
    provider: Json = configured("model_providers").get(name, {})
    return provider


def own_permissions() -> Json:
    """Return the user's usual sandbox as a setting. A thread that began in our profile will not resume without one."""
    merged = top_level_settings()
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
