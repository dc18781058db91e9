"""Tells whether a change touches what the user's commit hooks would run, which they do outside any sandbox."""

import json
import os
import posixpath
import re
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from copair.git.change import changed_paths
from copair.git.store import Store
from copair.workspace.repository import hooks_folder

_COMMIT_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")
# Hook managers' settings, and the linters' settings that are programs or can name some.
_CONFIGURATION = (
    *(".pre-commit-config.y*ml", "prek.toml", "*lefthook*", ".overcommit.yml", ".huskyrc*", "*simple-git-hooks*"),
    *(".lintstagedrc*", "*.config.[cm][jt]s", "*.config.[jt]s", ".commitlintrc*", ".eslintrc*", ".prettierrc*"),
    *(".stylelintrc*", ".pnpmfile.cjs", ".yarnrc*"),
)
_PACKAGE_KEYS = (
    *("scripts", "husky", "lint-staged", "simple-git-hooks", "commitlint", "prettier", "eslintConfig"),
    "devDependencies",  # these choose the programs that the hooks run
)
_SOURCES = (".husky/*", ".pre-commit-config.y*ml", "*lefthook*", ".lintstagedrc*", "lint-staged.config.*")
_WORD = r"[\w./-]+"
_INTERPRETED = rf"\b(?:python[\d.]*|node|tsx|ruby|perl|php|(?:ba)?sh|(?:uv|bun|deno|go) run) +(?:-\S+ +)*({_WORD})"
_MAX_HOOK_BYTES = 100_000


def touched_by(store: Store, base: str, tree: str) -> list[str]:
    """Return the changed paths that are hooks, their configuration, or scripts that either of those names."""
    folder, root = hooks_folder(store.project), store.root
    hooks = [folder / name for name in _COMMIT_HOOKS if os.access(folder / name, os.X_OK)]
    changed = changed_paths(store, base, tree)
    changed_hooks = [path for path in changed if root in folder.parents and folder in (root / path).parents]
    if not hooks:
        return changed_hooks
    text = _what_hooks_run(root, hooks)
    named = set(map(posixpath.normpath, re.findall(_WORD, text)))
    interpreted = set(map(posixpath.normpath, re.findall(_INTERPRETED, text)))
    named |= {str(file.resolve().relative_to(root)) for file in hooks if file.resolve().is_relative_to(root)}
    if "make" in named:
        named.add("Makefile")

    def is_touched(path: str) -> bool:
        name = posixpath.basename(path)
        if name == "package.json":
            return _hook_settings(store, base, path) != _hook_settings(store, tree, path)
        if (
            path in changed_hooks
            or path.startswith(".husky/")
            or any(fnmatch(name, pattern) for pattern in _CONFIGURATION)
        ):
            return True
        return path in named and (name == "Makefile" or path in interpreted or _is_script(store, base, tree, path))

    return list(filter(is_touched, changed))


def _what_hooks_run(root: Path, hooks: list[Path]) -> str:
    """Return the text of the hooks, of their managers' settings, and of the package scripts that those name."""
    sources = [*hooks, *(file for pattern in _SOURCES for file in root.glob(pattern))]
    text = "\n".join(os.fsdecode(file.read_bytes()[:_MAX_HOOK_BYTES]) for file in sources if file.is_file())
    with suppress(OSError, ValueError, AttributeError):
        manifest = json.loads((root / "package.json").read_bytes())
        text += "\n" + json.dumps([manifest.get(key) for key in ("husky", "lint-staged", "simple-git-hooks")])
        words = set(re.findall(r"[\w:.-]+", text))
        text += "".join(f"\n{script}" for name, script in manifest.get("scripts", {}).items() if name in words)
    return text


def _is_script(store: Store, base: str, tree: str, path: str) -> bool:
    """Tell a file that a hook may run from one that it merely reads."""
    is_executable = any(store.line("ls-tree", side, "--", path).startswith("100755") for side in (base, tree))
    return is_executable or path.endswith((".sh", ".bash")) or "/" in path


def _hook_settings(store: Store, tree: str, path: str) -> list[object]:
    with store.blobs() as blobs:
        blob = blobs.read_path(tree, path)
    with suppress(ValueError, AttributeError):
        manifest = json.loads(blob.data) if blob else {}
        return [manifest.get(key) for key in _PACKAGE_KEYS]
    return [blob]
