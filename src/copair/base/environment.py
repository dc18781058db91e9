"""The switches that are set in the environment, and the variables that git gets."""

import os
from collections.abc import Mapping

from copair.base.errors import Refused

APPROVED_VARIABLE = "COPAIR_APPROVED"
"""Tells the user's commit hooks which job's approved work is being committed."""
CONFINED_VARIABLE = "COPAIR_CONFINED"
FULL_PATH_VARIABLE = "COPAIR_FULL_PATH"
"""PATH as it was before `--confined` took the project's own folders out."""
# These say how git is installed, how it connects and who commits. Others could point it to another repository.
_HARMLESS_GIT_VARIABLES = (
    "GIT_EXEC_PATH",
    "GIT_SSH",
    "GIT_SSL_",
    "GIT_AUTHOR_NAME",
    "GIT_AUTHOR_EMAIL",
    "GIT_COMMITTER_NAME",
    "GIT_COMMITTER_EMAIL",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_ATTR_NOSYSTEM",
)
# These configure git too, but may hold a credential or lead to one, so no agent and no check gets them.
_PRIVATE_GIT_VARIABLES = (
    *("GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_", "GIT_CONFIG_PARAMETERS"),
    *("GIT_ASKPASS", "GIT_PROXY_", "GIT_HTTP_", "GIT_LFS_", "GIT_ALLOW_PROTOCOL", "GIT_PROTOCOL_FROM_USER"),
    *("GIT_NO_LAZY_FETCH", "GIT_NO_REPLACE_OBJECTS", "GIT_DISCOVERY_ACROSS_FILESYSTEM"),
)


def is_confined() -> bool:
    """Tell whether this process, or the command that started its job, runs as `copair --confined`."""
    return CONFINED_VARIABLE in os.environ


def refuse_if_confined(action: str) -> None:
    if is_confined():
        raise Refused(
            f"`copair --confined` does not {action}. Only the user may allow that, by leaving --confined out."
        )


def is_switched_off(service: str) -> bool:
    """Tell whether a variable such as `COPAIR_CODEX=off` disables a service."""
    return os.environ.get(f"COPAIR_{service.upper()}", "").strip().lower() in ("off", "no", "false", "0")


def refuse_inside_job() -> None:
    if job_id := os.environ.get("COPAIR_JOB"):
        raise Refused(f"This agent was started by copair's job {job_id}, and may not start jobs or change its records.")


def without_git_variables() -> dict[str, str]:
    """Return this process's variables, without git's that could be secret or point to another repository."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_HARMLESS_GIT_VARIABLES)
    }


def private_git_variables() -> dict[str, str]:
    """Return the rest of the variables that configure git. They are only for git that runs on the user's behalf."""
    return {name: value for name, value in os.environ.items() if name.startswith(_PRIVATE_GIT_VARIABLES)}


def git_environment(overrides: Mapping[str, str] | None = None) -> dict[str, str]:
    """Return the variables under which git speaks English, never prompts, and takes no optional lock.

    The user's configuration counts however it is supplied, except for `overrides`, whose values hold no quote.
    """
    environment = without_git_variables() | private_git_variables()
    environment |= {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}
    settings = dict(overrides or {})
    if is_confined():
        # A partial clone fetches what it lacks, with whatever program its configuration names.
        environment |= {"GIT_ALLOW_PROTOCOL": "", "GIT_ASKPASS": ""}
        settings["core.fsmonitor"] = ""
    if settings:
        # This is where `git -c` puts them. git reads it after everything else, and the last value wins.
        words = [environment.get("GIT_CONFIG_PARAMETERS"), *(f"'{key}={value}'" for key, value in settings.items())]
        environment["GIT_CONFIG_PARAMETERS"] = " ".join(filter(None, words))
    return environment
