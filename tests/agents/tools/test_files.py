import pytest

from copair.agents.tools import files
from copair.agents.turn import Fence
from copair.base.errors import Refused
from copair.config.model import ExtraPermissions


@pytest.fixture
def fence(tmp_path):
    folder = tmp_path / "folder"
    folder.mkdir()
    (tmp_path / "outside").write_text("Canary")
    (folder / "link").symlink_to(tmp_path / "outside")
    (folder / "up").symlink_to(tmp_path)
    (folder / ".env").write_text("Canary")
    (folder / "image").write_bytes(b"\0Canary")
    (folder / "key.txt").write_text(f"-----BEGIN PRIVATE KEY-----\n{'Canary' * 10}\n-----END PRIVATE KEY-----\n")
    return Fence("read", folder, [], ExtraPermissions())


@pytest.mark.parametrize("path", ["../outside", "link", "up/outside", ".env", "image", ".", "a\0"])
def test_only_ordinary_text_in_the_folder_can_be_read(fence, path):
    with pytest.raises(Refused):
        files.read(fence, {"path": path})


@pytest.mark.parametrize("path", ["..", "up"])
def test_no_folder_outside_can_be_listed(fence, path):
    with pytest.raises(Refused):
        files.list_files(fence, {"path": path})


def test_a_search_finds_no_secret(fence):
    assert files.search(fence, {"text": "Canary"}) == "[nothing was found]"


def test_a_read_that_begins_inside_a_key_is_masked(fence):
    assert files.read(fence, {"path": "key.txt", "first_line": "2"}).startswith("2| [masked]\n")
