import pytest

from tests.workspace.helpers import Repository


@pytest.fixture
def repository(tmp_path, monkeypatch):
    for name in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "COPAIR_STATE_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    files = {"app.py": "x = 1\n", "docs/guide.md": "Read.\n", ".gitignore": "lib/\nbuild/\nnode_modules/\n*.log\n"}
    return Repository(tmp_path.resolve() / "checkout", files)
