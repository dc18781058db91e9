"""Chooses this system's sandbox, and says why if there is none that can be trusted."""

import os
import shutil
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from copair import __version__
from copair.base import records
from copair.base.errors import Failure
from copair.base.homes import cache_home, private_folder
from copair.sandbox import probe
from copair.sandbox.policy import Policy
from copair.sandbox.programs import bundled_with_codex

if sys.platform == "darwin":
    from copair.sandbox import seatbelt as system
else:
    from copair.sandbox import bubblewrap as system

SYSTEM_FOLDERS = [Path(folder) for folder in system.SYSTEM_FOLDERS]
SYSTEM_SECRETS = [Path(path) for path in system.SYSTEM_SECRETS]
HAS_OWN_LOOPBACK = sys.platform != "darwin"
"""Whether two commands without the network can listen on the same port."""

_INSTALL_COMMANDS = {
    "apt-get": "sudo apt install bubblewrap",
    "dnf": "sudo dnf install bubblewrap",
    "pacman": "sudo pacman -S bubblewrap",
    "zypper": "sudo zypper install bubblewrap",
    "apk": "sudo apk add bubblewrap",
}
# From openai/codex#17337.
_ADVICE_FOR_APPARMOR = """AppArmor restricts user namespaces here, as on Ubuntu 24.04. To allow them for bubblewrap:
  sudo apt install bubblewrap apparmor-profiles apparmor-utils
  sudo install -m 0644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
  sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"""
_ADVICE_FOR_A_CONTAINER = (
    "This is a container, which must allow user namespaces. With Docker, start it with `--security-opt "
    "seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`."
)
_ADVICE_FOR_LINUX = (
    "It needs unprivileged user namespaces. Check that `sysctl user.max_user_namespaces` is above 0, and that "
    "neither AppArmor nor a container's profile forbids them."
)


def command_prefix(policy: Policy) -> list[str]:
    """Return the words that, put before a command line, run it under `policy`. Raise if there is no sandbox."""
    if reason := problem():
        raise Failure("fence", reason)
    return system.command_prefix(_find_program() or "", policy)


def variables(policy: Policy) -> dict[str, str]:
    """Return the variables that a command needs in this system's sandbox."""
    return system.variables(policy)


@cache
def problem() -> str | None:
    """Return why no command can be sandboxed here, with the remedy. A pass is remembered until the system changes."""
    program = _find_program()
    if program and _pass_marker(program).exists():
        return None
    return probe_now()


def probe_now() -> str | None:
    """Try the sandbox's denials on this machine, and return what is wrong, if anything."""
    program = _find_program()
    if not program:
        return _explain_missing()
    marker = _pass_marker(program)
    if reason := _why_probe_fails(program):
        marker.unlink(missing_ok=True)
        return reason
    private_folder(marker.parent)
    marker.touch()
    return None


def _pass_marker(program: str) -> Path:
    """Return the file whose presence says that the probe has passed on this system."""
    return cache_home() / "sandbox" / records.digest(_system_state(program))[:16]


def _why_probe_fails(program: str) -> str | None:
    try:
        leaks = probe.failed_denials(SYSTEM_FOLDERS, lambda policy: system.command_prefix(program, policy))
    except probe.DidNotStart as error:
        cause = f"The sandbox is installed, but this system blocks it ({error})."
        return f"{cause} {_advice_when_blocked()}"
    if leaks:
        return (
            f"The sandbox does not hold on this machine: a test command could {', and '.join(leaks)}. "
            f"Check that {program} is the system's own and up to date, then run `copair doctor --probe`."
        )
    return None


@cache
def _find_program() -> str | None:
    if sys.platform == "darwin":
        return shutil.which("sandbox-exec", path="/usr/bin")
    found = shutil.which("bwrap") or bundled_with_codex("codex-resources/bwrap")
    if not found:
        return None
    return str(found)


def _system_state(program: str) -> list[object]:
    """Return what a probe's result depends on. A container can share a cache folder with its host."""
    state: list[object] = [__version__, program, Path(program).stat().st_ctime_ns, list(os.uname())]
    with suppress(OSError):
        state += [Path("/proc/sys/kernel/random/boot_id").read_text(), Path("/proc/self/ns/user").readlink()]
    return state


def _explain_missing() -> str:
    if sys.platform == "darwin":
        return "There is no sandbox here: /usr/bin/sandbox-exec, which comes with macOS, is missing."
    cause = "There is no sandbox here, because bubblewrap is not installed."
    for manager, command in _INSTALL_COMMANDS.items():
        if shutil.which(manager):
            return f"{cause} Run `{command}`."
    return f"{cause} Install it with your package manager."


def _advice_when_blocked() -> str:
    if sys.platform == "darwin":
        return "One sandbox cannot start inside another on macOS. Run copair from a terminal of your own."
    if Path("/.dockerenv").exists() or Path("/run/.containerenv").exists():
        return _ADVICE_FOR_A_CONTAINER
    restriction = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
    if restriction.exists() and restriction.read_text().strip() == "1":
        return _ADVICE_FOR_APPARMOR
    return _ADVICE_FOR_LINUX
