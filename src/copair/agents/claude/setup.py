"""The part of the user's own Claude Code set-up that a fenced turn keeps."""

import os
import re
from contextlib import suppress
from pathlib import Path

import msgspec

from copair.agents.installed import run_cli
from copair.agents.turn import Json, ModelChoice, SignIn
from copair.base.errors import Failure
from copair.base.process.command import CommandFailed
from copair.base.text import read_text
from copair.config.model import Effort

# In Claude Code 2.1.358, --restricted ignores the user's settings, and with them these ways of signing in.
_SIGN_IN_KEYS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "modelOverrides", "model")
GATEWAY_KEY = "ANTHROPIC_AUTH_TOKEN"
_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": "Amazon Bedrock",
    "CLAUDE_CODE_USE_VERTEX": "Google Vertex AI",
    "CLAUDE_CODE_USE_FOUNDRY": "Microsoft Foundry",
}


class _Permissions(msgspec.Struct):
    deny: list[str] = []


class _SettingsFile(msgspec.Struct):
    env: dict[str, str | int | float | bool | None] = {}
    permissions: _Permissions = msgspec.field(default_factory=_Permissions)


class UserSettings(msgspec.Struct):
    """The parts of the user's settings.json that copair passes on to a turn."""

    sign_in: Json = {}
    environment: dict[str, str] = {}
    denied: list[str] = []

    def variable(self, name: str) -> str:
        return self.environment.get(name, os.environ.get(name, ""))

    def is_set(self, name: str) -> bool:
        return self.variable(name).lower() not in ("", "0", "false")

    @property
    def cloud(self) -> str | None:
        """The name of the cloud service that serves the models and bills for them, if any."""
        return next((title for name, title in _CLOUDS.items() if self.is_set(name)), None)

    def provider_model(self, alias: str) -> str:
        """Return the model that the user has mapped an alias such as `opus` to, if any."""
        return self.variable(f"ANTHROPIC_DEFAULT_{alias.upper()}_MODEL")


def home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def denied_commands() -> list[str]:
    patterns = []
    for rule in user_settings().denied:
        if rule == "Bash":
            patterns.append("*")
        elif rule.startswith("Bash(") and rule.endswith(")"):
            command = rule.removeprefix("Bash(").removesuffix(")")
            patterns.append(re.sub(r":\*$", " *", command))  # `npm run:*` is the older form of `npm run *`
    return patterns


def rule_that_hides(folder: Path) -> str | None:
    """Return a deny rule of the user's that keeps Claude Code from reading any file in a folder.

    A rule's path is a pattern as in .gitignore. Unless it begins with `//` or `~/`, it is not tied to one place.
    """
    from pathspec import GitIgnoreSpec  # only `doctor` needs it

    any_file = folder.resolve() / "any-folder/any-name.any"
    for rule in user_settings().denied:
        found = re.fullmatch(r"Read\((/|~)(/.*)\)", rule)
        if not found:
            continue
        top = Path(found[1]).expanduser().resolve()
        with suppress(ValueError):  # the folder is not below the top, or the pattern is malformed
            if GitIgnoreSpec.from_lines([found[2]]).match_file(any_file.relative_to(top)):
                return rule
    return None


def key_variables() -> list[str]:
    return []


def model_choice(executable: str, model: str | None, effort: Effort, chosen: bool) -> ModelChoice:
    """Return the model to ask for. Claude Code resolves an alias itself.

    Another provider may serve only the model that the user has set, so copair's default gives way to that one.
    """
    settings = user_settings()
    other_provider = settings.cloud or settings.is_set("ANTHROPIC_BASE_URL")
    has_own_model = settings.variable("ANTHROPIC_MODEL") or settings.sign_in.get("model")
    is_unmapped_default = model and not chosen and not settings.provider_model(model)
    if other_provider and has_own_model and is_unmapped_default:
        return ModelChoice("claude", None, effort)
    return ModelChoice("claude", model, effort)


def sign_in_status(executable: str) -> SignIn:
    try:
        output = run_cli(executable, "auth", "status")
    except CommandFailed as signed_out:
        output = signed_out.stdout
    try:
        status = msgspec.json.decode(output, type=Json)
    except msgspec.DecodeError as error:
        raise Failure("agent_error", "`claude auth status` gave no answer. Run it to see why.") from error
    if not status.get("loggedIn"):
        return SignIn(False, "not signed in")
    if user_settings().variable(GATEWAY_KEY):  # it reports this like a subscription's token
        return SignIn(True, "uses a gateway's key", GATEWAY_KEY)
    method = f"signed in ({status.get('authMethod')}, {status.get('apiProvider')})"
    return SignIn(True, method, status.get("apiKeySource"), cloud=user_settings().cloud)


def user_settings() -> UserSettings:
    path = home() / "settings.json"
    try:
        table = msgspec.json.decode(read_text(path).strip() or "{}", type=Json)
        settings = msgspec.convert(table, _SettingsFile)
    except FileNotFoundError:
        return UserSettings()
    except msgspec.DecodeError as error:
        raise Failure("agent_error", f"Claude Code's settings in {path} are not valid: {error}.") from error
    return UserSettings(
        sign_in={key: table[key] for key in _SIGN_IN_KEYS if key in table},
        environment={name: _as_variable(value) for name, value in settings.env.items() if value is not None},
        denied=settings.permissions.deny,
    )


def _as_variable(value: str | float | bool) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)
