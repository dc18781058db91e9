"""The copy by stat, and the rewriting of paths."""

import os
import random
from pathlib import Path

import pytest

from copair.workspace.sync import files, inventory
from copair.workspace.sync.inventory import Role
from copair.workspace.sync.mirror import Copier, Mirror
from copair.workspace.sync.relocation import Relocation


@pytest.mark.parametrize(
    ("text", "relocated"),
    [
        ("#!/me/my app/.venv/bin/python", "#!/new/.venv/bin/python"),
        ("cc -I/me/my\\ app/include -isystem/me/my\\ app", "cc -I/new/include -isystem/new"),
        ("file:///me/my%20app", "file:///new"),
        ("build /me/my$ app/a.o:", "build /new/a.o:"),
        ("It is in /me/my app.", "It is in /new."),
        (
            "/me/my app2 /me/my app-old /me/my app.bak /mnt/me/my app",
            "/me/my app2 /me/my app-old /me/my app.bak /mnt/me/my app",
        ),
    ],
)
def test_every_spelling_of_the_whole_path_is_rewritten(text, relocated):
    assert Relocation({Path("/me/my app"): Path("/new")}).of_text(text) == relocated


def update(folder):
    origin, copy = folder / "origin", folder / "copy"
    copier = Copier(origin, Relocation({origin: copy}), lambda: None)
    Mirror(copy, folder / "manifest").update(inventory.scan_folder(origin, Role.DEPENDENCY), copier)


def contents(root):
    found = {}
    for parent, folders, names in os.walk(root):
        for path in (Path(parent, name) for name in (*folders, *names)):
            held = path.readlink() if path.is_symlink() else path.is_dir() or path.read_bytes()
            found[path.relative_to(root)] = held, path.lstat().st_mode
    return found


def disturb(root, outside, choice):
    paths = [path for path in contents(root) if not (root / path).is_symlink()]
    folder = root / choice.choice([Path(), *(path for path in sorted(paths) if (root / path).is_dir())])
    path = folder / choice.choice("abc")
    action = choice.choice(["file", "folder", "folder", "link", "remove", "disguised edit", "mode"])
    if action in ("disguised edit", "mode"):
        if path.is_file() and not path.is_symlink():
            before = path.stat()
            path.chmod(0o700) if action == "mode" else path.write_text(str(choice.randrange(100, 999)))
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        return
    files.remove(path)
    if action == "file":
        path.write_text(str(choice.randrange(100, 999)))
    elif action == "folder":
        path.mkdir()
    elif action == "link":
        path.symlink_to(outside)


@pytest.mark.parametrize("seed", range(20))
def test_an_update_undoes_any_change_to_the_copy_and_follows_any_to_the_origin(tmp_path, seed):
    choice = random.Random(seed)
    for name in ("origin", "copy", "outside"):
        (tmp_path / name).mkdir()
    (tmp_path / "outside/a").write_text("not ours")
    for _ in range(15):
        for _ in range(6):
            disturb(tmp_path / choice.choice(["origin", "copy"]), tmp_path / "outside", choice)
        update(tmp_path)
        assert contents(tmp_path / "copy") == contents(tmp_path / "origin")
    assert contents(tmp_path / "outside").keys() == {Path("a")}


def test_an_update_copies_nothing_that_is_unchanged(tmp_path):
    (tmp_path / "origin").mkdir()
    (tmp_path / "origin/a").write_text("a")
    update(tmp_path)
    first = (tmp_path / "copy/a").stat()
    (tmp_path / "origin/b").write_text("b")
    update(tmp_path)
    assert (tmp_path / "copy/a").stat().st_ctime_ns == first.st_ctime_ns
