"""Node's package managers: which one a project uses, and its commands."""

import json
from contextlib import suppress

from copair.base.folders import exists
from copair.workspace.toolchains.model import ProjectFolder

LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
_INSTALL_COMMANDS = {
    "npm": "npm install --ignore-scripts --no-audit --no-fund",
    "pnpm": "pnpm install --ignore-scripts --ignore-pnpmfile --no-frozen-lockfile --config.confirmModulesPurge=false",
    "yarn": "YARN_ENABLE_SCRIPTS=false YARN_IGNORE_SCRIPTS=true yarn install",
    "bun": "bun install --ignore-scripts",
}


def test_command(folder: ProjectFolder) -> str | None:
    with suppress(LookupError, TypeError):
        if "no test specified" not in _manifest(folder)["scripts"]["test"]:  # what `npm init` writes
            manager = _package_manager(folder)
            return "bun run test" if manager == "bun" else f"{manager} test"
    return None


def install_command(folder: ProjectFolder) -> str | None:
    if "package.json" not in folder.names:
        return None
    manager = _package_manager(folder)
    does_without_lock = manager == "npm" and not exists(folder.on_disk / "package-lock.json")
    if does_without_lock and "package-lock.json" not in folder.names and exists(folder.on_disk / "node_modules"):
        return f"{_INSTALL_COMMANDS[manager]} --no-package-lock"
    return _INSTALL_COMMANDS[manager]


def _package_manager(folder: ProjectFolder) -> str:
    declared = str(_manifest(folder).get("packageManager", "")).partition("@")[0]
    if declared in _INSTALL_COMMANDS:
        return declared
    for above in (folder.on_disk, *folder.on_disk.parents):  # a workspace's lock file is at its top
        for name, manager in LOCK_FILES.items():
            if name in folder.names or exists(above / name):
                return manager
        if exists(above / ".git"):
            break
    return "npm"


def _manifest(folder: ProjectFolder) -> dict[str, dict[str, str]]:
    with suppress(ValueError):
        manifest = json.loads(folder.read("package.json"))
        if isinstance(manifest, dict):
            return manifest
    return {}
