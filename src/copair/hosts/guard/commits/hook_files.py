"""Adds copair's line to a git hook that may be somebody else's, and takes it out again byte for byte."""

import os
import re
import shutil
from pathlib import Path

from copair.base import records

SETTING = "copair.commitHook"
# The line is the same on every machine, and does nothing in a repository that lacks the setting.
COMMAND = f'sh "$(git config --local {SETTING})" </dev/null >/dev/null 2>&1 || true'
_LINE = f"{COMMAND} # copair guard".encode()
_NEW_HOOK = b"#!/bin/sh\n# Made by `copair guard on --commits`.\n"
_WRAPPER = b"""#!/bin/sh
# `copair guard on --commits` has moved your hook, and `copair guard off` puts it back.
%s
hook="$(CDPATH= cd -- "$(dirname -- "$0")" && pwd -P).copair/%s"
[ ! -x "$hook" ] || exec "$hook" "$@"
"""
_LEFTHOOK_JOB = f"# copair guard\n%s:\n  commands:\n    copair:\n      run: '{COMMAND}'\n".encode()
_SHELL = rb"#![ \t]*\S*/(env +(-S +)?)?(ba|da|k|z)?sh([ \t][^\r\n]*)?\n"


def place_of(folder: Path, hook: str, root: Path) -> Path:
    """Return the file in which a command for a hook lasts. husky and lefthook rewrite the files that git runs."""
    if folder.name == "_" and (folder.parent.name == ".husky" or (folder / "h").is_file()):
        return folder.parent / hook
    if b"call_lefthook" in _content(folder / hook):
        local = root / "lefthook-local.yml"
        others = {*root.glob("*lefthook-local.*"), *root.glob(".config/lefthook-local.*")} - {local}
        text = _content(local)
        has_room = not re.search(rb"(?m)^(['\"]?%s|[{%%]|---)" % hook.encode(), text) and not local.is_symlink()
        if _LEFTHOOK_JOB % hook.encode() in text or (has_room and not others):
            return local
    return folder / hook


def has_command(file: Path, hook: str) -> bool:
    if file.suffix == ".yml":
        return _LEFTHOOK_JOB % hook.encode() in _content(file)
    return SETTING.encode() in _content(file)


def must_be_moved(file: Path, is_run_by_git: bool) -> bool:
    """Tell whether a line cannot simply be added: to a link, another language, or a hook that is switched off."""
    if not os.path.lexists(file):
        return False
    if file.is_symlink() or not file.is_file():
        return True
    if not is_run_by_git:
        return False
    text = file.read_bytes()
    is_shell = re.match(_SHELL, text) or not (text.startswith(b"#!") or b"\0" in text)
    return not is_shell or not os.access(file, os.X_OK)


def add(file: Path, hook: str) -> None:
    """Put the command first, where no `exit` or `exec` can come before it."""
    text = _content(file)
    if file.suffix == ".yml":
        records.write_bytes(file, _LEFTHOOK_JOB % hook.encode() + text)
    elif not file.exists():
        _create(file, _NEW_HOOK + _LINE + b"\n")
    else:
        shebang = re.match(rb"#!.*\n", text)
        start = shebang.end() if shebang else 0
        records.write_bytes(file, text[:start] + _LINE + b"\n" + text[start:])


def wrap(file: Path) -> None:
    """Move a hook to a folder beside its own, and put a script in its place that runs copair's command and then it.

    A hook may go by its own name, or look for files around itself. So it keeps its name and depth, and gets links to
    its neighbours.
    """
    moved = _moved(file)
    moved.parent.mkdir(exist_ok=True)
    for neighbour in file.parent.iterdir():
        if neighbour != file and not os.path.lexists(moved.with_name(neighbour.name)):
            moved.with_name(neighbour.name).symlink_to(_link_to(neighbour))
    file.replace(moved)
    _create(file, _wrapper(file))


def remove(file: Path, hook: str) -> None:
    """Undo `add` or `wrap`. What the user has written in the file since then stays."""
    text, moved = _content(file), _moved(file)
    if _is_original(moved) and (text == _wrapper(file) or not os.path.lexists(file)):
        moved.replace(file)
        if not any(map(_is_original, moved.parent.iterdir())):
            shutil.rmtree(moved.parent)
        return
    if file.is_symlink():
        return
    rest = re.sub(re.escape(_LINE) + rb"\r?\n", b"", text).replace(_LEFTHOOK_JOB % hook.encode(), b"")
    if rest == text:
        return
    if rest == _NEW_HOOK or (file.suffix == ".yml" and not rest):
        file.unlink()
    else:
        records.write_bytes(file, rest)


def _wrapper(file: Path) -> bytes:
    return _WRAPPER % (_LINE, file.name.encode())


def _moved(file: Path) -> Path:
    return Path(f"{file.parent}.copair", file.name)


def _link_to(neighbour: Path) -> Path:
    return Path("..", neighbour.parent.name, neighbour.name)


def _is_original(moved: Path) -> bool:
    """Tell a hook that was moved from a link to one of its neighbours."""
    if moved.is_symlink():
        return moved.readlink() != _link_to(moved.parent.with_suffix("") / moved.name)
    return moved.exists()


def _create(file: Path, text: bytes) -> None:
    records.write_bytes(file, text)
    file.chmod(0o755)


def _content(file: Path) -> bytes:
    if not file.is_file():
        return b""
    return file.read_bytes()
