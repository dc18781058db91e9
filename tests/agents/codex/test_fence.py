"""The permission profile that each fence gives Codex."""

import pytest

from copair.agents.codex import setup
from copair.agents.codex.fence import permission_profile
from copair.agents.turn import Fence
from copair.config.model import ExtraPermissions


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(setup, "own_files", lambda executable: [executable])
    return tmp_path.resolve()


@pytest.mark.parametrize(("kind", "access"), [("read", "read"), ("web", "read"), ("write", "write")])
def test_only_a_writer_can_write_and_only_in_its_folder(folder, kind, access):
    assert permission_profile(Fence(kind, folder, [], ExtraPermissions()), "/bin/codex") == {
        "filesystem": {":minimal": "read", "/bin/codex": "read", str(folder): access},
        "network": {"enabled": False},
    }


@pytest.mark.parametrize(
    ("name", "access"), [(".env", "deny"), (".git", "read"), ("target", "read"), ("link", None), ("missing", None)]
)
def test_secrets_are_hidden_and_protected_paths_that_exist_are_read_only(folder, name, access):
    (folder / ".git").mkdir()
    (folder / "target").touch()
    (folder / "link").symlink_to("target")
    protected = [str(folder / path) for path in (".git", "link", "missing")]
    fence = Fence("write", folder, [], ExtraPermissions(), deny_read=[str(folder / ".env")], deny_write=protected)
    assert permission_profile(fence, "/bin/codex")["filesystem"].get(str(folder / name)) == access
