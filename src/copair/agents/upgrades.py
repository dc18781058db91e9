"""Says how to change the version of an agent's CLI, with the tool that installed it."""

import os
import re
from typing import NamedTuple

from copair.agents import drivers
from copair.config.model import AgentName


class _Installer(NamedTuple):
    pattern: str
    """Matches the path of a CLI that it installed. A group named `package` gives its own name for the CLI."""
    upgrade: str
    install_version: str | None = None


# The first match counts. Most of these keep their packages in a `node_modules` too, so npm comes last.
_INSTALLERS = (
    _Installer(r"/Caskroom/(?P<package>[\w@.-]+)/", "brew upgrade --cask {package}"),
    _Installer(r"/Cellar/(?P<package>(claude|codex)[\w@.-]*)/", "brew upgrade {package}"),
    _Installer(r"/claude/versions/|/\.claude/local/", "claude update", "claude install {version}"),
    _Installer(r"/packages/standalone/", "codex update"),
    _Installer(r"/\.volta/", "volta install {package}@latest", "volta install {package}@{version}"),
    _Installer(r"/\.bun/", "bun add -g {package}@latest", "bun add -g {package}@{version}"),
    _Installer(r"/pnpm/", "pnpm add -g {package}@latest", "pnpm add -g {package}@{version}"),
    _Installer(r"/yarn/global/", "yarn global add {package}@latest", "yarn global add {package}@{version}"),
    _Installer(r"/lib/node_modules/", "npm install -g {package}@latest", "npm install -g {package}@{version}"),
)


def command(name: AgentName, executable: str, version: str | None = None) -> str | None:
    """Return the command that upgrades a CLI or installs `version`, or None if its installer is unknown or cannot."""
    npm_package = drivers.agent(name).install_command.split()[-1]
    paths = f"{os.path.realpath(executable)}\n{executable}"
    for installer in _INSTALLERS:
        if found := re.search(installer.pattern, paths):
            template = installer.install_version if version else installer.upgrade
            return template and template.format(package=found.groupdict().get("package", npm_package), version=version)
    return None


def advice(name: AgentName, executable: str, version: str | None = None) -> str:
    """Return a sentence that says how to upgrade a CLI, or to install `version`."""
    if known := command(name, executable, version):
        return f"Run `{known}`."
    if version:
        return f"Replace {executable} with version {version}."
    return f"Upgrade {executable} with the tool that installed it."
