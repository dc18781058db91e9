import subprocess

import pytest

from copair.workspace.sync.stamp import Stamp


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "files/deep/er").mkdir(parents=True)
    (tmp_path / "files/deep/er/file").write_text("same")
    return tmp_path / "files"


@pytest.mark.parametrize(
    ("command", "writes"),
    [
        ("cat deep/er/file; ls -R", False),
        ("touch -r deep/er/file ../time; printf diff > deep/er/file; touch -r ../time deep/er/file", True),
        ("ln deep/er/file ../link; printf diff > ../link; rm ../link", True),
        ("chmod +x deep/er/file", True),
        ("rm deep/er/file; touch -t 200001010000 deep/er", True),
        ("mv deep/er deep/est", True),
        ("rm -r ../files", True),
    ],
)
def test_every_write_is_seen_and_no_read(folder, command, writes):
    stamp = Stamp(folder.parent / "stamp")
    subprocess.run(["sh", "-ec", command], cwd=folder, check=True)
    assert stamp.has_writes_in([folder]) == writes


def test_a_stamp_that_another_has_replaced_vouches_for_nothing(folder):
    stamp = Stamp(folder.parent / "stamp")
    (folder / "new").touch()
    Stamp(folder.parent / "stamp")
    assert stamp.has_writes_in([folder])
