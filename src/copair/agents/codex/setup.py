"""What copair needs to know about the user's own Codex: its configuration, its models and where it is installed."""

import os
import re
import time
import tomllib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from copair import records
from copair.agents import roster
from copair.agents.turn import Json, Speaker
from copair.config.model import EFFORTS, Effort
from copair.errors import Failure
from copair.process.command import CommandFailed, run
from copair.project import cache_home, private_folder
from copair.text import decode

T = TypeVar("T")
SYSTEM_FOLDER = Path("/etc/codex")
CACHE_SECONDS = 3600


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


def speaker(executable: str, model: str | None, effort: Effort, chosen: bool) -> Speaker:
    if model is None or (custom_provider() is not None and not chosen):
        return Speaker("codex", None, "xhigh" if effort == "max" else effort)  # not every model has max
    models = _cached("models", executable, list[_Model], lambda: _catalog(executable))
    family = [entry for entry in models if entry.visibility == "list" and entry.slug.endswith(f"-{model}")]
    named = next((entry for entry in models if entry.slug == model), None)
    entry = named or max(family, key=lambda entry: [int(n) for n in re.findall(r"\d+", entry.slug)], default=None)
    if entry is None:
        return Speaker("codex", model if chosen else None, effort)
    supported = {level.effort for level in entry.supported_reasoning_levels}
    fitting = [level for level in EFFORTS[: EFFORTS.index(effort) + 1] if level in supported]
    return Speaker("codex", entry.slug, fitting[-1] if fitting else effort)


def own_files(executable: str) -> list[str]:
    """What Codex must see inside its sandbox to start any command. `executable` may be a shim that lives elsewhere."""
    binary = Path(_cached("binary", executable, str, lambda: _real_binary(executable)))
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


def bills_api_key(executable: str, environment: dict[str, str]) -> bool | None:
    provider = custom_provider()
    if provider is not None and not provider.get("requires_openai_auth"):
        return True if provider.get("env_key") else None
    if environment.get("CODEX_API_KEY"):
        return True
    try:
        # It answers on stderr.
        status = run(["sh", "-c", '"$0" login status 2>&1', executable], env=environment, timeout=10)
    except Failure:
        return None
    return b"API key" in status


def _layers() -> list[Json]:
    layers = []
    for path in (SYSTEM_FOLDER / "config.toml", home() / "config.toml", SYSTEM_FOLDER / "managed_config.toml"):
        try:
            layers.append(tomllib.loads(decode(path.read_bytes())))
        except FileNotFoundError:
            continue
        except tomllib.TOMLDecodeError as error:
            raise Failure("agent_error", f"Codex's configuration in {path} is not valid: {error}.") from error
    return layers


def _catalog(executable: str) -> list[_Model]:
    # The account's own catalog needs the network. The one built into the binary does not.
    for options in ([], ["--bundled"]):
        with suppress(Failure, msgspec.DecodeError):
            output = _ask(executable, "debug", "models", *options, timeout=5)
            return msgspec.json.decode(output, type=_Catalog).models
    return []


def _real_binary(executable: str) -> str:
    """Inside its sandbox, Codex offers `apply_patch` as a link to itself."""
    script = 'readlink "$(command -v apply_patch)"'
    try:
        output = _ask(executable, "sandbox", "-P", ":read-only", "--", "sh", "-c", script, timeout=20)
    except CommandFailed as error:
        if "bwrap" in error.said or "sandbox-exec" in error.said:
            message = f"Codex's sandbox does not work here, so it could read nothing: {error.said}"
            raise Failure("fence", f"{message}\nAllow user namespaces on this machine, or use Claude Code.") from error
        output = b""
    found = Path(os.fsdecode(output).strip()[:4096].partition("\n")[0])
    return str((found if found.is_absolute() else Path(executable)).resolve())


def _ask(executable: str, *args: str, timeout: float) -> bytes:
    # Run where no project's own Codex settings apply.
    return run([executable, *args], env=roster.base_environment(), cwd=Path("/"), timeout=timeout)


def _cached(name: str, executable: str, kind: type[T], find: Callable[[], T]) -> T:
    info = Path(executable).stat()
    key = records.digest([executable, str(home()), info.st_ino, info.st_size, info.st_mtime_ns])[:16]
    path = private_folder(cache_home() / "codex") / f"{name}-{key}.json"
    with suppress(FileNotFoundError, Failure):
        if time.time() - path.stat().st_mtime < CACHE_SECONDS:
            return records.read(path, kind)
    if value := find():
        records.write(path, value)
    return value
