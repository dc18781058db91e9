"""The part of the user's own Claude Code set-up that a fenced turn keeps."""

import os
from pathlib import Path

import msgspec

from copair.agents.installed import ask
from copair.agents.turn import Json, SignIn
from copair.errors import Failure
from copair.process.command import CommandFailed
from copair.text import decode

# --restricted ignores the user's settings, and with them these ways of signing in.
_SIGN_IN_KEYS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "modelOverrides", "model")


class _Permissions(msgspec.Struct):
    deny: list[str] = []


class _Settings(msgspec.Struct):
    env: dict[str, str | int | float | bool] = {}
    permissions: _Permissions = msgspec.field(default_factory=_Permissions)


class Kept(msgspec.Struct):
    sign_in: Json = {}
    environment: dict[str, str] = {}
    denied: list[str] = []


def home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def sign_in_status(executable: str) -> SignIn:
    try:
        output = ask(executable, "auth", "status")
    except CommandFailed as signed_out:
        output = signed_out.stdout
    try:
        status = msgspec.json.decode(output, type=Json)
    except msgspec.DecodeError as error:
        raise Failure("agent_error", "`claude auth status` gave no answer. Run it to see why.") from error
    if not status.get("loggedIn"):
        return SignIn(False, "not signed in")
    return SignIn(
        True, f"signed in ({status.get('authMethod')}, {status.get('apiProvider')})", status.get("apiKeySource")
    )


def kept_settings() -> Kept:
    path = home() / "settings.json"
    try:
        table = msgspec.json.decode(decode(path.read_bytes()).strip() or "{}", type=Json)
        settings = msgspec.convert(table, _Settings)
    except FileNotFoundError:
        return Kept()
    except msgspec.DecodeError as error:
        raise Failure("agent_error", f"Claude Code's settings in {path} are not valid: {error}.") from error
    return Kept(
        sign_in={key: table[key] for key in _SIGN_IN_KEYS if key in table},
        environment={
            name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in settings.env.items()
        },
        denied=settings.permissions.deny,
    )
